"""The objects that memory is made of, and pointers into them."""

from array import array
from enum import Enum
from typing import NamedTuple, cast

from irls.analysis.refusal import Placed
from irls.execute.faults import Remark
from irls.execute.values.datum import Datum, UndefOrPoison


class Storage(Enum):
    STACK = "stack object"
    HEAP = "heap object"
    GLOBAL = "global"
    CONSTANT = "constant"
    #: A global that is only declared, so that nothing is known of its contents.
    EXTERNAL = "external global"
    FUNCTION = "function"
    LABEL = "label"
    NONE = "nothing"


class Site:
    """An allocation site: an `alloca`, a call of an allocator, or the definition of a global."""

    __slots__ = ("alignment", "at", "family", "name", "pattern", "storage", "uninitialized")

    def __init__(
        self, storage: Storage, name: str, at: Placed | None, alignment: int, family: object = None
    ) -> None:
        self.storage = storage
        #: The name of its objects in messages, such as `%buffer` or `heap object`.
        self.name = name
        self.at = at
        self.alignment = alignment
        #: The allocator family, which says what may free the objects, such as `"free"`.
        self.family = family
        self.uninitialized = UndefOrPoison(
            Remark(at, f"the bits come from {self}, where nothing was written")
        )
        #: The `kinds` of its latest object. The next starts with a copy, since it will probably
        #: hold the same types.
        self.pattern = NO_KINDS

    def __str__(self) -> str:
        is_proper = self.name[0] in "%@" or self.name.removeprefix("object").isdigit()
        return self.name if is_proper else f"the {self.name}"


#: The `kinds` of an object that may not be accessed. It is empty, so every bounds check fails.
NO_KINDS = bytearray()
#: The values in `kinds` that do not start a cell. `cells` and `packed` explain them.
BYTE, UNINIT, REST = 0, 254, 255
#: An object of this size or more starts packed.
LARGE = 16 << 20


class Allocation:
    """An object. `cells` says how `kinds` and `slots` hold its contents."""

    __slots__ = ("base", "end", "kinds", "out_of_bounds_of", "site", "size", "slots", "writable")

    def __init__(self, site: Site, base: int, size: int) -> None:
        self.site = site
        self.base = base
        self.size = size
        #: `writable` is `kinds` itself, or `NO_KINDS` for a constant. Stores index it in place of
        #: `kinds`, so they need no separate test for constants.
        self.kinds = self.writable = NO_KINDS
        self.slots: list[Datum] = []
        #: How its lifetime ended, or None while it is live.
        self.end: LifetimeEnd | None = None
        #: For the placeholder that an out-of-bounds pointer holds, the real object.
        self.out_of_bounds_of: Allocation | None = None

    @property
    def provenance(self) -> "Allocation":
        """The real object, even if this is a placeholder.

        A field would make each object refer to itself, and reference counting could not free it.
        """
        return self.out_of_bounds_of or self

    def renewed(self) -> "Allocation":
        """Start the object's lifetime with uninitialized contents, and return the object."""
        site, size = self.site, self.size
        if size >= LARGE:
            self.kinds = self.writable = bytearray([UNINIT]) * size
            self.slots, self.end = cast(list[Datum], array("b", [0]) * size), None
            return self
        kinds = site.pattern[:] if len(site.pattern) == size else bytearray(size)
        self.kinds = self.writable = site.pattern = kinds
        self.slots, self.end = [site.uninitialized] * size, None
        return self

    @property
    def history(self) -> list[Remark]:
        """Remarks on where the object was allocated, and on where its lifetime ended."""
        site = self.site
        is_made = site.storage in (Storage.STACK, Storage.HEAP)
        size = "" if site.storage is Storage.FUNCTION else f", with {in_bytes(self.size)}"
        made = Remark(site.at, f"{site} {'was allocated' if is_made else 'is defined'} here{size}")
        return [made, *([Remark(self.end.at, self.end.here)] if self.end else [])]


class LifetimeEnd(NamedTuple):
    at: Placed | None
    #: Such as "was freed".
    how: str

    @property
    def here(self) -> str:
        return f"it {self.how} here"


#: An object and an offset, which is always inside it or at its end. See `pointer_into`.
Pointer = tuple[Allocation, int]

_NOTHING = Site(Storage.NONE, "nothing", None, 1)
NULL: Pointer = Allocation(_NOTHING, 0, 0), 0
#: The provenance of every pointer that belongs to no object.
NOWHERE = Allocation(_NOTHING, 0, 0)


def pointer_into(home: Allocation, offset: int, width: int) -> Pointer:
    """Make a pointer at any offset from `home`. `width` is the number of bits in an address.

    An out-of-bounds pointer gets an empty placeholder object at its address. So offsets are never
    negative, and the fast path needs no lower bound check.
    """
    if 0 <= offset <= home.size and home is not NOWHERE:
        return home, offset
    if (address := (home.base + offset) % (1 << width)) == 0:
        return NULL
    if 0 <= address - home.base <= home.size:
        return home, address - home.base
    stray = Allocation(home.site, address, -1)
    stray.out_of_bounds_of = NOWHERE if home is NULL[0] else home
    return stray, 0


def address_of(pointer: Pointer) -> int:
    return pointer[0].base + pointer[1]


def located(pointer: Pointer) -> tuple[Allocation, int]:
    """A pointer's real object and its offset from that, which may be out of bounds."""
    target, offset = pointer
    home = target.out_of_bounds_of or target
    return home, target.base + offset - home.base


def describe(pointer: Pointer) -> str:
    """Print a pointer for the user, such as `null`, `@table` or `%buffer + 16`."""
    home, offset = located(pointer)
    if home.site.storage is Storage.NONE:
        return f"{offset:#x}" if offset else "null"
    name = f"heap#{home.base:x}" if home.site.name == "heap object" else home.site.name
    if offset >> 63 > 0:
        offset -= 1 << 64
    return f"{name} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else name


def in_bytes(count: int) -> str:
    return f"{count:,} byte{'s' if count != 1 else ''}"
