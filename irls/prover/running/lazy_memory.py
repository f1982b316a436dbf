"""Memory in which an input's bytes have no value until they are read.

Only a load says whether eight bytes are a number or a pointer. Until then they hold tokens, which
`memcpy` moves like any other bytes. A load leaves the tokens in place, so the rest was written.
"""

import re
from collections.abc import Callable, Sequence

from irls.execute.faults import Code, Fault
from irls.execute.memory.address_space import Memory
from irls.execute.memory.cells import Cells, Scalar
from irls.execute.memory.objects import (
    BYTE,
    NO_KINDS,
    Allocation,
    LifetimeEnd,
    Pointer,
    Site,
    Storage,
)
from irls.execute.scene import new_object, object_address, object_name
from irls.execute.values import shapes
from irls.execute.values.datum import Byte, Datum
from irls.ir.layout import DataLayout
from irls.prover.running.world import Region, Token, World

#: The value in `Allocation.kinds` of a byte whose slot holds a token.
LAZY = 253
_TOKENS = re.compile(b"%c+" % LAZY)
_LARGEST_ALLOCATION = 1 << 20


class LazyCells(Cells):
    world: World

    def __init__(self, big_endian: bool, spend: Callable[[int], None]) -> None:
        """`spend` is told the size of each write of many bytes."""
        super().__init__(big_endian)
        self._spend = spend
        #: For each object that has been written, a range around all the bytes that were.
        self.written: dict[Allocation, tuple[int, int]] = {}

    def byte(self, token: Token, offset: int) -> int:
        region, offset = token.region, offset - token.shift
        if offset not in region.bytes:
            self.world.read(region, offset, self.world.universe.byte_shape)
        return (region.bytes[offset] ^ 128) - 128

    def load(self, scalar: Scalar, target: Allocation, offset: int) -> Datum:
        if target.kinds[offset] == LAZY and isinstance(scalar, shapes.Scalar):
            token, size = target.slots[offset], scalar.size
            if size == 1 or self._is_all(token, target, offset, size):
                bits = self.world.read(token.region, offset - token.shift, scalar)
                if bits is not None:
                    return scalar.from_bits(bits)
        return super().load(scalar, target, offset)

    @staticmethod
    def _is_all(token: Token, target: Allocation, offset: int, size: int) -> bool:
        is_lazy = target.kinds.count(LAZY, offset, offset + size) == size
        return is_lazy and target.slots[offset : offset + size].count(token) == size

    def read(self, source: Allocation, offset: int, size: int) -> Sequence[Byte]:
        if source.kinds.find(LAZY, offset, offset + size) < 0:
            return super().read(source, offset, size)
        self._spend(32 * size)
        found: list[Byte] = []
        for at in range(offset, offset + size):
            is_lazy = source.kinds[at] == LAZY
            found += [self.byte(source.slots[at], at)] if is_lazy else super().read(source, at, 1)
        return found

    def _note(self, target: Allocation, offset: int, size: int) -> None:
        start, end = self.written.get(target, (offset, offset))
        self.written[target] = min(start, offset), max(end, offset + size)
        if size > 64:
            self._spend(size)

    def store(self, scalar: Scalar, target: Allocation, offset: int, value: Datum) -> None:
        self._note(target, offset, scalar.size)
        super().store(scalar, target, offset, value)

    def write(self, target: Allocation, offset: int, data: Sequence[Byte] | bytes) -> None:
        self._note(target, offset, len(data))
        super().write(target, offset, data)

    def fill(self, target: Allocation, offset: int, byte: Byte, size: int) -> None:
        self._note(target, offset, size)
        end = offset + size
        target.kinds[offset:end] = target.kinds[offset:end].replace(bytes([LAZY]), bytes([BYTE]))
        super().fill(target, offset, byte, size)

    def copy(self, target: Allocation, to: int, source: Allocation, start: int, size: int) -> None:
        self._note(target, to, size)
        super().copy(target, to, source, start, size)
        if (first := target.kinds.find(LAZY, to, to + size)) >= 0:
            _keep_tokens_private(target)
            for run in _TOKENS.finditer(bytes(target.kinds[first : to + size])):
                span = slice(first + run.start(), first + run.end())
                tokens = target.slots[span]
                moved = {each: each.region.token(each.shift + to - start) for each in {*tokens}}
                target.slots[span] = map(moved.__getitem__, tokens)

    def overwrite(self, target: Allocation, offset: int, size: int, region: Region) -> None:
        """Replace some bytes by those of a region."""
        self._note(target, offset, size)
        self._split_at_ends(target, offset, size)
        _keep_tokens_private(target)
        target.kinds[offset : offset + size] = bytes([LAZY]) * size
        target.slots[offset : offset + size] = [region.token(offset)] * size


def _keep_tokens_private(target: Allocation) -> None:
    """The next object of its site would start with the same kinds, but without the tokens."""
    target.site.pattern = NO_KINDS


def restart(target: Allocation, region: Region) -> None:
    """Give an object the contents that it has in a new world."""
    target.kinds = target.writable = bytearray([LAZY]) * target.size
    target.slots, target.end = [region.token(0)] * target.size, None


class LazyMemory(Memory):
    cells: LazyCells

    def __init__(self, layout: DataLayout, spend: Callable[[int], None]) -> None:
        super().__init__(layout)
        self.cells, self._spend = LazyCells(layout.big_endian, spend), spend
        self._first_address = self.next_address
        #: The objects that have the same address on both sides: inputs and variables. By name.
        self.shared: dict[str, Allocation] = {}
        #: They are used again in each world, because translated code caches callees by pointer.
        self._inputs: dict[int, Allocation] = {}
        #: The live objects that the run has allocated.
        self.own: set[Allocation] = set()
        #: Those of `shared` that have been freed.
        self.freed: list[str] = []
        #: Is shown each pointer whose address is turned into an integer or into bytes.
        self.on_exposure: Callable[[Pointer], None] | None = None

    def begin(self, world: World) -> None:
        self.cells.world = world
        self.cells.written.clear()
        self.stack.clear()
        self.own, self.freed = set(), []
        self.shared = {name: each for name, each in self.shared.items() if name[0] == "@"}
        self._used, self.next_address = 0, self._first_address
        self._exposed = {b: e for b, e in self._exposed.items() if b < self._first_address}
        self._exposed_bases = sorted(self._exposed)

    def is_shared(self, target: Allocation) -> bool:
        return self.shared.get(target.site.name) is target

    def input(self, index: int) -> Allocation:
        name = object_name(index)
        if name not in self.shared:
            if index not in self._inputs:
                self._inputs[index] = new_object(index, 0)
            made, region = self._inputs[index], self.cells.world.objects[index]
            self.shared[name], made.size = made, region.size
            restart(made, region)
        return self.shared[name]

    def pointer_at(self, address: int) -> Pointer:
        if (index := self.cells.world.object_at(address)) is None:
            return super().pointer_at(address)
        return self.input(index), address - object_address(index)

    def expose(self, pointer: Pointer) -> int:
        if self.on_exposure and self.exposes:
            self.on_exposure(pointer)
        home = pointer[0].provenance
        if home.site.storage is Storage.HEAP and self.is_shared(home):
            return pointer[0].base + pointer[1]
        return super().expose(pointer)

    def allocate(self, site: Site, size: int) -> Allocation:
        if size > _LARGEST_ALLOCATION:
            raise Fault(Code.RUN_LIMIT, "the object is too large")
        self._spend(size // 8)
        made = super().allocate(site, size)
        if site.storage in (Storage.STACK, Storage.HEAP):
            self.own.add(made)
        return made

    def grow(self, old: Allocation, site: Site, size: int, ending: LifetimeEnd) -> Allocation:
        made = self.allocate(site, size)
        self.cells.copy(made, 0, old, 0, old.size)
        self.release(old, ending)
        return made

    def release(self, target: Allocation, ending: LifetimeEnd) -> None:
        if target.site.storage is Storage.HEAP and self.is_shared(target):
            self.freed.append(target.site.name)
        self.own.discard(target)
        super().release(target, ending)

    def peek_string(self, pointer: Pointer, limit: int | None, stop: int = 0) -> list[int]:
        """The bytes up to and with the first `stop`, as far as they can be read."""
        (target, start), found = pointer, list[int]()
        while start + len(found) < len(target.kinds) and len(found) != limit:
            (byte,) = self.cells.read(target, start + len(found), 1)
            if type(byte) is not int:
                break
            found.append(byte)
            if byte == stop:
                break
        return found

    def string(self, pointer: Pointer, limit: int | None = None, stop: int = 0) -> bytes:
        """Read no further than needed, since what follows may not be characters."""
        found = self.peek_string(pointer, limit, stop)
        return super().string(pointer, len(found) if found[-1:] == [stop] else limit, stop)
