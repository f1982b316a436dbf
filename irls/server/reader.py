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
        self._unread = b""

    async def readline(self) -> bytes:
        if not self._unread:
            self._unread = await self._in_thread(self._stream.read1)
            if not self._unread:  # The input has ended.
                return b""
        line, newline, self._unread = self._unread.partition(b"\n")
        return line + (newline or await self._in_thread(self._stream.readline))

    async def readexactly(self, n: int) -> bytes:
        body, self._unread = self._unread[:n], self._unread[n:]
        if len(body) < n:
            return body + await self._in_thread(partial(self._stream.read, n - len(body)))
        await asyncio.sleep(0)  # Or a burst of messages would keep their handlers from starting.
        return body

    async def _in_thread(self, read: Callable[[], bytes]) -> bytes:
        return await asyncio.get_running_loop().run_in_executor(self._threads, read)
