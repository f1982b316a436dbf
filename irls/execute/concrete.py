"""Evaluates the rules of `semantics` on actual values.

This is the slow path. It handles every case, including undef, poison and undefined behaviour, and
it builds the messages. `translation.inline` is the fast path for the common case.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from irls.analysis.refusal import Placed
from irls.execute.faults import Code, Fault, Remark
from irls.execute.memory.address_space import Memory
from irls.execute.memory.objects import NULL, Pointer, Storage, address_of, located
from irls.execute.values import float_formats
from irls.execute.values.datum import (
    Datum,
    UndefOrPoison,
    most_undefined,
    narrowed,
    poison,
    undef_or_poison_parts,
)
from irls.execute.values.known_bits import UNKNOWN, KnownBits, either, known_bits
from irls.execute.values.shapes import (
    Composite,
    FloatShape,
    IntegerShape,
    PointerShape,
    Scalar,
    Shape,
    Shapes,
    Vector,
)
from irls.ir.types import FloatType, Type, signed
from irls.semantics.rules import Meaning

#: An `int`, or `KnownBits` if some of its bits are uninitialized.
Number = Any
_OF_UNKNOWN_EXTENT = Storage.NONE, Storage.EXTERNAL, Storage.FUNCTION, Storage.LABEL


class _Bits(NamedTuple):
    number: Number
    width: int

    @property
    def signed(self) -> Number:
        number, width = self
        if isinstance(number, KnownBits):
            return known_bits(signed(number.known, width), signed(number.unknown, width))
        return signed(number, width)

    @property
    def unsigned(self) -> Number:
        return self.number & (1 << self.width) - 1

    def equals(self, other: "_Bits") -> Number:
        return self.unsigned == other.unsigned


def _bits(number: Number, width: int) -> _Bits:
    return _Bits(_Bits(number, width).signed, width)


class _Address:
    def __init__(self, pointer: Pointer, width: int, memory: Memory) -> None:
        self.pointer, self.width, self._memory = pointer, width, memory
        self.number = self.unsigned = address_of(pointer) % (1 << width)
        self.signed = signed(self.number, width)

    @property
    def exposed(self) -> int:
        return self._memory.expose(self.pointer)

    def equals(self, other: "_Address") -> bool:
        return self.unsigned == other.unsigned

    def moved(self, distance: int) -> "_Address":
        return _Address(self._memory.moved(self.pointer, distance), self.width, self._memory)

    def stays_in_bounds(self, distance: int) -> bool:
        home, offset = located(self.pointer)
        is_unknown = home.site.storage in _OF_UNKNOWN_EXTENT and self.pointer != NULL
        return is_unknown or 0 <= offset + distance <= home.size

    def is_dereferenceable(self, size: int) -> bool:
        target, offset = self.pointer
        return offset + size <= len(target.slots)

    def shares_object(self, other: "_Address") -> bool:
        home = self.pointer[0].provenance
        return home is other.pointer[0].provenance and home.site.storage is not Storage.NONE


class _Real:
    def __init__(self, value: float_formats.Float, format_: float_formats.Format) -> None:
        self.value, self._format, self.type = value, format_, format_.type
        self.is_nan, self.is_infinite = value != value, float_formats.is_infinite(value)

    @property
    def encoding(self) -> _Bits:
        return _bits(self._format.encode(self.value), self._format.type.bits)

    @property
    def truncated(self) -> int:
        return float_formats.truncated(self.value)

    @property
    def exponent(self) -> int:
        return float_formats.exponent(self.value)

    def compute(self, operation: str, *others: "_Real | int") -> "_Real":
        values = (each.value if isinstance(each, _Real) else each for each in others)
        return _Real(self._format.operation(operation)(self.value, *values), self._format)

    def converted(self, to: FloatType) -> "_Real":
        return _Real(float_formats.format_of(to).rounded(self.value), float_formats.format_of(to))

    def equals(self, other: "_Real") -> bool:
        return bool(self.value == other.value)

    def __lt__(self, other: "_Real") -> bool:
        return bool(self.value < other.value)

    def __le__(self, other: "_Real") -> bool:
        return bool(self.value <= other.value)


class _Violation(Exception):
    """Leaves a rule as soon as it reports poison or undefined behaviour."""

    def __init__(self, reason: str, is_undefined: bool) -> None:
        self.reason, self.is_undefined = reason, is_undefined


def quotient(dividend: int, divisor: int) -> int:
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def remainder(dividend: int, divisor: int) -> int:
    return dividend - quotient(dividend, divisor) * divisor


class Concrete:
    """The `Context` that evaluates a rule on actual values.

    A condition that depends on uninitialized bits is not reported, because it may be false.
    """

    def __init__(self, shapes: Shapes, fuses_multiply_add: bool = False) -> None:
        self.shapes = shapes
        self.layout = shapes.layout
        self.fuses_multiply_add = fuses_multiply_add

    def poison_if(self, condition: Number, reason: str) -> None:
        if not isinstance(condition, KnownBits) and condition:
            raise _Violation(reason, is_undefined=False)

    def undefined_if(self, condition: Number, reason: str) -> None:
        if not isinstance(condition, KnownBits) and condition:
            raise _Violation(reason, is_undefined=True)

    def choose(self, condition: Number, if_true: Any, if_false: Any) -> Any:
        if isinstance(condition, KnownBits):
            return either(if_true, if_false)
        return if_true if condition else if_false

    def either(self, usual: Callable[[], _Real], other: object) -> _Real:
        return usual()

    def assume_below(self, number: Number, limit: int) -> Number:
        return number

    def quotient(self, dividend: Number, divisor: Number) -> Number:
        has_unknown_bits = isinstance(dividend, KnownBits) or isinstance(divisor, KnownBits)
        return UNKNOWN if has_unknown_bits else quotient(dividend, divisor)

    def remainder(self, dividend: Number, divisor: Number) -> Number:
        return dividend - self.quotient(dividend, divisor) * divisor

    bits = staticmethod(_bits)

    def real(self, number: int, type_: FloatType) -> _Real:
        format_ = float_formats.format_of(type_)
        return _Real(format_.rounded(number), format_)

    def pointer(self, address: int, type_: Type) -> _Address:
        shape = self.shapes.scalar(type_)
        return _Address(shape.from_bits(address), shape.width, self.shapes.memory)

    # Turning a rule into a function of the program's values

    def evaluator(self, meaning: Meaning, at: Placed | None) -> Callable[..., Datum]:
        """Return a function that computes one lane, or the whole result of a rule across lanes.

        `at` is the place that a report names as the origin of any poison that the rule makes.
        """
        shapes = [self.shapes[each.type] for each in meaning.inputs]
        result = self.shapes[meaning.type]
        if not meaning.is_across_lanes:
            shapes, result = [*map(lane_of, shapes)], lane_of(result)
        tracks_bits = all(map(_is_integer, [*shapes, result]))

        def evaluate(*values: Datum) -> Datum:
            undefined = most_undefined(list(undef_or_poison_parts(values)))
            if undefined is not None:
                _check_noundef_operand(meaning, values)
                if (
                    undefined.is_poison
                    and meaning.noundef_operand
                    and isinstance(result, IntegerShape)
                ):
                    _check_poison_dividend(evaluate, result, undefined, values[1])
                if undefined.is_poison or not tracks_bits:
                    return result.filled(undefined.all_unknown)
            try:
                outcome = meaning.apply(self, *map(self._operand, shapes, values))
            except _Violation as broken:
                shown = [shape.show(value) for shape, value in zip(shapes, values, strict=True)]
                sentence = f"{meaning.subject(shown)} {broken.reason}"
                history = _history(shapes, values)
                if broken.is_undefined:
                    raise Fault(Code(meaning.fault), sentence, history) from None
                return result.filled(poison(Remark(at, f"made here: {sentence}", history)))
            return _result(result, outcome, undefined)

        return evaluate

    def _operand(self, shape: Shape, value: Datum) -> object:
        match shape:
            case IntegerShape(width=width):
                has_unknown_bits = type(value) is UndefOrPoison
                return _bits(
                    KnownBits(value.known, value.unknown) if has_unknown_bits else value, width
                )
            case FloatShape():
                return _Real(value, shape.format)
            case PointerShape():
                return _Address(value, shape.width, self.shapes.memory)
            case Vector():
                return tuple(self._operand(shape.lane, each) for each in value)
        return value


def lane_of(shape: Shape) -> Shape:
    """The shape of one lane. A struct of vectors, as `*.with.overflow` returns, gives a struct."""
    if isinstance(shape, Composite) and not isinstance(shape, Vector):
        return Composite(shape.type, shape.size, [*map(lane_of, shape.parts)], shape.offsets)
    return shape.lane if isinstance(shape, Vector) else shape


def _is_integer(shape: Shape) -> bool:
    parts = shape.parts if isinstance(shape, Composite) else [shape]
    return all(isinstance(each, IntegerShape) for each in parts)


def _check_noundef_operand(meaning: Meaning, values: Sequence[Datum]) -> None:
    """Fault if the operand that must be defined is not.

    One bit known to be set proves it nonzero.
    """
    if meaning.noundef_operand is not None:
        value = values[meaning.noundef_operand]
        if type(value) is UndefOrPoison and not value.known:
            raise value.fault("the divisor" if meaning.noundef_operand else "the assumed condition")


def _check_poison_dividend(
    divide: Callable[..., Datum], shape: IntegerShape, dividend: UndefOrPoison, divisor: Datum
) -> None:
    """Fault if poison is divided by 0 or -1, since it could be `INT_MIN`, which overflows."""
    try:
        divide(shape.from_bits(1 << shape.width - 1), divisor)
    except Fault as fault:
        message = f"this divides poison by {shape.show(divisor)}"
        raise Fault(fault.code, message, [dividend.origin]) from None


def _history(shapes: Sequence[Shape], values: Sequence[Datum]) -> list[Remark]:
    """Remarks on where the objects of the pointer operands were allocated and freed."""
    pointers = (
        v for shape, v in zip(shapes, values, strict=True) if isinstance(shape, PointerShape)
    )
    return [remark for pointer in pointers for remark in pointer[0].provenance.history]


def _result(shape: Shape, outcome: Any, undefined: UndefOrPoison | None) -> Datum:
    """Convert what a rule returned to a value of the program.

    Unknown bits come from `undefined`.
    """
    match outcome:
        case _Real(value=value) | _Address(pointer=value):
            return value
        case _ if isinstance(shape, Composite):
            return tuple(map(_result, shape.parts, outcome, [undefined] * len(outcome)))
        case _ if isinstance(shape, Scalar):
            number = outcome.number if isinstance(outcome, _Bits) else outcome
            if isinstance(number, KnownBits) and undefined is not None:
                number = UndefOrPoison(undefined.origin, number.known, number.unknown)
            return narrowed(number, shape.width)
    return None
