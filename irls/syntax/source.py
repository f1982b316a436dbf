"""One version of a file. An edit gives a new version that shares the entities it did not touch."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from irls.support.caches import cached_property
from irls.syntax.outline import Entity, Place, cut
from irls.syntax.text import Edit, Span


class Position(NamedTuple):
    """Both count from 0, and the column counts characters."""

    line: int
    column: int


class Change(NamedTuple):
    """What an edit did to the outline: at `at`, the `old` entities gave way to the `new`."""

    at: int
    old: Sequence[Entity]
    new: Sequence[Entity]


@dataclass(frozen=True, slots=True)
class _Sums:
    """Running totals of the entities' sizes.

    Those after `pivot` are too low by `owed`, so that typing in one entity need not update them.
    """

    totals: list[int]
    pivot: int = 0
    owed: int = 0

    def __getitem__(self, index: int) -> int:
        return self.totals[index] + (self.owed if index > self.pivot else 0)

    def __len__(self) -> int:
        return len(self.totals)

    def replaced(self, at: int, count: int, sizes: list[int]) -> "_Sums":
        growth = sum(sizes) - (self[at + count] - self[at])
        if count == len(sizes) == 1 and (at == self.pivot or not self.owed):
            return _Sums(self.totals, at, self.owed + growth)
        split = self.pivot + 1
        exact = self.totals[:split] + [total + self.owed for total in self.totals[split:]]
        after = [total + growth for total in exact[at + count + 1 :]]
        return _Sums([*exact[:at], *accumulate(sizes, initial=exact[at]), *after])


class Source:
    def __init__(self, entities: list[Entity], offsets: _Sums, lines: _Sums) -> None:
        self.entities = entities
        self._offsets = offsets
        self._lines = lines

    @classmethod
    def of(cls, text: str) -> "Source":
        entities = list(cut(text))
        offsets = accumulate((len(entity.text) for entity in entities), initial=0)
        lines = accumulate((entity.line_breaks for entity in entities), initial=0)
        return cls(entities, _Sums(list(offsets)), _Sums(list(lines)))

    def __len__(self) -> int:
        return self._offsets[len(self.entities)]

    @property
    def text(self) -> str:
        return "".join([entity.text for entity in self.entities])

    @cached_property
    def newline(self) -> str:
        """The file's line ending, going by its first line."""
        end = self.line_start(1)
        ending = self.slice(max(end - 2, 0), end)
        return "\r\n" if ending == "\r\n" else "\r" if ending.endswith("\r") else "\n"

    # Entities

    def index_at(self, offset: int) -> int:
        return min(bisect_right(self._offsets, offset), len(self.entities)) - 1

    def index_of(self, entity: Entity) -> int:
        hint = entity.index_hint
        if hint < len(self.entities) and self.entities[hint] is entity:
            return hint
        for index, each in enumerate(self.entities):
            each.index_hint = index
        return self.entities.index(entity)

    def start_of(self, entity: Entity) -> int:
        return self._offsets[self.index_of(entity)]

    def span_of(self, place: Place) -> Span:
        return Span(place.start, place.end).shifted(self.start_of(place.entity))

    def place_at(self, start: int, end: int | None = None) -> Place:
        """The place of a span, cut short at the end of the entity in which it starts."""
        index = self.index_at(start)
        entity, base = self.entities[index], self._offsets[index]
        stop = start if end is None else end
        return Place(entity, start - base, min(stop - base, len(entity.text)))

    def entities_in(self, span: Span) -> list[Entity]:
        return self.entities[self.index_at(span.start) : self.index_at(span.end) + 1]

    def slice(self, start: int, end: int) -> str:
        first, last = self.index_at(start), self.index_at(end)
        base = self._offsets[first]
        text = "".join([entity.text for entity in self.entities[first : last + 1]])
        return text[start - base : end - base]

    # Lines

    @property
    def line_count(self) -> int:
        return self._lines[len(self.entities)] + 1

    def line_start(self, line: int) -> int:
        if line <= 0:
            return 0
        if line >= self.line_count:
            return len(self)
        index = bisect_left(self._lines, line) - 1
        return (
            self._offsets[index] + self.entities[index].line_starts[line - self._lines[index] - 1]
        )

    def line_text(self, line: int) -> str:
        return self.slice(self.line_start(line), self.line_start(line + 1)).rstrip("\r\n")

    def position(self, offset: int) -> Position:
        index = self.index_at(offset)
        within = bisect_right(self.entities[index].line_starts, offset - self._offsets[index])
        line = self._lines[index] + within
        return Position(line, offset - self.line_start(line))

    def position_of(self, place: Place) -> Position:
        return self.position(self.span_of(place).start)

    def offset(self, position: Position) -> int:
        """A column past the end of its line means the end of the line."""
        line, column = position
        return self.line_start(line) + min(column, len(self.line_text(line)))

    # Edits

    def edited(self, edit: Edit) -> tuple["Source", Change]:
        at, old, new = change = self._recut(edit)
        entities = self.entities.copy()
        entities[at : at + len(old)] = new
        for index, entity in enumerate(new, at):
            entity.index_hint = index
        offsets = self._offsets.replaced(at, len(old), [len(entity.text) for entity in new])
        lines = self._lines.replaced(at, len(old), [entity.line_breaks for entity in new])
        return Source(entities, offsets, lines), change

    def _recut(self, edit: Edit) -> Change:
        """Cut again around the edit, over more and more text until the old cuts reappear."""
        first = max(self.index_at(edit.start) - 1, 0)
        while not self._begins_line(first):
            first -= 1
        base = self._offsets[first]
        margin = 2
        while True:
            last = self.index_at(edit.end) + margin
            while not self._begins_line(last):
                last += 1
            old = self.entities[first:last]
            text = "".join([entity.text for entity in old])
            text = text[: edit.start - base] + edit.text + text[edit.end - base :]
            if last >= len(self.entities):
                return _trimmed(first, old, list(cut(text)))
            new = list(cut(text))
            if len(new) > 1 and _same(new[-1], old[-1]) and "/*" not in new[-1].text:
                return _trimmed(first, old, new)
            margin *= 4

    def _begins_line(self, index: int) -> bool:
        return not 0 < index < len(self.entities) or self.entities[index - 1].text.endswith("\n")


def _same(one: Entity, other: Entity) -> bool:
    return one.kind is other.kind and one.text == other.text


def _trimmed(at: int, old: list[Entity], new: list[Entity]) -> Change:
    """Keep the old entities, and with them all that is known of them, where nothing differs."""
    while old and new and _same(old[-1], new[-1]):
        del old[-1], new[-1]
    kept = 0
    while kept < min(len(old), len(new)) and _same(old[kept], new[kept]):
        kept += 1
    return Change(at + kept, old[kept:], new[kept:])
