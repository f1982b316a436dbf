"""How an instruction or constant expression is written. `instructions` says what it means.

Both classes are immutable views of a `Statement`, and their spans count from its start. They are
for code whose subject is the text, which may be ill-typed.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from irls.ir.attributes import Attributes, read_attributes
from irls.ir.opcodes import FAMILIES, TERMINATORS, Family
from irls.ir.types import (
    I1,
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    TYPE_RULES,
    VOID,
    FunctionType,
    NamedType,
    PointerType,
    StructType,
    Type,
    TypeTable,
    VectorType,
    read_address_space,
    read_integer,
    read_type,
    scalar,
    with_scalar,
)
from irls.syntax.names import canonical, unquote
from irls.syntax.text import Span
from irls.syntax.tree import CACHED_STATEMENTS, Node, Statement

VALUE_RULES = (
    *("local", "global", "integer", "float", "constant", "string", "aggregate", "splat"),
    *("asm", "blockaddress", "wrapper", "expression"),
)
_VALUE_RULES = frozenset(VALUE_RULES)
_TYPE_RULES = frozenset(TYPE_RULES)
_NAMED_INTEGERS = {"true": 1, "false": 0, "zeroinitializer": 0}


class Operand:
    """A use of a value, with the type that the use states or implies."""

    __slots__ = ("name", "node", "statement", "type", "whole")

    def __init__(self, statement: Statement, node: Node, type_: Type, whole: Node) -> None:
        self.statement = statement
        #: The value alone.
        self.node = node
        #: The value with its type and attributes, where it has them.
        self.whole = whole
        self.type = type_
        #: The local, global or block that it names, if it is just a name.
        self.name = (
            canonical(statement.tokens[node.first])
            if node.rule in ("local", "global", "block")
            else None
        )

    def __repr__(self) -> str:
        return f"<{self.type} {self.text}>"

    @property
    def kind(self) -> str:
        """One of `VALUE_RULES`, or `block`, or `metadata_operand`."""
        return self.node.rule

    @property
    def is_local(self) -> bool:
        return self.node.rule == "local"

    @property
    def text(self) -> str:
        return self.statement.text_of(self.node)

    @property
    def typed_text(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def span(self) -> Span:
        return self.statement.span(self.node)

    @property
    def key(self) -> object:
        """Equal for operands of one type that certainly have one value."""
        if self.name:
            return self.name
        if self.kind == "integer":
            return self.integer
        return (*self.statement.tokens[self.node.first : self.node.last + 1],)

    @property
    def attributes(self) -> Attributes:
        return read_attributes(self.statement, self.whole.children)

    @property
    def integer(self) -> int | None:
        """Its value as written, if it is an integer constant or a vector of one such."""
        if self.kind == "integer":
            return read_integer(self.text)
        if self.kind == "constant":
            return _NAMED_INTEGERS.get(self.text)
        if isinstance(self.type, VectorType):
            values = {element.integer for element in self.elements}
            return values.pop() if len(values) == 1 else None
        return None

    @property
    def elements(self) -> list["Operand"]:
        """The parts of an aggregate or splat."""
        if self.kind not in ("aggregate", "splat"):
            return []
        return [read_operand(self.statement, node) for node in self.node.each("operand")]

    @property
    def expression(self) -> "Operation | None":
        return Operation(self.statement, self.node) if self.kind == "expression" else None

    @property
    def globals(self) -> list[str]:
        """The globals that it names, at any depth."""
        return [canonical(self.statement.token(node)) for node in self.node.descendants("global")]


def read_operand(statement: Statement, node: Node) -> Operand:
    if node.rule == "metadata_operand":
        return Operand(statement, node, METADATA, node)
    return Operand(statement, node.children[-1], read_type(statement, node.children[0]), node)


class Bundle(NamedTuple):
    tag: str
    operands: Sequence[Operand]
    node: Node


class Attachment(NamedTuple):
    """Such as `!dbg !7`."""

    name: str
    value: str
    node: Node


def read_attachments(statement: Statement) -> dict[str, Attachment]:
    return {
        (name := statement.token(node)): Attachment(name, statement.text_of(node.children[1]), node)
        for node in statement.tree.each("attachment")
    }


class Operation:
    """An instruction without its name and place, or a constant expression.

    `operands` and `targets` are in the order of the text. A call's operands are its callee, its
    arguments and then those of its bundles; a switch's are its condition and its case values.
    """

    __slots__ = (
        "flags",
        "node",
        "opcode",
        "operands",
        "stated_type",
        "statement",
        "targets",
        "type",
    )

    def __init__(self, statement: Statement, node: Node) -> None:
        self.statement = statement
        self.node = node
        self.opcode = ""
        #: The bare words: `nsw`, `volatile`, `tail`, a predicate, an ordering.
        self.flags: tuple[str, ...] = ()
        #: The type that stands by itself: what is loaded, allocated, indexed, called or cast to.
        self.stated_type: Type | None = None
        self.operands: list[Operand] = []
        #: The blocks that it branches to, or that a phi's values come from.
        self.targets: Sequence[Operand] = ()
        self._read(node)
        #: The result type, or None if it takes the module's named types to tell.
        self.type = self.result_type(None)

    def _read(self, parent: Node) -> None:
        statement = self.statement
        for node in parent.children:
            rule = node.rule
            if rule in ("operand", "metadata_operand"):
                self.operands.append(read_operand(statement, node))
            elif rule in _TYPE_RULES:
                self.stated_type = read_type(statement, node)
            elif rule in _VALUE_RULES:
                self.operands.append(Operand(statement, node, self._implied_type(), node))
            elif rule == "block":
                targets = self.targets if isinstance(self.targets, list) else []
                targets.append(Operand(statement, node, LABEL, node))
                self.targets = targets
            elif rule == "flag":
                self.flags += (statement.tokens[node.first],)
            elif rule in ("incoming", "case", "clause", "arguments", "bundles", "bundle"):
                self._read(node)
            elif not self.opcode:
                self.opcode = statement.tokens[node.first]

    def _implied_type(self) -> Type:
        if self.opcode == "phi":
            assert self.stated_type
            return self.stated_type
        if self.family is Family.CALL:
            return PointerType(read_address_space(self.statement, self.node))
        return self.operands[0].type if self.operands else TOKEN

    @property
    def family(self) -> Family:
        return FAMILIES[self.opcode]

    @property
    def is_terminator(self) -> bool:
        return self.opcode in TERMINATORS

    @property
    def is_call(self) -> bool:
        return FAMILIES[self.opcode] is Family.CALL

    @property
    def predicate(self) -> str | None:
        return self.flags[-1] if self.family is Family.COMPARE else None

    @property
    def alignment(self) -> int | None:
        node = self.node.child("align")
        return read_integer(self.statement.tokens[node.last]) if node else None

    @property
    def indices(self) -> list[int]:
        """Those of `extractvalue` and `insertvalue`."""
        return [read_integer(self.statement.token(node)) for node in self.node.each("index")]

    @property
    def address(self) -> Operand | None:
        """The pointer through which it reads or writes."""
        if self.opcode in ("load", "cmpxchg", "atomicrmw", "va_arg"):
            return self.operands[0]
        return self.operands[1] if self.opcode == "store" else None

    @property
    def incoming(self) -> Iterator[tuple[Operand, Operand]]:
        """A phi's values, each with its block."""
        return zip(self.operands, self.targets, strict=True)

    @property
    def attachments(self) -> dict[str, Attachment]:
        return read_attachments(self.statement) if self.node.rule == "operation" else {}

    # Calls

    @property
    def callee(self) -> Operand:
        assert self.is_call
        return self.operands[0]

    @property
    def callee_name(self) -> str | None:
        """The global that it calls by name, if it is a direct call."""
        return self.callee.name if self.is_call and self.callee.kind == "global" else None

    @property
    def arguments(self) -> list[Operand]:
        return self.operands[1 : 1 + self.argument_count]

    @property
    def argument_count(self) -> int:
        if self.node.children[-1].rule == "arguments" or not self.node.child("bundles"):
            return len(self.operands) - 1
        end = self._argument_list.last
        return sum(operand.node.first < end for operand in self.operands[1:])

    @property
    def bundles(self) -> list[Bundle]:
        bundles = self.node.child("bundles")
        return [
            Bundle(
                unquote(self.statement.token(node)),
                [each for each in self.operands if node.first < each.node.first < node.last],
                node,
            )
            for node in (bundles.each("bundle") if bundles else ())
        ]

    @property
    def function_type(self) -> FunctionType:
        if isinstance(self.stated_type, FunctionType):
            return self.stated_type
        assert self.stated_type
        return FunctionType(self.stated_type, tuple(argument.type for argument in self.arguments))

    @property
    def leading_attributes(self) -> Attributes:
        """What precedes a call's type: fast-math flags, convention and result attributes."""
        end = self._argument_list.first
        return read_attributes(self.statement, (n for n in self.node.children if n.last < end))

    @property
    def attributes(self) -> Attributes:
        """A call's function attributes."""
        start = self._argument_list.last
        return read_attributes(self.statement, (n for n in self.node.children if n.first > start))

    @property
    def _argument_list(self) -> Node:
        node = self.node.child("arguments")
        assert node
        return node

    def result_type(self, types: TypeTable | None) -> Type | None:
        """None if it cannot be told: the operation is ill-typed, or `types` is needed."""
        operands, stated = self.operands, self.stated_type
        match self.opcode:
            case "load" | "phi" | "va_arg" | "landingpad":
                return stated
            case "call" | "invoke" | "callbr":
                if isinstance(stated, NamedType):  # It may name a function type.
                    if types is None:
                        return None
                    body = types.resolve(stated)
                    return body.result if isinstance(body, FunctionType) else stated
                return stated.result if isinstance(stated, FunctionType) else stated
            case "alloca":
                space = read_address_space(self.statement, self.node)
                return PointerType(space) if space else PTR
            case "getelementptr":
                vectors = [each.type for each in operands if isinstance(each.type, VectorType)]
                pointer = scalar(operands[0].type)
                return with_scalar(vectors[0], pointer) if vectors else pointer
            case "icmp" | "fcmp":
                compared = operands[0].type
                if isinstance(compared, NamedType):
                    return with_scalar(types.resolve(compared), I1) if types else None
                return with_scalar(compared, I1)
            case "select" | "atomicrmw":
                return operands[-1].type
            case "cmpxchg":
                return StructType((operands[1].type, I1))
            case "extractelement" | "extractvalue" | "shufflevector":
                return self._element_type(types) if types else None
            case "catchswitch" | "catchpad" | "cleanuppad":
                return TOKEN
            case "store" | "fence":
                return VOID
        if self.family is Family.CONTROL:
            return VOID
        return stated or operands[0].type

    def _element_type(self, types: TypeTable) -> Type | None:
        selected: Type | None = self.operands[0].type
        for index in self.indices or [0]:
            selected = selected and types.element(selected, index)
        if selected and self.opcode == "shufflevector":
            return with_scalar(types.resolve(self.operands[-1].type), selected)
        return selected


@lru_cache(CACHED_STATEMENTS)
def read_operation(statement: Statement) -> Operation:
    node = statement.tree.child("operation")
    assert node
    return Operation(statement, node)
