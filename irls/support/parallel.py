"""Threads for work that waits on other processes, with the results in order."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import TypeVar

from irls.support.cancellation import on_behalf_of, stop_if_cancelled
from irls.support.process import POLL

Item = TypeVar("Item")
Result = TypeVar("Result")

#: For each thread, how many items may be taken ahead of one that is slow.
_AHEAD = 100


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    """Like `map`. Closing it, or cancelling this thread, cancels the work that is under way.

    If `items` raises an error, that comes after the results of the items before it.
    """
    from concurrent.futures import Future, ThreadPoolExecutor, wait

    pool, is_over = ThreadPoolExecutor(jobs), threading.Event()
    pending: deque[Future[Result]] = deque()

    def results(leaving: int) -> Generator[Result, None, None]:
        while pending and (pending[0].done() or len(pending) > leaving):
            stop_if_cancelled()
            if wait([pending[0]], POLL).done:
                yield pending.popleft().result()

    try:
        remaining = iter(items)
        while True:
            try:
                item = next(remaining)
            except StopIteration:
                break
            except Exception:
                yield from results(leaving=0)
                raise
            pending.append(pool.submit(on_behalf_of(is_over, partial(work, item))))
            yield from results(leaving=_AHEAD * jobs)
        yield from results(leaving=0)
    finally:
        is_over.set()
        pool.shutdown(cancel_futures=True)
