"""Classes of objects, the pointers between them, and their unification.

A value of any type has a `Cell`, for the bits of a pointer may travel in an integer or a vector.
Most integers end up with a node that holds no object, which costs little and harms nothing.
"""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import count
from math import gcd
from typing import NamedTuple

from irls.syntax.outline import Place

_MOST_FIELDS = 128  # A new field is compared with every other, so their number needs a bound.


class Mark(Enum):
    """What is known of some object of a class."""

    __hash__ = object.__hash__  # That of `Enum` is written in Python, and is called very often.

    ALLOCATED = auto()  # By a call that a pool can serve.
    FREED = auto()  # Likewise.
    FREED_BY_LIBC = auto()  # Rather than by `delete`.
    FOREIGN = auto()  # It is on the stack, is a global, or comes from another allocator.
    ALIEN = auto()  # It is foreign, and may be on a heap.
    ALIGNED = auto()  # Code may rely on all the alignment that `malloc` gives.
    PINNED = auto()  # Another allocator takes it back.
    ESCAPED = auto()
    # An integer narrower than a pointer gives an object away only if an address was cut up.
    CAST = auto()
    LEAKED = auto()
    REVIVED = auto()  # A pointer to it is loaded as an integer, and cast back at once.
    READ = auto()  # Its address is computed with or printed, after which no rule follows it.
    MADE = auto()  # A pointer to it may be a number that was computed or parsed.
    DISTANCE = auto()  # It may be the distance between two objects.
    INDEX = auto()  # It is the index of a GEP whose result need not stay in its base's object.
    PRINTED = auto()  # Its whole address may be in text or in a file.
    SHOWN = auto()  # A narrow number that is printed, and so is a piece of its address if cast.
    PARSED = auto()  # A pointer to it may be a whole number from text or from a file.
    CUT = auto()  # Its address, if it has one, is read in pieces that are narrower than a pointer.


#: With any of these, an integer may be more than a copy of a pointer's bytes.
_REAL_NUMBERS = (Mark.CAST, Mark.MADE, Mark.ESCAPED)


class Witness(NamedTuple):
    """The evidence for a mark. Of two, the earlier is kept: it is the nearer to the leaves."""

    order: int
    clause: str
    place: Place


class Node:
    """A class of objects."""

    __slots__ = ("fields", "is_shared", "is_used", "marks", "parent", "shift", "stride")

    def __init__(self) -> None:
        #: The node that it was merged into, where its offset 0 lies at `shift`.
        self.parent: Node | None = None
        self.shift = 0
        #: Offsets that differ by a multiple of this are one field. With 1, all of them are.
        self.stride = 0
        #: By offset: the size, and what is stored there. Fields never overlap.
        self.fields: dict[int, tuple[int, Cell]] = {}
        self.marks: dict[Mark, Witness] = {}
        #: Whether globals or unknown code reach it. It is then the same in every calling context.
        self.is_shared = False
        #: Whether a pointer to it is accessed through, freed, or given to code that may do either.
        self.is_used = False

    @property
    def has_origin(self) -> bool:
        return Mark.ALLOCATED in self.marks or Mark.FOREIGN in self.marks

    @property
    def targets(self) -> list["Node"]:
        return [resolve(target)[0] for _, target in self.fields.values()]


#: What a value points to: a class, and an offset into its objects.
Cell = tuple[Node, int]


def resolve(cell: Cell) -> Cell:
    node, offset = cell
    while parent := node.parent:
        if parent.parent:
            node.shift += parent.shift
            node.parent = parent = parent.parent
        offset += node.shift
        node = parent
    return node, offset % node.stride if node.stride else offset


def fresh() -> Cell:
    return Node(), 0


def moved(cell: Cell, distance: int) -> Cell:
    return cell[0], cell[1] + distance


def reachable(cells: Iterable[Cell], limit: int) -> list[Node] | None:
    """The nodes that the cells reach, short of the shared ones. None if there are too many."""
    found: dict[Node, None] = {}
    pending = [resolve(cell)[0] for cell in cells]
    while pending:
        if (node := pending.pop()) not in found and not node.is_shared:
            found[node] = None
            pending += node.targets
            if len(found) > limit:
                return None
    return list(found)


def copy(nodes: Iterable[Node]) -> dict[Node, Node]:
    """Copies that point to each other as the originals do, and to the same shared nodes."""
    copies = {node: Node() for node in nodes}
    for node, twin in copies.items():
        twin.stride, twin.marks, twin.is_used = node.stride, node.marks.copy(), node.is_used
        for offset, (size, target) in node.fields.items():
            twin.fields[offset] = size, translate(target, copies)
    return copies


def translate(cell: Cell, copies: dict[Node, Node]) -> Cell:
    node, offset = resolve(cell)
    return copies.get(node, node), offset


def share(node: Node) -> None:
    pending = [node]
    while pending:
        if not (node := pending.pop()).is_shared:
            node.is_shared = True
            pending += node.targets


class Suspicions(NamedTuple):
    """What one solution has found, and the next must allow for."""

    #: A distance is used as a pointer. Its other end may be null, which makes it an address.
    distances_are_addresses: bool = False
    #: Where a pointer comes from that no rule follows. It may be any whose address was exposed.
    forgery: Witness | None = None
    #: Where a pointer is read from text or a file. Unlike a forgery, it counts even if it is mixed
    #: with pointers of known origin, but only against the addresses that may have been written.
    parsing: Witness | None = None


class Graph:
    """The operations that merge nodes. Each leaves the graph settled."""

    def __init__(self, assumed: Suspicions) -> None:
        self.assumed = self.found = assumed
        self.has_exposed_object = self.has_printed_object = False
        #: The classes that are marked as made.
        self.made: list[Node] = []
        #: What is handed to unknown code directly.
        self.escaped: list[Cell] = []
        self._pending: list[tuple[Cell, Cell]] = []
        self._order = count()

    def unify(self, one: Cell, other: Cell) -> None:
        self._pending.append((one, other))
        self._settle()

    def field(self, address: Cell, size: int) -> Cell:
        """What is stored in the bytes at an address."""
        node, offset = resolve(address)
        known = node.fields.get(offset)
        if known and (known[0] >= size or node.stride == 1):
            return known[1]
        target = fresh()
        target[0].is_shared = node.is_shared
        self._place(node, offset, size, target)
        self._settle()
        return target

    def contents(self, address: Cell) -> Cell:
        """What is stored anywhere in the objects."""
        self.fold(address, 1)
        return self.field(address, 1)

    def fold(self, cell: Cell, stride: int) -> None:
        """The cell's offset is known only up to multiples of `stride`."""
        self._fold(resolve(cell)[0], stride)
        self._settle()

    def mark(self, cell: Cell, mark: Mark, text: str, place: Place) -> None:
        node = resolve(cell)[0]
        if mark not in node.marks:
            self._add_marks(node, {mark: Witness(next(self._order), text, place)})
            if mark is Mark.MADE:
                self.made.append(node)

    def use(self, cell: Cell) -> Cell:
        node = resolve(cell)[0]
        if not node.is_used:
            node.is_used = True
            self._add_marks(node, {})
        return cell

    def carry(self, number: Cell, address: Cell) -> None:
        """Whoever has the number can work out the address, though it points to nothing itself."""
        self.unify(self.field(number, 1), address)

    def forge(self, text: str, place: Place) -> None:
        if not self.found.forgery:
            self.found = self.found._replace(forgery=Witness(next(self._order), text, place))

    def _add_marks(self, node: Node, added: dict[Mark, Witness]) -> None:
        marks = node.marks
        had_escaped = Mark.ESCAPED in marks
        for mark, witness in added.items():
            marks[mark] = min(marks.get(mark, witness), witness)
        if Mark.CUT in marks and node.has_origin:
            marks.setdefault(Mark.CAST, marks[Mark.CUT])
        if Mark.SHOWN in marks and Mark.CAST in marks:
            marks.setdefault(Mark.PRINTED, marks[Mark.SHOWN])
        if Mark.LEAKED in marks and Mark.CAST in marks:
            marks.setdefault(Mark.ESCAPED, marks[Mark.LEAKED])
        if (revived := marks.get(Mark.REVIVED)) and not marks.keys().isdisjoint(_REAL_NUMBERS):
            marks.setdefault(Mark.ESCAPED, revived)
            self.forge(revived.clause, revived.place)
        if Mark.INDEX in marks and Mark.CAST in marks:
            _, what, place = marks[Mark.INDEX]
            self.forge(f"{what} adds an address to another pointer", place)
        if Mark.DISTANCE in marks and node.is_used:
            self.found = self.found._replace(distances_are_addresses=True)
        if Mark.PARSED in marks and node.is_used and not self.found.parsing:
            parsed = marks[Mark.PARSED]
            clause = f"{parsed.clause} gives a number that is used as a pointer"
            self.found = self.found._replace(parsing=parsed._replace(clause=clause))
        if Mark.PARSED in marks and Mark.FREED in marks and self.assumed.parsing:
            marks.setdefault(Mark.ALIEN, marks[Mark.PARSED]._replace(clause="a parsed address"))
        if Mark.ALIEN in marks:
            marks.setdefault(Mark.FOREIGN, marks[Mark.ALIEN])
        if (exposed := marks.get(Mark.CAST) or marks.get(Mark.READ)) and node.has_origin:
            self.has_exposed_object = True
            self.has_printed_object |= Mark.PRINTED in marks
            parsing = self.assumed.parsing if Mark.PRINTED in marks else None
            if forgery := self.assumed.forgery or parsing:
                clause = f"{exposed.clause} exposes its address, and {forgery.clause}"
                marks.setdefault(Mark.ESCAPED, forgery._replace(clause=clause))
        if Mark.ESCAPED in marks and not had_escaped:
            self.escaped.append((node, 0))
            share(node)

    def _settle(self) -> None:
        while self._pending:
            one, other = self._pending.pop()
            (kept, here), (gone, there) = resolve(one), resolve(other)
            if kept is gone:
                self._fold(kept, here - there)
            elif len(kept.fields) >= len(gone.fields):
                self._merge(kept, gone, here - there)
            else:
                self._merge(gone, kept, there - here)

    def _merge(self, kept: Node, gone: Node, shift: int) -> None:
        if gone.marks or (gone.is_used and not kept.is_used):
            kept.is_used |= gone.is_used
            self._add_marks(kept, gone.marks)
        if kept.is_shared != gone.is_shared:
            share(gone if kept.is_shared else kept)
        gone.parent, gone.shift = kept, shift
        self._fold(kept, gone.stride)
        for offset, (size, target) in gone.fields.items():
            self._place(kept, offset + shift, size, target)
        gone.fields.clear()

    def _fold(self, node: Node, stride: int) -> None:
        if (stride := gcd(node.stride, stride)) != node.stride:
            fields, node.fields, node.stride = node.fields, {}, stride
            for offset, (size, target) in fields.items():
                self._place(node, offset, size, target)

    def _place(self, node: Node, start: int, size: int, target: Cell) -> None:
        """Add a field, which swallows those that it overlaps."""
        wraps = node.stride and start % node.stride + size > node.stride
        if wraps or len(node.fields) > _MOST_FIELDS:
            self._fold(node, 1)
            size = 1
        start = start % node.stride if node.stride else start
        end, fields = start + size, node.fields
        if (known := fields.get(start)) and known[0] >= size:
            self._pending.append((known[1], target))
            return
        for offset in [at for at, (width, _) in fields.items() if at < end and start < at + width]:
            width, other = fields.pop(offset)
            start, end = min(start, offset), max(end, offset + width)
            self._pending.append((other, target))
        fields[start] = end - start, target
