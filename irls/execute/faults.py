"""The exceptions that stop a run, and their codes."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple

from irls.analysis.refusal import Placed


class Verdict(IntEnum):
    """Why irls stopped a program. The value is the exit status of `--run`."""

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
    """A note on a fault that points at a place in the file.

    A remark without a place, such as one about an argument of `main`, is not shown.
    """

    at: Placed | None
    text: str
    #: Further remarks, which are shown after this one.
    more: Sequence["Remark"] = ()


class Fault(Exception):
    """Stops the program for undefined behaviour, a limit, or something that irls does not support.

    It carries no location, because its Python traceback runs through the program's own frames.
    """

    def __init__(self, code: Code, message: str, remarks: Sequence[Remark] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remarks = remarks


class Exit(BaseException):
    """The program ends itself. A `cause` means that a real process would have died of a signal."""

    def __init__(self, status: int, cause: str = "") -> None:
        self.status = status
        self.cause = cause


def cannot_run(what: str) -> Fault:
    return Fault(Code.CANNOT_RUN, f"irls cannot run {what}")


def aborted(cause: str) -> Exit:
    """The exit of `abort`, whose status is the one that a shell reports for SIGABRT."""
    return Exit(128 + 6, cause)
