"""Between our offsets and the client's positions, whose columns count UTF-8 or UTF-16 units."""

from lsprotocol import types as lsp

from irls.syntax.outline import Place
from irls.syntax.source import Position, Source
from irls.syntax.text import Edit, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    def __init__(self, source: Source, encoding: str) -> None:
        self._source = source
        self._codec, self._unit = _CODECS[encoding]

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
        start, end = self._source.span_of(where) if isinstance(where, Place) else where
        return lsp.Range(self.position(start), self.position(end))

    def text_edit(self, edit: Edit) -> lsp.TextEdit:
        return lsp.TextEdit(self.range(Span(edit.start, edit.end)), edit.text)
