"""Evaluates the rules of `semantics` symbolically, to generate Python source. This is the fast
path.

The code covers only well-defined operands that make neither poison nor undefined behaviour. In any
other case it raises one of `SLOW`, and `concrete` runs the instruction again.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from irls.execute.concrete import Concrete, lane_of, quotient, remainder
from irls.execute.memory.objects import NULL
from irls.execute.translation.terms import (
    NotInline,
    Operand,
    Term,
    Terms,
    statements,
    surely_evaluated,
)
from irls.execute.values import float_formats
from irls.execute.values.shapes import Composite, FloatShape, IntegerShape, PointerShape, Shape
from irls.ir.types import FloatType, Type
from irls.semantics.domain import outside, signed_range, unsigned_range
from irls.semantics.rules import Meaning

SLOW = TypeError, IndexError, ArithmeticError, ValueError
_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}


def _stored_range(width: int) -> tuple[int, int]:
    """The range in which an integer of this width is held: signed, except for `i1`."""
    return signed_range(width) if width > 1 else (0, 1)


class _Bits:
    def __init__(self, number: Term, width: int) -> None:
        self.number, self.width = number, width

    @property
    def signed(self) -> Term:
        return _wrapped(self.number, signed_range(self.width))

    @property
    def unsigned(self) -> Term:
        return self.number & (1 << self.width) - 1

    def equals(self, other: "_Bits") -> Term:
        held = _stored_range(self.width)
        return _wrapped(self.number, held) == _wrapped(other.number, held)


def _wrapped(number: Term, bounds: tuple[int, int]) -> Term:
    """Wrap a number into `bounds`, keeping its low bits."""
    low, high = bounds
    if number.is_within(bounds):
        return number
    wrapped = (number - low & high - low) + low
    if number.is_constant or high - low == 1:
        return wrapped
    return number.pool.choose(outside(number, bounds), wrapped, number)  # type: ignore[arg-type]


class _Address(_Bits):
    def __init__(self, term: Term, width: int, ctx: "_Inline") -> None:
        self.term, self._ctx = term, ctx
        super().__init__(
            ctx.pool.make("({0}[0].base + {0}[1])", [term], unsigned_range(width)), width
        )

    @property
    def exposed(self) -> Term:
        return self._ctx.call(self._ctx.shapes.memory.expose, self.term, bounds=unsigned_range(64))

    def equals(self, other: Any) -> Term:
        if other.term is self._ctx.null:
            return self.term.pool.test("({}[0] is {})", self.term, self._ctx.constant(NULL[0]))
        return self.number == self._ctx.pool.lift(other.number)

    def is_dereferenceable(self, size: int) -> Term:
        return self.term.pool.make("(len({0}[0].slots) - {0}[1])", [self.term]) >= size

    def moved(self, _: object) -> None:
        raise NotInline

    stays_in_bounds = shares_object = moved


class _Real:
    def __init__(self, term: Term, format_: float_formats.Format, ctx: "_Inline") -> None:
        self.term, self.format, self._ctx = term, format_, ctx
        self.type = format_.type

    @property
    def is_nan(self) -> Term:
        return self.term.pool.test("({} != {})", self.term, self.term)

    @property
    def is_infinite(self) -> Term:
        return self._ctx.call(float_formats.is_infinite, self.term, bounds=(0, 1))

    @property
    def encoding(self) -> _Bits:
        width = self.format.type.bits
        return _Bits(
            self._ctx.call(self.format.encode, self.term, bounds=unsigned_range(width)), width
        )

    @property
    def truncated(self) -> Term:
        return self._ctx.call(float_formats.truncated if self.format.is_wide else int, self.term)

    @property
    def exponent(self) -> Term:
        return self._ctx.call(float_formats.exponent, self.term)

    def compute(self, operation: str, *others: "_Real | Term") -> "_Real":
        terms = [self.term, *(each.term if isinstance(each, _Real) else each for each in others)]
        pool, ctx = self.term.pool, self._ctx
        if not self.format.is_wide and operation in _SYMBOLS:
            return ctx.rounded(pool.make(f"({{}} {_SYMBOLS[operation]} {{}})", terms), self.format)
        if not self.format.is_wide and operation in ("neg", "fabs"):
            result = -self.term if operation == "neg" else ctx.call(math.fabs, self.term)
        # Such a function may return an operand without using it, so check each explicitly.
        else:
            ctx.check_noundef(*terms)
            result = ctx.call(self.format.operation(operation), *terms)
        return _Real(result, self.format, ctx)

    def converted(self, to: FloatType) -> "_Real":
        target = float_formats.format_of(to)
        self._ctx.check_noundef(self.term)
        if self.format.is_wide:
            return _Real(self._ctx.call(target.rounded, self.term), target, self._ctx)
        return self._ctx.rounded(self.term, target)

    def equals(self, other: "_Real") -> Term:
        return self.term.pool.test("({} == {})", self.term, other.term)

    def __lt__(self, other: "_Real") -> Term:
        return self.term.pool.test("({} < {})", self.term, other.term)

    def __le__(self, other: "_Real") -> Term:
        return self.term.pool.test("({} <= {})", self.term, other.term)


class _Inline:
    """The `Context` that records what a rule does as lines of Python."""

    def __init__(self, concrete: Concrete, name: Callable[[object], str]) -> None:
        self.shapes, self.layout = concrete.shapes, concrete.layout
        self.fuses_multiply_add = concrete.fuses_multiply_add
        self.pool = Terms()
        self._name = name
        self.null = self.constant(NULL)
        #: The checks to run before the result, each as a template and the term that fills it.
        self.lines: list[tuple[str, Term]] = []
        #: The operands that may be undef or poison.
        self.unchecked: list[Term] = []
        #: The `id` of each of those that already has an explicit check.
        self.checked: set[int] = set()

    def constant(self, value: object) -> Term:
        return self.pool.make(self._name(value))

    def call(self, function: object, *arguments: Term, **bounds: tuple[int, int]) -> Term:
        listed = ", ".join(["{}"] * len(arguments))
        return self.pool.make(f"{self._name(function)}({listed})", arguments, **bounds)

    def check_noundef(self, *terms: Term) -> None:
        """Emit `not x` for each operand among the terms, which raises if it is undef or poison."""
        for term in terms:
            if id(term) not in self.checked and any(term is each for each in self.unchecked):
                self.checked.add(id(term))
                self.lines.append(("not {}", term))

    def rounded(self, double: Term, format_: float_formats.Format) -> _Real:
        if format_.precision < 53:
            rounding = float_formats.to_single if format_.precision == 24 else format_.rounded
            double = self.call(rounding, double)
        return _Real(double, format_, self)

    def poison_if(self, condition: Term | bool, reason: str) -> None:
        """Leave the fast path if the condition holds. Later code may assume that it is false."""
        condition = self.pool.lift(condition)
        if condition.low:
            raise NotInline
        if condition.high:
            self.lines.append(("if {}: raise TypeError", condition))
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
        """Use Python's operator only if nothing is negative, since it rounds down, not to zero."""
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
        self.check_noundef(*self.unchecked)
        return _Real(self.call(format_.rounded, number), format_, self)

    def pointer(self, address: Term, type_: Type) -> _Address:
        shape = self.shapes.scalar(type_)
        is_null = address.is_within((0, 0))
        self.check_noundef(address)
        term = (
            self.null if is_null else self.call(shape.decode, _Bits(address, shape.width).unsigned)
        )
        return _Address(term, shape.width, self)

    def operand(self, shape: Shape, operand: Operand) -> object:
        if operand.integer is not None:
            term = self.pool.lift(operand.integer)
        elif isinstance(shape, IntegerShape):
            term = self.pool.make(operand.code, (), _stored_range(shape.width))
        else:
            term = self.pool.make(operand.code)
        if operand.may_be_undef_or_poison:
            self.unchecked.append(term)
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
            return _wrapped(number, _stored_range(shape.width))
        return self.pool.make("None")


def fast_path(
    meaning: Meaning,
    concrete: Concrete,
    name: Callable[[object], str],
    target: str,
    operands: Sequence[Operand],
) -> list[str] | None:
    """Return statements that assign one lane's result to `target`, or None if there is no fast
    path.

    `name` gives the name by which translated code can refer to a Python object.
    """
    if meaning.is_across_lanes:
        return None
    ctx = _Inline(concrete, name)
    shapes = [lane_of(concrete.shapes[each.type]) for each in meaning.inputs]
    shape = lane_of(concrete.shapes[meaning.type])
    try:
        outcome = meaning.apply(ctx, *map(ctx.operand, shapes, operands))
        result = ctx.result(shape, outcome)
    except NotInline:
        return None
    roots = [term for _, term in ctx.lines]
    evaluated = surely_evaluated(
        [*roots, *(result.parts if isinstance(shape, Composite) else [result])]
    )
    evaluated.update(map(id, roots))
    # An undef or poison integer is held sign-extended, so `sext` may pass it on without a check.
    if len(shapes) == 1 and isinstance(shapes[0], IntegerShape) and shapes[0].width > 1:
        evaluated.add(id(result))
    ctx.check_noundef(*(each for each in ctx.unchecked if id(each) not in evaluated))
    return list(statements([*ctx.lines, (f"{target} = {{}}", result)]))
