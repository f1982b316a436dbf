"""Work that a test cancels, as the server would."""

import threading
import time
from concurrent.futures import Future

import psutil

from irls.support.cancellation import Cancelled, run_until


class Job:
    def __init__(self, work):
        self._cancelled, self._outcome = threading.Event(), Future()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work):
        try:
            self._outcome.set_result(run_until(self._cancelled, work, urgent=False))
        except BaseException as error:
            self._outcome.set_exception(error)

    def cancel(self):
        self._cancelled.set()

    def was_cancelled(self):
        """Waits for it to end, for less time than any of the tests' limits."""
        return isinstance(self._outcome.exception(15), Cancelled)


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return holds


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
