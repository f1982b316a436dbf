"""Undefined and repeated names, and numbering."""

from collections.abc import Iterable, Iterator

from irls.ir.function import Block, Definition, Function, Parameter, per_function
from irls.ir.instructions import Instruction, Item
from irls.ir.module import Module
from irls.ir.types import VOID
from irls.ir.uses import local_uses, module_level_uses
from irls.syntax.names import UNNAMED, is_numbered
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import Located
from irls.verify.diagnostic import Diagnostic, Note, error

_NOUNS = {"@": "", "%": "the type ", "$": "the comdat ", "!": "the metadata node "}


def check_redefinition(entity: Entity, module: Module) -> Iterator[Diagnostic]:
    if entity.kind in (Kind.ATTRIBUTES, Kind.SUMMARY):
        return
    seen = set()
    for name, offset in entity.definitions:
        if name == UNNAMED or (name[0] == "!" and not is_numbered(name)):  # A list accumulates.
            continue
        if name in seen or module.entity(name) is not entity:
            in_run = entity.kind is Kind.METADATA
            place = Place(entity, offset, offset + len(name) if in_run else entity.name_span.end)
            # The first definition moves with edits that leave this result in force: no note.
            yield error(place, "redefinition", f"{name} is already defined")
        seen.add(name)


def check_globals(
    entity: Entity, statements: Iterable[Located], module: Module
) -> Iterator[Diagnostic]:
    defined = module.names.indices
    for offset, statement in statements:
        for name, index in module_level_uses(statement):
            if name in defined or name.startswith("@llvm.") or module.entity(name):
                continue  # LLVM declares an intrinsic itself.
            if UNNAMED in defined and name[0] == "@" and is_numbered(name):
                continue
            place = entity.place(statement.token_span(index).shifted(offset))
            verb = "declared" if name[0] == "@" else "defined"
            yield error(place, "undefined", f"{_NOUNS[name[0]]}{name} is not {verb}")


@per_function
def repeated_names(function: Function) -> frozenset[str | None]:
    """Nothing can be said about a use of one of these."""
    body = function.body
    if len(body.values) == len(body.definitions):
        return frozenset()
    return frozenset(
        each.name for each in body.definitions if body.values[each.name or ""] is not each
    )


def check_locals(function: Function) -> Iterator[Diagnostic]:
    yield from _check_definitions(function)
    values = function.body.values
    # A header or label that does not parse may have defined anything that it spells.
    unsure = {word for item in function.body.broken for word in item.statement.tokens[:1]}
    is_unfinished = function.is_broken and function.statement.tokens[-1] != "{"
    for block in function.blocks:
        for item in block.items:
            for name, index, is_label in local_uses(item.statement):
                if name in values or name in unsure or name[1:] in unsure:
                    continue
                if is_numbered(name) and (function.statement.fault or repeated_names(function)):
                    continue
                if is_unfinished and not is_label:  # It may be a parameter that is still to come.
                    continue
                noun = "the label " if is_label else ""
                place = item.at(item.statement.token_span(index))
                yield error(place, "undefined", f"{noun}{name} is not defined in {function.name}")


def _check_definitions(function: Function) -> Iterator[Diagnostic]:
    if function.statement.fault:
        return
    previous: Definition | None = None  # The last numbered one.
    highest = -1
    for value in function.body.definitions:
        name = value.name or ""
        first = function.body.values[name]
        if value.type is VOID and isinstance(value, Instruction):
            message = f"this {value.opcode} has no result, so it cannot be assigned to {name}"
            yield error(value.name_place, "type", message)
        elif name[1:].isdigit() and len(name) < 20:
            number = int(name[1:])
            if previous and number <= highest:
                note = Note(previous.name_place, f"{_describe(previous)} is {previous.name}")
                message = f"{name} is out of order: the next free number is %{highest + 1}"
                yield error(value.name_place, "numbering", message, note)
            previous, highest = value, number
        elif first is not value:
            note = Note(first.name_place, f"{name} is first defined here")
            yield error(value.name_place, "redefinition", f"{name} is already defined", note)


def _describe(value: Definition) -> str:
    if isinstance(value, Parameter):
        return "this parameter"
    if isinstance(value, Block):
        return "this block" if value.label else "the block without a label that starts here"
    assert isinstance(value, Item)
    return "this value" if value.statement.text[0] == "%" else "the unassigned result of this"
