"""Integer arithmetic, comparisons and casts."""

import operator
from collections.abc import Callable

from irls.ir.instructions import (
    Add,
    And,
    AShr,
    Division,
    ICmp,
    IntPredicate,
    LShr,
    Mul,
    Or,
    RightShift,
    SDiv,
    SExt,
    Shl,
    SRem,
    Sub,
    Trunc,
    UDiv,
    URem,
    Wrapping,
    Xor,
    ZExt,
)
from irls.semantics.domain import (
    Bits,
    Number,
    Step,
    Truth,
    negation,
    outside,
    signed_range,
    unsigned_range,
)
from irls.semantics.rules import Undefined, result_width, rule

_ARITHMETIC: dict[type, Callable[[Number, Number], Number]] = {
    Add: operator.add,
    Sub: operator.sub,
    Mul: operator.mul,
}
_ORDER: dict[str, Callable[[Number, Number], Truth]] = {
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


@rule(Add, Sub, Mul)
def arithmetic(op: Wrapping, at: Step, a: Bits, b: Bits) -> Number:
    exact = _ARITHMETIC[type(op)]
    if op.nuw:
        at.poison_if(
            outside(exact(a.unsigned, b.unsigned), unsigned_range(a.width)), "wraps around"
        )
    if op.nsw:
        at.poison_if(outside(exact(a.signed, b.signed), signed_range(a.width)), "overflows")
    return exact(a.number, b.number)


@rule(UDiv, URem, strict=1, fault=Undefined.DIVISION)
def unsigned_division(op: Division, at: Step, a: Bits, b: Bits) -> Number:
    at.undefined_if(b.number == 0, "divides by zero")
    return _divide(op, at, a.unsigned, b.unsigned)


@rule(SDiv, SRem, strict=1, fault=Undefined.DIVISION)
def signed_division(op: Division, at: Step, a: Bits, b: Bits) -> Number:
    least, _ = signed_range(a.width)
    at.undefined_if(b.number == 0, "divides by zero")
    at.undefined_if((b.signed == -1) & (a.signed == least), "overflows")
    return _divide(op, at, a.signed, b.signed)


def _divide(op: Division, at: Step, a: Number, b: Number) -> Number:
    if isinstance(op, URem | SRem):
        return at.remainder(a, b)
    if op.exact:
        at.poison_if(at.remainder(a, b) != 0, "leaves a remainder")
    return at.quotient(a, b)


def shift_amount(at: Step, amount: Bits) -> Number:
    at.poison_if(amount.unsigned >= amount.width, f"shifts by {amount.width} bits or more")
    return at.below(amount.unsigned, amount.width)


@rule(Shl)
def shl(op: Shl, at: Step, a: Bits, b: Bits) -> Number:
    amount = shift_amount(at, b)
    if op.nuw:
        at.poison_if(outside(a.unsigned << amount, unsigned_range(a.width)), "shifts out a set bit")
    if op.nsw:
        at.poison_if(outside(a.signed << amount, signed_range(a.width)), "overflows")
    return a.number << amount


@rule(LShr, AShr)
def shr(op: RightShift, at: Step, a: Bits, b: Bits) -> Number:
    amount = shift_amount(at, b)
    number = a.signed if isinstance(op, AShr) else a.unsigned
    if op.exact:
        at.poison_if(number >> amount << amount != number, "shifts out a set bit")
    return number >> amount


@rule(And)
def and_(op: And, at: Step, a: Bits, b: Bits) -> Number:
    return a.number & b.number


@rule(Or)
def or_(op: Or, at: Step, a: Bits, b: Bits) -> Number:
    if op.disjoint:
        at.poison_if(a.number & b.number != 0, "has a bit that is set in both")
    return a.number | b.number


@rule(Xor)
def xor(op: Xor, at: Step, a: Bits, b: Bits) -> Number:
    return a.number ^ b.number


@rule(ICmp)
def icmp(op: ICmp, at: Step, a: Bits, b: Bits) -> Truth:
    predicate = op.predicate
    if op.samesign:
        at.poison_if(a.signed ^ b.signed < 0, "compares numbers of different signs")
    if predicate.is_equality:
        return a.equals(b) if predicate is IntPredicate.EQ else negation(a.equals(b))
    holds = _ORDER[predicate[1:]]
    return holds(a.unsigned, b.unsigned) if predicate.is_unsigned else holds(a.signed, b.signed)


@rule(Trunc)
def trunc(op: Trunc, at: Step, a: Bits) -> Number:
    width = result_width(op)
    if op.nuw:
        at.poison_if(outside(a.unsigned, unsigned_range(width)), f"does not fit {width} bits")
    if op.nsw:
        at.poison_if(outside(a.signed, signed_range(width)), f"does not fit {width} signed bits")
    return a.number


@rule(ZExt)
def zext(op: ZExt, at: Step, a: Bits) -> Number:
    if op.nneg:
        at.poison_if(a.signed < 0, "is given a negative number")
    return a.unsigned


@rule(SExt)
def sext(op: SExt, at: Step, a: Bits) -> Number:
    return a.signed
