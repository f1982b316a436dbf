"""The values that a rule speaks of. Whoever reads the rules supplies them: as numbers, as code or
as the terms of a solver. So a rule may branch on its instruction, but never on a value.
"""

from collections.abc import Callable
from typing import Protocol, TypeVar

from irls.ir.layout import DataLayout
from irls.ir.types import FloatType, Type


class Truth(Protocol):
    def __and__(self, other: "Truth | bool") -> "Truth": ...
    def __or__(self, other: "Truth | bool") -> "Truth": ...
    def __xor__(self, other: "Truth | bool") -> "Truth": ...


class Number(Protocol):
    """An exact integer, which never overflows. The operators mean what they do in Python."""

    def __add__(self, other: "Number | int") -> "Number": ...
    def __sub__(self, other: "Number | int") -> "Number": ...
    def __rsub__(self, other: int) -> "Number": ...
    def __mul__(self, other: "Number | int") -> "Number": ...
    def __neg__(self) -> "Number": ...
    def __and__(self, other: "Number | int") -> "Number": ...
    def __or__(self, other: "Number | int") -> "Number": ...
    def __xor__(self, other: "Number | int") -> "Number": ...
    def __lshift__(self, other: "Number | int") -> "Number": ...
    def __rshift__(self, other: "Number | int") -> "Number": ...
    def __eq__(self, other: "Number | int") -> Truth: ...  # type: ignore[override]
    def __ne__(self, other: "Number | int") -> Truth: ...  # type: ignore[override]
    def __lt__(self, other: "Number | int") -> Truth: ...
    def __le__(self, other: "Number | int") -> Truth: ...
    def __gt__(self, other: "Number | int") -> Truth: ...
    def __ge__(self, other: "Number | int") -> Truth: ...
    def bit_length(self) -> "Number": ...
    def bit_count(self) -> "Number": ...


class Bits(Protocol):
    """A value of an integer type."""

    @property
    def width(self) -> int: ...
    @property
    def signed(self) -> Number: ...
    @property
    def unsigned(self) -> Number: ...
    @property
    def number(self) -> Number:
        """Whichever of the two is cheaper, for a result that is cut to this width again."""

    def equals(self, other: "Bits") -> Truth: ...


class Address(Bits, Protocol):
    """A pointer. Its bits are its address, and it also belongs to an object."""

    @property
    def exposed(self) -> Number:
        """Its address, which an `inttoptr` may from now on turn back into a pointer."""

    def moved(self, distance: Number | int) -> "Address": ...
    def stays_in_bounds(self, distance: Number | int) -> Truth:
        """Whether it would still be in its object, or at its end."""

    def is_dereferenceable(self, size: int) -> Truth: ...


class Real(Protocol):
    """A value of a floating-point type. A comparison with a NaN is false."""

    @property
    def type(self) -> FloatType: ...
    @property
    def is_nan(self) -> Truth: ...
    @property
    def is_infinite(self) -> Truth: ...
    @property
    def encoding(self) -> Bits: ...
    @property
    def truncated(self) -> Number:
        """Rounded towards zero. A NaN gives zero, and an infinity more than any type holds."""

    @property
    def exponent(self) -> Number:
        """As `frexp` gives it."""

    def compute(self, operation: str, *others: "Real | Number") -> "Real":
        """An operation of IEEE 754, rounded to the nearest value of this type, by its name in C.

        `nan` gives a NaN as an operation on the same operands would.
        """

    def converted(self, to: Type) -> "Real": ...
    def equals(self, other: "Real") -> Truth: ...
    def __lt__(self, other: "Real") -> Truth: ...
    def __le__(self, other: "Real") -> Truth: ...


#: A number is cut to the width of the instruction's type, and a truth is an `i1`.
Scalar = Number | int | Truth | Bits | Real
Result = Scalar | tuple[Scalar, ...] | None
Choice = TypeVar("Choice")


class Context(Protocol):
    """One execution of one instruction. A reason goes on from words such as "`add` of 1 and 2"."""

    @property
    def layout(self) -> DataLayout: ...
    @property
    def fuses_multiply_add(self) -> bool:
        """Where LLVM leaves that to the target."""

    def poison_if(self, condition: Truth | bool, reason: str) -> None: ...
    def undefined_if(self, condition: Truth | bool, reason: str) -> None: ...
    def choose(self, condition: Truth, if_true: Choice, if_false: Choice | int) -> Choice: ...
    def either(self, usual: Callable[[], Real], other: Callable[[], Real]) -> Real:
        """Both results are allowed. A run takes the first."""

    def assume_below(self, number: Number, limit: int) -> Number:
        """Itself, where the rule has made poison of all that is negative or reaches the limit."""

    def quotient(self, dividend: Number, divisor: Number | int) -> Number:
        """Rounded towards zero."""

    def remainder(self, dividend: Number, divisor: Number | int) -> Number:
        """It has the sign of the dividend."""

    def bits(self, number: Number | int, width: int) -> Bits: ...
    def real(self, number: Number, type_: Type) -> Real: ...
    def pointer(self, address: Number, type_: Type) -> Address:
        """It belongs to whichever exposed object lies there."""


def negation(truth: Truth) -> Truth:
    return truth ^ True


def signed_range(width: int) -> tuple[int, int]:
    """The least and the greatest."""
    return -(1 << width - 1), (1 << width - 1) - 1


def unsigned_range(width: int) -> tuple[int, int]:
    return 0, (1 << width) - 1


def outside(number: Number, bounds: tuple[int, int]) -> Truth:
    return (number < bounds[0]) | (number > bounds[1])


def clamped(ctx: Context, number: Number, bounds: tuple[int, int]) -> Number:
    least, greatest = bounds
    return ctx.choose(number >= least, ctx.choose(number <= greatest, number, greatest), least)
