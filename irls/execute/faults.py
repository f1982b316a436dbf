"""Why a run stops."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple

from irls.analysis.refusal import Placed


class Verdict(IntEnum):
    """Each is an exit status."""

    LIMIT = 124
    UNDEFINED = 125
    UNSUPPORTED = 126


class Code(StrEnum):
    OUT_OF_BOUNDS = "out-of-bounds"
    DEAD_OBJECT = "dead-object"
    MISALIGNED = "misaligned"
    INVALID_POINTER = "invalid-pointer"
    BAD_FREE = "bad-free"
    CONSTANT_WRITE = "constant-write"
    UNINITIALIZED = "uninitialized"
    POISON = "poison"
    DIVISION = "division"
    BAD_CALL = "bad-call"
    BROKEN_PROMISE = "broken-promise"
    UNREACHABLE = "unreachable"
    CANNOT_RUN = "cannot-run"
    RUN_LIMIT = "run-limit"

    @property
    def verdict(self) -> Verdict:
        others = {Code.CANNOT_RUN: Verdict.UNSUPPORTED, Code.RUN_LIMIT: Verdict.LIMIT}
        return others.get(self, Verdict.UNDEFINED)


class Remark(NamedTuple):
    """Something about a place. One without a place, as for an argument of `main`, is left out."""

    at: Placed | None
    text: str
    #: What is to be said after it.
    more: Sequence["Remark"] = ()


class Fault(Exception):
    """It needs no place: its traceback runs through the program's own frames."""

    def __init__(self, code: Code, message: str, remarks: Sequence[Remark] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remarks = remarks


class Exit(BaseException):
    """The program ends by its own will. With a `cause`, it would have died of a signal."""

    def __init__(self, status: int, cause: str = "") -> None:
        self.status = status
        self.cause = cause


def cannot_run(what: str) -> Fault:
    return Fault(Code.CANNOT_RUN, f"irls cannot run {what}")


def aborted(cause: str) -> Exit:
    return Exit(128 + 6, cause)
