"""The process that holds the embedded LLVM. `irls.support.worker` says how to add a request."""

import atexit
import importlib.util
import os
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from irls.support.process import NoAnswerError
from irls.support.serving import RequestError
from irls.support.worker import Worker

if TYPE_CHECKING:
    from irls.llvm.library import Library

# LLVM allocates in many small steps. Growing the heap in large ones makes it a tenth faster.
_MALLOC_TUNING = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216"}
#: Each keystroke cancels a verification. It may run on for about as long as a restart would take.
_GRACE = 0.15
#: By process id, since a forked child must not use its parent's worker.
_shared: dict[int, "Worker[Library]"] = {}
_starting = threading.Lock()


class NotLoadedError(RequestError, NoAnswerError):
    """llvmlite is installed, but its library does not load."""


def has_embedded_llvm() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


def start_worker() -> "Worker[Library]":
    return Worker("irls.llvm.library:Library", _MALLOC_TUNING, _GRACE)


def shared_worker() -> "Worker[Library]":
    """One for all who need no process of their own. If it has been closed, another is started.

    Sharing only saves a start: any worker gives the same answers.
    """
    with _starting:
        worker = _shared.get(os.getpid())
        if worker is None or worker.is_closed:
            worker = _shared[os.getpid()] = start_worker()
        return worker


@atexit.register
def _close_shared_worker() -> None:
    if worker := _shared.get(os.getpid()):
        worker.close()


def time_limit(size: int) -> float:
    """Seconds allowed for an input of this many bytes: LLVM needs about a twentieth."""
    with suppress(KeyError, ValueError):
        return float(os.environ["IRLS_LLVM_TIMEOUT"])
    return 20 + size / 1e6
