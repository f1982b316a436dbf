"""The prover's workers. There is one, until work has to wait for it and a core is free."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

from irls.support.cancellation import stop_if_cancelled
from irls.support.parallel import cores
from irls.support.process import POLL, NoAnswerError
from irls.support.worker import Worker

if TYPE_CHECKING:
    from irls.prover.solving.host import Host

#: Seconds that work waits before another worker is started for it. Loading one takes as long.
_PATIENCE = 0.6


class Pool:
    #: The workers that are at work in all pools, since a batch of files has a pool for each core.
    _busy: ClassVar[set["Worker[Host]"]] = set()
    _changed = threading.Condition()

    def __init__(self, jobs: int | None) -> None:
        self.size = jobs or cores()
        self._workers: list[Worker[Host]] = []
        self._is_closed = False
        #: When the present run of requests began, and when the latest of them ended.
        self._began = self._ended = time.monotonic()
        self._start()

    @contextmanager
    def worker(self) -> Iterator["Worker[Host]"]:
        """One for this thread alone. Raises NoAnswerError once the pool is closed."""
        with self._changed:
            if self._is_idle and time.monotonic() > self._ended + _PATIENCE:
                self._began = time.monotonic()
            while (worker := self._free_worker()) is None:
                self._changed.wait(POLL)
                stop_if_cancelled()
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._changed:
                self._busy.remove(worker)
                self._ended = time.monotonic()
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
        for worker in self._workers:
            worker.close()

    @property
    def _is_idle(self) -> bool:
        return self._busy.isdisjoint(self._workers)

    def _free_worker(self) -> "Worker[Host] | None":
        if self._is_closed:
            raise NoAnswerError("has been shut down")
        if len(self._busy) >= self.size and not self._is_idle:
            return None
        free = next((each for each in self._workers if each not in self._busy), None)
        return free or (self._start() if time.monotonic() > self._began + _PATIENCE else None)

    def _start(self) -> "Worker[Host]":
        self._workers.append(Worker("irls.prover.solving.host:Host"))
        return self._workers[-1]
