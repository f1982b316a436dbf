"""The pointers that are promised to be aligned to more than a word."""

from collections.abc import Iterator

from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Instruction, Load, MemoryAccess
from irls.ir.layout import UnsizedError
from irls.ir.module import Module, per_module
from irls.ir.values import Value

#: Every node gets this much.
LEAST_ALIGNMENT = 8


@per_module
def overaligned(module: Module, function: Function) -> list[Value]:
    """Local values, by an access, an attribute, metadata or an assumption."""
    found: list[Value] = [each for each in function.parameters if _promises(each.attributes)]
    for instruction in function.instructions:
        found += (each for each in _in_instruction(instruction, module) if each.is_local)
    return found


def _in_instruction(it: Instruction, module: Module) -> Iterator[Value]:
    if isinstance(it, MemoryAccess):
        if (it.alignment or _natural_alignment(it, module)) > LEAST_ALIGNMENT:
            yield it.address
        if isinstance(it, Load) and "!align" in it.attachments:
            yield it
    elif isinstance(it, CallBase):
        for index, argument in enumerate(it.arguments):
            if argument.is_local and _promises(module.argument_attributes(it, index)):
                yield argument
        for bundle in it.bundles:
            yield from bundle.inputs if bundle.tag.strip('"') != "nonnull" else ()
        callee = module.callee(it)
        if _promises(it.result_attributes) or (callee and _promises(callee.result_attributes)):
            yield it


def _promises(attributes: Attributes) -> bool:
    """`byval` without `align` leaves the alignment to the target."""
    alignment = attributes.integer("align")
    return alignment > LEAST_ALIGNMENT if alignment else "byval" in attributes


def _natural_alignment(access: MemoryAccess, module: Module) -> int:
    try:
        type_ = access.accessed_type
        # An atomic operation's is its size.
        return max(max(e.alignment(type_), e.store_size(type_)) for e in module.likely_layouts)
    except UnsizedError:
        return 2 * LEAST_ALIGNMENT
