"""The rules, read as Python source. This is the fast path.

It covers definite operands that break no rule. In any other case it raises one of `SLOW`, and the
instruction is done again by `concrete`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from irls.execute.concrete import Concrete, lane_of, quotient, remainder
from irls.execute.memory.objects import NULL
from irls.execute.translation.terms import NotInline, Term, Terms, statements, surely_evaluated
from irls.execute.values import float_formats
from irls.execute.values.shapes import Composite, FloatShape, IntegerShape, PointerShape, Shape
from irls.ir.types import FloatType, Type
from irls.semantics.domain import outside, signed_range, unsigned_range
from irls.semantics.rules import Meaning

SLOW = TypeError, IndexError, ArithmeticError, ValueError
_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}


def _held_range(width: int) -> tuple[int, int]:
    return signed_range(width) if width > 1 else (0, 1)


class _Bits:
    def __init__(self, number: Term, width: int) -> None:
        self.number, self.width = number, width

    @property
    def signed(self) -> Term:
        return _cut(self.number, signed_range(self.width))

    @property
    def unsigned(self) -> Term:
        return self.number & (1 << self.width) - 1

    def equals(self, other: "_Bits") -> Term:
        held = _held_range(self.width)
        return _cut(self.number, held) == _cut(other.number, held)


def _cut(number: Term, bounds: tuple[int, int]) -> Term:
    """The number that has the same low bits, and is within the bounds."""
    low, high = bounds
    if number.is_within(bounds):
        return number
    wrapped = (number - low & high - low) + low
    if number.is_constant or high - low == 1:
        return wrapped
    return number.pool.choose(outside(number, bounds), wrapped, number)  # type: ignore[arg-type]


class _Address(_Bits):
    def __init__(self, term: Term, width: int, step: "_Inline") -> None:
        self.term, self._step = term, step
        super().__init__(
            step.pool.make("({0}[0].base + {0}[1])", [term], unsigned_range(width)), width
        )

    @property
    def exposed(self) -> Term:
        return self._step.call(
            self._step.shapes.memory.expose, self.term, bounds=unsigned_range(64)
        )

    def equals(self, other: Any) -> Term:
        if other.term is self._step.null:
            return self.term.pool.test("({}[0] is {})", self.term, self._step.constant(NULL[0]))
        return self.number == self._step.pool.lift(other.number)

    def is_dereferenceable(self, size: int) -> Term:
        return self.term.pool.make("(len({0}[0].slots) - {0}[1])", [self.term]) >= size

    def moved(self, distance: Term) -> None:
        raise NotInline


class _Real:
    def __init__(self, term: Term, format_: float_formats.Format, step: "_Inline") -> None:
        self.term, self.format, self._step = term, format_, step
        self.type = format_.type

    @property
    def is_nan(self) -> Term:
        return self.term.pool.test("({} != {})", self.term, self.term)

    @property
    def is_infinite(self) -> Term:
        return self._step.call(float_formats.is_infinite, self.term, bounds=(0, 1))

    @property
    def encoding(self) -> _Bits:
        width = self.format.type.bits
        return _Bits(
            self._step.call(self.format.encode, self.term, bounds=unsigned_range(width)), width
        )

    @property
    def truncated(self) -> Term:
        return self._step.call(float_formats.truncated if self.format.is_wide else int, self.term)

    @property
    def exponent(self) -> Term:
        return self._step.call(float_formats.exponent, self.term)

    def compute(self, operation: str, *others: "_Real | Term") -> "_Real":
        terms = [self.term, *(each.term if isinstance(each, _Real) else each for each in others)]
        pool, step = self.term.pool, self._step
        if not self.format.is_wide and operation in _SYMBOLS:
            return step.rounded(pool.make(f"({{}} {_SYMBOLS[operation]} {{}})", terms), self.format)
        if not self.format.is_wide and operation in ("neg", "fabs"):
            result = -self.term if operation == "neg" else step.call(math.fabs, self.term)
        else:  # A named operation may return an operand that it has not looked at.
            step.touch(*terms)
            result = step.call(self.format.operation(operation), *terms)
        return _Real(result, self.format, step)

    def converted(self, to: FloatType) -> "_Real":
        target = float_formats.format_of(to)
        self._step.touch(self.term)
        if self.format.is_wide:
            return _Real(self._step.call(target.rounded, self.term), target, self._step)
        return self._step.rounded(self.term, target)

    def equals(self, other: "_Real") -> Term:
        return self.term.pool.test("({} == {})", self.term, other.term)

    def __lt__(self, other: "_Real") -> Term:
        return self.term.pool.test("({} < {})", self.term, other.term)

    def __le__(self, other: "_Real") -> Term:
        return self.term.pool.test("({} <= {})", self.term, other.term)


class _Inline:
    """The `Context` of the rules."""

    def __init__(self, concrete: Concrete, name: Callable[[object], str]) -> None:
        self.shapes, self.layout = concrete.shapes, concrete.layout
        self.fuses_multiply_add = concrete.fuses_multiply_add
        self.pool = Terms()
        self._name = name
        self.null = self.constant(NULL)
        self.steps: list[tuple[str, Term]] = []
        #: The operands that are not constants, and those of them that have a line of their own.
        self.variables: list[Term] = []
        self.touched: set[int] = set()

    def constant(self, value: object) -> Term:
        return self.pool.make(self._name(value))

    def call(self, function: object, *arguments: Term, **bounds: tuple[int, int]) -> Term:
        listed = ", ".join(["{}"] * len(arguments))
        return self.pool.make(f"{self._name(function)}({listed})", arguments, **bounds)

    def touch(self, *terms: Term) -> None:
        """Have each raise if it is indefinite."""
        for term in terms:
            if id(term) not in self.touched and any(term is each for each in self.variables):
                self.touched.add(id(term))
                self.steps.append(("not {}", term))

    def rounded(self, double: Term, format_: float_formats.Format) -> _Real:
        if format_.precision < 53:
            rounding = float_formats.to_single if format_.precision == 24 else format_.rounded
            double = self.call(rounding, double)
        return _Real(double, format_, self)

    def poison_if(self, condition: Term | bool, reason: str) -> None:
        condition = self.pool.lift(condition)
        if condition.low:
            raise NotInline
        if condition.high:
            self.steps.append(("if {}: raise TypeError", condition))
            for term, (low, high) in condition.if_false:
                if term.low < high and low < term.high:
                    term.low, term.high = max(term.low, low), min(term.high, high)

    undefined_if = poison_if

    def choose(self, condition: Term, if_true: Any, if_false: Any) -> Any:
        if isinstance(if_true, _Real):
            return _Real(
                self.pool.choose(condition, if_true.term, if_false.term), if_true.format, self
            )
        return self.pool.choose(condition, self.pool.lift(if_true), self.pool.lift(if_false))

    def either(self, usual: Callable[[], _Real], other: object) -> _Real:
        return usual()

    def assume_below(self, number: Term, limit: int) -> Term:
        number.low, number.high = max(number.low, 0), min(number.high, limit - 1)
        return number

    def quotient(self, dividend: Term, divisor: Term | int) -> Term:
        most = max(-dividend.low, dividend.high)
        return self._divide("//", quotient, dividend, self.pool.lift(divisor), most)

    def remainder(self, dividend: Term, divisor: Term | int) -> Term:
        divisor = self.pool.lift(divisor)
        return self._divide("%", remainder, dividend, divisor, max(-divisor.low, divisor.high) - 1)

    def _divide(self, symbol: str, exactly: object, a: Term, b: Term, most: int) -> Term:
        """Python's own operators round down, which is the same where nothing is negative."""
        plain = self.pool.make(f"({{}} {symbol} {{}})", (a, b), (0, min(most, max(a.high, 1))))
        return self.pool.choose(
            (a >= 0) & (b >= 0), plain, self.call(exactly, a, b, bounds=(-most, most))
        )

    def bits(self, number: Term | int, width: int) -> _Bits:
        return _Bits(self.pool.lift(number), width)

    def real(self, number: Term, type_: FloatType) -> _Real:
        format_ = float_formats.format_of(type_)
        if number.is_within((-(1 << 53), 1 << 53)) or format_.precision == 53:
            return self.rounded(self.call(float, number), format_)
        self.touch(*self.variables)
        return _Real(self.call(format_.rounded, number), format_, self)

    def pointer(self, address: Term, type_: Type) -> _Address:
        shape = self.shapes.scalar(type_)
        is_null = address.is_within((0, 0))
        self.touch(address)
        term = (
            self.null if is_null else self.call(shape.decode, _Bits(address, shape.width).unsigned)
        )
        return _Address(term, shape.width, self)

    def operand(self, shape: Shape, code: str | int) -> object:
        if isinstance(code, int):
            term = self.pool.lift(code)
        elif isinstance(shape, IntegerShape):
            term = self.pool.make(code, (), _held_range(shape.width))
        else:
            term = self.pool.make(code)
        if is_variable(code):
            self.variables.append(term)
        match shape:
            case IntegerShape():
                return _Bits(term, shape.width)
            case FloatShape():
                return _Real(term, shape.format, self)
            case PointerShape():
                return _Address(term, shape.width, self)
        raise NotInline

    def result(self, shape: Shape, outcome: Any) -> Term:
        if isinstance(outcome, _Real | _Address):
            return outcome.term
        if isinstance(shape, Composite):
            return self.pool.make("({}, {})", [*map(self.result, shape.parts, outcome)])
        if isinstance(shape, IntegerShape):
            number = outcome.number if isinstance(outcome, _Bits) else self.pool.lift(outcome)
            return _cut(number, _held_range(shape.width))
        return self.pool.make("None")


def is_variable(code: str | int) -> bool:
    """Whether the name may stand for an indefinite value. Other constants start with `c`."""
    return isinstance(code, str) and code[0] != "c"


def fast_path(
    meaning: Meaning,
    concrete: Concrete,
    name: Callable[[object], str],
    target: str,
    operands: Sequence[str | int],
) -> list[str] | None:
    """Statements that assign one lane's result. `name` gives the code for a Python object."""
    if meaning.is_across_lanes:
        return None
    step = _Inline(concrete, name)
    shapes = [lane_of(concrete.shapes[each.type]) for each in meaning.inputs]
    shape = lane_of(concrete.shapes[meaning.type])
    try:
        outcome = meaning.apply(step, *map(step.operand, shapes, operands))
        result = step.result(shape, outcome)
    except NotInline:
        return None
    roots = [term for _, term in step.steps]
    evaluated = surely_evaluated(
        [*roots, *(result.parts if isinstance(shape, Composite) else [result])]
    )
    evaluated.update(map(id, roots))
    # An indefinite integer means the same at any greater width, as `sext` needs.
    if len(shapes) == 1 and isinstance(shapes[0], IntegerShape) and shapes[0].width > 1:
        evaluated.add(id(result))
    step.touch(*(each for each in step.variables if id(each) not in evaluated))
    return list(statements([*step.steps, (f"{target} = {{}}", result)]))
