"""Diagnostics as plain records, with lines and columns, for whoever is outside irls."""

import unicodedata
from typing import NamedTuple

from irls.syntax.outline import Place
from irls.syntax.source import Source
from irls.verify.diagnostic import Diagnostic

_EXCERPT_WIDTH = 160


class Location(NamedTuple):
    """Lines and columns count from 1, and the end is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    #: The source line, or the part of a long one around the column, and the underline for it.
    excerpt: str
    underline: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Finding(NamedTuple):
    location: Location
    severity: str
    code: str
    message: str
    notes: list[tuple[Location, str]]

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    def __str__(self) -> str:
        return f"{self.location}: {self.severity}: {self.message} [{self.code}]"


def locate(place: Place, path: str, source: Source) -> Location:
    start, end = map(source.position, source.span_of(place))
    line = source.line_text(start.line)
    first = max(start.column - _EXCERPT_WIDTH // 2, 0) if len(line) > _EXCERPT_WIDTH else 0
    last = first + _EXCERPT_WIDTH
    before = ("..." if first > 0 else "") + line[first : start.column]
    marked = line[start.column : min(end.column if end.line == start.line else last, last)]
    excerpt = before + line[start.column : last] + ("..." if last < len(line) else "")
    underline = "".join(c if c == "\t" else " " * _width(c) for c in before)
    underline += "^" + "~" * (sum(map(_width, marked)) - 1)
    ends = start.line + 1, start.column + 1, end.line + 1, end.column + 1
    return Location(path, *ends, printable(excerpt), underline)


def _width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def printable(text: str) -> str:
    """A file must not be able to drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else "\ufffd" for c in text)


def finding_of(diagnostic: Diagnostic, path: str, source: Source) -> Finding:
    notes = [(locate(note.place, path, source), note.message) for note in diagnostic.notes]
    location = locate(diagnostic.place, path, source)
    return Finding(location, str(diagnostic.severity), diagnostic.code, diagnostic.message, notes)
