"""Allocates and frees objects, gives them addresses, and checks each access to them."""

from array import array
from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat

from irls.execute.faults import Code, Fault, Remark
from irls.execute.memory.access_faults import VERBS, access_fault, outside_lifetime
from irls.execute.memory.cells import Cells
from irls.execute.memory.objects import (
    LARGE,
    NO_KINDS,
    NOWHERE,
    UNINIT,
    Allocation,
    LifetimeEnd,
    Pointer,
    Site,
    Storage,
    describe,
    in_bytes,
    located,
    pointer_into,
)
from irls.execute.memory.packed import CHUNK, chunks, is_packed
from irls.execute.memory.tags import FROM_INTEGER, Tagged, derived, with_tags
from irls.execute.values.datum import Byte, Datum, UndefOrPoison, UseOfUndefOrPoison, poison
from irls.ir.effects import Access
from irls.ir.instructions import Instruction
from irls.ir.layout import DataLayout
from irls.ir.types import PTR

MEMORY_LIMIT = 256 << 20
#: The bytes that each object adds to the memory in use, and the gap that is left after it.
_OVERHEAD = 64
#: The number of exposed objects at which the dead ones are first forgotten.
_REMEMBERED = 1 << 18
_READ = Access.READ
#: Takes the pointer, the size, the kind and the instruction of a valid access. It returns the place
#: to access, as `Memory.check_access` does.
Guard = Callable[[Pointer, int, Access, Instruction | None], Pointer]


class Memory:
    """The program's address space.

    An address is never reused, and an object is never aligned more than it asked for. So a dangling
    pointer or a false `align` cannot work by luck.
    """

    def __init__(self, layout: DataLayout) -> None:
        self.cells = Cells(layout.big_endian)
        self.width = layout.bits(PTR)
        self.stack: list[Allocation] = []
        #: Sees each access while an annotation is in force that the access could break.
        self.guard: Guard | None = None
        #: False while a debugger reads values, which must not change what `inttoptr` can find.
        self.exposes = True
        #: Extra bytes to leave before each object.
        self.spread = 0
        self._used = 0
        # Globals are kept close together, so that the offsets in relative lookup tables fit.
        self._next_static = 0x40_0000 if self.width >= 32 else 0x100
        self.next_address = min(1 << 32, 1 << self.width - 2)
        self._exposed: dict[int, Allocation] = {}
        self._exposed_bases: list[int] = []
        self._most_exposed = _REMEMBERED

    # The life of an object

    def allocate(self, site: Site, size: int) -> Allocation:
        """Make an uninitialized object. Its address is an odd multiple of its alignment."""
        used, alignment = self._used + size + _OVERHEAD, site.alignment
        base = (self.next_address + self.spread | 2 * alignment - 1 | 15) + 1 + alignment
        self.next_address = base + size + _OVERHEAD
        if used > MEMORY_LIMIT:
            raise _over_the_limit(str(site), size)
        if self.next_address >> self.width:
            raise _out_of_addresses()
        self._used = used
        return Allocation(site, base, size).renewed()

    def allocate_static(self, site: Site, size: int) -> Allocation:
        """Make an object in the range of addresses that is reserved for globals."""
        dynamic, self.next_address = self.next_address, self._next_static
        try:
            return self.allocate(site, size)
        finally:
            self._next_static, self.next_address = self.next_address, dynamic

    def grow(self, old: Allocation, site: Site, size: int, ending: LifetimeEnd) -> Allocation:
        """Replace `old` by a larger object that takes over its contents, for `realloc`.

        Nothing is copied, so a buffer that grows in small steps takes linear time. The caller must
        have checked `can_grow`.
        """
        if self._used + size - old.size > MEMORY_LIMIT:
            raise _over_the_limit(str(site), size)
        kinds, slots, added = old.kinds, old.slots, size - old.size
        if is_packed(old):
            kinds += bytes([UNINIT]) * added
            slots.extend(array("b", bytes(added)))
        else:
            kinds += bytes(added)
            slots.extend(repeat(site.uninitialized, added))
        self.release(old, ending)
        made = self.allocate(site, 0)
        made.size, made.kinds, made.writable, made.slots = size, kinds, kinds, slots
        self._used, self.next_address = self._used + size, self.next_address + size
        if self.next_address >> self.width:
            raise _out_of_addresses()
        return made

    def release(self, target: Allocation, ending: LifetimeEnd) -> None:
        self._used -= target.size + _OVERHEAD
        target.kinds = target.writable = NO_KINDS
        target.slots, target.end = [], ending

    def account(self, subject: str, size: int) -> None:
        """Count bytes that the library holds for the program. A negative size gives them back."""
        if self._used + size > MEMORY_LIMIT:
            raise _over_the_limit(subject, size)
        self._used += size

    def push(self, site: Site, size: int) -> Pointer:
        made = self.allocate(site, size)
        self.stack.append(made)
        return made, 0

    def pop_to(self, height: int, ending: LifetimeEnd) -> None:
        while len(self.stack) > height:
            self.release(self.stack.pop(), ending)

    def suspend(self, target: Allocation, ending: LifetimeEnd) -> None:
        """End a stack object's lifetime until it is `renewed`, as `llvm.lifetime.end` does.

        It keeps its slots, because an `alloca` stays dereferenceable outside its lifetime.
        """
        target.kinds = target.writable = NO_KINDS
        target.end = ending

    # Addresses

    def expose(self, pointer: Pointer) -> int:
        """Return a pointer's address, and let `pointer_at` find its object from now on."""
        home = pointer[0].out_of_bounds_of or pointer[0]
        if home.base and home.base not in self._exposed and self.exposes:
            if len(self._exposed) >= self._most_exposed:
                self._forget_dead()
            self._exposed[home.base] = home
            insort(self._exposed_bases, home.base)
        if type(pointer) is Tagged and self.exposes:
            for tag in pointer.tags:
                if tag is not FROM_INTEGER:
                    tag.exposed.add(pointer[0].base + pointer[1])
        return pointer[0].base + pointer[1]

    def _forget_dead(self) -> None:
        """Drop old freed objects, or a loop that exposes and frees would use unbounded memory."""
        recent = set(self._exposed_bases[-_REMEMBERED // 2 :])
        self._exposed = {
            base: each
            for base, each in self._exposed.items()
            if base in recent or each.slots or not each.end
        }
        self._exposed_bases = sorted(self._exposed)
        self._most_exposed = max(2 * len(self._exposed), _REMEMBERED)

    def pointer_at(self, address: int) -> Pointer:
        """Implement `inttoptr`.

        It finds freed objects too, so that a report can name the `free`.
        """
        found = None
        if index := bisect_right(self._exposed_bases, address):
            home = self._exposed[self._exposed_bases[index - 1]]
            if address - home.base <= home.size:
                found = home, address - home.base
        found = found or pointer_into(NOWHERE, address, 64)
        return with_tags(found, FROM_INTEGER) if self.guard else found

    def moved(self, pointer: Pointer, distance: int) -> Pointer:
        home, offset = located(pointer)
        if home.site.storage is Storage.NONE:
            result = self.pointer_at((offset + distance) % (1 << self.width))
        else:
            result = pointer_into(home, offset + distance, self.width)
        return derived(pointer, result) if self.guard else result

    # Accesses

    def check_access(
        self,
        pointer: Datum,
        size: int,
        access: Access,
        alignment: int = 1,
        at: Instruction | None = None,
    ) -> Pointer:
        """Return the object and the offset to access, or raise a `Fault` that says why not.

        `at` is the instruction, or None for the library. For a read that gives poison, the object
        is a temporary one that holds the poison.
        """
        if type(pointer) is UndefOrPoison:
            raise pointer.fault(f"the address that this {VERBS[access]}")
        target, offset = pointer
        if (
            offset + size > len(target.kinds if access is _READ else target.writable)
            or (target.base + offset) % alignment
        ):
            return self._unusual_access(pointer, size, access, alignment, at)
        return self.guard(pointer, size, access, at) if self.guard else pointer

    def _unusual_access(
        self, pointer: Pointer, size: int, access: Access, alignment: int, at: Instruction | None
    ) -> Pointer:
        """Apply the rules to an access that is not simply to live, aligned bytes of an object."""
        if pointer[0].provenance is NOWHERE:
            # The object at this address may have been exposed after the pointer was made.
            found = self.pointer_at(pointer[0].base)
            if found[0].size >= 0:
                return self.check_access(derived(pointer, found), size, access, alignment, at)
        if fault := access_fault(pointer, size, access, alignment):
            raise fault
        home = pointer[0].provenance
        message = outside_lifetime(home, size, access)
        if at is None:  # The library needs the value, and this is clearer than a use of poison.
            raise Fault(Code.DEAD_OBJECT, message, home.history)
        origin = Remark(at, f"made here: {message}", home.history)
        return self.poisoned(pointer, size, range(size), origin)

    def poisoned(
        self, pointer: Pointer, size: int, positions: Iterable[int], origin: Remark
    ) -> Pointer:
        """Copy the bytes at a pointer to a temporary object, with poison at some positions."""
        source, offset = pointer
        copy, byte = Allocation(source.site, source.base + offset, size), poison(origin)
        copy.kinds, copy.slots = bytearray(size), [byte] * size
        if not source.end:
            self.cells.copy(copy, 0, source, offset, size)
            for position in positions:
                self.cells.fill(copy, position, byte, 1)
        return copy, 0

    def read(self, pointer: Pointer, size: int) -> Sequence[Byte]:
        return self.cells.read(*self.check_access(pointer, size, Access.READ), size) if size else []

    def read_chunks(self, pointer: Pointer, size: int) -> Iterator[Sequence[Byte]]:
        if size:
            source, offset = self.check_access(pointer, size, Access.READ)
            for start, length in chunks(size):
                yield self.cells.read(source, offset + start, length)

    def read_bytes(self, pointer: Pointer, size: int) -> bytes:
        """Read bytes that must be neither uninitialized nor poison."""
        return b"".join([_as_bytes(each, pointer) for each in self.read_chunks(pointer, size)])

    def read_raw(self, pointer: Pointer, size: int) -> bytes:
        """Read bytes for binary output. Uninitialized bits, such as padding, are read as zero."""
        pieces = self.read_chunks(pointer, size)
        return b"".join([_as_bytes(each, pointer, allows_undef=True) for each in pieces])

    def write(self, pointer: Pointer, data: Sequence[Byte] | bytes) -> None:
        if len(data):
            self.cells.write(*self.check_access(pointer, len(data), Access.WRITE), data)

    def fill(self, pointer: Pointer, byte: Byte, size: int, alignment: int = 1) -> None:
        if size:
            self.cells.fill(*self.check_access(pointer, size, Access.WRITE, alignment), byte, size)

    def copy(self, to: Pointer, source: Pointer, size: int) -> None:
        if size:
            start = self.check_access(source, size, Access.READ)
            self.cells.copy(*self.check_access(to, size, Access.WRITE), *start, size)

    def string(self, pointer: Pointer, limit: int | None = None, stop: int = 0) -> bytes:
        """The bytes before the first `stop`, but no more than `limit`."""
        if guard := self.guard:
            # The length is not known yet, so the guard is shown the whole read afterwards.
            self.guard = None
            try:
                length = len(self.string(pointer, limit, stop))
            finally:
                self.guard = guard
            return self.read_bytes(pointer, length + (length != limit))[:length]
        found = bytearray()
        while limit is None or len(found) < limit:
            target, offset = self.check_access(self.moved(pointer, len(found)), 1, Access.READ)
            wanted = min(len(found) + 64, CHUNK, target.size - offset)
            if limit is not None:
                wanted = min(wanted, limit - len(found))
            piece = self.cells.read(target, offset, wanted)
            try:
                end = bytes(piece).index(stop % 256) if type(piece) is array else piece.index(stop)
            except UseOfUndefOrPoison as error:
                raise error.value.fault(f"a byte of the string at {describe(pointer)}") from None
            except ValueError:
                found += _as_bytes(piece, pointer)
            else:
                return bytes(found) + _as_bytes(piece[:end], pointer)
        return bytes(found)


def can_grow(old: Allocation, size: int, alignment: int) -> bool:
    """Whether `Memory.grow` can reuse the contents of `old`.

    Both objects must be aligned enough for any cell. An object that becomes `LARGE` is copied
    instead, so that it gets the packed form.
    """
    return min(alignment, old.site.alignment) >= 8 and not old.size < LARGE <= size


def _as_bytes(data: Sequence[Byte], pointer: Pointer, allows_undef: bool = False) -> bytes:
    try:
        return array("b", data).tobytes()  # type: ignore[type-var]
    except TypeError:
        for byte in data:
            if isinstance(byte, UndefOrPoison) and (byte.is_poison or not allows_undef):
                raise byte.fault(f"a byte of what is read at {describe(pointer)}") from None
    return bytes((byte.known if isinstance(byte, UndefOrPoison) else byte) % 256 for byte in data)


def _out_of_addresses() -> Fault:
    return Fault(Code.RUN_LIMIT, "the program has used up its addresses")


def _over_the_limit(subject: str, size: int) -> Fault:
    message = f"{subject} of {in_bytes(size)} would pass the limit of {MEMORY_LIMIT >> 20} MiB"
    return Fault(Code.RUN_LIMIT, message)
