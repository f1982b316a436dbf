"""The life of objects, and the checks on each access to them."""

from array import array
from bisect import bisect_right, insort
from collections.abc import Callable, Sequence

from irls.execute.cells import Byte, Cells
from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.objects import (
    NO_KINDS,
    NOWHERE,
    NULL,
    Allocation,
    Ending,
    Pointer,
    Site,
    Storage,
    address_of,
    describe,
    in_bytes,
    located,
    pointer_into,
)
from irls.execute.values import Datum, Indefinite, Undecided, require_definite
from irls.ir.effects import Access
from irls.ir.layout import DataLayout
from irls.ir.types import PTR

MEMORY_LIMIT = 256 << 20
#: What an object counts beyond its size, and the room that is left after it.
_OVERHEAD = 64
_READ = Access.READ
_VERBS = {Access.READ: "reads", Access.WRITE: "writes"}


class Memory:
    """No address is used twice, and none is more aligned than was promised."""

    def __init__(self, layout: DataLayout) -> None:
        self.cells = Cells(layout.big_endian)
        self.width = layout.bits(PTR)
        self.stack: list[Allocation] = []
        #: Asked before each access while a function runs whose attributes may forbid it.
        self.guard: Callable[[Allocation, Access], None] | None = None
        #: False while a debugger looks, which must not widen what `inttoptr` can find.
        self.exposes = True
        #: Room that is left before each object, beyond the usual.
        self.spread = 0
        self._used = 0
        # Globals lie together, for tables that hold their distances.
        self._next_static = 0x40_0000 if self.width >= 32 else 0x100
        self.next_address = min(1 << 32, 1 << self.width - 2)
        self._exposed: dict[int, Allocation] = {}
        self._exposed_bases: list[int] = []

    # The life of an object

    def allocate(self, site: Site, size: int) -> Allocation:
        """On the stack or the heap. It is uninitialized."""
        used, alignment = self._used + size + _OVERHEAD, site.alignment
        base = (self.next_address + self.spread | 2 * alignment - 1 | 15) + 1 + alignment
        self.next_address = base + size + _OVERHEAD
        if used > MEMORY_LIMIT:
            message = f"{site} of {in_bytes(size)} would pass the limit of {MEMORY_LIMIT >> 20} MiB"
            raise Fault(Code.RUN_LIMIT, message)
        if self.next_address >> self.width:
            raise Fault(Code.RUN_LIMIT, "the program has used up its addresses")
        self._used = used
        return Allocation(site, base, size).renewed()

    def allocate_static(self, site: Site, size: int) -> Allocation:
        dynamic, self.next_address = self.next_address, self._next_static
        try:
            return self.allocate(site, size)
        finally:
            self._next_static, self.next_address = self.next_address, dynamic

    def release(self, target: Allocation, ending: Ending) -> None:
        self._used -= target.size + _OVERHEAD
        target.kinds = target.open = NO_KINDS
        target.slots, target.end = [], ending

    def push(self, site: Site, size: int) -> Pointer:
        made = self.allocate(site, size)
        self.stack.append(made)
        return made, 0

    def pop_to(self, height: int, ending: Ending) -> None:
        while len(self.stack) > height:
            self.release(self.stack.pop(), ending)

    def suspend(self, target: Allocation, ending: Ending) -> None:
        """Until it is `renewed`. It stays dereferenceable, as an `alloca` always does."""
        target.kinds = target.open = NO_KINDS
        target.end = ending

    # Addresses

    def expose(self, pointer: Pointer) -> int:
        home = pointer[0].home
        if home.base and home.base not in self._exposed and self.exposes:
            self._exposed[home.base] = home
            insort(self._exposed_bases, home.base)
        return pointer[0].base + pointer[1]

    def pointer_at(self, address: int) -> Pointer:
        """A dead object counts too, so that a report can tell its history."""
        if index := bisect_right(self._exposed_bases, address):
            home = self._exposed[self._exposed_bases[index - 1]]
            if address - home.base <= home.size:
                return home, address - home.base
        return pointer_into(NOWHERE, address, 64)

    def moved(self, pointer: Pointer, distance: int) -> Pointer:
        home, offset = located(pointer)
        if home.site.storage is Storage.NONE:
            return self.pointer_at((offset + distance) % (1 << self.width))
        return pointer_into(home, offset + distance, self.width)

    # Accesses

    def reach(self, pointer: Datum, size: int, access: Access, alignment: int = 1) -> Pointer:
        """The pointer, if the access is allowed."""
        if type(pointer) is Indefinite:
            raise pointer.fault(f"the address that this {_VERBS[access]}")
        target, offset = pointer
        if offset + size > len(target.kinds if access is _READ else target.open):
            if target.home is NOWHERE and (found := self.pointer_at(target.base))[0].size >= 0:
                return self.reach(found, size, access, alignment)  # It was exposed meanwhile.
            raise _bad_access(pointer, size, _VERBS[access])
        if (target.base + offset) % alignment:
            actual = address_of(pointer) & -address_of(pointer)
            message = (
                f"this {_VERBS[access]} at {describe(pointer)} with `align {alignment}`,"
                f" but that is aligned only to {actual}"
            )
            raise Fault(Code.MISALIGNED, message, target.history)
        if self.guard:
            self.guard(target, access)
        return target, offset

    def read(self, pointer: Pointer, size: int) -> list[Byte]:
        return self.cells.read(*self.reach(pointer, size, Access.READ), size) if size else []

    def read_bytes(self, pointer: Pointer, size: int) -> bytes:
        return _definite(self.read(pointer, size), pointer)

    def write(self, pointer: Pointer, data: Sequence[Byte] | bytes) -> None:
        if len(data):
            self.cells.write(*self.reach(pointer, len(data), Access.WRITE), data)

    def fill(self, pointer: Pointer, byte: Byte, size: int, alignment: int = 1) -> None:
        if size:
            self.cells.fill(*self.reach(pointer, size, Access.WRITE, alignment), byte, size)

    def copy(self, to: Pointer, source: Pointer, size: int) -> None:
        if size:
            start = self.reach(source, size, Access.READ)
            self.cells.copy(*self.reach(to, size, Access.WRITE), *start, size)

    def string(self, pointer: Pointer, limit: int | None = None, stop: int = 0) -> bytes:
        """The bytes before the first `stop`, but no more than `limit`."""
        found: list[Byte] = []
        while limit is None or len(found) < limit:
            target, offset = self.reach(self.moved(pointer, len(found)), 1, Access.READ)
            wanted = len(found) + 64 if limit is None else min(len(found) + 64, limit - len(found))
            piece = self.cells.read(target, offset, min(wanted, target.size - offset))
            try:
                return array("b", found + piece[: piece.index(stop)]).tobytes()  # type: ignore[type-var]
            except Undecided as error:
                raise error.value.fault(f"a byte of the string at {describe(pointer)}") from None
            except ValueError:
                found += piece
        return _definite(found, pointer)


def _definite(data: list[Byte], pointer: Pointer) -> bytes:
    require_definite(tuple(data), f"a byte of what is read at {describe(pointer)}")
    return array("b", data).tobytes()  # type: ignore[type-var]


def _bad_access(pointer: Pointer, size: int, verb: str) -> Fault:
    home, offset = located(pointer)
    site, doing = home.site, f"this {verb} {in_bytes(size)}"
    if site.storage is Storage.NONE:
        where = (
            "through a null pointer" if pointer == NULL else f"at {offset:#x}, where no object is"
        )
        return Fault(Code.INVALID_POINTER, f"{doing} {where}")
    if site.storage is Storage.EXTERNAL:
        return cannot_run(f"an access to {site}, which is only declared")
    if site.storage in (Storage.FUNCTION, Storage.LABEL):
        return Fault(Code.INVALID_POINTER, f"{doing} of the code of {site}", home.history)
    if home.end:
        return Fault(Code.DEAD_OBJECT, f"{doing} of {site}, which {home.end.how}", home.history)
    if 0 <= offset <= home.size - size:
        return Fault(Code.CONSTANT_WRITE, f"{doing} of {site}, which is constant", home.history)
    offset -= (offset >> 63 > 0) << 64
    message = f"{doing} at offset {offset} of {site}, which has {in_bytes(home.size)}"
    return Fault(Code.OUT_OF_BOUNDS, message, home.history)
