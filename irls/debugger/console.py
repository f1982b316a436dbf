"""What the program prints, on its way from the program's thread to the client."""

import codecs
import io
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import groupby
from typing import Any, BinaryIO, cast

#: The bytes that may wait to be sent. A program that prints more is held up, and not the client.
_BACKLOG = 1 << 16


class Console:
    def __init__(self) -> None:
        self._waiting: deque[tuple[str, bytes]] = deque()
        # Each thread changes only one of these two.
        self._written = self._taken = 0
        # A character may be written a byte at a time.
        decoder = codecs.getincrementaldecoder("utf-8")
        self._decoders: dict[str, codecs.IncrementalDecoder] = defaultdict(
            lambda: decoder("replace")
        )

    def stream(self, category: str) -> BinaryIO:
        return cast(BinaryIO, _Stream(self, category))

    def say(self, line: str) -> None:
        self.write("console", f"{line}\n".encode(errors="replace"))

    def write(self, category: str, data: bytes) -> None:
        for start in range(0, len(data), _BACKLOG):
            while self._written - self._taken > _BACKLOG:
                time.sleep(0.005)
            piece = data[start : start + _BACKLOG]
            self._waiting.append((category, piece))
            self._written += len(piece)

    def take(self, is_last: bool = False) -> Iterator[tuple[str, str]]:
        """Each category and text, in the order of writing."""
        pieces = [self._waiting.popleft() for _ in range(len(self._waiting))]
        pieces += [(category, b"") for category in self._decoders if is_last]
        for category, run in groupby(pieces, key=lambda piece: piece[0]):
            data = b"".join(piece for _, piece in run)
            self._taken += len(data)
            if text := self._decoders[category].decode(data, is_last):
                yield category, text


class _Stream(io.RawIOBase):
    def __init__(self, console: Console, category: str) -> None:
        self._console, self._category = console, category

    def write(self, data: Any) -> int:
        self._console.write(self._category, bytes(data))
        return len(data)
