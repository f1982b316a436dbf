"""Works through many files: in parallel, in order, and with a progress bar on a terminal."""

import math
import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from irls.cli.commands import Invocation
from irls.cli.inputs.jobs import Failure, Helper, Job
from irls.cli.inputs.projects import settings_of
from irls.cli.output.progress import Progress
from irls.llvm.verifier import Verifier, open_verifier
from irls.settings.options import Settings
from irls.support.cancellation import on_behalf_of
from irls.support.parallel import cores
from irls.support.worker import Worker

T = TypeVar("T")

#: So many small files take as long as a helper takes to load.
_WORTH_A_HELPER = 100


def each_file(
    invocation: Invocation,
    paths: list[str],
    work: Callable[[Settings, str, Verifier | None], T],
    verifier: Verifier | None,
    starts_programs: bool = False,
    can_be_sent: bool = False,
) -> Generator[T | Failure, None, None]:
    """Each job is a thread with a process of its own, which is where the time goes.

    That is a verifier, unless the work `starts_programs`. Those are killed if we stop early.
    If the files are many, and the work and its result `can_be_sent`, it is a helper that does all.
    """
    settings, is_over = invocation.settings, threading.Event()
    processes: SimpleQueue[Worker[Helper] | Verifier | None] = SimpleQueue()

    def attempt(path: str) -> T | Failure:
        mine = processes.get()
        try:
            job = Job(work, path, settings_of(invocation, path), settings)
            if isinstance(mine, Worker):
                return mine.ask(job, seconds=math.inf)
            return on_behalf_of(is_over, partial(job.do, mine))()
        except Exception as error:
            return Failure.of(error, path)
        finally:
            processes.put(mine)

    processes.put(verifier)
    if len(paths) < 2:
        yield from map(attempt, paths)
        return
    from concurrent.futures import ThreadPoolExecutor

    has_helpers = can_be_sent and len(paths) >= _WORTH_A_HELPER and not any(map(_is_ours, paths))
    is_parallel = verifier or starts_programs or has_helpers
    jobs = min(settings.jobs or cores(), len(paths)) if is_parallel else 1
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, wait=starts_programs, cancel_futures=True)
        stack.callback(is_over.set)
        for _ in range(jobs - 1):
            if has_helpers:
                processes.put(stack.enter_context(closing(Worker("irls.cli.inputs.jobs:Helper"))))
            else:
                processes.put(
                    verifier and stack.enter_context(closing(open_verifier(settings.llvm)))
                )
        results = pool.map(attempt, paths)
        yield from _with_progress(results, len(paths))


def _is_ours(path: str) -> bool:
    """Whether it may name a stream that only this process has."""
    return path == "-" or os.path.abspath(path).startswith(("/dev/", "/proc/"))


def _with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    with Progress("", "file", total) as progress:
        for count, result in enumerate(results, 1):
            if result:  # The caller will print.
                progress.clear()
            yield result
            progress.reach(count)
