"""The abstract values that rules compute with.

Three evaluators implement these protocols. `execute.concrete` uses actual numbers,
`execute.translation.inline` builds Python source, and the prover builds SMT terms. The last two do
not know a value while the rule runs. So a rule may branch on its instruction, but must use
`Context.choose` to select by a value.
"""

from collections.abc import Callable
from typing import Protocol, TypeVar

from irls.ir.layout import DataLayout
from irls.ir.types import FloatType, Type


class Truth(Protocol):
    """A boolean, which may be symbolic.

    Combine it with `&`, `|` and `negation`, never with `if`.
    """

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
        """The signed or the unsigned value, whichever is cheaper for the evaluator.

        Use it where the result is truncated to this width again, so that the two agree.
        """

    def equals(self, other: "Bits") -> Truth: ...


class Address(Bits, Protocol):
    """A pointer. Its bits are its address, and its provenance is the object that it may access."""

    @property
    def exposed(self) -> Number:
        """The address, as `ptrtoint` gives it. This exposes the object to a later `inttoptr`."""

    def moved(self, distance: Number | int) -> "Address":
        """Add a number of bytes to the address, and keep the provenance."""

    def stays_in_bounds(self, distance: Number | int) -> Truth:
        """Whether the pointer, moved by `distance`, is inside its object or just past its end."""

    def is_dereferenceable(self, size: int) -> Truth: ...
    def shares_object(self, other: "Address") -> Truth:
        """Whether both pointers have the provenance of one object."""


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
        """The value rounded towards zero.

        A NaN gives zero, and an infinity gives a number that is too large for any integer type.
        """

    @property
    def exponent(self) -> Number:
        """The exponent that `frexp` returns."""

    def compute(self, operation: str, *others: "Real | Number") -> "Real":
        """Apply an IEEE 754 operation, and round to the nearest value of this type.

        `operation` is a name such as `add`, or that of a C function such as `fmod`. The special
        name `nan` gives the NaN that an operation on these operands would propagate.
        """

    def converted(self, to: Type) -> "Real": ...
    def equals(self, other: "Real") -> Truth: ...
    def __lt__(self, other: "Real") -> Truth: ...
    def __le__(self, other: "Real") -> Truth: ...


#: What a rule may return. A `Number` is truncated to the result's width, and a `Truth` is an `i1`.
Scalar = Number | int | Truth | Bits | Real
Result = Scalar | tuple[Scalar, ...] | None
Choice = TypeVar("Choice")


class Context(Protocol):
    """What an evaluator offers to a rule during one execution of one instruction.

    A `reason` completes a message that starts with the instruction and its operands. For example,
    "overflows" follows "`add nsw` of 127 and 1".
    """

    @property
    def layout(self) -> DataLayout: ...
    @property
    def fuses_multiply_add(self) -> bool:
        """Whether the target fuses `llvm.fmuladd`, which LLVM leaves open."""

    def poison_if(self, condition: Truth | bool, reason: str) -> None: ...
    def undefined_if(self, condition: Truth | bool, reason: str) -> None: ...
    def choose(self, condition: Truth, if_true: Choice, if_false: Choice | int) -> Choice: ...
    def either(self, usual: Callable[[], Real], other: Callable[[], Real]) -> Real:
        """A nondeterministic choice. The prover allows both results, and a run takes `usual`."""

    def assume_below(self, number: Number, limit: int) -> Number:
        """Narrow `number` to 0..limit-1. The rule has already made other values poison.

        This lets an evaluator bound the size of a shift's result.
        """

    def quotient(self, dividend: Number, divisor: Number | int) -> Number:
        """Divide, rounding towards zero as C does."""

    def remainder(self, dividend: Number, divisor: Number | int) -> Number:
        """The remainder of `quotient`, which has the sign of the dividend."""

    def bits(self, number: Number | int, width: int) -> Bits:
        """Truncate a number to an integer of this width."""

    def real(self, number: Number, type_: Type) -> Real:
        """Round an integer to the nearest value of a floating-point type."""

    def pointer(self, address: Number, type_: Type) -> Address:
        """Make a pointer as `inttoptr` does, with the provenance of the exposed object there."""


def negation(truth: Truth) -> Truth:
    return truth ^ True


def signed_range(width: int) -> tuple[int, int]:
    """The minimum and the maximum of a signed integer, both inclusive."""
    return -(1 << width - 1), (1 << width - 1) - 1


def unsigned_range(width: int) -> tuple[int, int]:
    return 0, (1 << width) - 1


def outside(number: Number, bounds: tuple[int, int]) -> Truth:
    return (number < bounds[0]) | (number > bounds[1])


def clamped(ctx: Context, number: Number, bounds: tuple[int, int]) -> Number:
    least, greatest = bounds
    return ctx.choose(number >= least, ctx.choose(number <= greatest, number, greatest), least)
