"""A diagnostic. `irls.verify.codes` explains each code."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from irls.syntax.outline import Place
from irls.syntax.source import Source


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"


class Note(NamedTuple):
    place: Place
    message: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    place: Place
    code: str
    message: str
    notes: tuple[Note, ...] = ()
    severity: Severity = Severity.ERROR
    #: Text to put at `place`, where the check that found the fault knows the cure.
    suggestion: str | None = None
    #: For `llvm-unavailable`: whether LLVM ran out of time, and so could still give a verdict.
    is_timeout: bool = False

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    def suggesting(self, text: str) -> "Diagnostic":
        return replace(self, suggestion=text)

    def moved(self, old: Source, new: Source, by: int) -> "Diagnostic":
        """The same diagnostic in another source, where its text stands `by` characters later."""

        def move(place: Place) -> Place:
            return new.place_at(*old.span_of(place).shifted(by))

        notes = tuple(Note(move(note.place), note.message) for note in self.notes)
        return replace(self, place=move(self.place), notes=notes)


def warning(place: Place, code: str, message: str, *notes: Note) -> Diagnostic:
    return Diagnostic(place, code, message, notes, Severity.WARNING)


def error(place: Place, code: str, message: str, *notes: Note) -> Diagnostic:
    return Diagnostic(place, code, message, notes)
