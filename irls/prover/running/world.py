"""One input, which is made up as the functions ask for it.

Each value is decided once, under a key that says how it is reached, such as "8 bytes into the
first argument". So both sides get the same, and a mutated input keeps the rest of its shape.
"""

import math
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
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
from irls.execute.values.shapes import IntegerShape, PointerShape, Scalar, Shapes
from irls.ir.types import I8
from irls.prover.running.drawing import Style, Vocabulary, draw

_LEAST_ROOM = 4096
#: In a long run, this many objects get room for an element for each round, of this many bytes.
_ARRAYS, _ELEMENT = 12, 56
#: In a long run, this many of the first values may be the number of rounds.
_COUNTS = 16


#: The owner of an input, its offset or index in that, its width, and its kind.
Key = tuple[Hashable, int, int, str]


def key_of(path: tuple[Hashable, int], shape: Scalar) -> Key:
    return *path, shape.width, type(shape).__name__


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
    #: Whether only the first input of each instruction is taken from `decisions`. That has let a
    #: loop go on, where a later one has ended it.
    keeps_first_round: bool = False
    #: The rounds that the run has room and time for, if a loop with a fixed count needs more.
    allowance: int = 0

    @property
    def most_rounds(self) -> int:
        return max(self.style.rounds, self.allowance)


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


@dataclass
class _Habit:
    """The inputs of one instruction in a long run."""

    first: int | Aim
    repeats: bool
    count: int = 1


class Universe:
    """What all the worlds of one search share."""

    def __init__(self, vocabulary: Vocabulary, least_room: int, shapes: Shapes) -> None:
        self.vocabulary, self.is_big_endian = vocabulary, shapes.layout.big_endian
        self.byte_shape = shapes.scalar(I8)
        self.room = min(max(_LEAST_ROOM, least_room, vocabulary.reach + 2048), LARGEST_OBJECT)
        #: A run that makes up many values stops then. Its steps do not tell how long it takes.
        self.deadline = math.inf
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
        self._keeps_first_round, self._rounds = plan.keeps_first_round, plan.most_rounds
        #: Gives the instruction that is running.
        self.asker: Callable[[], object] = lambda: None
        self._latest: dict[Hashable, Decision] = {}
        self._habits: dict[Hashable, _Habit] = {}
        #: How many bytes a pure callee writes. The first call with some arguments settles that.
        self.write_sizes: dict[Hashable, int] = {}

    @property
    def plan(self) -> Plan:
        """The plan that gives this world again."""
        return Plan(self.decisions, self.style, self._seed, self.last_call, allowance=self._rounds)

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

    def toss(self, key: Hashable, chance: float) -> bool:
        if key not in self.decisions:
            # A rare mishap would end almost every long run.
            drawn = Decision(None, (0.5 if self.style.rounds else self._random.random()) < chance)
            self.decisions[key] = self._planned.get(key, drawn)
        return bool(self.decisions[key].value)

    def scalar(self, path: tuple[Hashable, int], shape: Scalar, is_exclusive: bool = False) -> int:
        """The bits of an input. The path is its owner, and its offset or index in that."""
        key = key_of(path, shape)
        if (decision := self.decisions.get(key)) is None:
            if len(self.decisions) % 128 == 127 and time.monotonic() > self.universe.deadline:
                raise Fault(Code.RUN_LIMIT, "the time is up")
            decide = self._in_long_run if self.style.rounds else self._decide
            decision = self.decisions[key] = decide(key, shape)
            self._latest[key[1:]] = decision
        if isinstance(value := decision.value, int):
            return value
        if is_exclusive:
            value = Aim(self.universe.key((key, "alone")), value.offset)
        return self._address(value, is_exclusive)

    def _decide(self, key: Key, shape: Scalar) -> Decision:
        if planned := self._planned.get(key):
            return planned
        if type(shape) is PointerShape:
            return Decision(shape, self._pointer(key))
        if self._random.random() < self.style.echo and key[1:] in self._latest:
            return self._latest[key[1:]]
        return Decision(shape, draw(shape, self.style, self.universe.vocabulary, self._random))

    def _in_long_run(self, key: Key, shape: Scalar) -> Decision:
        """Keep each loop going as it began, and after enough rounds try to end it with a zero."""
        style, random, asker = self.style, self._random, self.asker()
        if asker is None or (habit := self._habits.get((asker, shape.type))) is None:
            decision = self._decide(key, shape)
            is_free = key not in self._planned and type(shape) is IntegerShape and shape.width > 8
            if is_free and len(self.decisions) < _COUNTS and random.random() < 0.3:
                decision = Decision(shape, style.rounds)
            self._habits[asker, shape.type] = _Habit(decision.value, random.random() < style.repeat)
            return decision
        habit.count += 1
        if key in self._planned and not self._keeps_first_round:
            return self._planned[key]
        if habit.count > style.rounds and habit.count % style.rounds < 3:
            return (
                self._decide(key, shape) if habit.count % style.rounds > 1 else Decision(shape, 0)
            )
        if type(shape) is PointerShape:
            return Decision(shape, Aim(self.universe.key(key), 0) if habit.first else 0)
        drawn = None if habit.repeats else draw(shape, style, self.universe.vocabulary, random)
        return Decision(shape, habit.first if drawn is None else drawn)

    def _pointer(self, key: Hashable) -> int | Aim:
        random, share = self._random, self._random.random()
        # With many objects, the walk of a list or a tree has gone on for long enough.
        crowding = 0 if self.style.rounds else max(len(self.objects) - 8, 0) / 16
        if share < self.style.null + crowding:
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
            size = self.universe.room + (_ELEMENT * self._rounds if index < _ARRAYS else 0)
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
        bits = self.scalar((region.key, offset), shape)
        region.cells[offset] = shape, bits
        data = bits.to_bytes(shape.size, "big" if self.universe.is_big_endian else "little")
        region.bytes.update(zip(span, data, strict=True))
        return bits
