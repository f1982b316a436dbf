"""Work in threads. At each `checkpoint`, it stops if nobody waits for it any more, and long work
makes way for fresh requests, with which it would otherwise share the interpreter evenly."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

#: Seconds for which a piece of work counts as fresh.
_FRESH = 0.1

_current = threading.local()
#: Each piece of work that is running, with the time until which it is fresh.
_running: dict[threading.Event, float] = {}


class Cancelled(BaseException):
    """Not an Exception, so that no handler takes it for a failure."""


def run_until(cancelled: threading.Event, work: Callable[[], T], urgent: bool) -> T:
    _current.cancelled = cancelled
    _current.fresh_until = _running[cancelled] = time.monotonic() + (_FRESH if urgent else 0)
    try:
        return work()
    finally:
        del _current.cancelled, _running[cancelled]


def on_our_behalf(work: Callable[[], T]) -> Callable[[], T]:
    """For a new thread that waits on another process: it is cancelled when this one is."""
    return on_behalf_of(cancellation(), work)


def on_behalf_of(cancelled: threading.Event | None, work: Callable[[], T]) -> Callable[[], T]:
    def inheriting() -> T:
        _current.cancelled, _current.fresh_until = cancelled, math.inf
        return work()

    return inheriting


def cancellation() -> threading.Event | None:
    """What is set when this thread's work is cancelled, if it can be."""
    return getattr(_current, "cancelled", None)


def is_cancelled() -> bool:
    return (cancelled := cancellation()) is not None and cancelled.is_set()


def stop_if_cancelled() -> None:
    """A checkpoint that makes way for nothing, for work that holds what others may wait for."""
    if is_cancelled():
        raise Cancelled


def checkpoint() -> None:
    if (cancelled := getattr(_current, "cancelled", None)) is None:
        return
    # It waits only for what is fresh now, so that a stream of requests cannot starve it.
    if _current.fresh_until < time.monotonic():
        for other, until in list(_running.items()):
            while other in _running and time.monotonic() < until:
                time.sleep(0.002)
    if cancelled.is_set():
        raise Cancelled


def side_by_side(first: Callable[[], T], second: Callable[[], T]) -> tuple[T, T]:
    """For two pieces of work that wait on other processes. A failure of the first ends both."""
    from concurrent.futures import ThreadPoolExecutor

    is_over = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            other = pool.submit(run_until, is_over, second, False)
            result = first()
            while not other.done():
                stop_if_cancelled()
                time.sleep(0.002)
            return result, other.result()
        finally:
            is_over.set()
