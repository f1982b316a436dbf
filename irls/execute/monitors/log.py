"""A record of earlier accesses, in which to find those that overlap a new one."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from irls.execute.memory.objects import Allocation
from irls.execute.monitors.base import Event

Note = TypeVar("Note")
#: An access is filed under each line of this many bytes that it touches, unless it is `_LONG`.
_LINE, _LONG = 16, 512
_ALL_LONG = -1


class AccessLog(Generic[Note]):
    """Keeps each access with a note. One that repeats an access replaces it."""

    def __init__(self) -> None:
        self._objects: dict[Allocation, dict[int, dict[object, tuple[Event, Note]]]] = {}

    def add(self, event: Event, note: Note, key: object = None) -> None:
        """Accesses with different keys do not replace each other."""
        (target, start), size, access, at, _ = event
        lines = self._objects.setdefault(target, {})
        for line in _lines(start, size) if size < _LONG else [_ALL_LONG]:
            lines.setdefault(line, {})[start, size, at, access._value_, key] = event, note

    def overlapping(self, event: Event) -> Iterator[tuple[Event, Note]]:
        """An access may be yielded more than once."""
        (target, start), size = event.pointer, event.size
        if lines := self._objects.get(target):
            for line in (*_lines(start, size), _ALL_LONG) if size < _LONG else lines:
                for entry in lines[line].values() if line in lines else ():
                    earlier = entry[0]
                    if -size < start - earlier.pointer[1] < earlier.size:
                        yield entry


def _lines(start: int, size: int) -> range:
    return range(start // _LINE, (start + size - 1) // _LINE + 1)
