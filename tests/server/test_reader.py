"""The reader gives the same lines and bodies however the bytes arrive."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from irls.server.reader import Reader


@pytest.mark.parametrize("chunk", [1, 2, 5, 9, 1000])
def test_messages_may_arrive_in_pieces_or_together(chunk):
    stream = io.BufferedReader(io.BytesIO(b"a: 4\r\n\r\nb\ndyb: 0\r\n\r\nend"), chunk)

    async def read(reader):
        first = [await reader.readline(), await reader.readline(), await reader.readexactly(4)]
        return first + [await reader.readline() for _ in range(4)] + [await reader.readexactly(1)]

    with ThreadPoolExecutor(1) as threads:
        pieces = asyncio.run(read(Reader(stream, threads)))
    assert pieces == [b"a: 4\r\n", b"\r\n", b"b\ndy", b"b: 0\r\n", b"\r\n", b"end", b"", b""]
