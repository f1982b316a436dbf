"""What a quick fix is, and what its author gets to see of a diagnostic."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from irls.ir.constants import spelt_zero
from irls.ir.function import Function
from irls.ir.instructions import Instruction, Item
from irls.ir.module import Module
from irls.ir.operation import Operand
from irls.ir.types import Type
from irls.rewrite.rewriter import removal
from irls.support.caches import cached_property
from irls.syntax.names import bare_name, spell
from irls.syntax.outline import Place
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import Edit, Span
from irls.verify.diagnostic import Diagnostic

_REST_OF_LINE = re.compile(r"[ \t]*+(?:;[^\r\n]*+)?(?=[\r\n]|\Z)")


class Fix(NamedTuple):
    title: str
    edits: Sequence[Edit]
    #: Whether it only spells what the text already says. One that picks a value, a name or an
    #: operation for the user is a guess, however likely.
    is_reading: bool = False


@dataclass(frozen=True)
class Problem:
    """A diagnostic in its module. The edits that it makes count from the start of the file."""

    diagnostic: Diagnostic
    module: Module

    @property
    def place(self) -> Place:
        return self.diagnostic.place

    @cached_property
    def function(self) -> Function | None:
        return self.module.function_of(self.place.entity)

    @cached_property
    def item(self) -> Item | None:
        """The statement of a function's body that it is in."""
        blocks = self.function.blocks if self.function else []
        index = bisect_right(blocks, self.place.start, key=lambda block: block.offset)
        items = blocks[index - 1].items if index else []
        index = bisect_right(items, self.place.start, key=lambda item: item.offset)
        return items[index - 1] if index and self.place.start < items[index - 1].place.end else None

    @property
    def instruction(self) -> Instruction | None:
        return self.item if isinstance(self.item, Instruction) else None

    @cached_property
    def located(self) -> Located:
        """The statement that it is in, wherever that stands."""
        if self.item:
            return self.item.offset, self.item.statement
        statements = parse_statements(self.place.entity.text)
        found = next(statements)
        for each in statements:
            if each[0] > self.place.start:
                break
            found = each
        return found

    @cached_property
    def operand(self) -> Operand | None:
        """The innermost operand of an instruction or initializer that it is in."""
        variable = self.module.variable(self.place.entity.name)
        parts = [variable.initializer_syntax] if variable and variable.initializer_syntax else []
        if self.instruction:
            parts = [*self.instruction.syntax.operands, *self.instruction.syntax.targets]
        at, found = self.place.start - self.located[0], None
        while inner := next((each for each in parts if _holds(each, at)), None):
            found, parts = inner, inner.elements
        return found

    @property
    def is_about_a_type(self) -> bool:
        """Whether it is at the name of a type, which looks just like that of a value."""
        offset, statement = self.located
        names = statement.tree.descendants("named_type")
        return any(statement.starts[node.first] == self.place.start - offset for node in names)

    def at(self, span: Span) -> Place:
        """The place of a span of its statement."""
        return self.place.entity.place(span.shifted(self.located[0]))

    def replace(self, place: Place, text: str) -> Edit:
        return Edit(*self.module.source.span_of(place), text)

    def remove(self, place: Place) -> Edit:
        """Remove a statement, and its line if nothing else is on it."""
        start, end, _ = removal(place.entity.text, place.start, place.end)
        return self.replace(Place(place.entity, start, end), "")

    def insert_before(self, anchor: Place, text: str) -> Edit:
        indent = indentation(anchor)
        gap = " " if indent is None else self.module.source.newline + indent
        return self.replace(anchor._replace(end=anchor.start), text + gap)

    def insert_after(self, anchor: Place, text: str, indent: str | None = None) -> Edit:
        """On a new line, which is by default indented as the anchor's is."""
        rest = _REST_OF_LINE.match(anchor.entity.text, anchor.end)
        if rest is None:
            return self.replace(anchor._replace(start=anchor.end), f" {text}")
        if indent is None:
            indent = "  " if (own := indentation(anchor)) is None else own
        line = self.module.source.newline + indent + text
        return self.replace(Place(anchor.entity, rest.end(), rest.end()), line)

    def change_to(self, text: str, place: Place | None = None, is_reading: bool = False) -> Fix:
        return Fix(f"Change to {text}", [self.replace(place or self.place, text)], is_reading)


def _holds(operand: Operand, offset: int) -> bool:
    start, end = operand.statement.span(operand.whole)
    return start <= offset < end


def indentation(place: Place) -> str | None:
    """None if something else precedes it on its line."""
    text, start = place.entity.text, place.start
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start : place.start] if text[start - 1 : start] in ("", "\r", "\n") else None


def fresh_name(function: Function, stem: str, taken: Container[str] = ()) -> str:
    """It is never a number, so nothing needs renumbering."""
    names: Iterable[str] = (spell("%", f"{stem}.{n}" if n else stem) for n in count())
    return next(name for name in names if name not in function.body.values and name not in taken)


def zero_of(type_: Type, module: Module) -> str:
    return spelt_zero(type_, module.types) or "zeroinitializer"


def derived_name(
    function: Function, operand: Operand, suffix: str, taken: Container[str] = ()
) -> str:
    base = bare_name(operand.name or "%0")
    return fresh_name(function, suffix if base.isdigit() else f"{base}.{suffix}", taken)
