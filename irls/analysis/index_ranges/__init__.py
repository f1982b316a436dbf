"""Bounds on an integer at one of its uses, by abstract interpretation.

The variables are SSA values and the allocas that only stand for a local variable. `demand` finds
those that bear on the integer. `flow` carries what is known of them (`zones`) through the control
flow, learning from `definitions` and `conditions`, and widening at loops.
"""

from irls.analysis.cfg import control_flow
from irls.analysis.index_ranges.demand import Demand, Fact
from irls.analysis.index_ranges.flow import Flow
from irls.analysis.index_ranges.numbers import Range
from irls.analysis.index_ranges.zones import is_integer
from irls.ir.function import Block
from irls.ir.instructions import Instruction
from irls.ir.module import Module, per_module
from irls.ir.types import IntegerType
from irls.ir.values import Value

__all__ = ["Fact", "Range", "range_at"]


def range_at(
    value: Value, user: Instruction, module: Module, facts: tuple[Fact, ...] = ()
) -> Range:
    """What a value can be whenever `user`, which is no phi, is about to run.

    Nothing is said of a value that is poison or that depends on `undef`, as an address may not.
    Where nothing runs any answer is true, and it is zero.
    """
    if value.signed is not None:
        return Range(value.signed, value.signed)
    if not value.is_local or not is_integer(value):
        type_ = module.types.resolve(value.type)
        assert isinstance(type_, IntegerType)
        return Range.whole(type_.bits)
    is_reachable = control_flow(user.function).is_reachable(user.block)
    zone = _flow(module, value, user.block, facts).before(user) if is_reachable else None
    return zone.bounds(value) if zone else Range(0, 0)


@per_module
def _flow(module: Module, value: Value, block: Block, facts: tuple[Fact, ...]) -> Flow:
    return Flow(Demand(value, block, facts, module), block.function, module)
