"""Whether a region would behave the same in a function of its own."""

from irls.analysis.frames import tie_to_function
from irls.analysis.funclets import funclet_of
from irls.analysis.references import address_taken_blocks
from irls.analysis.regions import Region
from irls.ir.function import Instruction
from irls.ir.module import Module
from irls.ir.uses import local_uses
from irls.rewrite.outlining import is_passable, is_storable, is_swifterror
from irls.transforms.base import Refusal
from irls.transforms.loop_sites import head_of, require_same_processor_state
from irls.transforms.outlining.extraction.exceptions import require_whole_handlers


def require_extractable(region: Region, module: Module) -> None:
    _require_plain_function(region, module)
    _require_plain_edges(region, module)
    for instruction in region.instructions:
        if instruction.opcode == "alloca":
            reason = f"{instruction.description} would be freed when the new function returns"
            raise Refusal(reason, instruction.place)
        if instruction.opcode == "indirectbr":
            raise Refusal("an indirectbr cannot jump out of its function", instruction.place)
        if instruction.op.is_call:
            _require_movable_call(instruction, module)
            _require_whole_stack_pair(instruction, region)
    require_whole_handlers(region)
    _require_portable_values(region)


def _require_plain_function(region: Region, module: Module) -> None:
    function = region.function
    attributes = module.expand(function.attributes)
    if "gc" in attributes:
        reason = f"the garbage collector of {function.name} would not see the values passed"
        raise Refusal(reason, function.at(attributes["gc"].span))
    require_same_processor_state(function, module)
    for call in region.instructions if "naked" in attributes else ():
        if call.op.is_call and call.op.callee.kind == "asm":
            reason = f"{function.name} is naked, so its assembly relies on having no frame"
            raise Refusal(reason, call.place)


def _require_plain_edges(region: Region, module: Module) -> None:
    header, taken = region.header, address_taken_blocks(region.function, module)
    if pad := header.pad:
        raise Refusal(f"the header {header.name} is an exception pad", pad.place)
    if pad := funclet_of(header):
        raise Refusal(f"{header.name} is part of the funclet of {pad.name}", pad.place)
    for block in region.blocks:
        if block.name in taken:
            raise Refusal(f"the address of {block.name} is taken", taken[block.name])
        branch = block.instructions[-1]
        if (pad := funclet_of(block)) and branch in region.returns:
            raise Refusal(f"{block.name} returns from the funclet of {pad.name}", branch.place)
        for target in filter(None, map(region.function.block, branch.op.targets)):
            if target in region:
                continue
            if target.pad:
                reason = f"{branch.description} unwinds to {target.name}, which stays behind"
                raise Refusal(reason, branch.place)
            if pad := funclet_of(target):
                reason = f"{target.name} is part of the funclet of {pad.name}, and stays behind"
                raise Refusal(reason, head_of(target))


def _require_movable_call(call: Instruction, module: Module) -> None:
    op, function = call.op, call.function.name
    if "musttail" in op.flags:
        raise Refusal(f"{call.description} is musttail", call.place)
    if "returns_twice" in module.call_attributes(call) or _is_setjmp(op.callee_name):
        raise Refusal(f"{call.description} returns twice", call.place)
    if tie := tie_to_function(op.callee_name):
        raise Refusal(f"{call.description} {tie} {function}", call.place)
    for bundle in op.bundles:
        if bundle.tag in ("deopt", "gc-live", "convergencectrl", "preallocated"):
            reason = f"the {bundle.tag} bundle ties {call.description} to {function}"
            raise Refusal(reason, call.place)
    if any("inalloca" in argument.attributes for argument in op.arguments):
        raise Refusal(f"{call.description} takes inalloca memory of {function}", call.place)
    in_plain_sight = sum(operand.is_local for operand in op.operands) + len(op.targets)
    if len(local_uses(call.statement)) > in_plain_sight:
        raise Refusal(f"{call.description} names a value in metadata", call.place)


def _is_setjmp(name: str | None) -> bool:
    """Declarations written by hand often lack the attribute."""
    bare = (name or "").lstrip("@_")
    return bare in ("setjmp", "sigsetjmp", "savectx", "vfork", "getcontext")


def _require_whole_stack_pair(call: Instruction, region: Region) -> None:
    function = call.function
    if _calls(call, "@llvm.stacksave"):
        users = (use.user for use in function.uses(call))
        if not all(each.block in region and _calls(each, "@llvm.stackrestore") for each in users):
            raise Refusal(f"the stack that {call.name} saves may be restored outside", call.place)
    if _calls(call, "@llvm.stackrestore"):
        save = function.instruction(call.op.arguments[0])
        if not (save and save.block in region and _calls(save, "@llvm.stacksave")):
            raise Refusal(f"{call.description} restores a stack saved outside", call.place)


def _calls(instruction: Instruction, intrinsic: str) -> bool:
    return (instruction.op.callee_name or "").startswith(intrinsic)


def _require_portable_values(region: Region) -> None:
    types = region.function.types
    for value in region.inputs:
        if value.type and not is_passable(value.type, types):
            reason = f"{value.name} comes from outside, and a {value.type} cannot be passed"
            raise Refusal(reason, value.place)
    for value in [each for each in region.inputs if is_swifterror(each)][1:]:
        raise Refusal(f"{value.name} would be a second swifterror parameter", value.place)
    for output in region.outputs:
        if output.type and not is_storable(output.type, types):
            reason = f"{output.name} is used outside, and a {output.type} cannot be stored"
            raise Refusal(reason, output.place)
        pad = output.block.pad
        if output.opcode == "callbr" or (pad and pad.opcode == "catchswitch"):
            reason = f"{output.name} is used outside, and no store can follow it in its block"
            raise Refusal(reason, output.place)
    for phi in (phi for block in region.exits for phi in block.phis):
        if phi.type and not is_storable(phi.type, types):
            raise Refusal(f"{phi.name} takes a {phi.type}, which cannot be stored", phi.place)
