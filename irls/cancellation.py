"""Stops work in a thread once nobody waits for it. Long loops pass a `checkpoint`."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_current = threading.local()


class Cancelled(BaseException):
    """Not an Exception, so that no handler takes it for a failure."""


def run_until(cancelled: threading.Event, work: Callable[[], T]) -> T:
    _current.cancelled = cancelled
    try:
        return work()
    finally:
        del _current.cancelled


def checkpoint() -> None:
    cancelled = getattr(_current, "cancelled", None)
    if cancelled and cancelled.is_set():
        raise Cancelled
