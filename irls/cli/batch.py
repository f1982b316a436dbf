"""Works through many files: in parallel, in order, and with a progress bar on a terminal."""

import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from irls.cli.commands import Invocation
from irls.cli.projects import settings_of
from irls.cli.status import Status, UsageError, internal_error
from irls.llvm.judge import Judge, open_judge
from irls.settings.options import Settings
from irls.support.cancellation import on_behalf_of

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds before a progress bar appears.


class Failure(Exception):
    """One file could not be dealt with. The others still are."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.status = status


def each_file(
    invocation: Invocation,
    paths: list[str],
    work: Callable[[Settings, str, Judge | None], T],
    judge: Judge | None,
    starts_programs: bool = False,
) -> Generator[T | Failure, None, None]:
    """Each job is a thread with a process of its own, which is where the time goes.

    That is a judge, unless the work `starts_programs`. Those are killed if we stop early.
    """
    settings, is_over = invocation.settings, threading.Event()
    judges: SimpleQueue[Judge | None] = SimpleQueue()

    def attempt(path: str) -> T | Failure:
        mine = judges.get()
        try:
            with setting_of_file(invocation, path, mine) as (own, its_judge):
                task = partial(work, own, path, its_judge)
                return on_behalf_of(is_over, task)() if starts_programs else task()
        except UsageError as error:
            return Failure(str(error), Status.USAGE)
        except Exception as error:
            return Failure(f"{path}: {internal_error(error)}", Status.BUG)
        finally:
            judges.put(mine)

    judges.put(judge)
    jobs = min(settings.jobs or _cores(), len(paths)) if judge or starts_programs else 1
    if len(paths) < 2:
        yield from map(attempt, paths)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ExitStack() as stack:
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, wait=starts_programs, cancel_futures=True)
        stack.callback(is_over.set)
        for _ in range(jobs - 1):
            judges.put(judge and stack.enter_context(closing(open_judge(settings.llvm))))
        results = pool.map(attempt, paths)
        yield from _with_progress(results, len(paths)) if sys.stderr.isatty() else results


@contextmanager
def setting_of_file(
    invocation: Invocation, path: str, judge: Judge | None
) -> Iterator[tuple[Settings, Judge | None]]:
    """Its project may want another judge than that of the first path."""
    usual, own = invocation.settings, settings_of(invocation, path)
    if own.no_llvm or (own.llvm, own.no_llvm) == (usual.llvm, usual.no_llvm):
        yield own, None if own.no_llvm else judge
        return
    try:
        other = open_judge(own.llvm)
    except FileNotFoundError as error:
        raise UsageError(f"{path}: llvm {error}") from None
    with closing(other):
        yield own, other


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
