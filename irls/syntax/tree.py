"""A statement and its syntax tree."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.syntax.text import Span
from irls.syntax.tokens import scan

#: How many distinct statements a cache holds: enough for typing in a long function.
CACHED_STATEMENTS = 10_000


class Node:
    """A rule or terminal of the grammar, over the tokens `first` to `last`.

    A node holds no text, so that all statements of one shape can share a tree.
    """

    __slots__ = ("_descendants", "children", "first", "last", "rule")

    def __init__(self, rule: str, first: int, last: int, children: Sequence["Node"] = ()) -> None:
        self.rule = rule
        self.first = first
        self.last = last
        self.children = children
        self._descendants: dict[str, list[Node]] | None = None

    def child(self, *rules: str) -> "Node | None":
        for child in self.children:
            if child.rule in rules:
                return child
        return None

    def each(self, *rules: str) -> list["Node"]:
        return [child for child in self.children if child.rule in rules]

    def descendants(self, rule: str) -> Sequence["Node"]:
        """The nodes of this rule at any depth, in the order of the text."""
        if self._descendants is None:
            found: dict[str, list[Node]] = {}
            stack = [self]
            while stack:
                node = stack.pop()
                found.setdefault(node.rule, []).append(node)
                stack += reversed(node.children)
            self._descendants = found
        return self._descendants.get(rule, ())


class SyntaxFault(NamedTuple):
    span: Span
    message: str
    #: Whether it is no fault for LLVM 23. The statement is opaque all the same.
    is_newer: bool = False


class Statement:
    """An instruction, label, function header, closing brace or top-level definition.

    It is immutable and knows no position: its spans count from its own first character, so equal
    lines share one object and an edit elsewhere leaves it valid. A statement that does not parse
    has a `fault`, and a flat tree of rule `broken`.
    """

    __slots__ = ("_starts", "fault", "text", "tokens", "tree")

    def __init__(
        self, text: str, tokens: Sequence[str], tree: Node, fault: SyntaxFault | None = None
    ) -> None:
        self.text = text
        self.tokens = tokens
        self.tree = tree
        self.fault = fault
        self._starts: list[int] | None = None

    def __repr__(self) -> str:
        return f"<{self.rule} {self.text!r}>"

    @property
    def rule(self) -> str:
        return self.tree.rule

    @property
    def starts(self) -> list[int]:
        """The offset of each token."""
        if self._starts is None:
            self._starts = [start for start, _ in scan(self.text)]
        return self._starts

    def token(self, node: Node) -> str:
        return self.tokens[node.first]

    def token_span(self, index: int) -> Span:
        start = self.starts[index]
        return Span(start, start + len(self.tokens[index]))

    def span(self, node: Node) -> Span:
        return Span(self.starts[node.first], self.token_span(node.last).end)

    def text_of(self, node: Node) -> str:
        if node.first == node.last:
            return self.tokens[node.first]
        start, end = self.span(node)
        return self.text[start:end]
