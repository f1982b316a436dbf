"""A full collection of garbage stops every thread, for half a second once a large file is parsed.

So it waits for a pause in the work, unless there is none for a long time.
"""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_PAUSE = 2.0  # Seconds.
#: The thresholds of the younger generations. So few objects take a few milliseconds to walk.
_YOUNG = 10_000, 2
#: In collections of the middle generation.
_DUE, _OVERDUE = 40, 800


class Collector:
    def __init__(self) -> None:
        self._busy = 0
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def postponed(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        self._busy += 1
        if self._timer:
            self._timer.cancel()
        gc.set_threshold(*_YOUNG, _OVERDUE)
        try:
            yield
        finally:
            self._busy -= 1
            if not self._busy:
                self._timer = loop.call_later(_PAUSE, self._collect)

    def _collect(self) -> None:
        if gc.get_count()[2] >= _DUE:
            gc.collect()
