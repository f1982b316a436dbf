"""What a pass dump offers: to open one of its dumps as a module."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from irls.ide.actions import ActionError
from irls.ide.dumps import can_open, dump_as_module, dump_at, dumps_of
from irls.server.core import Server
from irls.server.parameters import Json, answer, offset_of
from irls.server.view import View
from irls.syntax.dumps import Dump

#: The client implements it, since the protocol cannot open a text that is in no file.
_OPEN = "irls.openDump"
_TITLE = "Open this dump as a module"


def register(server: Server) -> None:
    answer(server, "irls/dumpAsModule", _as_module)


def _as_module(view: View, params: Any) -> Json:
    try:
        return {"text": dump_as_module(offset_of(view, params), view.module)}
    except ActionError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None


def dump_lenses(view: View) -> Iterator[lsp.CodeLens]:
    if _OPEN in view.client.commands:
        for dump in filter(can_open, dumps_of(view.module)):
            yield lsp.CodeLens(_banner(view, dump), _command(view, dump))


def dump_actions(view: View, offset: int) -> Iterator[lsp.CodeAction]:
    dump = dump_at(offset, view.module)
    if _OPEN in view.client.commands and dump and can_open(dump):
        yield lsp.CodeAction(_TITLE, lsp.CodeActionKind.QuickFix, command=_command(view, dump))


def _banner(view: View, dump: Dump) -> lsp.Range:
    return view.positions.range(view.module.source.place_at(*dump.banner))


def _command(view: View, dump: Dump) -> lsp.Command:
    return lsp.Command(_TITLE, _OPEN, arguments=[view.uri, _banner(view, dump).start])
