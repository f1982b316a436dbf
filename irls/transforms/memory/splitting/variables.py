"""A global that is to be replaced by several: its rules, its uses and its successors."""

from collections.abc import Iterable, Iterator, Sequence

from irls.analysis.linkage import not_defined_here, sections_of
from irls.analysis.refusal import refuse
from irls.ir.constants import Global
from irls.ir.instructions import Item
from irls.ir.references import (
    GlobalUses,
    named_in_assembly,
    summarized_globals,
    use_outside_instructions,
    uses_by_global,
)
from irls.ir.symbol import Variable
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import is_numbered
from irls.syntax.outline import Kind
from irls.transforms.base import Query

_PINS = ("section", "comdat", "externally_initialized")


def variables_in(query: Query) -> Iterator[Variable]:
    """The global variables in focus, but for LLVM's own."""
    for entity in query.entities:
        variable = query.module.symbol_of(entity) if entity.kind is Kind.GLOBAL else None
        if not isinstance(variable, Variable) or variable.name.startswith("@llvm."):
            continue
        if not variable.is_broken and not variable.is_alias:
            yield variable


def require_private(variable: Variable, query: Query) -> None:
    """Nothing but this module's code may depend on where the global is, or on what it holds."""
    name = variable.name
    if not variable.initializer or variable.linkage == "available_externally":
        refuse(variable.name_place, not_defined_here(variable))
    if variable.linkage != "external" and not variable.is_internal:
        refuse(variable.name_place, f"{name} has {variable.linkage} linkage")
    if not variable.is_internal and not query.options.whole_program:
        reason = f"{name} is not internal, so other modules may use it"
        advice = "join any that do with llvm-link, and pass --whole-program"
        refuse(variable.name_place, f"{reason}: {advice}")
    if pin := variable.attributes.first_of(_PINS):
        refuse(variable.at(pin.span), f"{name} has '{pin.name}', which holds for it whole")
    for section in sections_of(variable, query.module):
        refuse(variable.name_place, f"{name} may be put in the section {section}")
    for kind in variable.attachments:
        if kind != "!dbg":
            refuse(variable.attachment_place(kind), f"{name} has {kind}, which holds for it whole")


def uses_of(variable: Variable, query: Query) -> GlobalUses:
    """Refuses a use that is not in an instruction."""
    name, module = variable.name, query.module
    if place := summarized_globals(module).get(name):
        refuse(place, f"{name} has a summary entry")
    if place := named_in_assembly(module).get(name):
        refuse(place, f"{name} is named in assembly")
    uses = GlobalUses([], [])
    for entity in module.mentions(name):
        function = module.function_of(entity)
        if function and function.is_definition:
            query.require_sound(entity)
            if found := uses_by_global(function).get(name):
                uses.operands.extend(found.operands)
                uses.debug.extend(found.debug)
        if place := use_outside_instructions(name, entity, module):
            is_node = entity.kind is Kind.METADATA
            user = "metadata" if is_node else f"the definition of {entity.name}"
            refuse(place, f"{name} is used in {user}")
    return uses


def forget_in_debug_info(variable: Variable, items: Iterable[Item], rewriter: Rewriter) -> None:
    for item in items:
        rewriter.line(item).forget_global(variable.name)


def name_pieces(
    variable: Variable, indices: Sequence[int], rewriter: Rewriter
) -> dict[int, Global]:
    names = {index: rewriter.fresh_global(variable.name, f".{index}") for index in indices}
    if is_numbered(variable.name):  # Its number must not leave a gap.
        names[indices[0]] = variable.name
    return {index: Global(name, variable.type) for index, name in names.items()}
