"""Hover."""

from lsprotocol import types as lsp

from irls.ide.hover.sections import hover
from irls.server.core import Server
from irls.server.view import View
from irls.syntax.text import Span


def register(server: Server) -> None:
    server.on_document(lsp.TEXT_DOCUMENT_HOVER, _hover)


def _hover(view: View, params: lsp.HoverParams) -> lsp.Hover | None:
    offset = view.positions.offset(params.position)
    if (found := hover(view.query(Span(offset, offset)))) is None:
        return None
    contents = view.client.hover_text(found.markdown)
    return lsp.Hover(contents, view.positions.range(found.place))
