"""Standard input, for the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from io import BufferedReader


class Reader:
    """A message usually arrives whole, so this waits in a thread only once for it.

    pygls's own reader goes to a thread for each line, which is a tenth of a keystroke's time.
    """

    def __init__(self, stream: BufferedReader, threads: Executor) -> None:
        self._stream = stream
        self._threads = threads
        #: What the stream is known to hold in its buffer, so that reading it cannot block.
        self._arrived = b""

    async def readline(self) -> bytes:
        self._arrived = self._arrived or await self._in_thread(self._stream.peek)
        if not self._arrived:  # The input has ended. A terminal would wait for more if asked again.
            return b""
        _, is_whole, self._arrived = self._arrived.partition(b"\n")
        return self._stream.readline() if is_whole else await self._in_thread(self._stream.readline)

    async def readexactly(self, n: int) -> bytes:
        is_whole, self._arrived = len(self._arrived) >= n, self._arrived[n:]
        if not is_whole:
            return await self._in_thread(partial(self._stream.read, n))
        await asyncio.sleep(0)  # Or a burst of messages would keep their handlers from starting.
        return self._stream.read(n)

    async def _in_thread(self, read: Callable[[], bytes]) -> bytes:
        return await asyncio.get_running_loop().run_in_executor(self._threads, read)
