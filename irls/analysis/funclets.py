"""Which funclet each block runs in, under Windows and WebAssembly exception handling."""

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Function, Instruction, per_function


def funclet_of(block: Block) -> Instruction | None:
    """The pad that opens a block's funclet. None in the function's own code."""
    return _funclets(block.function).get(block)


@per_function
def _funclets(function: Function) -> dict[Block, Instruction | None]:
    funclets: dict[Block, Instruction | None] = {}
    if "personality" not in function.data:
        return funclets
    for block, parent in control_flow(function).depth_first[0].items():
        branch = parent.terminator if parent else None
        if (pad := block.pad) and pad.opcode != "landingpad":
            funclets[block] = pad
        elif branch and branch.opcode == "catchret":  # It leaves the catchpad and its catchswitch.
            funclets[block] = _enclosing(_enclosing(_enclosing(branch)))
        else:
            funclets[block] = funclets[parent] if parent else None
    return funclets


def _enclosing(instruction: Instruction | None) -> Instruction | None:
    """The pad that it names after `from` or `within`."""
    return instruction and instruction.function.instruction(instruction.operands[0])
