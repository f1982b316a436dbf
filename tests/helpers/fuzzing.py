"""What must hold of any bytes at all. `tools/fuzz.py` hunts for bytes of which it does not."""

import random

from irls.ide.document import Snapshot
from irls.settings.options import Options
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit, apply_edits, from_bytes
from irls.syntax.tokens import scan, split_tokens
from irls.transforms.engine import find_sites
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.locating.copy import Copy


def picture(snapshot):
    """All that a user could tell two snapshots apart by."""
    source = snapshot.module.source
    outline = [(e.kind, e.definitions, source.start_of(e), e.text) for e in source.entities]
    lines = [source.line_start(line) for line in range(source.line_count)]
    found = [
        (source.span_of(d.place), d.code, d.message, [source.span_of(n.place) for n in d.notes])
        for d in snapshot.diagnostics
    ]
    return outline, lines, found


def exercise(data):
    text = from_bytes(data)
    opened = Snapshot.opened(text, 0).settled(None)
    for entity in opened.module.entities:
        for offset, statement in parse_statements(entity.text):
            assert entity.text.startswith(statement.text, offset)
            assert list(statement.tokens) == split_tokens(statement.text)
    copy = Copy(opened.module)
    for each in opened.diagnostics:
        assert 0 <= each.place.start <= each.place.end <= len(each.place.entity.text)
        if each.is_error:
            copy.stub(each.place)
    copy.tag_instructions()

    # Sites in functions with errors must be found, and refused, without an exception.
    query = opened.query(Options(), None)
    for site in find_sites(TRANSFORMATIONS.values(), query) if _is_faulty(opened) else ():
        assert site.plan or site.refusal

    chance = random.Random(data)
    start, other = (chance.randint(0, len(text)) for _ in range(2))
    end = min(start + chance.choice([0, 1, 20, 300]), len(text))
    edit = Edit(start, end, text[other : other + chance.choice([0, 1, 20, 300])])
    reopened = Snapshot.opened(apply_edits(text, [edit]), 1).settled(None)
    assert picture(opened.edited(edit, 1).checked().settled(None)) == picture(reopened)


_WORDS = """add phi load store call invoke br ret switch label void ptr i1 i0 i64 float metadata
    to %0 %1 %9999999999999999999 @0 @"" !0 #0 null undef zeroinitializer -1 0x1 1.0 c"a" "" : =
    , * ( ) [ ] { } < > x ... define declare type global getelementptr extractvalue blockaddress"""


def mutate(text, chance):
    """A slip of the fingers. It gets past the parser far more often than a changed byte does."""
    if not (tokens := list(scan(text))):
        return chance.choice(_WORDS.split())
    start, token = chance.choice(tokens)
    if chance.random() < 0.25:
        lines = text.split("\n")
        line = lines.pop(text.count("\n", 0, start))
        for _ in range(chance.randint(0, 2)):
            lines.insert(chance.randint(0, len(lines)), line)
        return "\n".join(lines)
    alike = [other for _, other in tokens if other[0] == token[0]]
    other = chance.choice(chance.choice([alike, _WORDS.split(), [chance.choice(tokens)[1]]]))
    new = chance.choice([other, other, other, f"{other} {token}", ""])
    return text[:start] + new + text[start + len(token) :]


def _is_faulty(snapshot):
    """Plans may rely on LLVM's verdict, which is too slow to ask for here."""
    faulty = {each.place.entity for each in snapshot.diagnostics if each.is_error}
    return all(function.entity in faulty for function in snapshot.module.definitions)
