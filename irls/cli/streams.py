"""Standard streams that were closed when irls started, as by `>&-`. Python sets those to None."""

import os
import sys
from collections.abc import Sequence

from irls.cli.status import UsageError

_PROTOCOL_FLAGS = "--stdio", "--debug-adapter"


def reserve_closed_descriptors() -> None:
    """Point each at the null device, or the next file that we open would take its number."""
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if stream is None:
            # A new descriptor gets the lowest free number, which is this stream's.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    if sys.stderr is None:  # `print` would send our messages to standard output instead.
        sys.stderr = os.fdopen(2, "w", closefd=False)


def require_output() -> None:
    if sys.stdout is None:
        raise UsageError(f"standard output is closed. To discard it, send it to {os.devnull}")


def require_input(flag: str, paths: Sequence[str]) -> None:
    """Only a command that reads standard input itself needs it."""
    is_needed = "-" in paths or flag in _PROTOCOL_FLAGS
    if is_needed and sys.stdin is None:
        raise UsageError("standard input is closed")
