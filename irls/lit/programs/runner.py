"""The `lit` package, which also ends if the process that runs its test is killed."""

import gc
import multiprocessing.pool
import os
import threading
import time
from multiprocessing.process import BaseProcess
from typing import Any

import lit.main


def main() -> None:
    gc.enable()
    # A worker is watched from its creation, as it may be dead and replaced before a search sees it.
    multiprocessing.pool.Pool.Process = staticmethod(_watched_worker)  # type: ignore[assignment]
    lit.main.main()


def _watched_worker(context: Any, *arguments: Any, **options: Any) -> Any:
    worker = context.Process(*arguments, **options)
    threading.Thread(target=_die_with, args=(worker,), daemon=True).start()
    return worker


def _die_with(worker: BaseProcess) -> None:
    """lit would start another worker, and wait for ever for the result that was lost."""
    while (status := worker.exitcode) is None:
        time.sleep(0.05)
    if status < 0:
        os.kill(os.getpid(), -status)
