"""Arithmetic on integers with unknown bits, so that the rules can run on partly undefined values.

It is conservative, like LLVM's `KnownBits`: a bit of the result is known only if it is the same for
every value of the operands' unknown bits.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any


def _lifted(method: Callable[["KnownBits", "KnownBits"], Any]) -> Callable[["KnownBits", Any], Any]:
    @wraps(method)
    def lifted(self: "KnownBits", other: Any) -> Any:
        return method(self, as_known_bits(other))

    return lifted


class KnownBits:
    """An integer of unbounded width, like `int`, in which the bits set in `unknown` are unknown.

    A comparison returns a `bool` if the known bits decide it, and otherwise `MAYBE`.
    """

    __slots__ = ("known", "unknown")

    def __init__(self, known: int, unknown: int) -> None:
        #: The bits that are known to be 1.
        self.known = known & ~unknown
        #: It is negative if the sign, and so each of the infinitely many high bits, is unknown.
        self.unknown = unknown

    @_lifted
    def __and__(self, other: "KnownBits") -> Any:
        certain = self.known & other.known
        return known_bits(
            certain, (self.known | self.unknown) & (other.known | other.unknown) & ~certain
        )

    @_lifted
    def __or__(self, other: "KnownBits") -> Any:
        certain = self.known | other.known
        return known_bits(certain, (self.unknown | other.unknown) & ~certain)

    @_lifted
    def __xor__(self, other: "KnownBits") -> Any:
        return known_bits(self.known ^ other.known, self.unknown | other.unknown)

    @_lifted
    def __add__(self, other: "KnownBits") -> Any:
        least = self.known + other.known
        carries = least ^ (least + self.unknown + other.unknown)
        return known_bits(least, carries | self.unknown | other.unknown)

    def __neg__(self) -> Any:
        return (self ^ -1) + 1

    @_lifted
    def __sub__(self, other: "KnownBits") -> Any:
        return ((self ^ -1) + other) ^ -1

    def __rsub__(self, other: int) -> Any:
        return as_known_bits(other) - self

    @_lifted
    def __mul__(self, other: "KnownBits") -> Any:
        """Multiply by a constant with shifts and adds, which keeps more bits known.

        Compilers multiply by constants such as 0x01010101 to copy a byte into several positions.
        """
        if self.unknown and not other.unknown:
            return other * self
        if self.unknown or self.known < 0:
            # Only the bits below the lowest unknown one stay known.
            unknown = self.unknown | other.unknown
            return known_bits(self.known * other.known, -(unknown & -unknown))
        return sum(other << n for n in range(self.known.bit_length()) if self.known >> n & 1)

    def __lshift__(self, amount: Any) -> Any:
        return (
            UNKNOWN
            if isinstance(amount, KnownBits)
            else known_bits(self.known << amount, self.unknown << amount)
        )

    def __rshift__(self, amount: Any) -> Any:
        return (
            UNKNOWN
            if isinstance(amount, KnownBits)
            else known_bits(self.known >> amount, self.unknown >> amount)
        )

    def _wholly_unknown(self, *_: object) -> "KnownBits":
        return UNKNOWN

    __rand__, __ror__, __rxor__, __radd__, __rmul__ = __and__, __or__, __xor__, __add__, __mul__
    __rlshift__ = __rrshift__ = bit_length = bit_count = _wholly_unknown

    @_lifted
    def __eq__(self, other: "KnownBits") -> Any:
        """It is never certainly true, since a value with no unknown bit is an `int`."""
        differs = (self.known ^ other.known) & ~(self.unknown | other.unknown)
        return False if differs else MAYBE

    def __ne__(self, other: object) -> Any:
        return (self == other) ^ True

    @_lifted
    def __lt__(self, other: "KnownBits") -> Any:
        if self.unknown < 0 or other.unknown < 0:
            return MAYBE
        if self.known | self.unknown < other.known:
            return True
        return False if self.known >= other.known | other.unknown else MAYBE

    def __gt__(self, other: Any) -> Any:
        return as_known_bits(other) < self

    def __le__(self, other: Any) -> Any:
        return (self > other) ^ True

    def __ge__(self, other: Any) -> Any:
        return (self < other) ^ True


#: Any integer, and either truth value. Rules combine conditions with `&` and `|`, and never branch.
UNKNOWN, MAYBE = KnownBits(0, -1), KnownBits(0, 1)


def known_bits(known: int, unknown: int) -> KnownBits | int:
    """Make a `KnownBits`, or a plain `int` if no bit is unknown."""
    return KnownBits(known, unknown) if unknown else known


def as_known_bits(number: KnownBits | int) -> KnownBits:
    return number if isinstance(number, KnownBits) else KnownBits(number, 0)


def either(one: KnownBits | int, other: KnownBits | int) -> KnownBits | int:
    """Merge two possible values. A bit is known only if it is known and equal in both."""
    one, other = as_known_bits(one), as_known_bits(other)
    return known_bits(one.known, one.unknown | other.unknown | (one.known ^ other.known))
