"""Copies a test: a function with its comments and checks, under a new name."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby

from irls.ide.actions import ActionError
from irls.ide.checks.reading import lit_test_of, subjects
from irls.ide.checks.respelling import respell
from irls.ide.checks.risks import risk_of_copying
from irls.ide.navigation.rename import fresh_name, own_mentions
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.llvm.verifier import Verifier
from irls.syntax.lit_keywords import LIT_KEYWORDS
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Kind
from irls.syntax.passages import owner_at, passage_of
from irls.syntax.text import Edit, Span, apply_edits
from irls.syntax.tokens import find_in_code
from irls.verify.diagnostic import Diagnostic
from irls.verify.gate import pass_gate

_ABOUT_THE_FILE = re.compile(rf"\b(?:{'|'.join(LIT_KEYWORDS)}):|NOTE: Assertions|^;\.\s*$")
_NODE = r"![0-9]++"


def function_to_duplicate(offset: int, module: Module) -> Function | None:
    """In a lit test, the definition whose header or comments are there."""
    source = module.source
    if not lit_test_of(module).commands or parts_of(module):
        return None
    entity, line = owner_at(offset, source), source.position(offset).line
    function = module.function_of(entity) if entity.kind is Kind.DEFINE else None
    if function is None or not entity.name:
        return None
    text = source.line_text(line)
    is_comment = text.lstrip().startswith(";") and not _ABOUT_THE_FILE.search(text)
    start, end = source.span_of(function.place)
    return function if is_comment or start <= offset <= end else None


def duplicate(
    function: Function, module: Module, diagnostics: Sequence[Diagnostic], verifier: Verifier | None
) -> list[Edit]:
    """Raises ActionError or GateError."""
    entity, source = function.entity, module.source
    if any(each.is_error and each.place.entity is entity for each in diagnostics):
        raise ActionError(f"{function.name} has errors")
    name = fresh_name(function.name, module)
    checks = respell(function.name, name, module, only=entity)
    changes = [*own_mentions(entity, name, module), *checks.replacements]
    edits = [Edit(*source.span_of(place), text) for place, text in changes]
    nodes = _own_nodes(function, module)
    start = source.start_of(entity)
    for match in find_in_code(_NODE, entity.text):
        if number := nodes.get(canonical(match[0])):
            edits.append(Edit(start + match.start(), start + match.end(), number))

    def copy(line: int) -> str:
        start, end = source.line_start(line), source.line_start(line + 1)
        inside = (
            Edit(e.start - start, e.end - start, e.text) for e in edits if start <= e.start < end
        )
        text = apply_edits(source.slice(start, end), inside)
        return text.rstrip("\r\n") + source.newline

    added = []
    for lines, last in _blocks(function, module):
        at = source.line_start(last + 1)
        unended = source.newline if source.slice(at - 1, at) not in "\r\n" else ""
        added.append(Edit(at, at, unended + source.newline + "".join(map(copy, lines))))
    if nodes:
        added.append(Edit(len(source), len(source), _definitions(nodes, module)))
    pass_gate(module, diagnostics, Module.of(apply_edits(source.text, added)), verifier)
    return added


def doubt_about_copy(function: Function, module: Module) -> str | None:
    """Why the test may fail with a copy of this function."""
    name = fresh_name(function.name, module)
    checks = respell(function.name, name, module, only=function.entity)
    return checks.doubt or risk_of_copying(function, module)


def _blocks(function: Function, module: Module) -> Iterator[tuple[list[int], int]]:
    """The lines to copy and the line to put them after: the function, and checks elsewhere."""
    entity, source = function.entity, module.source
    above, code, below = passage_of(entity, source)
    start = source.start_of(entity)
    span = Span(start - len(above), start + len((code + below).rstrip()))
    first, header, last = (source.position(each).line for each in (span.start, start, span.end))
    checks = {source.position_of(c.keyword).line: s for c, s in subjects(module).items()}
    own = {line for line, subject in checks.items() if subject is entity}
    top = header
    while top > first and source.line_text(top - 1).strip():
        top -= 1
    top = min([top, *(line for line in own if first <= line)])
    body = range(header, source.position(start + len(code.rstrip())).line + 1)
    last = min([last, *(line - 1 for line in checks.keys() - own if body.stop <= line <= last)])
    last -= source.line_text(last).strip() == ";."
    yield (
        [
            line
            for line in range(top, last + 1)
            if (line in body or line in own or line not in checks)
            and not _ABOUT_THE_FILE.search(source.line_text(line))
        ],
        last,
    )
    for is_own, run in groupby(checks, lambda line: line in own and not top <= line <= last):
        if is_own and (lines := list(run)):
            yield lines, lines[-1]


def _own_nodes(function: Function, module: Module) -> dict[str, str]:
    """A new number for its subprogram, what lies in that, and the identities of its assignments."""
    users: dict[str, list[str]] = {}
    pending = [canonical(each[0]) for each in find_in_code(_NODE, function.entity.text)]
    own = [str(function.attachments["!dbg"])] if "!dbg" in function.attachments else []
    seen = set()
    while pending:
        name = pending.pop()
        node = None if name in seen else module.metadata(name)
        seen.add(name)
        if node and node.kind != "!DICompileUnit":
            if node.kind == "!DIAssignID":
                own.append(name)
            for each in node.references:
                users.setdefault(each, []).append(name)
                pending.append(each)
    copied = set()
    while own:
        copied.add(name := own.pop())
        own += users.pop(name, ())
    taken = (int(each[1:]) for each in module.names.metadata if is_numbered(each))
    numbers = count(max(taken, default=-1) + 1)
    in_order = sorted(filter(is_numbered, copied), key=lambda name: int(name[1:]))
    return {name: f"!{next(numbers)}" for name in in_order}


def _definitions(nodes: dict[str, str], module: Module) -> str:
    texts = [each.text for name in nodes if (each := module.definition(name))]
    text = module.source.newline.join(["", *texts, ""])
    renumbered = (
        Edit(*m.span(), nodes.get(canonical(m[0]), m[0])) for m in find_in_code(_NODE, text)
    )
    return apply_edits(text, renumbered)
