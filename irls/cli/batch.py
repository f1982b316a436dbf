"""Works through many files: in parallel, in order, and with a progress bar on a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import TypeVar

from irls.cli.status import Status, UsageError, internal_error
from irls.llvm.judge import Judge, open_judge
from irls.settings.options import Settings

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds before a progress bar appears.


class Failure(Exception):
    """One file could not be dealt with. The others still are."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.status = status


def each_file(
    paths: list[str],
    work: Callable[[str, Judge | None], T],
    settings: Settings,
    judge: Judge | None,
) -> Iterator[T | Failure]:
    """Each job is a thread with an LLVM process of its own, which is where the time goes."""
    judges: SimpleQueue[Judge | None] = SimpleQueue()

    def attempt(path: str) -> T | Failure:
        mine = judges.get()
        try:
            return work(path, mine)
        except UsageError as error:
            return Failure(str(error), Status.USAGE)
        except Exception as error:
            return Failure(f"{path}: {internal_error(error)}", Status.BUG)
        finally:
            judges.put(mine)

    judges.put(judge)
    jobs = min(settings.jobs or _cores(), len(paths)) if judge else 1
    if len(paths) < 2:
        yield from map(attempt, paths)
        return
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        for _ in range(jobs - 1):
            judges.put(stack.enter_context(closing(open_judge(settings.llvm))))
        results = pool.map(attempt, paths)
        yield from _with_progress(results, len(paths)) if sys.stderr.isatty() else results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    from tqdm import tqdm

    with tqdm(total=total, unit="file", delay=_PATIENCE, leave=False) as bar:
        for result in results:
            if result and bar.format_dict["elapsed"] >= _PATIENCE:  # The caller will print.
                bar.clear()
            yield result
            bar.update()
