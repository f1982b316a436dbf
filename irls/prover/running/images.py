"""Copies of the memory that a callee, or the caller, can see at one moment."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.execute.memory.objects import BYTE, REST, Allocation, Pointer, Storage
from irls.execute.values.datum import Datum
from irls.ir.symbol import Variable
from irls.prover.running.lazy_memory import LAZY, LazyMemory

_CELL = re.compile(b"[^%c%c%c]%c*" % (BYTE, LAZY, REST, REST))


class Image(NamedTuple):
    """A range of an object. Outside it, the object holds what it held at the start."""

    start: int
    #: For each byte, a number, `UndefOrPoison`, or a token.
    items: list[Datum]
    #: The pointers among them, by their offsets in the object.
    pointers: dict[int, Pointer]
    #: The sizes of the scalars that were stored, by their offsets.
    sizes: dict[int, int]


def image_of(target: Allocation, memory: LazyMemory) -> Image:
    start, end = 0, target.size
    if memory.is_shared(target):
        start, end = memory.cells.written.get(target, (0, 0))
    image = Image(start, target.slots[start:end], {}, {})
    memory.exposes = False
    for cell in _CELL.finditer(target.kinds, start, end):
        offset, size = cell.start(), len(cell[0])
        data = memory.cells.read(target, offset, size)
        image.items[offset - start : offset - start + size], image.sizes[offset] = data, size
        if isinstance(value := target.slots[offset], tuple):
            image.pointers[offset] = value
    memory.exposes = True
    return image


class View(NamedTuple):
    #: None for an object that is live, and that a pointer leads to, but that may not be read.
    images: dict[Allocation, Image | None]
    #: Whether it takes in every input and variable that any code may reach.
    is_wide: bool
    freed: frozenset[str]


def open_objects(memory: LazyMemory, is_end: bool) -> Iterator[Allocation]:
    """The live inputs and variables that have been written, and that other code may reach."""
    world = memory.cells.world
    for target in list(memory.cells.written):
        if not memory.is_shared(target) or target.end:
            continue
        if isinstance(variable := target.site.at, Variable):
            if is_end or not variable.is_internal:
                yield target
        elif world.aim_at(target.base):
            yield target


def view_of(
    memory: LazyMemory,
    readable: Iterable[Allocation],
    others: Iterable[Allocation] = (),
    is_wide: bool = False,
    sees_stack: bool = False,
) -> View:
    """Only a wide view follows the pointers that it finds. `others` are passed but not read."""
    images: dict[Allocation, Image | None] = {e: None for e in others if not e.end}
    pending = list(readable)
    for target in pending:
        storage = target.site.storage
        if target.end or images.get(target) or storage not in _WRITABLE:
            continue
        if storage is Storage.STACK and not sees_stack:
            images[target] = None
            continue
        image = images[target] = image_of(target, memory)
        found = [each[0].provenance for each in image.pointers.values()]
        if is_wide:
            pending += found
        else:
            images |= {each: None for each in found if not each.end and each not in images}
    return View(images, is_wide, frozenset(memory.freed))


_WRITABLE = Storage.STACK, Storage.HEAP, Storage.GLOBAL
