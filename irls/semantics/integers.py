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
    Context,
    Number,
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
def arithmetic(op: Wrapping, ctx: Context, a: Bits, b: Bits) -> Number:
    exact = _ARITHMETIC[type(op)]
    if op.nuw:
        ctx.poison_if(
            outside(exact(a.unsigned, b.unsigned), unsigned_range(a.width)), "wraps around"
        )
    if op.nsw:
        ctx.poison_if(outside(exact(a.signed, b.signed), signed_range(a.width)), "overflows")
    return exact(a.number, b.number)


@rule(UDiv, URem, noundef_operand=1, fault=Undefined.DIVISION)
def unsigned_division(op: Division, ctx: Context, a: Bits, b: Bits) -> Number:
    ctx.undefined_if(b.number == 0, "divides by zero")
    return _divide(op, ctx, a.unsigned, b.unsigned)


@rule(SDiv, SRem, noundef_operand=1, fault=Undefined.DIVISION)
def signed_division(op: Division, ctx: Context, a: Bits, b: Bits) -> Number:
    least, _ = signed_range(a.width)
    ctx.undefined_if(b.number == 0, "divides by zero")
    ctx.undefined_if((b.signed == -1) & (a.signed == least), "overflows")
    return _divide(op, ctx, a.signed, b.signed)


def _divide(op: Division, ctx: Context, a: Number, b: Number) -> Number:
    if isinstance(op, URem | SRem):
        return ctx.remainder(a, b)
    if op.exact:
        ctx.poison_if(ctx.remainder(a, b) != 0, "leaves a remainder")
    return ctx.quotient(a, b)


def shift_amount(ctx: Context, amount: Bits) -> Number:
    ctx.poison_if(amount.unsigned >= amount.width, f"shifts by {amount.width} bits or more")
    return ctx.assume_below(amount.unsigned, amount.width)


@rule(Shl)
def shl(op: Shl, ctx: Context, a: Bits, b: Bits) -> Number:
    amount = shift_amount(ctx, b)
    if op.nuw:
        ctx.poison_if(
            outside(a.unsigned << amount, unsigned_range(a.width)), "shifts out a set bit"
        )
    if op.nsw:
        ctx.poison_if(outside(a.signed << amount, signed_range(a.width)), "overflows")
    return a.number << amount


@rule(LShr, AShr)
def shr(op: RightShift, ctx: Context, a: Bits, b: Bits) -> Number:
    amount = shift_amount(ctx, b)
    number = a.signed if isinstance(op, AShr) else a.unsigned
    if op.exact:
        ctx.poison_if(number >> amount << amount != number, "shifts out a set bit")
    return number >> amount


@rule(And)
def and_(op: And, ctx: Context, a: Bits, b: Bits) -> Number:
    return a.number & b.number


@rule(Or)
def or_(op: Or, ctx: Context, a: Bits, b: Bits) -> Number:
    if op.disjoint:
        ctx.poison_if(a.number & b.number != 0, "has a bit that is set in both")
    return a.number | b.number


@rule(Xor)
def xor(op: Xor, ctx: Context, a: Bits, b: Bits) -> Number:
    return a.number ^ b.number


@rule(ICmp)
def icmp(op: ICmp, ctx: Context, a: Bits, b: Bits) -> Truth:
    predicate = op.predicate
    if op.samesign:
        ctx.poison_if(a.signed ^ b.signed < 0, "compares numbers of different signs")
    if predicate.is_equality:
        return a.equals(b) if predicate is IntPredicate.EQ else negation(a.equals(b))
    holds = _ORDER[predicate[1:]]
    return holds(a.unsigned, b.unsigned) if predicate.is_unsigned else holds(a.signed, b.signed)


@rule(Trunc)
def trunc(op: Trunc, ctx: Context, a: Bits) -> Number:
    width = result_width(op)
    if op.nuw:
        ctx.poison_if(outside(a.unsigned, unsigned_range(width)), f"does not fit {width} bits")
    if op.nsw:
        ctx.poison_if(outside(a.signed, signed_range(width)), f"does not fit {width} signed bits")
    return a.number


@rule(ZExt)
def zext(op: ZExt, ctx: Context, a: Bits) -> Number:
    if op.nneg:
        ctx.poison_if(a.signed < 0, "is given a negative number")
    return a.unsigned


@rule(SExt)
def sext(op: SExt, ctx: Context, a: Bits) -> Number:
    return a.signed
