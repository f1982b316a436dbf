"""One input, which is made up as the functions ask for it.

Each value is decided once, under a key that says how it is reached, such as "8 bytes into the
first argument". So both sides get the same, and a mutated input keeps the rest of its shape.
"""

from collections.abc import Hashable, Mapping
from random import Random
from typing import NamedTuple

from irls.execute.faults import Code, Fault
from irls.execute.scene import (
    LARGEST_OBJECT,
    MOST_OBJECTS,
    object_address,
    object_index,
    object_name,
)
from irls.execute.values.shapes import PointerShape, Scalar
from irls.prover.running.drawing import Style, Vocabulary, draw

_LEAST_ROOM = 4096
#: In a long run, this many objects get room for an element for each round, of this many bytes.
_ARRAYS, _ELEMENT = 12, 56
#: In a long run, this many of the first values may be the number of rounds.
_COUNTS = 16


class Aim(NamedTuple):
    """A pointer that is not null."""

    #: The key of its object.
    key: int
    offset: int


class Decision(NamedTuple):
    #: None for the toss of a coin.
    shape: Scalar | None
    #: The bits of a number, or 0 for null.
    value: int | Aim


class Plan(NamedTuple):
    """What determines a world."""

    decisions: Mapping[Hashable, Decision]
    #: These pick whatever else is asked for.
    style: Style
    seed: int
    #: The index of the call that does not return.
    last_call: int | None = None


class Region:
    """The contents of an object at the start, or of what a callee writes."""

    def __init__(self, key: int, name: str = "", size: int = 0) -> None:
        self.key, self.name, self.size = key, name, size
        #: Whether no other input points into it, as for a `noalias` argument.
        self.is_exclusive = False
        #: The scalars that have been decided, with their bits, by offset. None overlap.
        self.cells: dict[int, tuple[Scalar, int]] = {}
        self.bytes: dict[int, int] = {}
        self._tokens: dict[int, Token] = {}

    def token(self, shift: int) -> "Token":
        return self._tokens.get(shift) or self._tokens.setdefault(shift, Token(self, shift))


class Token:
    """Stands in memory for a byte of a region. At the offset `n`, it is the byte `n - shift`."""

    __slots__ = ("region", "shift")

    def __init__(self, region: Region, shift: int) -> None:
        self.region, self.shift = region, shift


class Universe:
    """What all the worlds of one search share."""

    def __init__(self, vocabulary: Vocabulary, least_room: int, is_big_endian: bool) -> None:
        self.vocabulary, self.is_big_endian = vocabulary, is_big_endian
        self.room = min(max(_LEAST_ROOM, least_room, vocabulary.reach + 2048), LARGEST_OBJECT)
        self._keys: dict[Hashable, int] = {}

    def key(self, path: Hashable) -> int:
        """Number a path, so that the keys along a linked list do not grow."""
        return self._keys.setdefault(path, len(self._keys))


class World:
    def __init__(self, universe: Universe, plan: Plan) -> None:
        self.universe, self.style, self._planned = universe, plan.style, plan.decisions
        self._seed, self._random = plan.seed, Random(plan.seed)
        self.last_call = plan.last_call
        #: In the order in which they were asked for.
        self.decisions: dict[Hashable, Decision] = {}
        self.objects: list[Region] = []
        self._indices: dict[int, int] = {}
        self._regions: dict[Hashable, Region] = {}
        self._latest: dict[Hashable, int] = {}

    @property
    def plan(self) -> Plan:
        """The plan that gives this world again."""
        return Plan(self.decisions, self.style, self._seed, self.last_call)

    def region(self, path: Hashable) -> Region:
        if path not in self._regions:
            self._regions[path] = Region(self.universe.key(path))
        return self._regions[path]

    def object_at(self, address: int) -> int | None:
        index = object_index(address)
        is_inside = 0 <= index < len(self.objects)
        return (
            index
            if is_inside and address - object_address(index) <= self.objects[index].size
            else None
        )

    def aim_at(self, address: int) -> Aim | None:
        """The pointer with this address, if another input may be equal to it."""
        if (index := self.object_at(address)) is None or self.objects[index].is_exclusive:
            return None
        return Aim(self.objects[index].key, address - object_address(index))

    def bits(self, value: int | Aim) -> int:
        return value if isinstance(value, int) else self._address(value, False)

    def toss(self, key: Hashable, chance: float) -> bool:
        if key not in self.decisions:
            drawn = Decision(None, self._random.random() < chance)
            self.decisions[key] = self._planned.get(key, drawn)
        return bool(self.decisions[key].value)

    def scalar(
        self, owner: Hashable, position: Hashable, shape: Scalar, is_exclusive: bool = False
    ) -> int:
        """The bits of an input. Those of one owner, or at one position, are apt to be alike."""
        is_pointer = type(shape) is PointerShape
        key = owner, position, shape.width, type(shape).__name__
        if (decision := self.decisions.get(key) or self._planned.get(key)) is None:
            value = self._pointer(key) if is_pointer else self._number(owner, position, shape)
            decision = Decision(shape, value)
        self.decisions[key], value = decision, decision.value
        if isinstance(value, int):
            if not is_pointer:
                self._latest[owner, shape.width] = self._latest[position, shape.width, 0] = value
            return value
        if is_exclusive:
            value = Aim(self.universe.key((key, "alone")), value.offset)
        return self._address(value, is_exclusive)

    def _number(self, owner: Hashable, position: Hashable, shape: Scalar) -> int:
        style, random, width = self.style, self._random, shape.width
        if style.rounds and width > 8 and len(self.decisions) < _COUNTS and random.random() < 0.4:
            return style.rounds % (1 << width)
        if style.repeat and random.random() < style.repeat:
            latest = self._latest.get((position, width, 0), self._latest.get((owner, width)))
            if latest is not None:
                return latest
        return draw(shape, style, self.universe.vocabulary, random)

    def _pointer(self, key: Hashable) -> int | Aim:
        random, share = self._random, self._random.random()
        # With many objects, the walk of a list or a tree has gone on for long enough.
        if share < self.style.null or len(self.objects) > 40 + 2 * self.style.rounds:
            return 0
        if share > 1 - self.style.alias and self.objects:
            other = random.choice(self.objects)
            if not other.is_exclusive:
                return Aim(other.key, random.choice((0, 0, 0, 1, 4, 8, 16, 64)))
        # Only the start of an object can be freed, and only inside it can an index be negative.
        return Aim(self.universe.key(key), 0 if random.random() < 0.9 else 512)

    def _address(self, aim: Aim, is_exclusive: bool) -> int:
        if (index := self._indices.get(aim.key)) is None:
            if (index := len(self.objects)) >= MOST_OBJECTS:
                raise Fault(Code.RUN_LIMIT, "there are too many objects")
            size = self.universe.room + (_ELEMENT * self.style.rounds if index < _ARRAYS else 0)
            region = Region(aim.key, object_name(index), min(size, LARGEST_OBJECT))
            region.is_exclusive, self._indices[aim.key] = is_exclusive, index
            self.objects.append(region)
        return object_address(index) + min(aim.offset, self.objects[index].size)

    def read(self, region: Region, offset: int, shape: Scalar) -> int | None:
        """The bits of a scalar in a region, or None if they overlap those of another."""
        if cell := region.cells.get(offset):
            return cell[1] if cell[0].size == shape.size else None
        span = range(offset, offset + shape.size)
        if not region.bytes.keys().isdisjoint(span):
            return None
        bits = self.scalar(region.key, offset, shape)
        region.cells[offset] = shape, bits
        data = bits.to_bytes(shape.size, "big" if self.universe.is_big_endian else "little")
        region.bytes.update(zip(span, data, strict=True))
        return bits
