"""What a line implies and does not show: implicit numbers, result types and GEP offsets."""

from collections.abc import Iterator
from typing import NamedTuple

from irls.ide.reading.occurrences import is_written
from irls.ir.function import Function
from irls.ir.instructions import Compare, Gep, Instruction
from irls.ir.module import Module
from irls.ir.types import I8
from irls.syntax.outline import Kind, Place
from irls.syntax.text import Span, abbreviate

_HIDE_THEIR_TYPE = frozenset(
    {
        *("alloca", "cmpxchg", "extractelement", "extractvalue", "shufflevector"),
        *("catchswitch", "catchpad", "cleanuppad"),
    }
)


class Hint(NamedTuple):
    #: It is empty.
    place: Place
    text: str
    #: `name` stands before the text at its place; `type`, `offset` and `value` after it.
    kind: str


def inlay_hints(module: Module, span: Span) -> Iterator[Hint]:
    for entity in module.source.entities_in(span):
        if entity.kind is Kind.DEFINE and (function := module.function_of(entity)):
            within = span.shifted(-module.source.start_of(entity))
            hints = _of_function(function, within, module)
            yield from (hint for hint in hints if within.start <= hint.place.start <= within.end)


def _of_function(function: Function, span: Span, module: Module) -> Iterator[Hint]:
    for block in function.blocks:
        if block.offset > span.end:
            return
        if block.label is None and not function.statement.fault:
            yield Hint(_before(block.place), f"{block.name[1:]}:", "name")
        for each in block.instructions:
            if span.start <= each.offset + len(each.statement.text) and each.offset <= span.end:
                yield from _of_instruction(each, module)


def _of_instruction(instruction: Instruction, module: Module) -> Iterator[Hint]:
    op = instruction.syntax
    if instruction.name and not is_written(instruction):
        yield Hint(_before(instruction.place), f"{instruction.name} =", "name")
    elif instruction.name and instruction.type and _hides_its_type(instruction):
        yield Hint(_after(instruction.name_place), f": {abbreviate(str(instruction.type))}", "type")
    if isinstance(instruction, Gep) and (offset := _offset(instruction, module)):
        yield Hint(_after(instruction.at(op.statement.span(op.node))), offset, "offset")


def _hides_its_type(instruction: Instruction) -> bool:
    if isinstance(instruction, Gep):
        return instruction.type != instruction.use(0).syntax.type
    return instruction.opcode in _HIDE_THEIR_TYPE or isinstance(instruction, Compare)


def _offset(gep: Gep, module: Module) -> str | None:
    if gep.source_type == I8 or not gep.indices:  # The line shows its offset.
        return None
    if (offset := gep.distance(module.layout)) is None:
        return None
    terms = [f"+ {term.stride} * {abbreviate(str(term.by), 20)}" for term in offset.terms]
    constant = [f"{offset.constant:+}"] if offset.constant or not terms else []
    return " ".join([*constant, *terms, "bytes"])


def _before(place: Place) -> Place:
    return place._replace(end=place.start)


def _after(place: Place) -> Place:
    return place._replace(start=place.end)
