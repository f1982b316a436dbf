"""The process that holds the embedded LLVM. `irls.support.worker` says how to add a request."""

import importlib.util
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from irls.support.process import NoAnswerError
from irls.support.serving import RequestError
from irls.support.worker import Worker

if TYPE_CHECKING:
    from irls.llvm.library import Library

# LLVM allocates in many small steps. Growing the heap in large ones makes it a tenth faster.
_MALLOC_TUNING = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216"}


class NotLoadedError(RequestError, NoAnswerError):
    """llvmlite is installed, but its library does not load."""


def has_embedded_llvm() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


def start_worker(grace: float = 0) -> "Worker[Library]":
    return Worker("irls.llvm.library:Library", _MALLOC_TUNING, grace)


def time_limit(size: int) -> float:
    """Seconds allowed for an input of this many bytes: LLVM needs about a twentieth."""
    with suppress(KeyError, ValueError):
        return float(os.environ["IRLS_LLVM_TIMEOUT"])
    return 20 + size / 1e6
