"""Which definition each use of a local name means, even where a name is defined twice or never."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from irls.ir.function import Block, Definition, Function, Parameter, per_function
from irls.ir.instructions import Item, Phi
from irls.ir.uses import local_uses
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Place
from irls.syntax.tree import Statement


class Binding(NamedTuple):
    name: str
    place: Place
    user: Item
    #: None if nothing defines the name.
    value: Definition | None


@per_function
def bindings(function: Function) -> list[Binding]:
    """Of several definitions, a use means the nearest above it, or else the first."""
    scope = _Scope(function)
    return [
        binding for block in function.blocks for item in block.items for binding in scope.bind(item)
    ]


def is_implicit(value: Definition) -> bool:
    """Whether its number is not written at its definition."""
    if isinstance(value, Parameter):
        return value.node.rule == "parameter" and value.node.child("LOCAL") is None
    if isinstance(value, Block):
        return value.label is None
    return value.statement.text[0] != "%"


class _Scope:
    def __init__(self, function: Function) -> None:
        self._function = function
        #: The definitions of each name in order, those of blocks apart from those of values.
        self._defined: dict[tuple[str | None, bool], list[Definition]] = {}
        for value in function.body.definitions:
            self._defined.setdefault((value.name, isinstance(value, Block)), []).append(value)
        for values in self._defined.values():
            # A line that was inserted without a number does not take over another's uses.
            if len(values) > 1 and (written := [v for v in values if not is_implicit(v)]):
                values[:] = written

    def bind(self, item: Item) -> Iterator[Binding]:
        statement = item.statement
        is_phi = isinstance(item, Phi)
        for name, index, is_label in _uses(statement):
            candidates = self._defined.get((name, is_label), [])
            if statement.fault and not candidates:
                continue  # It may be a type.
            value = _nearest_above(candidates, item.offset)
            if is_phi and len(candidates) > 1 and not is_label:
                value = self._on_edge(candidates, item, statement.tokens[index + 2])
            elif is_phi and is_label and value is None:
                value = self._shifted_entry(name, item.block)
            yield Binding(name, item.at(statement.token_span(index)), item, value)

    def _on_edge(self, candidates: list[Definition], phi: Item, label: str) -> Definition | None:
        """A phi uses its value at the end of the incoming block."""
        source = _nearest_above(self._defined.get((canonical(label), True), []), phi.offset)
        if not isinstance(source, Block) or not source.items:
            return _nearest_above(candidates, phi.offset)
        end = source.items[-1].offset + 1
        is_defined_above = _offset(candidates[0]) < phi.offset
        return _nearest_above(candidates, min(end, phi.offset) if is_defined_above else end)

    def _shifted_entry(self, name: str, successor: Block) -> Block | None:
        """Adding or deleting a parameter changes the number of an entry block without a label."""
        entry = self._function.blocks[0]
        labels = entry.terminator.labels if entry.terminator else ()
        if entry.label or not is_numbered(name) or successor.name not in labels:
            return None
        named = {label for phi in successor.phis[:1] for label in phi.labels}
        return None if entry.name in named else entry


def _uses(statement: Statement) -> tuple[tuple[str, int, bool], ...]:
    if not statement.fault:
        return local_uses(statement)
    tokens = statement.tokens
    return tuple(
        (canonical(tokens[node.first]), node.first, tokens[node.first - 1] == "label")
        for node in statement.tree.each("LOCAL")
    )


def _offset(value: Definition) -> int:
    if isinstance(value, Block):
        return value.offset - 1  # One without a label starts where its first statement does.
    return -1 if isinstance(value, Parameter) else value.offset


def _nearest_above(candidates: list[Definition], offset: int) -> Definition | None:
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    return candidates[max(bisect_left(candidates, offset, key=_offset) - 1, 0)]
