"""Metadata nodes. `debug_info` has a class for each of the specialized kinds that we read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from irls.ir.constants import Constant, Metadata, evaluate
from irls.ir.operation import read_operand
from irls.support.caches import cached_property
from irls.syntax.names import canonical, unquote
from irls.syntax.outline import Place
from irls.syntax.tree import Node, Statement

if TYPE_CHECKING:
    from irls.ir.module import Module


class MetadataNode:
    """Such as `!{i32 1}` or `!DIFile(...)`. A module has one object for each that has a name."""

    _classes: ClassVar[dict[str | None, type["MetadataNode"]]] = {}

    def __init_subclass__(cls) -> None:
        cls._classes[f"!{cls.__name__}"] = cls

    def __init__(self, module: "Module", statement: Statement, node: Node, is_named: bool) -> None:
        self.module = module
        self.statement = statement
        self.node = node
        #: Whether the statement defines it. If not, it is written in place.
        self.is_named = is_named

    @staticmethod
    def read(
        module: "Module", statement: Statement, node: Node, is_named: bool = False
    ) -> "MetadataNode":
        kind = statement.token(node) if node.rule == "node" else None
        default = MetadataNode._classes["!DINode"] if kind else MetadataNode
        return MetadataNode._classes.get(kind, default)(module, statement, node, is_named)

    def __repr__(self) -> str:
        return f"<{self.statement.text_of(self.node)}>"

    @property
    def kind(self) -> str | None:
        """Such as `!DIFile`. None for a tuple."""
        return self.statement.token(self.node) if self.node.rule == "node" else None

    @property
    def is_distinct(self) -> bool:
        return self.is_named and self.statement.tree.child("DISTINCT") is not None

    @cached_property
    def reference(self) -> Metadata:
        """How to refer to it: by its name, or by spelling it out."""
        statement = self.statement
        return Metadata(statement.tokens[0] if self.is_named else statement.text_of(self.node))

    @property
    def place(self) -> Place | None:
        """That of its definition, if it has a name."""
        start = self.is_named and self.module.definition_place(canonical(str(self.reference)))
        return start._replace(end=start.start + len(self.statement.text)) if start else None

    @cached_property
    def elements(self) -> list["Element"]:
        """Those of a tuple."""
        return [self._element(node) for node in self._listed]

    @property
    def spellings(self) -> list[str]:
        """Its elements as they are written."""
        return [self.statement.text_of(node) for node in self._listed]

    @property
    def _listed(self) -> Sequence[Node]:
        return self.node.children[2:-1:2] if self.kind is None else ()

    @property
    def references(self) -> list[str]:
        """The nodes that it names, at any depth of its own text."""
        nodes = self.node.descendants("reference")
        return [canonical(self.statement.token(node)) for node in nodes]

    def _element(self, node: Node) -> "Element":
        statement = self.statement
        match node.rule:
            case "reference":
                return self.module.metadata(canonical(statement.token(node)))
            case "tuple" | "node":
                return MetadataNode.read(self.module, statement, node)
            case "metadata_string" | "STRING":
                return unquote(statement.tokens[node.last])
            case "operand":
                return evaluate(read_operand(statement, node), self.module.types)
        return None


#: None stands for `null`, and for a node that is not defined.
Element = MetadataNode | Constant | str | None
