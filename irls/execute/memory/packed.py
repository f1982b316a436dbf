"""The compact form of a large object, which takes two bytes for each of the program's.

An object's `slots` are normally a list, at eight bytes a slot. A large object starts *packed*
instead: its `slots` are an array of signed bytes, and its `kinds` say only whether each has been
written (`BYTE`) or not (`UNINIT`). That suffices for `memset`, `memcpy`, `fread` and arrays of
`char`. `cells` unpacks the object once it must hold a pointer or poison, or once the program has
made so many wider accesses that cells would be quicker.
"""

from array import array
from collections.abc import Iterator, Sequence

from irls.execute.memory.objects import BYTE, UNINIT, Allocation
from irls.execute.values.datum import Byte

#: Large ranges are handled in chunks of this size, so that temporary lists stay small.
CHUNK = 1 << 16
#: Python makes a new object for most negative numbers, so all slots share these.
_SIGNED = [*range(128), *range(-128, 0)]


def is_packed(target: Allocation) -> bool:
    return not isinstance(target.slots, list)


def chunks(size: int) -> Iterator[tuple[int, int]]:
    """The start and the length of each chunk of a range."""
    return ((start, min(CHUNK, size - start)) for start in range(0, size, CHUNK))


def signed_bytes(data: bytes) -> list[Byte]:
    if data and data.count(data[0]) == len(data):
        return [_SIGNED[data[0]]] * len(data)
    return [_SIGNED[each] for each in data]


def read(source: Allocation, offset: int, size: int) -> Sequence[Byte]:
    """Read a range of bytes. The result is an `array` if all of them are initialized."""
    data, kinds = source.slots[offset : offset + size], source.kinds[offset : offset + size]
    if UNINIT not in kinds:
        return data
    uninitialized = source.site.uninitialized
    if BYTE not in kinds:
        return [uninitialized] * size
    return [
        uninitialized if kind else _SIGNED[byte] for kind, byte in zip(kinds, data, strict=True)
    ]


def try_write(target: Allocation, offset: int, data: Sequence[Byte] | bytes) -> bool:
    """Write the bytes. If one is undef or poison, write nothing and return False."""
    try:
        plain = array("b", data)  # type: ignore[type-var]
    except TypeError:
        return False
    target.slots[offset : offset + len(plain)] = plain
    target.kinds[offset : offset + len(plain)] = bytes(len(plain))
    return True


def mark_uninitialized(target: Allocation, offset: int, size: int) -> None:
    target.kinds[offset : offset + size] = bytes([UNINIT]) * size


def try_copy(target: Allocation, to: int, source: Allocation, start: int, size: int) -> bool:
    """Copy the bytes. If the packed `target` cannot hold them, copy nothing and return False."""
    kinds, slots = source.kinds[start : start + size], source.slots[start : start + size]
    if not is_packed(source):
        return kinds.count(BYTE) == size and try_write(target, to, slots)
    # A report on an uninitialized byte says that nothing was written there. That would be false if
    # one replaced a byte that had been written.
    if UNINIT in kinds and target.kinds.count(UNINIT, to, to + size) < size:
        return False
    target.kinds[to : to + size], target.slots[to : to + size] = kinds, slots
    return True


def unpack(target: Allocation) -> None:
    slots: list[Byte] = [target.site.uninitialized] * target.size
    for start, length in chunks(target.size):
        if target.kinds.find(BYTE, start, start + length) >= 0:
            data = read(target, start, length)
            is_plain = isinstance(data, array)
            slots[start : start + length] = signed_bytes(bytes(data)) if is_plain else data  # type: ignore[arg-type]
        target.kinds[start : start + length] = bytes(length)
    target.slots = slots
