"""One version of a module. Everything in it is looked up by name, and parsed when first needed."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar, TypeVarTuple

from irls.ir.attributes import Attributes, read_attributes
from irls.ir.constants import Integer, Metadata
from irls.ir.debug_info import DINode
from irls.ir.function import Function
from irls.ir.implied import IntrinsicAttributes, intrinsic_attributes, layout_of
from irls.ir.instructions import CallBase
from irls.ir.layout import LIKELY_LAYOUTS, DataLayout
from irls.ir.metadata import MetadataNode
from irls.ir.symbol import Variable
from irls.ir.types import TypeTable
from irls.support.caches import Cache, cached_property, kept
from irls.syntax.names import canonical, unquote
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.source import Change, Source
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit
from irls.syntax.tokens import split_tokens
from irls.syntax.tree import Statement

T = TypeVar("T")
Keys = TypeVarTuple("Keys")


class Names:
    """Which entity defines what, by index. Versions that define the same names share one."""

    def __init__(self, entities: list[Entity]) -> None:
        self.indices = {
            entity.name: index
            for index, entity in reversed(list(enumerate(entities)))
            if entity.name and entity.kind is not Kind.METADATA
        }
        self._runs = [pair for pair in enumerate(entities) if pair[1].kind is Kind.METADATA]

    @cached_property
    def metadata(self) -> dict[str, int]:
        return {name: index for index, run in reversed(self._runs) for name in run.names}


class Module:
    """Immutable, so that an analysis can run on it while the user types on."""

    def __init__(
        self,
        source: Source,
        names: Names | None = None,
        types: TypeTable | None = None,
        symbols: list[Function | Variable | None] | None = None,
    ) -> None:
        self.source = source
        self.names = names or Names(source.entities)
        self.types = types or _type_table(source.entities)
        self._symbols = symbols or [None] * len(source.entities)
        self.cache = Cache()

    @classmethod
    def of(cls, text: str) -> "Module":
        return cls(Source.of(text))

    @property
    def text(self) -> str:
        return self.source.text

    def edited(self, edit: Edit) -> tuple["Module", Change]:
        source, change = self.source.edited(edit)
        at, old, new = change
        same_names = [entity.names for entity in old] == [entity.names for entity in new]
        names = self.names if same_names else None
        if any(entity.kind is Kind.TYPE for entity in (*old, *new)):
            return Module(source, names), change
        symbols = self._symbols.copy()
        symbols[at : at + len(old)] = [None] * len(new)
        return Module(source, names, self.types, symbols), change

    @property
    def entities(self) -> list[Entity]:
        return self.source.entities

    # Names

    def entity(self, name: str) -> Entity | None:
        """The first definition of a global, type, comdat, attribute group or metadata node."""
        index = (self.names.metadata if name[0] == "!" else self.names.indices).get(name)
        return None if index is None else self.entities[index]

    def definition_place(self, name: str) -> Place | None:
        if (entity := self.entity(name)) is None:
            return None
        if entity.kind is not Kind.METADATA:
            return entity.place(entity.name_span)
        start = next(offset for defined, offset in entity.definitions if defined == name)
        return Place(entity, start, start + len(name))

    @kept
    def definition(self, name: str) -> Statement | None:
        """The statement that defines a name. Of a function, its header."""
        if (place := self.definition_place(name)) is None:
            return None
        start = place.start if place.entity.kind is Kind.METADATA else 0
        return next(parse_statements(place.entity.text[start:]))[1]

    def mentions(self, name: str) -> list[Entity]:
        """The entities that may use a global. It parses nothing, so comments count too."""
        return self._mentions.get(name, [])

    @cached_property
    def _mentions(self) -> dict[str, list[Entity]]:
        mentions: dict[str, list[Entity]] = {}
        for entity in self.entities:
            for name in entity.mentioned_globals:
                mentions.setdefault(name, []).append(entity)
        return mentions

    # Functions and variables

    def symbol_of(self, entity: Entity) -> Function | Variable | None:
        return self._symbol_at(self.source.index_of(entity))

    def function_of(self, entity: Entity) -> Function | None:
        symbol = self.symbol_of(entity)
        return symbol if isinstance(symbol, Function) else None

    def symbol(self, name: str | None) -> Function | Variable | None:
        index = self.names.indices.get(name) if name else None
        return None if index is None else self._symbol_at(index)

    def function(self, name: str | None) -> Function | None:
        symbol = self.symbol(name)
        return symbol if isinstance(symbol, Function) else None

    def variable(self, name: str | None) -> Variable | None:
        symbol = self.symbol(name)
        return symbol if isinstance(symbol, Variable) else None

    @property
    def functions(self) -> Iterator[Function]:
        """Definitions and declarations."""
        return iter(self._functions)

    @property
    def definitions(self) -> Iterator[Function]:
        return (function for function in self._functions if function.is_definition)

    @property
    def variables(self) -> Iterator[Variable]:
        return (each for each in self._symbols_of(Kind.GLOBAL) if isinstance(each, Variable))

    @cached_property
    def _functions(self) -> list[Function]:
        symbols = self._symbols_of(Kind.DEFINE, Kind.DECLARE)
        return [each for each in symbols if isinstance(each, Function)]

    def _symbols_of(self, *kinds: Kind) -> list[Function | Variable | None]:
        return [
            self._symbols[index] or self._symbol_at(index)
            for index, entity in enumerate(self.entities)
            if entity.kind in kinds
        ]

    def _symbol_at(self, index: int) -> Function | Variable | None:
        if self._symbols[index] is None:
            entity = self.entities[index]
            if entity.kind in (Kind.DEFINE, Kind.DECLARE):
                self._symbols[index] = Function(entity, self.types)
            elif entity.kind is Kind.GLOBAL:
                self._symbols[index] = Variable(entity, self.types)
        return self._symbols[index]

    def comdat_selection(self, name: str) -> str | None:
        """Such as `any`: how the linker chooses among comdats of one name."""
        return _first_statement(entity).tokens[-1] if (entity := self.entity(name)) else None

    # Attributes

    def expand(self, attributes: Attributes) -> Attributes:
        """The same attributes, with each group such as `#0` replaced by its members."""
        expanded = []
        for attribute in attributes.values():
            if not attribute.is_group:
                expanded.append(attribute)
            elif group := self.entity(attribute.name):
                expanded += self._group(group).values()
        return Attributes(expanded)

    @kept
    def _group(self, entity: Entity) -> Attributes:
        statement = _first_statement(entity)
        return read_attributes(statement, statement.tree.children)

    def callee(self, call: CallBase) -> Function | None:
        """The function that a call names."""
        return self.function(call.callee_name)

    @kept
    def call_attributes(self, call: CallBase) -> Attributes:
        """The function attributes of a call and of its callee together; the call's prevail."""
        return self.callee_attributes(call) | self.expand(call.attributes)

    def callee_attributes(self, call: CallBase) -> Attributes:
        if implied := _implied(call):
            return implied.function
        return self._attributes_of(callee) if (callee := self.callee(call)) else Attributes()

    @kept
    def _attributes_of(self, function: Function) -> Attributes:
        return self.expand(function.attributes)

    def argument_attributes(self, call: CallBase, index: int) -> Attributes:
        """Those of an argument and of the callee's parameter together."""
        return call.use(1 + index).attributes | self.parameter_attributes(call, index)

    def parameter_attributes(self, call: CallBase, index: int) -> Attributes:
        """Those of the callee's parameter alone."""
        callee = self.callee(call)
        if (implied := _implied(call)) and index < len(implied.parameters):
            return implied.parameters[index]
        if callee is None or index >= len(callee.parameters):
            return Attributes()
        return callee.parameters[index].attributes

    # Metadata and properties

    @kept
    def metadata(self, name: str) -> MetadataNode | None:
        place = self.definition_place(name) if name[0] == "!" else None
        return None if place is None else self._node(place.entity.text[place.start :])

    def node(self, metadata: Metadata | None) -> MetadataNode | None:
        """What an attachment or an argument names, or spells out."""
        spelling = str(metadata or "")
        if spelling[1:].isdigit():
            return self.metadata(canonical(spelling))
        node = self._node(f"!0 = {spelling}") if spelling.endswith((")", "}")) else None
        if node:
            node.is_named = False
        return node

    def debug_node(self, metadata: Metadata | None) -> DINode | None:
        node = self.node(metadata)
        return node if isinstance(node, DINode) else None

    def _node(self, definition: str) -> MetadataNode | None:
        _, statement = next(parse_statements(definition))
        node = statement.tree.child("tuple", "node")
        return MetadataNode.read(self, statement, node, is_named=True) if node else None

    @kept
    def flag(self, name: str) -> int | None:
        """The number that a module flag is set to."""
        flags = self.metadata("!llvm.module.flags")
        for flag in flags.elements if flags else ():
            match flag:
                case MetadataNode(elements=[_, str(key), Integer() as value]) if key == name:
                    return value.unsigned
        return None

    @property
    def assembly(self) -> Iterator[tuple[str, Place]]:
        """The code of each `module asm`."""
        for entity in self.entities:
            if entity.kind is Kind.PROPERTY and entity.text.lstrip().startswith("module"):
                strings = (unquote(each) for each in split_tokens(entity.text) if each[0] == '"')
                yield "\n".join(strings), entity.place(entity.name_span)

    @cached_property
    def layout(self) -> DataLayout:
        """As `opt` reads it: the one stated, else the triple's, else LLVM's default."""
        stated = self._property("datalayout")
        return DataLayout(stated or (self.triple and layout_of(self.triple)) or "", self.types)

    @cached_property
    def likely_layouts(self) -> list[DataLayout]:
        """A file whose layout is not known gets that of whatever it is compiled for."""
        others = () if self.layout.is_known else LIKELY_LAYOUTS
        return [self.layout, *(DataLayout(each, self.types) for each in others)]

    @cached_property
    def triple(self) -> str | None:
        return self._property("triple")

    def _property(self, key: str) -> str | None:
        pattern = re.compile(rf'\s*target\s+{key}\s*=\s*("[^"]*")')
        texts = (entity.text for entity in self.entities if entity.kind is Kind.PROPERTY)
        values = [unquote(match[1]) for match in map(pattern.match, texts) if match]
        return values[-1] if values else None

    @cached_property
    def typed_pointer(self) -> Place | None:
        """The first typed pointer, if this is IR from before LLVM 15."""
        spans = ((entity, entity.typed_pointer) for entity in self.entities)
        return next((entity.place(span) for entity, span in spans if span), None)


def per_module(fact: Callable[[Module, *Keys], T]) -> Callable[[Module, *Keys], T]:
    """Keep a result with the version of the module that it describes."""
    return kept(fact)


def _implied(call: CallBase) -> IntrinsicAttributes | None:
    name = call.callee_name
    return intrinsic_attributes(name, call.function_type) if name and call.intrinsic else None


def _first_statement(entity: Entity) -> Statement:
    return next(parse_statements(entity.text))[1]


def _type_table(entities: list[Entity]) -> TypeTable:
    by_name = {entity.name: entity for entity in reversed(entities) if entity.kind is Kind.TYPE}
    return TypeTable(lambda name: _first_statement(by_name[name]) if name in by_name else None)
