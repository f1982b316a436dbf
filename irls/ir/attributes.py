"""Attributes in the widest sense: also linkage, calling convention, section and alignment."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from irls.ir.types import TYPE_RULES, Type, read_integer, read_type
from irls.syntax.text import Span
from irls.syntax.tree import Node, Statement

LINKAGES = frozenset(
    {
        "private",
        "internal",
        "available_externally",
        "linkonce",
        "linkonce_odr",
        "weak",
        "weak_odr",
        "common",
        "appending",
        "extern_weak",
        "external",
    }
)

# The grammar reads `section ".text"` as two attributes.
_TAKE_A_STRING = frozenset({"section", "partition", "gc", "code_model"})


@dataclass(frozen=True, slots=True)
class Attribute:
    statement: Statement
    node: Node
    #: The keyword; a string attribute's key with its quotes; or a group such as `#0`.
    name: str
    #: The tokens in its parentheses, or the one after it.
    arguments: tuple[str, ...]

    @property
    def span(self) -> Span:
        return self.statement.span(self.node)

    @property
    def text(self) -> str:
        return self.statement.text_of(self.node)

    @property
    def type(self) -> Type | None:
        node = self.node.child(*TYPE_RULES)
        return read_type(self.statement, node) if node else None

    @property
    def integer(self) -> int | None:
        node = self.node.child("INTEGER")
        return read_integer(self.statement.token(node)) if node else None


class Attributes(Mapping[str, Attribute]):
    """Attributes by name, in the order of the text. `Module.expand` looks into groups."""

    def __init__(self, attributes: Iterable[Attribute] = ()) -> None:
        self._by_name = {attribute.name: attribute for attribute in attributes}

    def __getitem__(self, name: str) -> Attribute:
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def first_of(self, names: Iterable[str]) -> Attribute | None:
        return next((self[name] for name in names if name in self), None)

    @property
    def linkage(self) -> str:
        return next((name for name in self if name in LINKAGES), "external")

    @property
    def calling_convention(self) -> str:
        for name, attribute in self.items():
            if name == "cc" or (name.startswith("cc") and name[2:].isdigit()):
                number = attribute.integer if name == "cc" else int(name[2:])
                return _CONVENTIONS.get(number or 0, f"cc {number}")
            if name.endswith(("cc", "_kernel", "_func", "_device")):
                return attribute.text
            if name.startswith(("amdgpu_", "aarch64_")):
                return attribute.text
        return "ccc"


_CONVENTIONS = {0: "ccc", 8: "fastcc", 9: "coldcc", 10: "ghccc", 18: "tailcc"}


def read_attributes(statement: Statement, nodes: Iterable[Node]) -> Attributes:
    """The attributes among the nodes."""
    found: list[Attribute] = []
    for node in nodes:
        if node.rule != "attribute":
            continue
        name, *rest = statement.tokens[node.first : node.last + 1]
        if (
            name[0] == '"'
            and found
            and found[-1].name in _TAKE_A_STRING
            and not found[-1].arguments
        ):
            keyword = found.pop()
            joined = Node("attribute", keyword.node.first, node.last)
            found.append(Attribute(statement, joined, keyword.name, (name,)))
            continue
        arguments = rest[1:-1] if rest[:1] == ["("] else rest[-1:]
        found.append(Attribute(statement, node, name, tuple(arguments)))
    return Attributes(found)
