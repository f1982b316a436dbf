"""The rules' unbounded integers, as bit-vectors that are only as wide as each use needs."""

import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import z3

from irls.ir.types import signed
from irls.prover.smt import logic
from irls.prover.smt.logic import Term, constant, is_set, ite, part, resized
from irls.semantics.domain import signed_range, unsigned_range


class Truth:
    """A symbolic Boolean, with the operators that the rules use."""

    def __init__(self, term: Term) -> None:
        self.term = term

    def __and__(self, other: "Truth | bool") -> "Truth":
        return Truth(logic.both(self.term, term_of(other)))

    def __or__(self, other: "Truth | bool") -> "Truth":
        return Truth(logic.either(self.term, term_of(other)))

    def __xor__(self, other: "Truth | bool") -> "Truth":
        return Truth(ite(term_of(other), logic.negated(self.term), self.term))


def term_of(truth: Truth | bool) -> Term:
    return truth.term if isinstance(truth, Truth) else logic.truth(truth)


class Number:
    """A symbolic integer that never overflows, and is known to lie in `low..high`.

    Its term is built on demand at the requested width. A 32-bit `add` thus stays a 32-bit addition,
    and a wider one is built only if a rule tests for overflow.
    """

    def __init__(self, low: int, high: int, make: Callable[[int], Term]) -> None:
        self.low, self.high = low, high
        #: Returns the low bits of the number, at the given width.
        self.bits: Callable[[int], Term] = (
            (lambda width: constant(low, width)) if low == high else cache(make)
        )

    @staticmethod
    def of(term: Term, is_signed: bool) -> "Number":
        width = term.size()
        if isinstance(term, z3.BitVecNumRef):
            value = int(term.as_binary_string(), 2)
            return lift(signed(value, width) if is_signed else value)
        # An extension keeps its operand's range, which may show that a product cannot overflow.
        kind = term.decl().kind()
        if kind == z3.Z3_OP_ZERO_EXT or (kind == z3.Z3_OP_SIGN_EXT and is_signed):
            inner = term.arg(0)
            if inner.size() < width:
                return Number.of(inner, kind == z3.Z3_OP_SIGN_EXT)
        low, high = signed_range(width) if is_signed else unsigned_range(width)
        return Number(low, high, lambda wanted: resized(term, wanted, is_signed))

    def within(self, low: int, high: int) -> "Number":
        """Narrow the range to `low..high`. The caller must know that the number lies there."""
        width = _width(low, high)
        return Number(low, high, lambda wanted: resized(self.bits(width), wanted, low < 0))

    def _combine(self, other: "Number | int", apply: Callable[[Any, Any], Any]) -> "Number":
        b = lift(other)
        corners = [apply(x, y) for x in (self.low, self.high) for y in (b.low, b.high)]
        return Number(min(corners), max(corners), lambda w: apply(self.bits(w), b.bits(w)))

    def __add__(self, other: "Number | int") -> "Number":
        return lift(other) if self.low == self.high == 0 else self._combine(other, operator.add)

    def __sub__(self, other: "Number | int") -> "Number":
        return self._combine(other, operator.sub)

    def __rsub__(self, other: int) -> "Number":
        return lift(other) - self

    def __neg__(self) -> "Number":
        return 0 - self

    def __mul__(self, other: "Number | int") -> "Number":
        return self._combine(other, operator.mul)

    def _bitwise(self, other: "Number | int", apply: Callable[[Any, Any], Any]) -> "Number":
        b = lift(other)
        if self.low == self.high and b.low == b.high:
            return lift(apply(self.low, b.low))
        low = min(self.low, b.low)
        bounds = (signed_range if low < 0 else unsigned_range)(_width(low, max(self.high, b.high)))
        if apply is operator.and_ and (highs := [each.high for each in (self, b) if each.low >= 0]):
            bounds = 0, min(highs)
        return Number(*bounds, lambda width: apply(self.bits(width), b.bits(width)))

    def __and__(self, other: "Number | int") -> "Number":
        return self._bitwise(other, operator.and_)

    def __or__(self, other: "Number | int") -> "Number":
        return self._bitwise(other, operator.or_)

    def __xor__(self, other: "Number | int") -> "Number":
        return self._bitwise(other, operator.xor)

    def __lshift__(self, by: "Number | int") -> "Number":
        amount = lift(by)
        corners = [x << y for x in (self.low, self.high) for y in (amount.low, amount.high)]

        def make(width: int) -> Term:
            wide = max(width, amount.high.bit_length())
            return part(self.bits(wide) << amount.bits(wide), 0, width)

        return Number(min(corners), max(corners), make)

    def __rshift__(self, by: "Number | int") -> "Number":
        amount = lift(by)
        corners = [x >> y for x in (self.low, self.high) for y in (amount.low, amount.high)]
        wide = max(_width(self.low, self.high), amount.high.bit_length())
        shift = operator.rshift if self.low < 0 else z3.LShR

        def make(width: int) -> Term:
            return resized(shift(self.bits(wide), amount.bits(wide)), width, self.low < 0)

        return Number(min(corners), max(corners), make)

    def _at_common_width(self, other: "Number") -> tuple[Term, Term, bool]:
        """Return both numbers at a width that holds either, and whether that is signed."""
        low = min(self.low, other.low)
        width = _width(low, max(self.high, other.high))
        return self.bits(width), other.bits(width), low < 0

    def divided(self, other: "Number", wants_remainder: bool) -> "Number":
        """Divide. The rule has already made overflow and a zero divisor undefined behaviour."""
        a, b, is_signed = self._at_common_width(other)
        if not wants_remainder:
            return Number.of(a / b if is_signed else z3.UDiv(a, b), is_signed)
        if is_signed:
            return Number.of(z3.SRem(a, b), is_signed)
        return Number.of(z3.URem(a, b), is_signed).within(0, max(other.high - 1, 0))

    def __lt__(self, other: "Number | int") -> Truth:
        other = lift(other)
        if self.high < other.low or self.low >= other.high:
            return Truth(logic.truth(self.high < other.low))
        a, b, is_signed = self._at_common_width(other)
        return Truth(a < b if is_signed else z3.ULT(a, b))

    def __gt__(self, other: "Number | int") -> Truth:
        return lift(other) < self

    def __le__(self, other: "Number | int") -> Truth:
        return (self > other) ^ True

    def __ge__(self, other: "Number | int") -> Truth:
        return (self < other) ^ True

    def __eq__(self, other: Any) -> Truth:  # type: ignore[override]
        other = lift(other)
        if self.high < other.low or self.low > other.high:
            return Truth(logic.FALSE)
        return Truth(logic.equal(*self._at_common_width(other)[:2]))

    def __ne__(self, other: Any) -> Truth:  # type: ignore[override]
        return self.__eq__(other) ^ True

    def bit_length(self) -> "Number":
        count = self.high.bit_length()
        length = lift(0)
        for bit in range(count):
            length = chosen(is_set(self.bits(count), bit), lift(bit + 1), length)
        return length

    def bit_count(self) -> "Number":
        count = max(self.high.bit_length(), 1)
        sums = [Number.of(part(self.bits(count), bit, 1), False) for bit in range(count)]
        while len(sums) > 1:
            sums = [reduce(operator.add, sums[n : n + 2]).exact() for n in range(0, len(sums), 2)]
        return sums[0]

    def exact(self) -> "Number":
        """Compute the number at its own width and then extend it, which keeps the adders narrow."""
        return self.within(self.low, self.high)


def lift(number: Number | int) -> Number:
    return (
        number if isinstance(number, Number) else Number(int(number), int(number), lambda _: None)
    )


def chosen(condition: Term, if_true: Number, if_false: Number) -> Number:
    if condition is logic.TRUE or condition is logic.FALSE:
        return if_true if condition is logic.TRUE else if_false
    low, high = min(if_true.low, if_false.low), max(if_true.high, if_false.high)
    return Number(low, high, lambda w: ite(condition, if_true.bits(w), if_false.bits(w)))


def _width(low: int, high: int) -> int:
    return (
        max(high.bit_length(), 1)
        if low >= 0
        else max((~low).bit_length(), max(high, 0).bit_length()) + 1
    )


class Bits:
    """An integer operand of fixed width, which a rule may read as signed or unsigned."""

    def __init__(self, term: Term) -> None:
        self.term, self.width = term, term.size()
        self.number = self.signed = Number.of(term, is_signed=True)
        self.unsigned = Number.of(term, is_signed=False)

    def equals(self, other: "Bits") -> Truth:
        return Truth(logic.equal(self.term, other.term))
