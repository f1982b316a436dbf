"""The work on one file of many, in this process or in a helper.

On small files the time goes to Python and not to LLVM, so only further processes use further cores.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Generic, NamedTuple, TypeVar

from irls.cli.status import Status, UsageError, internal_error
from irls.llvm.verifier import Verifier, open_verifier
from irls.settings.options import Settings
from irls.support.scratch import NoRoomError
from irls.support.tuning import collect_seldom, tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT

T = TypeVar("T")


class Failure(NamedTuple):
    """One file could not be dealt with. The others still are."""

    message: str
    status: Status

    @classmethod
    def of(cls, error: Exception, path: str) -> "Failure":
        if isinstance(error, UsageError):
            return cls(str(error), Status.USAGE)
        if isinstance(error, NoRoomError):
            return cls(f"{path}: {error}", Status.USAGE)
        return cls(f"{path}: {internal_error(error)}", Status.BUG)

    def __str__(self) -> str:
        return self.message


class Helper:
    """The host of a worker that does whole jobs, with a verifier of its own."""

    def __init__(self) -> None:
        tune_interpreter(RECURSION_LIMIT)
        collect_seldom()
        self.verifier = cache(partial(open_verifier, is_shared=True))


class Job(NamedTuple, Generic[T]):
    work: Callable[[Settings, str, Verifier | None], T]
    path: str
    #: The settings of this file, and those of the first.
    own: Settings
    usual: Settings

    def do(self, verifier: Verifier | None) -> T:
        with verifier_for(self.path, self.own, self.usual, verifier) as its_verifier:
            return self.work(self.own, self.path, its_verifier)

    def serve(self, helper: Helper) -> Iterator[T | Failure]:
        try:
            yield self.do(None if self.usual.no_llvm else helper.verifier(self.usual.llvm))
        except Exception as error:
            yield Failure.of(error, self.path)


@contextmanager
def verifier_for(
    path: str, own: Settings, usual: Settings, verifier: Verifier | None
) -> Iterator[Verifier | None]:
    """Its project may want another verifier than that of the first path."""
    if own.no_llvm or (own.llvm, own.no_llvm) == (usual.llvm, usual.no_llvm):
        yield None if own.no_llvm else verifier
        return
    try:
        other = open_verifier(own.llvm)
    except FileNotFoundError as error:
        raise UsageError(f"{path}: llvm {error}") from None
    with closing(other):
        yield other
