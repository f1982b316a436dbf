"""What the editor shows within the lines: inlay hints."""

from lsprotocol import types as lsp

from irls.ide.annotations.inlay_hints import inlay_hints
from irls.server.core import Server
from irls.server.features.verdicts import counterexample_hints
from irls.server.view import View


def register(server: Server) -> None:
    server.on_document(lsp.TEXT_DOCUMENT_INLAY_HINT, _hints)


def _hints(view: View, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
    span = view.positions.span(params.range)
    return [
        lsp.InlayHint(
            view.positions.range(hint.place).start,
            hint.text,
            kind=lsp.InlayHintKind.Type if hint.kind == "type" else None,
            padding_left=hint.kind in ("offset", "value"),
            padding_right=hint.kind == "name",
        )
        for hint in (*inlay_hints(view.module, span), *counterexample_hints(view, span))
    ]
