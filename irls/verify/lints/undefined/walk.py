"""Walks a function's blocks to find its faults, and skips those that constant branches avoid."""

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Function
from irls.ir.instructions import Br, Call, Instruction, Switch
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.support.cancellation import checkpoint
from irls.verify.checks.operands import check_operands
from irls.verify.diagnostic import Diagnostic
from irls.verify.lints.allocas import target_layouts
from irls.verify.lints.paths import is_compiler_output, on_every_path
from irls.verify.lints.undefined.known import Known
from irls.verify.lints.undefined.pointers import Pointers
from irls.verify.lints.undefined.results import result_faults

#: Compilers do not produce these even on paths that never run, so they are reported on any path.
_UNDER_ANY_CONDITION = ("dangling-alloca",)


def faults_of(function: Function, module: Module) -> list[Diagnostic]:
    """The faults that the function has in every data layout that the module may be compiled for."""
    # The lints run before LLVM's verdict is in, and `Known` can only evaluate well-typed code.
    if function.body.broken or not function.blocks or any(check_operands(function)):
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
    certain = on_every_path(edges, entry) if is_compiler_output(module) else edges.keys()
    return [each for block, each in found if block in certain or each.code in _UNDER_ANY_CONDITION]


def _taken(terminator: Instruction, known: Known) -> list[Block]:
    """The successors that may run, which is only one if the condition is a known constant."""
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
