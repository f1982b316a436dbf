"""What the debug info of LLVM 3.7 to 6 has, and today's LLVM rejects or misreads."""

from collections.abc import Iterator
from itertools import pairwise

from irls.support.patterns import regex
from irls.syntax.tree import Node, Statement

#: Each node with an old form has one of these, so no other need be parsed.
MAY_BE_OLD_DEBUG_INFO = regex(
    r"\b(?:variables?|subprograms|function|isysroot):|DW_TAG_(?:auto|arg)_variable"
    r"|!DINamespace\(.*\b(?:file|line):|!DIGlobalVariableExpression\([^,]*\)|=\s*!DICompileUnit"
    r"|!DIGlobalVariable\([^)]*\bexpr:"
    r"|DW_OP_(?:bit_piece|plus|minus)\s*,\s*[0-9]"
    r"|DIFlag(?:BlockByrefStruct|ExternalTypeRef|MainSubprogram)"
)
#: By kind of node and name, the release that no longer has the field.
REMOVED_FIELDS = {
    ("!DICompileUnit", "subprograms"): "3.9",
    ("!DISubprogram", "function"): "3.8",
    ("!DISubprogram", "variables"): "7",
    ("!DILocalVariable", "tag"): "3.8",
    ("!DIGlobalVariable", "variable"): "4",
    ("!DIGlobalVariable", "expr"): "4",
    ("!DINamespace", "file"): "5",
    ("!DINamespace", "line"): "5",
    ("!DIModule", "isysroot"): "10",
}
REMOVED_FLAGS = {
    "DIFlagExternalTypeRef": "5",
    "DIFlagMainSubprogram": "9",
    "DIFlagBlockByrefStruct": "10",
}


class Fields:
    """A specialized node, such as `!DIFile(...)`."""

    def __init__(self, statement: Statement, node: Node) -> None:
        self.statement = statement
        self.node = node
        self.kind = statement.token(node)
        self.all = node.each("field")
        self.named = {statement.token(f)[:-1]: f for f in self.all if f.child("LABEL")}

    def value(self, name: str) -> Node | None:
        return self.named[name].children[1] if name in self.named else None

    def text(self, name: str) -> str | None:
        value = self.value(name)
        return self.statement.text_of(value) if value else None


def specialized_nodes(statement: Statement) -> Iterator[Fields]:
    return (Fields(statement, node) for node in statement.tree.descendants("node"))


def old_debug_forms(statement: Statement) -> Iterator[tuple[Node, str, str]]:
    """Each with a description, and a release that no longer writes it."""
    for fields in specialized_nodes(statement):
        kind = fields.kind
        for name, field in fields.named.items():
            if release := REMOVED_FIELDS.get((kind, name)):
                yield field.children[0], f"the field '{name}' of {kind}", release
        for flag in removed_flags(fields):
            yield flag, statement.token(flag), REMOVED_FLAGS[statement.token(flag)]
        for operator, _ in old_operators(fields):
            yield operator, f"{statement.token(operator)} with an operand", "5"
        if lacks_expression(fields):
            yield fields.node.children[0], f"{kind} without 'expr'", "6"
        if kind == "!DICompileUnit" and not is_distinct(fields):
            yield fields.node.children[0], f"{kind} without 'distinct'", "3.8"


def removed_flags(fields: Fields) -> list[Node]:
    words = fields.named["flags"].each("WORD") if "flags" in fields.named else []
    return [each for each in words if fields.statement.token(each) in REMOVED_FLAGS]


def old_operators(fields: Fields) -> Iterator[tuple[Node, Node]]:
    """The operators of an expression that no longer take a number, each with its first one."""
    for operator, operand in pairwise(fields.all if fields.kind == "!DIExpression" else ()):
        name = fields.statement.token(operator)
        if name in ("DW_OP_plus", "DW_OP_minus", "DW_OP_bit_piece") and operand.child("INTEGER"):
            yield operator, operand


def lacks_expression(fields: Fields) -> bool:
    return fields.kind == "!DIGlobalVariableExpression" and fields.named.keys() == {"var"}


def is_distinct(fields: Fields) -> bool:
    return fields.statement.tokens[fields.node.first - 1] == "distinct"
