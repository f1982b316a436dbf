"""The debug info of LLVM 3.7 to 6. Its links have turned round since, so nodes are read together.

A unit listed its subprograms, and a subprogram or a global variable pointed at its symbol. Today
the subprogram names its unit, and the symbol has a `!dbg`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.ir.floats import bits_of
from irls.ir.old_debug_forms import (
    REMOVED_FIELDS,
    Fields,
    is_distinct,
    lacks_expression,
    old_operators,
    removed_flags,
    specialized_nodes,
)
from irls.ir.operation import read_operand
from irls.ir.types import FloatType, IntegerType
from irls.syntax.names import canonical
from irls.syntax.tree import Node
from irls.transforms.upgrade.splice import Splice

_OPERATORS = {"DW_OP_plus": "DW_OP_plus_uconst", "DW_OP_bit_piece": "DW_OP_LLVM_fragment"}
#: Up to LLVM 3.8, these could name a type by its `identifier`. So could the elements of some lists.
_TYPE_FIELDS = "scope", "type", "baseType", "containingType", "vtableHolder", "entity", "extraData"
_TYPE_LISTS = "types", "retainedTypes"


class _Node(NamedTuple):
    splice: Splice
    fields: Fields
    #: None if it stands inside another statement.
    name: str | None


def upgrade_debug_info(splices: Sequence[Splice]) -> None:
    _DebugInfo(splices).upgrade()


class _DebugInfo:
    def __init__(self, splices: Sequence[Splice]) -> None:
        self._definitions = {
            canonical(each.statement.tokens[0]): each
            for each in splices
            if each.tree.rule == "metadata_definition"
        }
        self._symbols = {
            each.entity.name: each for each in splices if each.tree.rule in ("define", "variable")
        }
        self._nodes = [
            _Node(splice, fields, _name_of(splice, fields))
            for splice in splices
            for fields in specialized_nodes(splice.statement)
        ]
        self._named = {each.name: each for each in self._nodes if each.name}
        self._types = {
            identifier: each.name
            for each in sorted(self._named.values(), key=_is_complete)
            if (identifier := each.fields.text("identifier"))
        }
        self._units = [each for each in self._nodes if each.fields.kind == "!DICompileUnit"]
        self._owners = {
            canonical(splice.statement.token(element)): unit.name
            for unit in self._units
            for splice, element in self._elements(unit, "subprograms")
            if element.rule == "reference"
        }

    def upgrade(self) -> None:
        for node in self._nodes:
            _respell(node.splice, node.fields)
        for symbol in self._symbols.values():
            for attachment in symbol.tree.each("attachment"):
                self._wrap_variable(symbol, attachment.children[1])
        for node in self._nodes:
            self._resolve_types(node)
            match node.fields.kind:
                case "!DICompileUnit":
                    _make_distinct(node)
                    for splice, element in self._elements(node, "globals"):
                        self._wrap_variable(splice, element)
                case "!DISubprogram" if node.name and _is_old_definition(node.fields):
                    self._link_subprogram(node)
                case "!DIGlobalVariable" if node.name:
                    self._link_variable(node)

    def _elements(self, node: _Node, field: str) -> Iterator[tuple[Splice, Node]]:
        """Those of the list that a field names or holds."""
        splice, value = node.splice, node.fields.value(field)
        if value and value.rule == "reference":
            splice = self._definitions.get(canonical(splice.statement.token(value)), splice)
            value = splice.tree.child("tuple")
        if value and value.rule == "tuple":
            yield from ((splice, each) for each in value.children if each.children)

    def _resolve_types(self, node: _Node) -> None:
        values = [(node.splice, node.fields.value(field)) for field in _TYPE_FIELDS]
        values += [each for field in _TYPE_LISTS for each in self._elements(node, field)]
        for splice, value in values:
            if value is None or value.rule != "metadata_string":
                continue
            if name := self._types.get(splice.statement.tokens[value.last]):
                splice.replace(value, name)

    def _link_subprogram(self, node: _Node) -> None:
        _make_distinct(node)
        if "unit" not in node.fields.named and self._units:
            unit = self._owners.get(node.name or "") or self._units[0].name
            _add_field(node.splice, node.fields, f"unit: {unit}")
        header = self._symbol(node, "function")
        if header and header.tree.rule == "define" and "!dbg" not in header.statement.tokens:
            del self._symbols[header.entity.name]  # After linking, several may claim it.
            header.before(header.tree.children[-1], f"!dbg {node.name} ")

    def _link_variable(self, node: _Node) -> None:
        variable = self._symbol(node, "variable")
        if variable and variable.tree.rule == "variable":
            variable.after(variable.tree, f", !dbg {_with_expression(node)}")

    def _symbol(self, node: _Node, field: str) -> Splice | None:
        value = node.fields.value(field)
        named = value.descendants("global") if value else ()
        if not named or "getelementptr" in node.splice.statement.tokens:  # It is only a part.
            return None
        return self._symbols.get(canonical(node.splice.statement.token(named[0])))

    def _wrap_variable(self, splice: Splice, value: Node) -> None:
        name = splice.statement.token(value)
        named = self._named.get(canonical(name)) if value.rule == "reference" else None
        if named and named.fields.kind == "!DIGlobalVariable":
            splice.replace(value, _with_expression(named))


def _name_of(splice: Splice, fields: Fields) -> str | None:
    is_defined = splice.tree.rule == "metadata_definition" and fields.node in splice.tree.children
    return canonical(splice.statement.tokens[0]) if is_defined else None


def _is_complete(node: _Node) -> bool:
    return "DIFlagFwdDecl" not in node.splice.statement.tokens


def _is_old_definition(fields: Fields) -> bool:
    return "spFlags" not in fields.named and fields.text("isDefinition") != "false"


def _make_distinct(node: _Node) -> None:
    if node.name and not is_distinct(node.fields):
        node.splice.before(node.fields.node, "distinct ")


def _with_expression(variable: _Node) -> str:
    expression = variable.fields.value("expr")
    spelt = variable.splice.text_of(expression) if expression else _constant_of(variable)
    return f"!DIGlobalVariableExpression(var: {variable.name}, expr: {spelt})"


def _constant_of(variable: _Node) -> str:
    """A variable that was optimized away had its constant in place of its symbol."""
    value, bits = variable.fields.value("variable"), None
    if value and value.rule == "operand":
        operand = read_operand(variable.splice.statement, value)
        number = {"true": 1, "false": 0}.get(operand.text, operand.integer)
        if isinstance(operand.type, IntegerType) and number is not None:
            bits = number % (1 << operand.type.bits)
        elif isinstance(operand.type, FloatType) and operand.kind == "float":
            bits = bits_of(operand.text, operand.type)
    steps = "" if bits is None or bits >> 64 else f"DW_OP_constu, {bits}, DW_OP_stack_value"
    return f"!DIExpression({steps})"


def _respell(splice: Splice, fields: Fields) -> None:
    """What a node needs regardless of the others."""
    statement = splice.statement
    for name, field in fields.named.items():
        if (fields.kind, name) == ("!DISubprogram", "variables"):
            splice.replace(field.children[0], "retainedNodes:")
        elif not _stays(fields, field):
            _remove_field(splice, fields, field)
    for flag in removed_flags(fields):
        splice.replace(flag, "0")
    for operator, operand in old_operators(fields):
        splice.replace(operator, _OPERATORS.get(statement.token(operator), "DW_OP_constu"))
        if statement.token(operator) == "DW_OP_minus":
            splice.after(operand, ", DW_OP_minus")
    if lacks_expression(fields):
        _add_field(splice, fields, "expr: !DIExpression()")


def _stays(fields: Fields, field: Node) -> bool:
    name = fields.statement.token(field)[:-1]
    if (
        fields.kind == "!DIImportedEntity" and name == "line"
    ):  # LLVM's bitcode reader does the same.
        return "file" in fields.named
    return name == "variables" or (fields.kind, name) not in REMOVED_FIELDS


def _remove_field(splice: Splice, fields: Fields, field: Node) -> None:
    if any(_stays(fields, each) for each in fields.all if each.first < field.first):
        splice.remove(field.first - 1, field.last)
    else:
        has_comma = splice.statement.tokens[field.last + 1] == ","
        splice.remove_word(Node("field", field.first, field.last + has_comma))


def _add_field(splice: Splice, fields: Fields, text: str) -> None:
    comma = ", " if any(_stays(fields, each) for each in fields.all) else ""
    splice.before(fields.node.children[-1], comma + text)
