"""Between our offsets and the client's positions, whose columns count UTF-8 or UTF-16 units."""

from bisect import bisect_right

from lsprotocol import types as lsp

from irls.syntax.outline import Entity, Place
from irls.syntax.source import Position, Source
from irls.syntax.text import Edit, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    def __init__(self, source: Source, encoding: str) -> None:
        self._source = source
        self._codec, self._unit = _CODECS[encoding]
        self._origins: dict[Entity, lsp.Position] = {}

    def width(self, text: str) -> int:
        """In the client's units."""
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def offset(self, position: lsp.Position) -> int:
        """A position inside a character means its start."""
        column = position.character
        line = self._source.line_text(position.line)
        if not line.isascii():
            units = 0
            for column, character in enumerate(f"{line}\n"):  # noqa: B007
                units += self.width(character)
                if units > position.character:
                    break
        return self._source.offset(Position(position.line, column))

    def span(self, range_: lsp.Range) -> Span:
        return Span(*sorted((self.offset(range_.start), self.offset(range_.end))))

    def position(self, offset: int) -> lsp.Position:
        line, column = self._source.position(offset)
        return lsp.Position(line, self.width(self._source.slice(offset - column, offset)))

    def range(self, where: Place | Span) -> lsp.Range:
        if isinstance(where, Span):
            return lsp.Range(self.position(where.start), self.position(where.end))
        entity, start, end = where
        return lsp.Range(self._within(entity, start), self._within(entity, end))

    def _within(self, entity: Entity, offset: int) -> lsp.Position:
        """Some answers hold tens of thousands of ranges, so each entity is looked up once."""
        if (origin := self._origins.get(entity)) is None:
            origin = self._origins[entity] = self.position(self._source.start_of(entity))
        lines = bisect_right(entity.line_starts, offset)
        start, column = (entity.line_starts[lines - 1], 0) if lines else (0, origin.character)
        return lsp.Position(origin.line + lines, column + self.width(entity.text[start:offset]))

    def text_edit(self, edit: Edit) -> lsp.TextEdit:
        return lsp.TextEdit(self.range(Span(edit.start, edit.end)), edit.text)
