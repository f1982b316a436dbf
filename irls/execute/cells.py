"""The contents of objects, with no checks.

An object has a slot for each byte. A scalar of 2, 4 or 8 bytes that is aligned to its size is kept
whole, as a *cell*, in the slot of its first byte; `kinds` has its kind there, and `REST` for its
other bytes. So a load of what was stored is two indexings, and a pointer keeps its object. Any
other byte has the kind `BYTE`, and its slot holds an `i8`. A cell that is overwritten in part is
first split into bytes.
"""

from array import array
from collections.abc import Sequence
from itertools import repeat
from operator import is_
from typing import Protocol

from irls.execute.objects import Allocation
from irls.execute.values import Datum, Indefinite, joined, narrowed

BYTE, REST = 0, 255
#: The bytes that become cells at once, where a program is seen to go through an array.
_RUN = 512
Byte = int | Indefinite


class Scalar(Protocol):
    size: int
    #: None if it is kept as bytes.
    kind: int | None

    def to_bits(self, value: Datum) -> int | Indefinite: ...
    def from_bits(self, bits: int | Indefinite) -> Datum: ...


class Cells:
    def __init__(self, big_endian: bool) -> None:
        self._order = -1 if big_endian else 1
        self._scalars: dict[int, Scalar] = {}
        self._patterns = {BYTE: bytes([BYTE])}
        self._zeros: dict[int, Datum] = {BYTE: 0, REST: 0}

    def new_kind(self, scalar: Scalar) -> int:
        kind = len(self._patterns)
        self._scalars[kind] = scalar
        self._zeros[kind] = scalar.from_bits(0)
        self._patterns[kind] = bytes([kind, *[REST] * (scalar.size - 1)])
        return kind

    def load(self, scalar: Scalar, target: Allocation, offset: int) -> Datum:
        kind, size = scalar.kind, scalar.size
        if target.kinds[offset] == kind or self._extend_array(scalar, target, offset):
            return target.slots[offset]
        value = scalar.from_bits(joined(self.read(target, offset, size)[:: self._order], 8))
        is_plain = target.kinds.count(BYTE, offset, offset + size) == size
        if (
            is_plain
            and kind
            and (target.base + offset) % size == 0
            and type(value) is not Indefinite
        ):
            target.kinds[offset : offset + size] = self._patterns[kind]  # For the next load.
            target.slots[offset] = value
        return value

    def store(self, scalar: Scalar, target: Allocation, offset: int, value: Datum) -> None:
        kind, size = scalar.kind, scalar.size
        if kind is None or (target.base + offset) % size:
            self.write(target, offset, self._bytes_of(scalar, value))
            return
        if target.kinds[offset] != kind and not self._extend_array(scalar, target, offset):
            self._cut(target, offset, size)
            target.kinds[offset : offset + size] = self._patterns[kind]
        target.slots[offset] = value

    def _extend_array(self, scalar: Scalar, target: Allocation, offset: int) -> bool:
        """After a cell of this kind, turn a run of untouched or zero bytes into more."""
        kind, size, end = scalar.kind, scalar.size, offset + _RUN
        if end > target.size or offset < size or not kind or target.kinds[offset - size] != kind:
            return False
        first = target.slots[offset]
        is_blank = first is target.site.blank
        if not (is_blank or (type(first) is int and first == 0)):
            return False
        if target.kinds.count(BYTE, offset, end) < _RUN:
            return False
        if not all(map(is_, target.slots[offset:end], repeat(first))):
            return False
        target.kinds[offset:end] = self._patterns[kind] * (_RUN // size)
        target.slots[offset:end:size] = [first if is_blank else self._zeros[kind]] * (_RUN // size)
        return True

    def fill(self, target: Allocation, offset: int, byte: Byte, size: int) -> None:
        if isinstance(byte, int) and byte == 0:  # Cells can stay.
            self._cut(target, offset, size)
            kinds = target.kinds[offset : offset + size]
            target.slots[offset : offset + size] = map(self._zeros.__getitem__, kinds)
        else:
            self.write(target, offset, [byte] * size)

    def read(self, source: Allocation, offset: int, size: int) -> list[Byte]:
        kinds, end = source.kinds, offset + size
        if kinds.count(BYTE, offset, end) == size:
            return source.slots[offset:end]
        start = self._start_of_cell(source, offset)
        found: list[Byte] = []
        while (at := start + len(found)) < end:
            value = source.slots[at]
            found += self._bytes_of(self._scalars[kinds[at]], value) if kinds[at] else [value]
        return found[offset - start : end - start]

    def write(self, target: Allocation, offset: int, data: Sequence[Byte] | bytes) -> None:
        size = len(data)
        self._cut(target, offset, size)
        target.kinds[offset : offset + size] = bytes(size)
        target.slots[offset : offset + size] = array("b", data) if type(data) is bytes else data

    def copy(self, target: Allocation, to: int, source: Allocation, start: int, size: int) -> None:
        self._cut(source, start, size)
        if shift := (target.base + to - source.base - start) % 8:
            for kind, scalar in self._scalars.items():
                while (
                    shift % scalar.size
                    and (at := source.kinds.find(kind, start, start + size)) >= 0
                ):
                    self._split(source, at)
        kinds, slots = source.kinds[start : start + size], source.slots[start : start + size]
        self._cut(target, to, size)
        target.kinds[to : to + size], target.slots[to : to + size] = kinds, slots

    def _cut(self, target: Allocation, offset: int, size: int) -> None:
        """See to it that no cell lies across either end of a range."""
        for edge in (offset, offset + size):
            if edge < target.size and target.kinds[edge] == REST:
                self._split(target, self._start_of_cell(target, edge))

    def _split(self, target: Allocation, offset: int) -> None:
        data = self._bytes_of(self._scalars[target.kinds[offset]], target.slots[offset])
        target.kinds[offset : offset + len(data)] = bytes(len(data))
        target.slots[offset : offset + len(data)] = data

    @staticmethod
    def _start_of_cell(target: Allocation, offset: int) -> int:
        while target.kinds[offset] == REST:
            offset -= 1
        return offset

    def _bytes_of(self, scalar: Scalar, value: Datum) -> list[Byte]:
        bits, size = scalar.to_bits(value), scalar.size
        if isinstance(bits, int):
            return array("b", bits.to_bytes(size, "little")).tolist()[:: self._order]  # type: ignore[return-value]
        return [narrowed(bits, 8, 8 * n) for n in range(size)][:: self._order]
