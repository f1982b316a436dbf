"""`; irls-ignore: CODE` comments, and errors that a lit test expects."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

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


class _Silence(NamedTuple):
    #: The offsets of its list of codes in the entity.
    start: int
    end: int
    codes: list[str]
    is_for_file: bool


_silences: WeakKeyDictionary[Entity, list[_Silence]] = WeakKeyDictionary()


def not_silenced(
    diagnostics: Iterable[Diagnostic], source: Source, ignore: Container[str] = ()
) -> list[Diagnostic]:
    """Those that neither `ignore` nor a comment hides."""
    if not (found := [each for each in diagnostics if each.code not in ignore]):
        return found
    hidden: set[tuple[int | None, str]] = set()
    for entity, silence in _all_in(source):
        lines = [None] if silence.is_for_file else _lines_of(Place(entity, *silence[:2]), source)
        hidden.update((line, code) for line in lines for code in silence.codes)
    return [
        each
        for each in found
        if not hidden
        or hidden.isdisjoint([(None, each.code), (source.position_of(each.place).line, each.code)])
    ]


def unknown_codes(source: Source) -> Iterator[Diagnostic]:
    for entity, silence in _all_in(source):
        from irls.verify.codes import CODES

        for word in re.compile(r"[-\w]+").finditer(entity.text, silence.start, silence.end):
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


def _all_in(source: Source) -> Iterator[tuple[Entity, _Silence]]:
    for entity in source.entities:
        if (found := _silences.get(entity)) is None:
            found = _silences[entity] = list(_read(entity)) if _WORD in entity.text else []
        for each in found:
            yield entity, each


def _read(entity: Entity) -> Iterator[_Silence]:
    for comment in comments(entity):
        for match in _COMMENT.finditer(entity.text, *comment):
            yield _Silence(*match.span(2), re.findall(r"[-\w]+", match[2]), bool(match[1]))


def _lines_of(codes: Place, source: Source) -> list[int | None]:
    """Its own. If it stands alone, also those down to the next line of code."""
    first = last = source.position_of(codes).line
    while last < source.line_count and source.line_text(last).strip()[:1] in ("", ";"):
        last += 1
    return list(range(first, last + 1))
