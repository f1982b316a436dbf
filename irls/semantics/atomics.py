"""What `atomicrmw` leaves in memory."""

from typing import Any

from irls.ir.instructions import AtomicRMW, Combiner
from irls.semantics.domain import Bits, Number, Result, Step
from irls.semantics.float_intrinsics import EXTREMES, float_extreme
from irls.semantics.rules import rule


@rule(AtomicRMW)
def combine(op: AtomicRMW, at: Step, old: Any, value: Any) -> Result:
    combiner = op.combiner
    assert combiner not in (None, Combiner.XCHG)
    if combiner in (Combiner.FADD, Combiner.FSUB):
        return old.compute(combiner[1:], value)  # type: ignore[no-any-return]
    if combiner in EXTREMES:
        return float_extreme(EXTREMES[combiner], at, old, value)
    return _of_integers(at, old, value)[combiner]


def _of_integers(at: Step, old: Bits, value: Bits) -> dict[Combiner | None, Number]:
    a, b = old.unsigned, value.unsigned
    return {
        Combiner.ADD: a + b,
        Combiner.SUB: a - b,
        Combiner.AND: a & b,
        Combiner.NAND: a & b ^ -1,
        Combiner.OR: a | b,
        Combiner.XOR: a ^ b,
        Combiner.MAX: at.choose(old.signed > value.signed, a, b),
        Combiner.MIN: at.choose(old.signed < value.signed, a, b),
        Combiner.UMAX: at.choose(a > b, a, b),
        Combiner.UMIN: at.choose(a < b, a, b),
        Combiner.UINC_WRAP: at.choose(a < b, a + 1, 0),
        Combiner.UDEC_WRAP: at.choose((a == 0) | (a > b), b, a - 1),
        Combiner.USUB_COND: at.choose(a >= b, a - b, a),
        Combiner.USUB_SAT: at.choose(a >= b, a - b, 0),
    }
