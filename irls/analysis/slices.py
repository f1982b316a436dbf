"""Backward slices: the instructions that a value is computed from."""

from collections.abc import Callable, Iterable, Sequence

from irls.ir.function import Instruction
from irls.ir.operation import Operand


def data_operands(instruction: Instruction) -> Sequence[Operand]:
    """Its operands, but for those of bundles, which only say where a call stands."""
    op = instruction.op
    return [op.callee, *op.arguments] if op.is_call else op.operands


def backward_slice(
    roots: Iterable[Instruction], takes: Callable[[Instruction], bool]
) -> list[Instruction]:
    """The roots and all that feeds them through instructions that it takes, in the text's order.

    Only operands are followed: neither memory nor branches.
    """
    found = set(roots)
    pending = list(found)
    while pending:
        user = pending.pop()
        for feeder in map(user.function.instruction, data_operands(user)):
            if feeder and feeder not in found and takes(feeder):
                found.add(feeder)
                pending.append(feeder)
    return sorted(found, key=lambda each: each.offset)
