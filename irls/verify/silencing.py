"""`; irls-ignore: CODE` comments, and errors that a lit test expects."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from irls.support.patterns import regex
from irls.syntax.filecheck import comments, read_lit_test
from irls.syntax.outline import Entity, Place
from irls.syntax.source import Source
from irls.syntax.spelling import near_misses
from irls.syntax.text import Edit
from irls.verify.diagnostic import Diagnostic, warning

_WORD = "irls-ignore"
_COMMENT = regex(rf";\s*+{_WORD}(-file)?:[ \t]*+([-\w]+(?:[ \t]*,[ \t]*[-\w]+)*)")
_EXPECTS_FAILURE = regex(
    r"(?<![-\w])not\s+(?:--crash\s+)?(?:env\s+(?:\w+=\S*\s+)*)?"
    r"\S*?\b(?:opt|llc|lli|clang|llvm-[-\w]+|llc_dwarf)(?:-\d+)?[\s<}]"
)


class Silence(NamedTuple):
    #: That of its list of codes.
    place: Place
    codes: list[str]
    is_for_file: bool


def silences_in(entities: Iterable[Entity]) -> Iterator[Silence]:
    for entity in (each for each in entities if _WORD in each.text):
        for comment in comments(entity):
            for match in _COMMENT.finditer(entity.text, *comment):
                codes = re.findall(r"[-\w]+", match[2])
                yield Silence(Place(entity, *match.span(2)), codes, bool(match[1]))


def not_silenced(
    diagnostics: Iterable[Diagnostic],
    source: Source,
    ignore: Container[str] = (),
    silences: Iterable[Silence] | None = None,
) -> list[Diagnostic]:
    """Those that neither `ignore` nor a comment hides. `silences` saves searching the source."""
    if not (found := [each for each in diagnostics if each.code not in ignore]):
        return found
    hidden: set[tuple[int | None, str]] = set()
    for silence in silences_in(source.entities) if silences is None else silences:
        lines = [None] if silence.is_for_file else _lines_of(silence.place, source)
        hidden.update((line, code) for line in lines for code in silence.codes)
    return [
        each
        for each in found
        if not hidden
        or hidden.isdisjoint([(None, each.code), (source.position_of(each.place).line, each.code)])
    ]


def unknown_codes(source: Source) -> Iterator[Diagnostic]:
    for (entity, start, end), _, _ in silences_in(source.entities):
        from irls.verify.codes import CODES

        for word in re.compile(r"[-\w]+").finditer(entity.text, start, end):
            if word[0] not in CODES:
                fault = warning(
                    Place(entity, *word.span()),
                    "unknown-code",
                    f"{word[0]} is not a diagnostic code",
                )
                close = next(iter(near_misses(word[0], list(CODES), most=2)), None)
                yield fault.suggesting(close) if close else fault


def silencing_edit(diagnostic: Diagnostic, source: Source) -> Edit:
    """On a line of its own, where it cannot become part of a CHECK line or a RUN line."""
    line = source.position_of(diagnostic.place).line
    text, above = source.line_text(line), source.line_text(line - 1) if line else ""
    if (known := _COMMENT.match(above, len(above) - len(above.lstrip()))) and not known[1]:
        end = source.line_start(line - 1) + known.end()
        return Edit(end, end, f", {diagnostic.code}")
    start, indent = source.line_start(line), text[: len(text) - len(text.lstrip())]
    return Edit(start, start, f"{indent}; {_WORD}: {diagnostic.code}{source.newline}")


def expects_errors(source: Source) -> bool:
    return any(_EXPECTS_FAILURE.search(f"{each} ") for each in read_lit_test(source).commands)


def _lines_of(codes: Place, source: Source) -> list[int | None]:
    """Its own. If it stands alone, also those down to the next line of code."""
    first = last = source.position_of(codes).line
    while last < source.line_count and source.line_text(last).strip()[:1] in ("", ";"):
        last += 1
    return list(range(first, last + 1))
