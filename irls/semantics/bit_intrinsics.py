"""The intrinsics on integers."""

import operator
from collections.abc import Callable

from irls.ir.instructions import CallBase
from irls.semantics.domain import (
    Bits,
    Context,
    Number,
    Truth,
    clamped,
    outside,
    signed_range,
    unsigned_range,
)
from irls.semantics.integers import shift_amount
from irls.semantics.rules import rule, stem

_EXACT: dict[str, Callable[[Number, Number], Number]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
}
_SIGNED_AND_NOT = [sign + name for sign in "su" for name in _EXACT]


def _number(op: CallBase, a: Bits) -> Number:
    """Read an operand as signed or unsigned, as the intrinsic's name says: `smax` or `umax`."""
    return a.signed if op.intrinsic[0] == "s" else a.unsigned


def _range(op: CallBase, a: Bits) -> tuple[int, int]:
    return signed_range(a.width) if op.intrinsic[0] == "s" else unsigned_range(a.width)


@rule(*(f"{name}.with.overflow" for name in _SIGNED_AND_NOT))
def with_overflow(op: CallBase, ctx: Context, a: Bits, b: Bits) -> tuple[Number, Truth]:
    exact = _EXACT[op.intrinsic[1:4]](_number(op, a), _number(op, b))
    return exact, outside(exact, _range(op, a))


@rule("sadd.sat", "uadd.sat", "ssub.sat", "usub.sat")
def saturating(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    return clamped(ctx, _EXACT[op.intrinsic[1:4]](_number(op, a), _number(op, b)), _range(op, a))


@rule("sshl.sat", "ushl.sat")
def saturating_shift(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    return clamped(ctx, _number(op, a) << shift_amount(ctx, b), _range(op, a))


@rule("smin", "smax", "umin", "umax")
def extreme(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    lesser, greater = (a, b) if stem(op).endswith("min") else (b, a)
    return ctx.choose(_number(op, a) < _number(op, b), lesser.number, greater.number)


@rule("scmp", "ucmp")
def three_way(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    return clamped(ctx, _number(op, a) - _number(op, b), (-1, 1))


@rule("abs")
def absolute(op: CallBase, ctx: Context, a: Bits, _: Bits) -> Number:
    if op.arguments[1].unsigned:
        ctx.poison_if(a.signed == signed_range(a.width)[0], "overflows")
    return ctx.choose(a.signed < 0, -a.signed, a.signed)


@rule("ctpop")
def set_bits(op: CallBase, ctx: Context, a: Bits) -> Number:
    return a.unsigned.bit_count()


@rule("ctlz", "cttz")
def zero_bits(op: CallBase, ctx: Context, a: Bits, *_: Bits) -> Number:
    # The second argument is `is_zero_poison`, which old IR does not have.
    if any(each.unsigned for each in op.arguments[1:]):
        ctx.poison_if(a.number == 0, "is given zero")
    if stem(op) == "ctlz":
        return a.width - a.unsigned.bit_length()
    return ctx.bits((a.number & -a.number) - 1, a.width).unsigned.bit_count()


@rule("fshl", "fshr")
def funnel_shift(op: CallBase, ctx: Context, high: Bits, low: Bits, by: Bits) -> Number:
    both, amount = high.unsigned << low.width | low.unsigned, ctx.remainder(by.unsigned, by.width)
    return both >> (low.width - amount if stem(op) == "fshl" else amount)


@rule("bswap", "bitreverse")
def reverse(op: CallBase, ctx: Context, a: Bits) -> Number:
    def mirrored(number: Number, count: int) -> Number:
        if count == 1:
            return number & (1 << unit) - 1
        low, high = count // 2, count - count // 2
        return mirrored(number, low) << high * unit | mirrored(number >> low * unit, high)

    unit = 8 if stem(op) == "bswap" else 1
    return mirrored(a.number, a.width // unit)


@rule("expect", "expect.with.probability", "annotation")
def unchanged(op: CallBase, ctx: Context, a: Bits, *_: object) -> Bits:
    return a


@rule("assume", noundef_operand=0)
def assume(op: CallBase, ctx: Context, holds: Bits) -> None:
    ctx.undefined_if(holds.number == 0, "is a broken promise")
