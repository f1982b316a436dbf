"""One pass over the blocks that constant conditions let run."""

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Function
from irls.ir.instructions import Br, Call, Instruction, Switch
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.support.cancellation import checkpoint
from irls.verify.diagnostic import Diagnostic
from irls.verify.lints.allocas import target_layouts
from irls.verify.lints.paths import inevitable, is_printed
from irls.verify.lints.undefined.known import Known
from irls.verify.lints.undefined.pointers import Pointers
from irls.verify.lints.undefined.results import result_faults

#: No compiler leaves these, even on a path that never runs.
_UNDER_ANY_CONDITION = ("dangling-alloca",)


def faults_of(function: Function, module: Module) -> list[Diagnostic]:
    """Those that hold in each layout that the module may be compiled with."""
    if function.body.broken or not function.blocks:
        return []
    *others, likeliest = target_layouts(module)[::-1]
    found = _faults(function, module, likeliest)
    for layout in others if found else ():
        also = {(each.place, each.code) for each in _faults(function, module, layout)}
        found = [each for each in found if (each.place, each.code) in also]
    return found


def _faults(function: Function, module: Module, layout: DataLayout) -> list[Diagnostic]:
    known, entry = Known(layout), function.blocks[0]
    pointers = Pointers(module, known)
    found: list[tuple[Block, Diagnostic]] = []
    edges: dict[Block, list[Block]] = {entry: []}
    for block in control_flow(function).reverse_postorder:
        checkpoint()
        for op in block.instructions if block in edges else ():
            found += ((block, each) for each in (*result_faults(op, known), *pointers.faults(op)))
            known.learn(op)
            if isinstance(op, Call) and "noreturn" in module.call_attributes(op):
                break
            if op is block.terminator:
                edges[block] = _taken(op, known)
                for target in edges[block]:
                    edges.setdefault(target, [])
    certain = inevitable(edges, entry) if is_printed(function) else edges.keys()
    return [each for block, each in found if block in certain or each.code in _UNDER_ANY_CONDITION]


def _taken(terminator: Instruction, known: Known) -> list[Block]:
    successors = control_flow(terminator.function).successors[terminator.block]
    if not isinstance(terminator, Br | Switch) or not terminator.operands:
        return successors
    condition = known.number(terminator.operands[0], terminator)
    if condition is None or len(successors) != len(terminator.labels):
        return successors
    if isinstance(terminator, Br):
        return [terminator.if_true if condition else terminator.if_false]
    chosen = (to for case, to in terminator.cases if known.number(case, terminator) == condition)
    return [next(chosen, terminator.default)]
