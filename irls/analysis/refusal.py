"""The one way to say that something cannot be done, or cannot be known.

A rule is a function that returns if it holds, and otherwise calls `refuse`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, Protocol, TypeVarTuple

from irls.ir.layout import UnsizedError
from irls.syntax.outline import Place

Arguments = TypeVarTuple("Arguments")


class Placed(Protocol):
    @property
    def place(self) -> Place: ...


class Refusal(Exception):
    """A sentence without its full stop, and the place that it is about."""

    def __init__(self, reason: str, place: Place) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place


def refuse(at: Placed | Place, reason: str) -> NoReturn:
    raise Refusal(reason, at if isinstance(at, Place) else at.place) from None


def require(holds: object, at: Placed | Place, reason: str) -> None:
    if not holds:
        refuse(at, reason)


def refusal_of(rule: Callable[[*Arguments], object], *arguments: *Arguments) -> Refusal | None:
    """For a caller that goes on after a refusal, or keeps it for later."""
    try:
        rule(*arguments)
    except Refusal as refusal:
        return refusal.with_traceback(None)
    return None


def uphold(refusal: Refusal | None) -> None:
    """Refuse as an earlier call of a rule did, if it did."""
    if refusal:
        refuse(refusal.place, refusal.reason)


@contextmanager
def prefaced(words: str) -> Iterator[None]:
    """Say what a refusal from inside means for the work in hand."""
    try:
        yield
    except Refusal as refusal:
        refuse(refusal.place, f"{words} {refusal.reason}")


@contextmanager
def sized(at: Placed | Place) -> Iterator[None]:
    """Refuse if a type whose size is asked for has none."""
    try:
        yield
    except UnsizedError as error:
        refuse(at, str(error))
