"""Backward slices: the instructions that a value is computed from."""

from collections.abc import Callable, Iterable, Sequence

from irls.ir.instructions import CallBase, Instruction
from irls.ir.values import Value


def data_operands(instruction: Instruction) -> Sequence[Value]:
    """Its operands, but for those of bundles, which only say where a call stands."""
    if isinstance(instruction, CallBase):
        return [instruction.callee, *instruction.arguments]
    return instruction.operands


def backward_slice(
    roots: Iterable[Instruction], takes: Callable[[Instruction], bool]
) -> list[Instruction]:
    """The roots and all that feeds them through instructions that it takes, in the text's order.

    Only operands are followed: neither memory nor branches.
    """
    found = set(roots)
    pending = list(found)
    while pending:
        for feeder in data_operands(pending.pop()):
            if isinstance(feeder, Instruction) and feeder not in found and takes(feeder):
                found.add(feeder)
                pending.append(feeder)
    return sorted(found, key=lambda each: each.offset)
