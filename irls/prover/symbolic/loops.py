"""What the symbolic execution needs to know about a function's loops and its shape."""

from collections.abc import Iterator

from irls.analysis.cfg import control_flow
from irls.analysis.effects import may_write
from irls.analysis.loops import Loop
from irls.ir.function import Function
from irls.ir.instructions import Alloca, CallBase, Instruction
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module


def loop_properties(branch: Instruction, module: Module) -> Iterator[str]:
    """The names in a branch's `!llvm.loop`, such as `llvm.loop.mustprogress`."""
    node = module.node(branch.attachments.get("!llvm.loop"))
    for each in node.elements if node else ():
        match each:
            case MetadataNode(elements=[str(name), *_]):
                yield name


def must_progress(loop: Loop | None, module: Module) -> bool:
    """Whether metadata makes it undefined for this loop to run for ever without side effects."""
    while loop:
        branches = (each.instructions[-1] for each in loop.latches)
        if all("llvm.loop.mustprogress" in loop_properties(each, module) for each in branches):
            return True
        loop = loop.parent
    return False


def changes_only_phis(loop: Loop, module: Module) -> bool:
    """Whether the phis of its header are all that one round hands to the next."""
    ops = (op for block in loop.blocks for op in block.instructions if not op.is_debug)
    return not any(isinstance(op, CallBase | Alloca) or may_write(op, module) for op in ops)


def convergence_shape(function: Function, module: Module) -> str | None:
    """Describe the control flow, and where in it the calls lie that depend on it.

    Which threads take part in a `convergent` call depends on every branch before it. Returns None
    if there is no such call.
    """

    def is_bound(op: Instruction) -> bool:
        attributes = module.call_attributes(op) if isinstance(op, CallBase) else ()
        return "convergent" in attributes or "noduplicate" in attributes

    if not any(map(is_bound, function.calls)):
        return None
    cfg = control_flow(function)
    numbers = {block: n for n, block in enumerate(cfg.reverse_postorder)}
    return str(
        [
            (
                [numbers[each] for each in cfg.successors[block]],
                sum(map(is_bound, block.instructions)),
            )
            for block in numbers
        ]
    )
