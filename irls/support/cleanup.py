"""Our end of the pipe to the janitor, which `janitor.py` describes."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from irls.support import janitor

if sys.platform == "win32":
    _APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    _APART_ON_WINDOWS = 0

_lock = threading.Lock()
_janitor: subprocess.Popen[bytes] | None = None


def killed_if_we_die(process: int) -> AbstractContextManager[None]:
    return _duty(janitor.PROCESS + str(process).encode())


def removed_if_we_die(folder: str) -> AbstractContextManager[None]:
    return _duty(janitor.FOLDER + os.fsencode(folder))


@contextmanager
def _duty(duty: bytes) -> Iterator[None]:
    _tell(janitor.ADD + duty)
    try:
        yield
    finally:
        _tell(janitor.REMOVE + duty)


def _tell(message: bytes) -> None:
    """The work itself does not need a janitor, so it goes on if there can be none."""
    global _janitor
    with _lock, suppress(OSError):
        if _janitor is None or _janitor.poll() is not None:
            _janitor = subprocess.Popen(
                [sys.executable, "-I", "-S", janitor.__file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # Neither a signal to our group nor Ctrl-C may reach it.
                start_new_session=True,
                creationflags=_APART_ON_WINDOWS,
            )
        assert _janitor.stdin
        _janitor.stdin.write(message + janitor.END)
