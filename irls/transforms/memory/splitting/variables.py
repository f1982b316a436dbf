"""A global that is to be replaced by several: its rules, its uses and its successors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.analysis.references import summarized_globals
from irls.ir.function import Function, Instruction, Item, per_function
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import TYPE_RULES, Type
from irls.ir.uses import module_level_uses
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit
from irls.transforms.base import Query, Refusal

_PINS = ("section", "comdat", "externally_initialized")


class Uses(NamedTuple):
    #: Each operand that names the global, at any depth, by its instruction and index.
    operands: list[tuple[Instruction, int]]
    #: The debug records and intrinsics that name it.
    debug: list[Item]


def variables_in(query: Query) -> Iterator[Variable]:
    """The global variables in focus that the program defines."""
    for entity in query.entities:
        variable = query.module.symbol_of(entity) if entity.kind is Kind.GLOBAL else None
        if not isinstance(variable, Variable) or variable.name.startswith("@llvm."):
            continue
        if not variable.statement.fault and not variable.is_alias and variable.initializer:
            yield variable


def require_private(variable: Variable, query: Query) -> None:
    """Nothing but this module's code may depend on where the global is, or on what it holds."""
    name = variable.name
    if variable.linkage != "external" and not variable.is_internal:
        raise Refusal(f"{name} has {variable.linkage} linkage", variable.name_place)
    if not variable.is_internal and not query.options.whole_program:
        reason = f"{name} is not internal, so other modules may use it (see --whole-program)"
        raise Refusal(reason, variable.name_place)
    if pin := variable.attributes.first_of(_PINS):
        raise Refusal(f"{name} has '{pin.name}', which holds for it whole", variable.at(pin.span))
    for attachment in variable.attachments.values():
        if attachment.name != "!dbg":
            place = variable.at(variable.statement.span(attachment.node))
            raise Refusal(f"{name} has {attachment.name}, which holds for it whole", place)


def uses_of(variable: Variable, query: Query) -> Uses:
    """Refuses a use that is not in an instruction."""
    name, module = variable.name, query.module
    if place := summarized_globals(module).get(name):
        raise Refusal(f"{name} has a summary entry", place)
    uses = Uses([], [])
    for entity in module.mentions(name):
        function = module.function_of(entity)
        if function and function.is_definition:
            query.require_sound(entity)
            if found := _uses_by_global(function).get(name):
                uses.operands.extend(found.operands)
                uses.debug.extend(found.debug)
        if place := _use_outside_instructions(name, entity, module):
            user = (
                "metadata" if entity.kind is Kind.METADATA else f"the definition of {entity.name}"
            )
            raise Refusal(f"{name} is used in {user}", place)
    return uses


def _use_outside_instructions(name: str, entity: Entity, module: Module) -> Place | None:
    if symbol := module.symbol_of(entity):
        statements = [(symbol.place.start, symbol.statement)]
    else:
        statements = list(parse_statements(entity.text))
    for offset, statement in statements:
        indices = [index for used, index in module_level_uses(statement) if used == name]
        if statement.fault:
            indices = [i for i, t in enumerate(statement.tokens) if t[1:] and canonical(t) == name]
        if indices:
            return entity.place(statement.token_span(indices[0]).shifted(offset))
    return None


@per_function
def _uses_by_global(function: Function) -> dict[str, Uses]:
    found: dict[str, Uses] = {}
    for block in function.blocks:
        for item in block.items:
            if not item.statement.tree.descendants("global"):
                continue
            if isinstance(item, Instruction) and not item.is_debug:
                for index, operand in enumerate(item.operands):
                    for name in set(operand.globals):
                        found.setdefault(name, Uses([], [])).operands.append((item, index))
            else:
                for name in {name for name, _ in module_level_uses(item.statement)}:
                    found.setdefault(name, Uses([], [])).debug.append(item)
    return found


def forget_in_debug_info(variable: Variable, items: Sequence[Item], rewriter: Rewriter) -> None:
    for item in items:
        line = rewriter.edit(item.function).line(item)
        statement = line.statement
        line.edit(
            Edit(*statement.token_span(index), "poison")
            for name, index in module_level_uses(statement)
            if name == variable.name
        )


def name_pieces(variable: Variable, indices: Sequence[int], rewriter: Rewriter) -> dict[int, str]:
    names = {index: rewriter.fresh_global(variable.name, f".{index}") for index in indices}
    if is_numbered(variable.name):  # Its number must not leave a gap.
        names[indices[0]] = variable.name
    return names


def define_piece(
    variable: Variable,
    name: str,
    type_: Type,
    value: str,
    alignment: int | None,
    debug_info: str | None = None,
) -> str:
    """A definition with the variable's linkage, TLS mode, address space and other properties."""
    statement, tree = variable.statement, variable.statement.tree
    (type_node,) = tree.each(*TYPE_RULES)
    head = statement.text[statement.starts[1] : statement.starts[type_node.first]]
    properties = [f"{name} {head}{type_} {value}"]
    attributes: list[str] = []
    for attribute in variable.attributes.values():
        if attribute.node.first > type_node.last and attribute.name != "align":
            has_comma = statement.tokens[attribute.node.first - 1] == ","
            (properties if has_comma else attributes).append(attribute.text)
    properties += [f"align {alignment}"] if alignment else []
    properties += [f"!dbg {debug_info}"] if debug_info else []
    return " ".join([", ".join(properties), *attributes])


def replace_definition(variable: Variable, definitions: Sequence[str], rewriter: Rewriter) -> None:
    rewriter.replace(variable.place, definitions[0])
    for definition in definitions[1:]:
        rewriter.add(definition, after=variable.entity)
