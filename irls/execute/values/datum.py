"""Values as a running program holds them.

An integer is an `int` that is read as signed, except that an `i1` is 0 or 1. A float is a
`float` if that can hold it. A pointer is an object and an offset. A vector, array or struct is a
tuple. Any scalar may instead be `UndefOrPoison`.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from irls.execute.faults import Code, Fault, Remark
from irls.ir.types import signed

#: A value of the program. Its form depends on its IR type, which Python's types cannot express.
Datum = Any


class UndefOrPoison:
    """A scalar that is poison, or that has some bits that are undef (uninitialized).

    It has no arithmetic, and comparing or testing it raises. So translated code needs no check for
    it: any use raises a `TypeError`, whose handler takes the slow path.
    """

    __slots__ = ("is_poison", "known", "origin", "unknown")

    def __init__(
        self, origin: Remark, known: int = 0, unknown: int = -1, is_poison: bool = False
    ) -> None:
        #: Where the poison or the uninitialized bits came from.
        self.origin = origin
        #: The known bits, with zero wherever the mask `unknown` is set. Both are sign-extended.
        self.known = known
        self.unknown = unknown
        self.is_poison = is_poison

    def __bool__(self) -> NoReturn:
        raise UseOfUndefOrPoison(self)

    def __eq__(self, other: object) -> NoReturn:
        raise UseOfUndefOrPoison(self)

    __hash__ = object.__hash__

    def __str__(self) -> str:
        return "poison" if self.is_poison else "undef"

    @property
    def all_unknown(self) -> "UndefOrPoison":
        """The result of an operation that does not track bits: same origin, no known bits."""
        return self if self.unknown == -1 else UndefOrPoison(self.origin)

    def fault(self, subject: str) -> Fault:
        """The fault for a use that needs a defined value. `subject` is such as "the divisor"."""
        if self.is_poison:
            return Fault(Code.POISON, f"{subject} is poison", [self.origin])
        return Fault(Code.UNINITIALIZED, f"{subject} is uninitialized", [self.origin])


Byte = int | UndefOrPoison


class UseOfUndefOrPoison(TypeError):
    """Raised when Python code compares an `UndefOrPoison`, or branches on one."""

    def __init__(self, value: UndefOrPoison) -> None:
        self.value = value


def poison(origin: Remark) -> UndefOrPoison:
    return UndefOrPoison(origin, is_poison=True)


def most_undefined(values: Sequence[Datum]) -> UndefOrPoison | None:
    """The first poison among the scalars, or else the first undef, or else None."""
    found = [each for each in values if type(each) is UndefOrPoison]
    return max(found, key=lambda each: each.is_poison) if found else None


def undef_or_poison_parts(value: Datum) -> Iterator[UndefOrPoison]:
    if type(value) is UndefOrPoison:
        yield value
    elif type(value) is tuple:
        for part in value:
            yield from undef_or_poison_parts(part)


def require_noundef(value: Datum, subject: str) -> None:
    for part in undef_or_poison_parts(value):
        raise part.fault(subject)


def narrowed(bits: int | UndefOrPoison, width: int, shift: int = 0) -> int | UndefOrPoison:
    """Extract `width` bits, starting at bit `shift`, as a value of that integer type."""
    if isinstance(bits, int):
        return signed(bits >> shift, width) if width > 1 else bits >> shift & 1
    if bits.is_poison or (bits.unknown == -1 and width > 1):
        return bits
    known, unknown = narrowed(bits.known, width, shift), narrowed(bits.unknown, width, shift)
    assert isinstance(known, int)
    assert isinstance(unknown, int)
    return UndefOrPoison(bits.origin, known, unknown) if unknown else known


def joined(parts: Sequence[int | UndefOrPoison], width: int) -> int | UndefOrPoison:
    """Concatenate pieces of `width` bits each. The first piece is the least significant."""
    known = unknown = 0
    mask = (1 << width) - 1
    for part in reversed(parts):
        known, unknown = known << width, unknown << width
        if isinstance(part, int):
            known |= part & mask
        else:
            known, unknown = known | part.known & mask, unknown | part.unknown & mask
    if not unknown or (culprit := most_undefined(parts)) is None:
        return known
    return culprit if culprit.is_poison else UndefOrPoison(culprit.origin, known, unknown)
