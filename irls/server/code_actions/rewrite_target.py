"""After "Try a rewrite", takes the cursor to the copy that the user is to change."""

from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from irls.ide.checks.outdating import has_checks
from irls.server.client import Client
from irls.server.code_actions.lit_tests import tell_outdated
from irls.server.core import Server
from irls.server.view import View

#: We implement it. A client runs an action's command after it has applied the action's edit.
_SHOW_TARGET = "irls.showTarget"


def register(server: Server) -> None:
    async def show(*arguments: Any) -> None:
        if len(arguments) != 2 or not all(isinstance(each, str) for each in arguments):
            raise JsonRpcInvalidParams("it takes a URI and the name of a function")
        uri, name = arguments
        if (view := server.view(uri)) is None or (function := view.module.function(name)) is None:
            return
        if has_checks(view.module):
            tell_outdated(server, uri, "the copies have no checks")
        first = next(iter(function.instructions), function)
        start = view.positions.range(first.place).start
        await server.window_show_document_async(
            lsp.ShowDocumentParams(uri, take_focus=True, selection=lsp.Range(start, start))
        )

    def initialize(_: lsp.InitializeParams) -> None:
        if _can_show(server.client):
            server.command(_SHOW_TARGET)(show)

    server.on_initialize.append(initialize)


def show_command(view: View, name: str) -> lsp.Command | None:
    if not _can_show(view.client):
        return None
    return lsp.Command(f"Go to {name}", _SHOW_TARGET, arguments=[view.uri, name])


def _can_show(client: Client) -> bool:
    return client.shows_documents and client.takes_action_literals
