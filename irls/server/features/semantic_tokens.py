"""Semantic tokens. Each entity is encoded once, and a delta names only those that changed."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import count
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsprotocol import types as lsp

from irls.ide.annotations.colouring import Colour, Stroke, Trait, is_function, lit_test, strokes
from irls.server.core import Server
from irls.server.protocol import Encoded
from irls.server.view import View
from irls.support.cancellation import checkpoint
from irls.syntax.filecheck import LitTest
from irls.syntax.outline import Entity, Kind
from irls.syntax.text import Span

_LEGEND = lsp.SemanticTokensLegend(list(Colour.__members__), list(Trait.__members__))
#: Characters. Beyond that metadata is left to the editors' grammars, being most of the reply.
_LARGE_FILE = 4 << 20


class _Chunk(NamedTuple):
    """An entity's tokens in the protocol's form, as if the entity began the file."""

    data: "array[int]"
    #: Where the last token starts.
    line: int
    column: int


_NO_TOKENS = _Chunk(array("I"), 0, 0)


class _Piece(NamedTuple):
    """A chunk in its place: the step from the token before it replaces its first two numbers."""

    step: tuple[int, int]
    data: "array[int]"


def register(server: Server) -> None:
    tokens = _Tokens(server)
    server.on_document(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, tokens.full, _LEGEND)
    server.on_document(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, tokens.delta, _LEGEND)
    server.on_document(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _in_range, _LEGEND)


class _Tokens:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._ids = count()
        self._lock = Lock()  # A second request would only encode the same entities again.
        #: Each with what it depends on outside its entity.
        self._chunks: WeakKeyDictionary[Entity, tuple[object, _Chunk]] = WeakKeyDictionary()
        #: The last answer for each open document, with its id.
        self._sent: dict[str, tuple[str, list[_Piece]]] = {}

    def full(self, view: View, _: lsp.SemanticTokensParams) -> Encoded:
        return _whole(*self._answer(view))

    def delta(
        self, view: View, params: lsp.SemanticTokensDeltaParams
    ) -> Encoded | lsp.SemanticTokensDelta:
        old_id, old = self._sent.get(view.uri, (None, []))
        result_id, new = self._answer(view)
        if old_id != params.previous_result_id:
            return _whole(result_id, new)
        head = _common_length(old, new)
        tail = _common_length(old[head:][::-1], new[head:][::-1])
        edit = lsp.SemanticTokensEdit(
            start=sum(len(piece.data) for piece in old[:head]),
            delete_count=sum(len(piece.data) for piece in old[head : len(old) - tail]),
            data=_flat(new[head : len(new) - tail]),
        )
        return lsp.SemanticTokensDelta([edit] if edit.delete_count or edit.data else [], result_id)

    def _answer(self, view: View) -> tuple[str, list[_Piece]]:
        test = lit_test(view.module)
        chunks = ((entity, self._chunk(entity, view, test)) for entity in view.module.entities)
        with self._lock:
            answer = str(next(self._ids)), list(_placed(chunks, view, lsp.Position(0, 0)))
            still_open = {k: v for k, v in self._sent.items() if k in self._server.documents}
            self._sent = still_open | {view.uri: answer}
        return answer

    def _chunk(self, entity: Entity, view: View, test: LitTest) -> _Chunk:
        checkpoint()
        module = view.module
        if entity.kind is Kind.METADATA and len(module.source) > _LARGE_FILE:
            return _NO_TOKENS
        functions = [is_function(name, module) for name in entity.mentioned_globals]
        context = functions, test.prefixes, test.comment_prefixes, bool(test.commands)
        known = self._chunks.get(entity)
        if known is None or known[0] != context:
            known = context, _encoded(entity, strokes(entity, module, test), view)
            self._chunks[entity] = known
        return known[1]


def _in_range(view: View, params: lsp.SemanticTokensRangeParams) -> lsp.SemanticTokens:
    source, test = view.module.source, lit_test(view.module)
    first, last = params.range.start, params.range.end
    span = Span(source.line_start(first.line), source.line_start(last.line + bool(last.character)))
    entities = source.entities_in(span) if span.start < span.end else []

    def chunk(entity: Entity) -> _Chunk:
        start, end = span.shifted(-source.start_of(entity))
        within = Span(max(start, 0), min(end, len(entity.text)))
        return _encoded(entity, strokes(entity, view.module, test, within), view)

    origin = view.positions.position(source.start_of(entities[0])) if entities else first
    return lsp.SemanticTokens(_flat(_placed(((e, chunk(e)) for e in entities), view, origin)))


def _encoded(entity: Entity, found: Iterable[Stroke], view: View) -> _Chunk:
    text, width = entity.text, view.positions.width
    is_ascii = text.isascii()
    line_starts = [0, *entity.line_starts, len(text) + 1]
    data: list[int] = []
    line = column = previous = 0
    for start, end, colour, traits in found:
        down = 0
        while start >= line_starts[line + 1]:
            line, down, column = line + 1, down + 1, 0
            previous = line_starts[line]
        right = start - previous if is_ascii else width(text[previous:start])
        data += down, right, end - start if is_ascii else width(text[start:end]), colour, traits
        previous, column = start, column + right
    return _Chunk(array("I", data), line, column)


def _placed(
    chunks: Iterable[tuple[Entity, _Chunk]], view: View, origin: lsp.Position
) -> Iterator[_Piece]:
    """The entities follow one another, and the first starts at `origin`."""
    line, column = origin.line, origin.character
    last_line = last_column = 0
    for entity, chunk in chunks:
        if data := chunk.data:
            down = line + data[0] - last_line
            right = data[1] + (0 if data[0] else column)
            yield _Piece((down, right if down else right - last_column), data)
            last_line, last_column = line + chunk.line, chunk.column + (0 if chunk.line else column)
        if entity.line_breaks:
            line, column = line + entity.line_breaks, 0
        if not entity.text.endswith("\n"):
            column += view.positions.width(entity.text[max(entity.line_starts, default=0) :])


def _whole(result_id: str, pieces: list[_Piece]) -> Encoded:
    numbers = []
    for piece in pieces:
        checkpoint()
        numbers.append(",".join(map(str, _flat([piece]))).encode())
    return Encoded(
        [b'{"resultId": "%s", "data": [' % result_id.encode(), b",".join(numbers), b"]}"]
    )


def _flat(pieces: Iterable[_Piece]) -> list[int]:
    flat = array("I")
    for step, data in pieces:
        flat.extend(step)
        flat.extend(data[2:])
    return flat.tolist()


def _common_length(old: list[_Piece], new: list[_Piece]) -> int:
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))
