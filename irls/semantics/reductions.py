"""The intrinsics that combine the lanes of a vector."""

import operator
from collections.abc import Callable
from functools import partial, reduce

from irls.ir.instructions import CallBase
from irls.semantics.domain import Bits, Context, Number, Real
from irls.semantics.float_intrinsics import EXTREMES, float_extreme
from irls.semantics.rules import rule, stem

_INTEGERS: dict[str, Callable[[Number, Number], Number]] = {
    "add": operator.add,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


def _reduction(*names: str) -> Callable[[Callable[..., Number | Real]], object]:
    return rule(*(f"vector.reduce.{name}" for name in names), is_across_lanes=True)


def _name(op: CallBase) -> str:
    return stem(op).rpartition(".")[2]


@_reduction(*_INTEGERS)
def integers(op: CallBase, ctx: Context, lanes: tuple[Bits, ...]) -> Number:
    return reduce(_INTEGERS[_name(op)], [lane.number for lane in lanes])


@_reduction("smin", "smax", "umin", "umax")
def integer_extreme(op: CallBase, ctx: Context, lanes: tuple[Bits, ...]) -> Number:
    name = _name(op)
    numbers = [lane.signed if name[0] == "s" else lane.unsigned for lane in lanes]
    return reduce(lambda a, b: ctx.choose(a < b if name[1:] == "min" else a > b, a, b), numbers)


@_reduction("fadd", "fmul")
def floats(op: CallBase, ctx: Context, start: Real, lanes: tuple[Real, ...]) -> Real:
    return reduce(lambda a, b: a.compute(_name(op)[1:], b), lanes, start)


@_reduction(*EXTREMES)
def extreme_float(op: CallBase, ctx: Context, lanes: tuple[Real, ...]) -> Real:
    return reduce(partial(float_extreme, EXTREMES[_name(op)], ctx), lanes)
