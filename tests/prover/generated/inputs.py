"""What a function of `functions.py` runs on, and what can be seen of a run."""

from enum import IntEnum
from typing import NamedTuple

from tests.prover.generated.functions import SIZE

#: The objects outside the function: two buffers, and `@g`.
OBJECTS = "A", "B", "g"
#: A pointer is written as one byte: 16 for the start of the first object, 32 for the next, and so
#: on. `ELSEWHERE` stands for all other addresses but null.
NULL, ELSEWHERE = 0, 255
POISON = None
#: No generated function makes more calls.
MOST_CALLS = 16


class Deed(IntEnum):
    """What a callee does. All can halt, and only `@take` does the rest."""

    NOTHING = 0
    READS_ARGUMENT = 1
    WRITES_ARGUMENT = 2
    READS_GLOBAL = 3
    WRITES_GLOBAL = 4
    HALTS = 5


class Input(NamedTuple):
    pointers: tuple[int, int]
    #: Each of these, and each byte of memory, may be `POISON`.
    numbers: tuple[int | None, int | None]
    #: The bytes of each of `OBJECTS`.
    memory: tuple[tuple[int | None, ...], ...]
    #: For each call in turn, what the callee does, and the byte that it writes or returns.
    callees: tuple[tuple[int, int], ...]


class Seen(NamedTuple):
    """One byte that can be seen from outside the function, such as an argument of a call."""

    what: str
    value: int | None
    #: The mask of the bits that are `undef`. They are zero in `value`.
    undef: int = 0

    def allows(self, other):
        if self.what != other.what or self.value is POISON or other.value is POISON:
            return self.what == other.what and self.value is POISON
        return not ((self.value ^ other.value) | other.undef) & ~self.undef


def first_difference(source, target):
    """Compare two lists of `Seen`, as refinement. Each ends with how the run ended."""
    pairs = zip(source, target, strict=False)
    return next((f"{old} became {new}" for old, new in pairs if not old.allows(new)), None)


def random_input(chance, may_pass_global):
    def byte():
        if chance.random() < 0.04:
            return POISON
        return chance.choice([0, 1, 2, 3, 7, 127, 128, 255, *chance.randbytes(3)])

    def pointer():
        if chance.random() < 0.05:
            return NULL
        start = 48 if may_pass_global and chance.random() < 0.2 else chance.choice([16, 32])
        return start + chance.choice([0, 0, 0, 0, 1, 2, 4, SIZE - 1])

    first = pointer()
    deeds = chance.choices([*Deed], [2, 4, 2, 2, 2, 1], k=MOST_CALLS)
    return Input(
        (first, first if chance.random() < 0.2 else pointer()),
        (byte(), byte()),
        tuple(tuple(byte() for _ in range(SIZE)) for _ in OBJECTS),
        tuple((int(each), byte() or 0) for each in deeds),
    )
