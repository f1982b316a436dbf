"""Whether a region would behave the same in a function of its own."""

from irls.analysis.frames import require_untied, returns_twice
from irls.analysis.funclets import funclet_of
from irls.analysis.passing import is_passable, is_storable, is_swifterror
from irls.analysis.refusal import refuse, require
from irls.analysis.regions import Region
from irls.analysis.ties import Act, is_guaranteed_tail_call, ties
from irls.ir.constants import Metadata
from irls.ir.instructions import Alloca, CallBase, CallBr, CatchSwitch, IndirectBr, calls_intrinsic
from irls.ir.module import Module
from irls.ir.references import address_taken_blocks
from irls.transforms.outlining.extraction.exceptions import require_whole_handlers


def require_extractable(region: Region, module: Module) -> None:
    _require_plain_function(region, module)
    _require_plain_edges(region, module)
    for each in region.instructions:
        match each:
            case Alloca():
                refuse(each, f"{each.description} would be freed when the new function returns")
            case IndirectBr():
                refuse(each, "an indirectbr cannot jump out of its function")
            case CallBase():
                _require_movable_call(each, module)
                _require_whole_stack_pair(each, region)
    require_whole_handlers(region)
    _require_portable_values(region)


def _require_plain_function(region: Region, module: Module) -> None:
    function = region.function
    attributes = module.expand(function.attributes)
    if "gc" in attributes:
        reason = f"the garbage collector of {function.name} would not see the values passed"
        refuse(function.at(attributes["gc"].span), reason)
    ties(module, function).allow(Act.OUTLINE)
    for call in region.instructions if "naked" in attributes else ():
        if isinstance(call, CallBase) and call.assembly:
            reason = f"{function.name} is naked, so its assembly relies on having no frame"
            refuse(call, reason)


def _require_plain_edges(region: Region, module: Module) -> None:
    header, taken = region.header, address_taken_blocks(region.function, module)
    if pad := header.pad:
        refuse(pad, f"the header {header.name} is an exception pad")
    if pad := funclet_of(header):
        refuse(pad, f"{header.name} is part of the funclet of {pad.name}")
    for block in region.blocks:
        if block.name in taken:
            refuse(taken[block.name], f"the address of {block.name} is taken")
        branch = block.terminator
        assert branch
        if (pad := funclet_of(block)) and branch in region.returns:
            refuse(branch, f"{block.name} returns from the funclet of {pad.name}")
        for target in branch.successors:
            if target in region:
                continue
            if target.pad:
                reason = f"{branch.description} unwinds to {target.name}, which stays behind"
                refuse(branch, reason)
            if pad := funclet_of(target):
                reason = f"{target.name} is part of the funclet of {pad.name}, and stays behind"
                refuse(target.head, reason)


def _require_movable_call(call: CallBase, module: Module) -> None:
    what, function = call.description, call.function.name
    require(not call.is_musttail, call, f"{what} is musttail")
    if is_guaranteed_tail_call(call):
        refuse(call, f"{what} is a {call.convention} tail call, which must stay before its ret")
    require(not returns_twice(call, module), call, f"{what} returns twice")
    require_untied(call, module)
    for bundle in call.bundles:
        if bundle.tag in ("deopt", "gc-live", "convergencectrl", "preallocated"):
            refuse(call, f"the {bundle.tag} bundle ties {what} to {function}")
    if any("inalloca" in argument.attributes for argument in call.argument_uses):
        refuse(call, f"{what} takes inalloca memory of {function}")
    if any(isinstance(each, Metadata) and each.names_local for each in call.operands):
        refuse(call, f"{what} names a value in metadata")


def _require_whole_stack_pair(call: CallBase, region: Region) -> None:
    if calls_intrinsic(call, "stacksave"):
        for user, _ in call.uses:
            if not (user.block in region and calls_intrinsic(user, "stackrestore")):
                refuse(call, f"the stack that {call} saves may be restored outside")
    if calls_intrinsic(call, "stackrestore"):
        save = call.arguments[0]
        if not (calls_intrinsic(save, "stacksave") and save.block in region):
            refuse(call, f"{call.description} restores a stack saved outside")


def _require_portable_values(region: Region) -> None:
    types = region.function.types
    for value in region.inputs:
        if not is_passable(value.type, types):
            reason = f"{value.name} comes from outside, and a {value.type} cannot be passed"
            refuse(value, reason)
    for value in [each for each in region.inputs if is_swifterror(each)][1:]:
        refuse(value, f"{value.name} would be a second swifterror parameter")
    for output in region.outputs:
        if not is_storable(output.type, types):
            reason = f"{output.name} is used outside, and a {output.type} cannot be stored"
            refuse(output, reason)
        if isinstance(output, CallBr) or isinstance(output.block.pad, CatchSwitch):
            reason = f"{output.name} is used outside, and no store can follow it in its block"
            refuse(output, reason)
    for phi in (phi for block in region.exits for phi in block.phis):
        if not is_storable(phi.type, types):
            refuse(phi, f"{phi.name} takes a {phi.type}, which cannot be stored")
