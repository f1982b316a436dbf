"""How an object stores its contents. Nothing here checks an access.

An object has a slot for each byte. A scalar of 2, 4 or 8 bytes that is aligned to its size is kept
whole, as a *cell*, in the slot of its first byte; `kinds` has its kind there, and `REST` for its
other bytes. So a load of what was stored is two indexings, and a pointer keeps its object. Any
other byte has the kind `BYTE`, and its slot holds an `i8`. A cell that is overwritten in part is
first split into bytes. A large object starts in the form that `packed` describes.

After `store i32 7` at offset 0 and `store i8 1` at offset 4:

    offset  0     1     2     3     4     5
    kinds   i32   REST  REST  REST  BYTE  BYTE
    slots   7     -     -     -     1     uninitialized
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from operator import is_
from typing import Protocol

from irls.execute.memory import packed
from irls.execute.memory.objects import BYTE, REST, Allocation
from irls.execute.memory.packed import CHUNK, chunks, is_packed
from irls.execute.values.datum import Byte, Datum, UndefOrPoison, joined, narrowed

#: How many bytes become cells at once when the program seems to be walking through an array.
_RUN = 512
#: A slow access to a packed object takes about as long as unpacking this many bytes.
_BYTES_PER_ACCESS = 512


class Scalar(Protocol):
    size: int
    #: The tag of its cells in `Allocation.kinds`, or None if it is always stored as bytes.
    kind: int | None

    def to_bits(self, value: Datum) -> int | UndefOrPoison: ...
    def from_bits(self, bits: int | UndefOrPoison) -> Datum: ...


class Cells:
    def __init__(self, big_endian: bool) -> None:
        self._order = -1 if big_endian else 1
        self._scalars: dict[int, Scalar] = {}
        self._patterns = {BYTE: bytes([BYTE])}
        self._zeros: dict[int, Datum] = {BYTE: 0, REST: 0}
        #: The number of slow accesses to each packed object so far, by the object's address.
        self._accesses = Counter[int]()

    def new_kind(self, scalar: Scalar) -> int:
        """Register a scalar type, and return the tag for its cells."""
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
        if type(target.slots) is not list:
            self._count_access(scalar, target)
            return value
        is_plain = target.kinds.count(BYTE, offset, offset + size) == size
        if (
            is_plain
            and kind
            and (target.base + offset) % size == 0
            and type(value) is not UndefOrPoison
        ):
            # Keep the bytes as a cell, so that the next load takes the fast path.
            target.kinds[offset : offset + size] = self._patterns[kind]
            target.slots[offset] = value
        return value

    def store(self, scalar: Scalar, target: Allocation, offset: int, value: Datum) -> None:
        kind, size = scalar.kind, scalar.size
        if type(target.slots) is not list:
            if isinstance(value, int | float):
                self.write(target, offset, self._bytes_of(scalar, value))
                self._count_access(scalar, target)
                return
            self._unpack(scalar, target)
        if kind is None or (target.base + offset) % size:
            self.write(target, offset, self._bytes_of(scalar, value))
            return
        if target.kinds[offset] != kind and not self._extend_array(scalar, target, offset):
            self._split_at_ends(target, offset, size)
            target.kinds[offset : offset + size] = self._patterns[kind]
        target.slots[offset] = value

    def _count_access(self, scalar: Scalar, target: Allocation) -> None:
        self._accesses[target.base] += 1
        if self._accesses[target.base] > target.size // _BYTES_PER_ACCESS:
            self._unpack(scalar, target)

    def _unpack(self, scalar: Scalar, target: Allocation) -> None:
        """Unpack an object.

        It is probably an array of `scalar`, so empty parts become such cells.
        """
        packed.unpack(target)
        if scalar.kind and target.base % scalar.size == 0:
            for offset in range(0, target.size - CHUNK + 1, CHUNK):
                self._make_cells(scalar.kind, target, offset, CHUNK)

    def _extend_array(self, scalar: Scalar, target: Allocation, offset: int) -> bool:
        """If a cell of this type ends at `offset`, try to make the next bytes such cells too."""
        kind, size, end = scalar.kind, scalar.size, offset + _RUN
        if end > target.size or offset < size or not kind or target.kinds[offset - size] != kind:
            return False
        return self._make_cells(kind, target, offset, _RUN)

    def _make_cells(self, kind: int, target: Allocation, offset: int, length: int) -> bool:
        """Turn a range into cells if it is all uninitialized or all zero. Return whether it was."""
        first, size, end = target.slots[offset], len(self._patterns[kind]), offset + length
        is_uninitialized = first is target.site.uninitialized
        if not (is_uninitialized or (type(first) is int and first == 0)):
            return False
        if target.kinds.count(BYTE, offset, end) < length:
            return False
        if not all(map(is_, target.slots[offset:end], repeat(first))):
            return False
        count = length // size
        target.kinds[offset:end] = self._patterns[kind] * count
        target.slots[offset:end:size] = [first if is_uninitialized else self._zeros[kind]] * count
        return True

    def fill(self, target: Allocation, offset: int, byte: Byte, size: int) -> None:
        self._split_at_ends(target, offset, size)
        while size > CHUNK:
            self._fill_chunk(target, offset, byte, CHUNK)
            offset, size = offset + CHUNK, size - CHUNK
        self._fill_chunk(target, offset, byte, size)

    def _fill_chunk(self, target: Allocation, offset: int, byte: Byte, size: int) -> None:
        if not isinstance(byte, int):
            self._write_chunk(target, offset, [byte] * size)
        elif byte or is_packed(target):
            self._write_chunk(target, offset, bytes([byte % 256]) * size)
        else:  # Every type has a zero, so the cells need not be split.
            kinds = target.kinds[offset : offset + size]
            target.slots[offset : offset + size] = map(self._zeros.__getitem__, kinds)

    def read(self, source: Allocation, offset: int, size: int) -> Sequence[Byte]:
        kinds, end = source.kinds, offset + size
        if kinds.count(BYTE, offset, end) == size:
            return source.slots[offset:end]
        if is_packed(source):
            return packed.read(source, offset, size)
        start = self._start_of_cell(source, offset)
        found: list[Byte] = []
        while (at := start + len(found)) < end:
            value = source.slots[at]
            found += self._bytes_of(self._scalars[kinds[at]], value) if kinds[at] else [value]
        return found[offset - start : end - start]

    def write(self, target: Allocation, offset: int, data: Sequence[Byte] | bytes) -> None:
        self._split_at_ends(target, offset, len(data))
        if len(data) <= CHUNK:
            self._write_chunk(target, offset, data)
            return
        for start in range(0, len(data), CHUNK):
            self._write_chunk(target, offset + start, data[start : start + CHUNK])

    @staticmethod
    def _write_chunk(target: Allocation, offset: int, data: Sequence[Byte] | bytes) -> None:
        if is_packed(target):
            if packed.try_write(target, offset, data):
                return
            packed.unpack(target)
        if isinstance(data, (bytes, array)):
            data = packed.signed_bytes(bytes(data))
        target.kinds[offset : offset + len(data)] = bytes(len(data))
        target.slots[offset : offset + len(data)] = data

    def copy(self, target: Allocation, to: int, source: Allocation, start: int, size: int) -> None:
        self._split_at_ends(source, start, size)
        if shift := (target.base + to - source.base - start) % 8:
            for kind, scalar in self._scalars.items():
                while (
                    shift % scalar.size
                    and (at := source.kinds.find(kind, start, start + size)) >= 0
                ):
                    self._split(source, at)
        if size <= CHUNK and type(source.slots) is type(target.slots) is list:
            kinds, slots = source.kinds[start : start + size], source.slots[start : start + size]
            self._split_at_ends(target, to, size)
            target.kinds[to : to + size], target.slots[to : to + size] = kinds, slots
            return
        self._split_at_ends(target, to, size)
        # Where the ranges overlap, a chunk must be read before another is written over it.
        for done, length in sorted(chunks(size), reverse=target is source and to > start):
            self._copy_chunk(target, to + done, source, start + done, length)

    def _copy_chunk(
        self, target: Allocation, to: int, source: Allocation, start: int, size: int
    ) -> None:
        if is_packed(target):
            if packed.try_copy(target, to, source, start, size):
                return
            packed.unpack(target)
        if is_packed(source):
            self._write_chunk(target, to, packed.read(source, start, size))
        else:
            target.kinds[to : to + size] = source.kinds[start : start + size]
            target.slots[to : to + size] = source.slots[start : start + size]

    def _split_at_ends(self, target: Allocation, offset: int, size: int) -> None:
        """Split any cell that straddles either end of a range."""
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
