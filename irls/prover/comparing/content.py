"""Describes parts of a module by what they say, and not by their names or numbers."""

from collections.abc import Mapping
from hashlib import sha256

from irls.ir.attributes import Attribute, Attributes
from irls.ir.constants import Constant, Metadata
from irls.ir.instructions import CallBase
from irls.ir.metadata import Element, MetadataNode
from irls.ir.module import Module
from irls.ir.types import (
    ArrayType,
    FunctionType,
    NamedType,
    StructType,
    TargetType,
    Type,
    VectorType,
)
from irls.syntax.names import canonical
from irls.syntax.tree import Statement

_LONGEST = 200


class Content:
    """Gives descriptions that are equal, even across modules, only where the meaning is."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._types: dict[str, str] = {}
        self._nodes: dict[MetadataNode, str] = {}
        self._numbers: dict[MetadataNode, int] = {}
        self._open: set[MetadataNode] = set()

    def type(self, type_: Type) -> str:
        match type_:
            case NamedType(name):
                if name not in self._types:
                    self._types[name] = "opaque"
                    if body := self._module.types.body(name):
                        self._types[name] = _shortened(self.type(body))
                return self._types[name]
            case ArrayType(length, element):
                return str(ArrayType(length, self._expanded(element)))
            case VectorType(length, element, scalable):
                return str(VectorType(length, self._expanded(element), scalable))
            case StructType(fields, packed):
                return str(StructType(tuple(map(self._expanded, fields)), packed))
            case FunctionType(result, parameters, vararg):
                listed = tuple(map(self._expanded, parameters))
                return str(FunctionType(self._expanded(result), listed, vararg))
            case TargetType(arguments):
                parts = (e if isinstance(e, str) else self.type(e) for e in arguments)
                return str(TargetType(tuple(parts)))
        return str(type_)

    def _expanded(self, type_: Type) -> Type:
        """A type that prints as the description of `type_`."""
        return NamedType(self.type(type_))

    def attribute(self, attribute: Attribute) -> str:
        if attribute.name == "nocapture":
            return "captures(none)"
        if attribute.name == '"target-features"':
            return f'{attribute.name}="{self._features(attribute.string or "")}"'
        if attribute.name[0] == '"':
            return "=".join([attribute.name, *attribute.words])
        if attribute.type and attribute.name != "range":
            return f"{attribute.name}({self.type(attribute.type)})"
        words = " ".join(attribute.words).replace(" ,", ",").replace(" :", ":")
        return f"{attribute.name}({words})" if words else attribute.name

    def _features(self, listed: str) -> str:
        """Every x86-64 has `cmov`, which only newer compilers spell out."""
        if (self._module.triple or "").startswith(("x86_64", "amd64")) and "-cmov" not in listed:
            return ",".join(each for each in listed.split(",") if each != "+cmov")
        return listed

    def node(self, node: Element) -> str:
        """Describe metadata. A specialized node is debug info, so only its kind is given.

        A distinct node differs from others with the same elements. One that refers to itself, such
        as an alias scope, matters within one function, and is numbered in the order of meeting.
        Any other, such as a type for `!tbaa`, matters across functions, so it equals only itself.
        """
        if not isinstance(node, MetadataNode):
            return f"{self.type(node.type)} {node}" if isinstance(node, Constant) else repr(node)
        if node.kind:
            return node.kind
        if node in self._open:
            return self._number(node)
        if node not in self._nodes:
            self._open.add(node)
            listed = ", ".join(map(self.node, node.elements))
            self._open.remove(node)
            label = self._number(node) if node in self._numbers else ""
            if node.is_distinct and not label:
                self._number(node)
                label = f"{node.reference} of module {id(self._module)}"
            self._nodes[node] = _shortened(f"{label}{{{listed}}}")
        return self._nodes[node]

    @property
    def has_met_distinct_node(self) -> bool:
        return bool(self._numbers)

    def _number(self, node: MetadataNode) -> str:
        return f"^{self._numbers.setdefault(node, len(self._numbers))}"

    def statement(self, statement: Statement, names: Mapping[str, str]) -> list[str]:
        """Describe a statement token by token. `names` replaces those of locals and globals.

        A type and a local may have one name, so the syntax tree says which a token is.
        """
        tokens, tree = statement.tokens, statement.tree
        described = [self._token(each, names) for each in tokens]
        for node in tree.descendants("named_type"):
            described[node.first] = self.type(NamedType(canonical(tokens[node.first])))
        for node in tree.descendants("foreign_block"):
            described[node.first] = self._block(tokens[node.first - 2], tokens[node.first])
        return described

    def _token(self, token: str, names: Mapping[str, str]) -> str:
        if token[0] in "%@" and token[1:]:
            return names.get(name := canonical(token), name)
        if token[0] == "#" and token[1:].isdigit():
            group = self._module.expand(Attributes.of(token))
            return " ".join(sorted(map(self.attribute, group.values())))
        if token[0] == "!" and token[1:].isdigit():
            return self.node(self._module.metadata(canonical(token)))
        return token

    def _block(self, function_name: str, label: str) -> str:
        function = self._module.function(canonical(function_name))
        block = function.block(canonical(label)) if function else None
        return f"block {function.blocks.index(block)}" if function and block else label


def passes_distinct_node(call: CallBase, module: Module) -> bool:
    """Whether it passes a node that means something by its identity, such as a type's id.

    `Content` numbers such nodes within one function, which is right only for alias scopes.
    """
    if call.is_debug or call.intrinsic == "experimental.noalias.scope.decl":
        return False
    content = Content(module)
    for each in call.operands:
        if isinstance(each, Metadata):
            content.node(module.node(each))
    return content.has_met_distinct_node


def _shortened(description: str) -> str:
    """Types and metadata share their parts, so full descriptions could grow exponentially."""
    if len(description) <= _LONGEST:
        return description
    return sha256(description.encode(errors="backslashreplace")).hexdigest()
