"""Sets of integers, and what arithmetic makes of them as long as nothing overflows."""

from math import gcd
from typing import NamedTuple

from irls.ir.instructions import (
    Add,
    And,
    AShr,
    IntegerBinary,
    LShr,
    Mul,
    Or,
    SDiv,
    Shl,
    SRem,
    Sub,
    UDiv,
    URem,
    Xor,
)


class Range(NamedTuple):
    """Signed, with both ends included."""

    low: int
    high: int

    @staticmethod
    def whole(bits: int) -> "Range":
        return Range(-(1 << bits - 1), (1 << bits - 1) - 1)

    @staticmethod
    def around(*numbers: int) -> "Range":
        return Range(min(numbers), max(numbers))

    def contains(self, other: "Range") -> bool:
        return self.low <= other.low and other.high <= self.high

    def clamped(self, limits: "Range") -> "Range":
        """What lies beyond a limit moves to that limit, so the result is never empty."""
        return Range(*(min(max(end, limits.low), limits.high) for end in self))

    def plus(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def times(self, factor: int) -> "Range":
        return Range.around(self.low * factor, self.high * factor)

    def unsigned(self, bits: int) -> "Range":
        """The same bits, read without a sign."""
        if self.low < 0 <= self.high:
            return Range(0, (1 << bits) - 1)
        return Range(self.low % (1 << bits), self.high % (1 << bits))


class Stride(NamedTuple):
    """`start` plus any multiple of `step`. A step of 0 leaves one number, and a step of 1 all."""

    step: int = 1
    start: int = 0

    @staticmethod
    def of(step: int, start: int) -> "Stride":
        return Stride(step, start % step if step else start)

    def joined(self, other: "Stride") -> "Stride":
        return Stride.of(gcd(self.step, other.step, self.start - other.start), self.start)

    def plus(self, other: "Stride") -> "Stride":
        return Stride.of(gcd(self.step, other.step), self.start + other.start)

    def minus(self, other: "Stride") -> "Stride":
        return Stride.of(gcd(self.step, other.step), self.start - other.start)

    def times(self, other: "Stride") -> "Stride":
        step = gcd(self.step * other.step, self.step * other.start, self.start * other.step)
        return Stride.of(step, self.start * other.start)

    def wrapped(self, bits: int) -> "Stride":
        return self.plus(Stride(1 << bits))

    def floor(self, number: int) -> int:
        """Its greatest member up to a number. With a step of 0, the number."""
        return number - (number - self.start) % self.step if self.step else number


def range_of(operation: IntegerBinary, a: Range, b: Range, bits: int) -> Range | None:
    """It may exceed the type. None if nothing is known."""
    unsigned, is_shift = a.unsigned(bits), Range(0, bits - 1).contains(b)
    match operation:
        case Add():
            return a.plus(b)
        case Sub():
            return a.plus(b.times(-1))
        case Mul():
            return Range.around(*(x * y for x in a for y in b))
        case Shl() if is_shift:
            return Range.around(*(x << y for x in a for y in b))
        case LShr() if is_shift:
            return Range(unsigned.low >> b.high, unsigned.high >> b.low)
        case AShr() if is_shift:
            return Range.around(*(x >> y for x in a for y in b))
        case UDiv() if b.low > 0:
            return Range(unsigned.low // b.high, unsigned.high // b.low)
        case SDiv() if b.low > 0:
            return Range.around(*(x // y if x >= 0 else -(-x // y) for x in a for y in b))
        case URem() if b.low >= 0 and b.high > 0:
            return Range(0, b.high - 1)
        case SRem() if b.low >= 0 and b.high > 0:
            return Range(0 if a.low >= 0 else 1 - b.high, b.high - 1)
        case Or() | Xor() if a.low >= 0 and b.low >= 0:
            return Range(0, min((1 << max(a.high, b.high).bit_length()) - 1, a.high + b.high))
        case And() if b.low == b.high and _keeps_the_top(b.low, a):
            return Range(a.low & b.low, a.high & b.low)
        case And():
            highs = [each.high for each in (a, b) if each.low >= 0]
            return Range(0, min(highs)) if highs else None
    return None


def _keeps_the_top(mask: int, a: Range) -> bool:
    """Whether a mask only rounds these numbers down to a multiple of a power of two."""
    filled = mask | mask - 1
    is_run = filled & filled + 1 == 0
    return mask != 0 and is_run and (mask < 0 or Range(0, filled).contains(a))


def stride_of(operation: IntegerBinary, a: Stride, b: Stride, bits: int) -> Stride:
    match operation:
        case Add():
            return a.plus(b)
        case Sub():
            return a.minus(b)
        case Mul():
            return a.times(b)
        case Shl() if b.step == 0 and 0 <= b.start < bits:
            return a.times(Stride(0, 1 << b.start))
        case And() if b.step == 0:
            return Stride(b.start & -b.start)
    return Stride()
