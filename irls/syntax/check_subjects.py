"""Which function each check is about: the one that its label names, or else the one it is at."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from irls.syntax.filecheck import Directive
from irls.syntax.names import NAME, canonical, spell
from irls.syntax.outline import Entity, Kind
from irls.syntax.passages import passage_of
from irls.syntax.source import Source

_GLOBAL = re.compile(f"@{NAME}")
_TOP_LEVEL = re.compile(
    r"(?:attributes|declare|Function Attrs)\b|[@!]\S+ =|\[\[\S+ = (?:distinct )?!|!DI"
)
_WORD = re.compile(r"[\w$.]++(?:-[\w$.]++)*")


def subjects_of(checks: Sequence[Directive], source: Source) -> dict[Directive, Entity | None]:
    functions = {e.name: e for e in reversed(source.entities) if e.kind is Kind.DEFINE}
    homes = dict(_homes(checks, source))
    heads = {}
    for each, (home, _) in homes.items():
        name = next((n for n in _named_by(each) if n in functions), None)
        if name and not _is_block_label(each, source):
            heads[each] = home if home and home.name == name else functions[name]
    subjects: dict[Directive, Entity | None] = {}
    labelled: set[Entity | None] = set(heads.values())
    current = None
    for (home, is_in_body), run in groupby(checks, homes.__getitem__):
        # Above a function's own label, checks go on about what came before.
        if is_in_body or home not in labelled:
            current = home
        for each in run:
            if is_about_the_module(each) and not is_in_body:
                current = None
            current = subjects[each] = heads.get(each, current)
    return subjects


def is_about_the_module(check: Directive) -> bool:
    """Whether it expects what LLVM prints before or after the functions."""
    return check.suffix not in ("SAME", "NOT") and bool(_TOP_LEVEL.match(check.pattern.text))


def _is_block_label(check: Directive, source: Source) -> bool:
    text = check.pattern.text.rstrip()
    return text.endswith(":") and any(f"\n{text}" in each.text for each in source.entities)


def _homes(
    checks: Sequence[Directive], source: Source
) -> Iterator[tuple[Directive, tuple[Entity | None, bool]]]:
    """The function whose passage has each, and whether it is within the braces."""
    for entity, run in groupby(checks, lambda each: each.keyword.entity):
        _, code, below = passage_of(entity, source)
        index = source.index_of(entity)
        for each in run:
            home = source.entities[index + (each.keyword.start >= len(code) + len(below))]
            is_in_body = entity.kind is Kind.DEFINE and each.keyword.start < len(code)
            yield each, (home if home.kind is Kind.DEFINE else None, is_in_body)


def _named_by(directive: Directive) -> Iterator[str]:
    """The functions whose checks it may open, as IR, assembly or a report spells them."""
    text = directive.pattern.text
    if directive.suffix == "NOT":
        return
    if directive.suffix == "LABEL" or re.match(r"(?:\{\{\^\}\})?(?:define\b|@[^=]*$)", text):
        yield from map(canonical, _GLOBAL.findall(text))
    if directive.suffix == "LABEL" or re.fullmatch(r"(?:\{\{.*\}\})?[\w$.]+:\s*", text):
        for word in reversed(_WORD.findall(text) if "@" not in text else []):
            yield from (spell("@", word), spell("@", word.removeprefix("_")))
