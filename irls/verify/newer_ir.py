"""What LLVM 23 writes and the embedded LLVM 22 cannot read, with what that may be shown instead."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.ir.floats import is_newer_literal, older_literal
from irls.ir.module import Module
from irls.ir.old_forms import type_node
from irls.ir.operation import Operand, Operation, read_operand
from irls.ir.types import FloatType, TypeTable, read_type
from irls.support.patterns import regex
from irls.syntax.faults import BYTE_TYPE
from irls.syntax.outline import Entity, Place
from irls.syntax.statements import parse_statements
from irls.syntax.text import Span
from irls.syntax.tree import Statement
from irls.verify.diagnostic import Diagnostic, warning

ASK_ANOTHER = "name a newer llvm-as with --llvm"

#: In place of an attribute stands a string, as a group may not be empty.
_INERT = '"irls.newer"'
#: Each attribute, whether its newer form has arguments, and what stands in for it.
_ATTRIBUTES = {
    ("denormal_fpenv", True): _INERT,
    ("nooutline", False): _INERT,
    ("noipa", False): _INERT,
    ("prefalign", True): "",
    ("dead_on_return", True): "dead_on_return",
}
# Every newer form has one of these, so no other entity need be parsed.
_MAY_BE_NEWER = regex(
    r"f0x|inf\b|nan\b|[0-9]\.[0-9]|0x\w+\.|(?<![%@.])\bb[0-9]+\b|\bmodule\s+asm|"
    + "|".join(name for name, _ in _ATTRIBUTES)
)


class NewerForm(NamedTuple):
    place: Place
    description: str
    #: What LLVM 22 can read in its place. None if nothing will do, and the entity goes unchecked.
    stand_in: str | None


def newer_forms(entity: Entity, module: Module) -> Iterator[NewerForm]:
    if not _MAY_BE_NEWER.search(entity.text):
        return
    for offset, statement in parse_statements(entity.text):
        for span, description, stand_in in _forms_of(statement, module.types):
            yield NewerForm(entity.place(span.shifted(offset)), description, stand_in)


def newer_warnings(forms: Iterable[NewerForm]) -> Iterator[Diagnostic]:
    """One for each kind of form, at the first."""
    first: dict[str, NewerForm] = {}
    for form in forms:
        first.setdefault(form.description, form)
    for place, description, stand_in in first.values():
        unchecked = ", so what has one is not verified" if stand_in is None else ""
        message = f"{description} is from LLVM 23, and LLVM 22 cannot read it{unchecked}"
        yield warning(place, "newer-syntax", f"{message}: {ASK_ANOTHER}")


def _forms_of(statement: Statement, types: TypeTable) -> Iterator[tuple[Span, str, str | None]]:
    tree, tokens = statement.tree, statement.tokens
    if not statement.fault or statement.fault.is_newer:
        for index in [index for index, token in enumerate(tokens) if BYTE_TYPE.fullmatch(token)]:
            if statement.fault or _is_type_argument(statement, index):
                yield statement.token_span(index), "a byte type", None
    for node in tree.descendants("attribute"):
        key = name, has_arguments = statement.token(node), node.last > node.first
        if key in _ATTRIBUTES:
            description = f"the attribute {name}{'(...)' if has_arguments else ''}"
            yield statement.span(node), description, _ATTRIBUTES[key]
    if tree.rule == "module_property" and tokens[0] == "module" and len(tokens) > 3:
        yield statement.span(tree), "this form of 'module asm'", 'module asm ""'
    if tree.descendants("float"):
        yield from _floats_of(statement, types)


def _is_type_argument(statement: Statement, index: int) -> bool:
    """As in `byval(b8)`, where the grammar takes any word."""
    attributes = statement.tree.descendants("attribute")
    return any(each.first < index < each.last for each in attributes)


def _floats_of(statement: Statement, types: TypeTable) -> Iterator[tuple[Span, str, str]]:
    tree = statement.tree
    operands = [read_operand(statement, node) for node in tree.descendants("operand")]
    for node in tree.descendants("operation"):  # Some of its operands do not repeat their type.
        operands += Operation(statement, node).operands
    if tree.rule == "variable" and (literal := tree.child("float")):
        operands.append(Operand(statement, literal, read_type(statement, type_node(tree)), literal))
    for span, operand in sorted({each.span: each for each in operands}.items()):
        type_ = types.resolve(operand.type)
        if operand.kind != "float" or not isinstance(type_, FloatType):
            continue
        if is_newer_literal(operand.text, type_) and (older := older_literal(operand.text, type_)):
            yield span, "this spelling of a floating-point constant", older
