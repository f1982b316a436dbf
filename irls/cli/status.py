"""Exit statuses, and the error that carries one."""

import os
import signal
import sys
from collections.abc import Mapping
from enum import IntEnum


class Status(IntEnum):
    OK = 0
    INPUT_HAS_ERRORS = 1
    USAGE = 2  # Also an unreadable path, or input past a limit.
    BUG = 3


class UsageError(Exception):
    """The message is for the user."""


def tell(message: str) -> None:
    """Summaries and complaints go to standard error, so that standard output can be piped."""
    print(message, file=sys.stderr)


def internal_error(error: Exception) -> str:
    if os.environ.get("IRLS_TRACEBACK"):
        raise error
    return f"internal error: {error!r:.300}. Set IRLS_TRACEBACK=1 to see where."


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' if count != 1 else ''}"


def tell_counts(noun: str, counts: Mapping[str, int]) -> None:
    listed = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    tell(f"Checked {plural(sum(counts.values()), noun)}: {listed}.")


def tidy_up_when_terminated() -> None:
    """For a command that runs the user's programs. They are then gone by the time that we exit."""
    for name in "SIGTERM", "SIGHUP":
        # Windows has no SIGHUP, and `nohup` has set it to be ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
