"""A diagnostic. `irls.verify.codes` explains each code."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from irls.syntax.outline import Place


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

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR


def warning(place: Place, code: str, message: str, *notes: Note) -> Diagnostic:
    return Diagnostic(place, code, message, notes, Severity.WARNING)


def error(place: Place, code: str, message: str, *notes: Note) -> Diagnostic:
    return Diagnostic(place, code, message, notes)
