"""One reading of a debug record, and of the call of `llvm.dbg.*` that older IR has in its place."""

from typing import NamedTuple

from irls.ir.constants import Metadata
from irls.ir.operation import read_attachments, read_operation
from irls.syntax.names import canonical
from irls.syntax.text import Span
from irls.syntax.tree import Node, Statement

_INTRINSIC = "@llvm.dbg."
#: How many arguments each kind has before its location.
_ARGUMENTS = {"label": 1, "value": 3, "addr": 3, "declare": 3, "declare_value": 3, "assign": 6}


class Argument(NamedTuple):
    metadata: Metadata
    span: Span
    #: The local values that it names.
    names: frozenset[str]
    #: Whether it says that there is no value: `poison`, `undef` or `!{}`.
    is_void: bool


class Record(NamedTuple):
    statement: Statement
    #: Such as `value`, `declare`, `assign` or `label`.
    kind: str
    arguments: list[Argument]
    location: Argument

    @property
    def is_call(self) -> bool:
        return self.statement.rule == "instruction"

    @property
    def is_declaration(self) -> bool:
        """Whether it holds for the variable's whole life, wherever it stands."""
        return self.kind.startswith("declare")

    @property
    def subject(self) -> Argument:
        """Its variable or its label."""
        return self.arguments[self.kind != "label"]

    @property
    def value(self) -> Argument:
        return self.arguments[0]

    @property
    def expression(self) -> Argument:
        return self.arguments[2]

    @property
    def assignment(self) -> Argument | None:
        """The `!DIAssignID` that links an `assign` to its store. Only that kind has an address."""
        return self.arguments[3] if self.kind == "assign" else None

    @property
    def address(self) -> Argument:
        return self.arguments[4]

    @property
    def address_expression(self) -> Argument:
        return self.arguments[5]


def is_record(statement: Statement) -> bool:
    """In either form, and even if it is malformed."""
    if statement.rule != "instruction" or "llvm.dbg." not in statement.text:
        return statement.rule == "record"
    return (read_operation(statement).callee_name or "").startswith(_INTRINSIC)


def read_record(statement: Statement) -> Record | None:
    """None for any other statement, and for a malformed record."""
    if not is_record(statement):
        return None
    if statement.rule == "record":
        kind, nodes = statement.tokens[0].removeprefix("#dbg_"), statement.tree.children[2::2]
    elif location := read_attachments(statement).get("!dbg"):
        call = read_operation(statement)
        kind = (call.callee_name or "").removeprefix(_INTRINSIC)
        # This passes over the offset that `llvm.dbg.value` took before LLVM 6.
        nodes = [each.children[-1] for each in call.node.descendants("metadata_operand")]
        nodes.append(location.node.children[1])
    else:
        return None
    *arguments, last = (_argument(statement, node) for node in nodes)
    return (
        Record(statement, kind, arguments, last) if _ARGUMENTS.get(kind) == len(arguments) else None
    )


def _argument(statement: Statement, node: Node) -> Argument:
    names = frozenset(canonical(statement.token(each)) for each in node.descendants("local"))
    tokens = statement.tokens[node.first : node.last + 1]
    is_void = node.rule in ("tuple", "reference") or "poison" in tokens or "undef" in tokens
    return Argument(Metadata(statement.text_of(node)), statement.span(node), names, is_void)
