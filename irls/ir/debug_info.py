"""Debug info. A field that is missing or malformed reads as empty: LLVM verifies those."""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from irls.ir.metadata import MetadataNode
from irls.support.caches import cached_property
from irls.syntax.tree import Node

N = TypeVar("N", bound=MetadataNode)

_LONGEST_CHAIN = 200  # Bad input can form a cycle.


class _Text:
    def __init__(self, label: str) -> None:
        self._label = label

    def __get__(self, node: "DINode", _: object = None) -> str:
        found = node.field(self._label)
        return found if isinstance(found, str) else ""


class _Number:
    def __init__(self, label: str) -> None:
        self._label = label

    def __get__(self, node: "DINode", _: object = None) -> int:
        written = node.fields.get(self._label, "")
        return int(written) if _is_number(written) else 0


def _is_number(written: str) -> bool:
    return written.isascii() and written.isdigit() and len(written) < 20


class _Link(Generic[N]):
    def __init__(self, label: str, kind: Callable[[], type[N]]) -> None:
        self._label = label
        self._kind = kind

    def __get__(self, node: "DINode", _: object = None) -> N | None:
        found = node.field(self._label)
        return found if isinstance(found, self._kind()) else None


class DINode(MetadataNode):
    """Any specialized node, with the fields that most kinds have."""

    name = _Text("name")
    line = _Number("line")
    column = _Number("column")
    file: _Link["DIFile"] = _Link("file", lambda: DIFile)
    scope: _Link["DINode"] = _Link("scope", lambda: DINode)

    @cached_property
    def _fields(self) -> dict[str, Node]:
        labelled = (each for each in self.node.each("field") if each.child("LABEL"))
        return {self.statement.token(each)[:-1]: each for each in labelled}

    @cached_property
    def fields(self) -> dict[str, str]:
        """As they are written, by label."""
        statement = self.statement
        return {
            label: statement.text[statement.starts[node.first + 1] : statement.span(node).end]
            for label, node in self._fields.items()
        }

    def field(self, label: str) -> object:
        node = self._fields.get(label)
        return self._element(node.children[1]) if node else None

    @property
    def scopes(self) -> Iterator["DINode"]:
        """Itself, and then the scopes around it from the inside out."""
        return _chain(self, lambda each: each.scope)

    @property
    def subprogram(self) -> "DISubprogram | None":
        return next((each for each in self.scopes if isinstance(each, DISubprogram)), None)


def _chain(first: N, following: Callable[[N], N | None]) -> Iterator[N]:
    seen: set[N] = set()
    node: N | None = first
    while node and node not in seen and len(seen) < _LONGEST_CHAIN:
        yield node
        seen.add(node)
        node = following(node)


class DIFile(DINode):
    filename = _Text("filename")
    directory = _Text("directory")


class DILocation(DINode):
    inlined_at: _Link["DILocation"] = _Link("inlinedAt", lambda: DILocation)

    @property
    def frames(self) -> Iterator["DILocation"]:
        """Itself, and then each call that it was inlined at."""
        return _chain(self, lambda each: each.inlined_at)


class DIType(DINode):
    size = _Number("size")
    base: _Link["DIType"] = _Link("baseType", lambda: DIType)

    @property
    def bits(self) -> int | None:
        """Its size, seen through typedefs and qualifiers."""
        sized = (each for each in _chain(self, lambda each: each.base) if "size" in each.fields)
        return next((each.size or None for each in sized), None)


class DIBasicType(DIType): ...


class DIDerivedType(DIType): ...


class DICompositeType(DIType):
    @property
    def is_array(self) -> bool:
        return self.fields.get("tag") == "DW_TAG_array_type"


class DISubroutineType(DIType): ...


class DICompileUnit(DINode): ...


class DISubprogram(DINode):
    linkage_name = _Text("linkageName")
    unit = _Link("unit", lambda: DICompileUnit)

    @property
    def is_optimized(self) -> bool:
        flags = self.fields.get("spFlags", "")
        return "DISPFlagOptimized" in flags or self.fields.get("isOptimized") == "true"

    @property
    def describes_calls(self) -> bool:
        return "DIFlagAllCallsDescribed" in self.fields.get("flags", "")


class DILexicalBlock(DINode): ...


class DILexicalBlockFile(DINode): ...


class DILabel(DINode): ...


class DIImportedEntity(DINode): ...


class DIAssignID(DINode): ...


class DIVariable(DINode):
    type = _Link("type", lambda: DIType)


class DILocalVariable(DIVariable):
    #: Which parameter it is, counting from 1. Any other variable has 0.
    argument = _Number("arg")


class DIGlobalVariable(DIVariable): ...


class Fragment(NamedTuple):
    """Some bits of a variable."""

    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


class DIExpression(DINode):
    @property
    def is_empty(self) -> bool:
        return self.node.child("field") is None

    @cached_property
    def fragment(self) -> Fragment | None:
        match self._words[-3:]:
            case ("DW_OP_LLVM_fragment", start, size) if _is_number(start) and _is_number(size):
                return Fragment(int(start), int(size))
        return None

    @property
    def operations(self) -> tuple[str, ...]:
        """With their operands, and without the fragment."""
        return self._words[:-3] if self.fragment else self._words

    @cached_property
    def _words(self) -> tuple[str, ...]:
        return tuple(self.statement.text_of(each) for each in self.node.each("field"))


class DIGlobalVariableExpression(DINode):
    variable = _Link("var", lambda: DIGlobalVariable)
    expression = _Link("expr", lambda: DIExpression)
