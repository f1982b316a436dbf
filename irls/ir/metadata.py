"""Metadata nodes."""

from dataclasses import dataclass

from irls.ir.operation import Operand, read_operand
from irls.syntax.names import canonical, unquote
from irls.syntax.outline import Place
from irls.syntax.tree import Node, Statement

_ELEMENT_RULES = ("reference", "tuple", "node", "metadata_string", "operand", "constant")


@dataclass(frozen=True, slots=True)
class MetadataNode:
    """A definition such as `!0 = !{i32 1}` or `!1 = !DIFile(...)`."""

    statement: Statement
    node: Node
    place: Place

    @property
    def kind(self) -> str | None:
        """Such as `!DIFile`. None for a tuple."""
        return self.statement.token(self.node) if self.node.rule == "node" else None

    @property
    def fields(self) -> dict[str, str]:
        """A specialized node's fields as they are written, by name."""
        statement = self.statement
        return {
            statement.token(field)[:-1]: statement.text[
                statement.starts[field.first + 1] : statement.span(field).end
            ]
            for field in self.node.each("field")
            if field.child("LABEL")
        }

    @property
    def elements(self) -> list[str | Operand]:
        """A tuple's elements: values as operands, and the rest as text, such as `!3` or `!"x"`."""
        return [
            read_operand(self.statement, node)
            if node.rule == "operand"
            else self.statement.text_of(node)
            for node in self.node.each(*_ELEMENT_RULES)
        ]

    @property
    def strings(self) -> list[str]:
        nodes = self.node.each("metadata_string")
        return [unquote(self.statement.tokens[node.last]) for node in nodes]

    @property
    def references(self) -> list[str]:
        nodes = self.node.descendants("reference")
        return [canonical(self.statement.token(node)) for node in nodes]
