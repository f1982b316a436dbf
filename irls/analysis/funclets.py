"""Which funclet each block runs in, under Windows and WebAssembly exception handling."""

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import CatchPad, CatchRet, CatchSwitch, LandingPad, Pad


def funclet_of(block: Block) -> Pad | None:
    """The pad that opens a block's funclet. None in the function's own code."""
    return _funclets(block.function).get(block)


@per_function
def _funclets(function: Function) -> dict[Block, Pad | None]:
    funclets: dict[Block, Pad | None] = {}
    if "personality" not in function.data:
        return funclets
    for block, parent in control_flow(function).depth_first[0].items():
        match block.pad, parent and parent.terminator:
            case Pad() as pad, _ if not isinstance(pad, LandingPad):
                funclets[block] = pad
            case _, CatchRet(pad=CatchPad(parent=CatchSwitch(parent=outer))):
                funclets[block] = outer if isinstance(outer, Pad) else None
            case _:
                funclets[block] = funclets[parent] if parent else None
    return funclets
