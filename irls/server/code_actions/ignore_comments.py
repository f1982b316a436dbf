"""The quick fix that adds an `irls-ignore` comment."""

from collections.abc import Iterable, Iterator

from lsprotocol import types as lsp

from irls.server.view import View
from irls.verify.diagnostic import Diagnostic
from irls.verify.silencing import silencing_edit

_ABOUT_THE_FILE = "typed-pointers", "llvm-unavailable", "too-many-errors"


def silencers(view: View, at_cursor: Iterable[Diagnostic]) -> Iterator[lsp.CodeAction]:
    """A comment can silence an error too, but that is seldom a fix."""
    offered = (each for each in at_cursor if not each.is_error and each.code not in _ABOUT_THE_FILE)
    for code, each in {each.code: each for each in offered}.items():
        yield lsp.CodeAction(
            f"Ignore {code} on this line",
            kind=lsp.CodeActionKind.QuickFix,
            diagnostics=[view.diagnostic(each)],
            edit=view.workspace_edit([silencing_edit(each, view.module.source)]),
        )
