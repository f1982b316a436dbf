"""The `lit` package, which also ends if the process that runs its test is killed."""

import gc
import multiprocessing
import os
import threading
import time

import lit.main


def main() -> None:
    gc.enable()
    threading.Thread(target=_die_with_worker, daemon=True).start()
    lit.main.main()


def _die_with_worker() -> None:
    """lit would start another worker, and wait for ever for the result that was lost."""
    while not (workers := multiprocessing.active_children()):
        time.sleep(0.05)
    while (status := workers[0].exitcode) is None:
        time.sleep(0.05)
    if status < 0:
        os.kill(os.getpid(), -status)
