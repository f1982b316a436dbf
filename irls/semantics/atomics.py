"""The value that `atomicrmw` stores, given the value that it loaded and its operand."""

from typing import Any

from irls.ir.instructions import AtomicRMW, Combiner
from irls.semantics.domain import Bits, Context, Number, Result
from irls.semantics.float_intrinsics import EXTREMES, float_extreme
from irls.semantics.rules import rule


@rule(AtomicRMW)
def combine(op: AtomicRMW, ctx: Context, old: Any, value: Any) -> Result:
    combiner = op.combiner
    assert combiner not in (None, Combiner.XCHG)
    if combiner in (Combiner.FADD, Combiner.FSUB):
        return old.compute(combiner[1:], value)  # type: ignore[no-any-return]
    if combiner in EXTREMES:
        return float_extreme(EXTREMES[combiner], ctx, old, value)
    return _of_integers(ctx, old, value)[combiner]


def _of_integers(ctx: Context, old: Bits, value: Bits) -> dict[Combiner | None, Number]:
    a, b = old.unsigned, value.unsigned
    return {
        Combiner.ADD: a + b,
        Combiner.SUB: a - b,
        Combiner.AND: a & b,
        Combiner.NAND: a & b ^ -1,
        Combiner.OR: a | b,
        Combiner.XOR: a ^ b,
        Combiner.MAX: ctx.choose(old.signed > value.signed, a, b),
        Combiner.MIN: ctx.choose(old.signed < value.signed, a, b),
        Combiner.UMAX: ctx.choose(a > b, a, b),
        Combiner.UMIN: ctx.choose(a < b, a, b),
        Combiner.UINC_WRAP: ctx.choose(a < b, a + 1, 0),
        Combiner.UDEC_WRAP: ctx.choose((a == 0) | (a > b), b, a - 1),
        Combiner.USUB_COND: ctx.choose(a >= b, a - b, a),
        Combiner.USUB_SAT: ctx.choose(a >= b, a - b, 0),
    }
