"""What functions, variables and aliases have in common, and the latter two."""

from irls.ir.attributes import Attributes, read_attributes
from irls.ir.constants import Constant, Global, Metadata, evaluate
from irls.ir.operation import VALUE_RULES, Operand, read_attachments, read_operand
from irls.ir.types import TYPE_RULES, PointerType, Type, TypeTable, read_address_space, read_type
from irls.support.caches import cached_property
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Place
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import Span
from irls.syntax.tree import Statement

_REPLACEABLE = frozenset({"weak", "linkonce", "extern_weak", "common", "available_externally"})


class Symbol:
    """Something with a global name. Its statement is parsed when first asked for."""

    def __init__(self, entity: Entity, types: TypeTable) -> None:
        self.entity = entity
        self.types = types
        self.name = entity.name or "@"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @cached_property
    def _first(self) -> Located:
        return next(parse_statements(self.entity.text))

    @property
    def statement(self) -> Statement:
        """The definition, or a function's header. It may be broken."""
        return self._first[1]

    def at(self, span: Span) -> Place:
        """The place of a span of its statement."""
        return self.entity.place(span.shifted(self._first[0]))

    @property
    def place(self) -> Place:
        return self.at(Span(0, len(self.statement.text)))

    @property
    def name_place(self) -> Place:
        return self.entity.place(self.entity.name_span)

    @cached_property
    def attributes(self) -> Attributes:
        return read_attributes(self.statement, self.statement.tree.children)

    @property
    def attachments(self) -> dict[str, Metadata]:
        return {
            name: Metadata(each.value) for name, each in read_attachments(self.statement).items()
        }

    def attachment_place(self, name: str) -> Place:
        return self.at(self.statement.span(read_attachments(self.statement)[name].node))

    @property
    def is_broken(self) -> bool:
        """Whether its statement does not parse."""
        return self.statement.fault is not None

    def spells(self, word: str) -> bool:
        """Whether a word stands anywhere in its text. If not, there is no need to parse it."""
        return word in self.entity.text

    @property
    def address(self) -> Global:
        return Global(self.name, self.type)

    @property
    def linkage(self) -> str:
        return self.attributes.linkage

    @property
    def is_internal(self) -> bool:
        return self.linkage in ("internal", "private")

    @property
    def is_replaceable(self) -> bool:
        """Whether the linker may pick a definition that behaves differently from this one."""
        return self.linkage in _REPLACEABLE

    @property
    def comdat(self) -> str | None:
        """With its `$`."""
        if (stated := self.attributes.get("comdat")) is None:
            return None
        return canonical(stated.words[0]) if stated.words else f"${self.name[1:]}"

    @property
    def type(self) -> PointerType:
        return PointerType(read_address_space(self.statement, self.statement.tree))

    @cached_property
    def stated_type(self) -> Type | None:
        """What a variable holds or a function returns. None if the statement is broken."""
        node = self.statement.tree.child(*TYPE_RULES)
        return read_type(self.statement, node) if node else None


class Variable(Symbol):
    """A global variable, alias or ifunc."""

    @property
    def keyword(self) -> str | None:
        """`global`, `constant`, `alias` or `ifunc`."""
        node = self.statement.tree.child("STORAGE", "ALIAS")
        return self.statement.token(node) if node else None

    @property
    def is_alias(self) -> bool:
        return self.keyword in ("alias", "ifunc")

    @property
    def is_constant(self) -> bool:
        return self.keyword == "constant"

    @cached_property
    def initializer(self) -> Constant | None:
        """Its initial value, or what it is an alias of."""
        return evaluate(written, self.types) if (written := self.initializer_syntax) else None

    @property
    def initializer_place(self) -> Place:
        return self.at(written.span) if (written := self.initializer_syntax) else self.place

    @property
    def initializer_syntax(self) -> Operand | None:
        node = self.statement.tree.child("operand", *VALUE_RULES)
        if node is None or self.stated_type is None:
            return None
        if node.rule == "operand":
            return read_operand(self.statement, node)
        return Operand(self.statement, node, self.type if self.is_alias else self.stated_type, node)
