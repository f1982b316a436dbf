"""New global variables: the pieces of an old one, and those that a constructor sets up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from irls.ir.constants import Aggregate, Constant, Global, Integer, Metadata, Null
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import I32, PTR, TYPE_RULES, ArrayType, StructType
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Entity, Kind

CONSTRUCTORS = "@llvm.global_ctors"
_CONSTRUCTOR = StructType((I32, PTR, PTR))


class Successor(NamedTuple):
    name: str
    initializer: Constant
    alignment: int | None
    debug_info: Metadata | None = None


def replace_variable(variable: Variable, pieces: Iterable[Successor], rewriter: Rewriter) -> None:
    """Each has the variable's linkage, TLS mode, address space and other properties."""
    first, *others = (_definition(variable, piece) for piece in pieces)
    rewriter.replace_text(variable.place, first)
    for definition in others:
        rewriter.add_text(definition, after=variable.entity)


def _definition(variable: Variable, piece: Successor) -> str:
    statement = variable.statement
    (type_node,) = statement.tree.each(*TYPE_RULES)
    head = statement.text[statement.starts[1] : statement.starts[type_node.first]]
    properties = [f"{piece.name} {head}{piece.initializer.typed}"]
    attributes: list[str] = []
    for attribute in variable.attributes.values():
        if attribute.node.first > type_node.last and attribute.name != "align":
            has_comma = statement.tokens[attribute.node.first - 1] == ","
            (properties if has_comma else attributes).append(str(attribute))
    properties += [f"align {piece.alignment}"] if piece.alignment else []
    properties += [f"!dbg {piece.debug_info}"] if piece.debug_info else []
    return " ".join([", ".join(properties), *attributes])


def add_variable(name: str, initializer: Constant, rewriter: Rewriter) -> None:
    definition = f"{name} = internal global {initializer.typed}"
    rewriter.add_text(definition, _end_of_globals(rewriter.module))


def can_add_constructor(module: Module) -> bool:
    """Whether the list of constructors, if there is one, has the form that we can add to."""
    if (listed := module.variable(CONSTRUCTORS)) is None:
        return True
    array = module.types.resolve(listed.stated_type) if listed.stated_type else None
    if not isinstance(array, ArrayType) or listed.initializer is None:
        return False
    return module.types.resolve(array.element) == _CONSTRUCTOR


def add_constructor(function: str, rewriter: Rewriter) -> None:
    """It runs before the program's own. Those may have priority 0 too, and then run in order."""
    module = rewriter.module
    fields = Integer(I32, 0), Global(function), Null()
    if (listed := module.variable(CONSTRUCTORS)) is None:
        array = _array([Aggregate(_CONSTRUCTOR, module.types, fields)], module)
        rewriter.add_text(f"{CONSTRUCTORS} = appending global {array}", _end_of_globals(module))
        return
    assert listed.initializer
    entry_type = module.types.element(listed.initializer.type, 0) or _CONSTRUCTOR
    entries = [Aggregate(entry_type, module.types, fields), *listed.initializer.parts]
    (node,) = listed.statement.tree.each(*TYPE_RULES)
    place = listed.at(listed.statement.span(node))._replace(end=listed.initializer_place.end)
    rewriter.replace_text(place, _array(entries, module))


def _array(entries: Sequence[Constant], module: Module) -> str:
    return Aggregate(ArrayType(len(entries), entries[0].type), module.types, entries).typed


def _end_of_globals(module: Module) -> Entity:
    variables = [each for each in module.entities if each.kind is Kind.GLOBAL]
    return variables[-1] if variables else [*module.functions][-1].entity
