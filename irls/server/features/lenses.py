"""Code lenses.

A function with no sites has no lens for them, but counting means parsing. So in a large file a
function gets a lens on trust, until the editor shows it empty. From then on it is counted first.
A small file's lenses come complete, and leave nothing to resolve.
"""

import asyncio
from collections.abc import Container

from lsprotocol import types as lsp

from irls.ide.annotations.lenses import focus_on, lens, parameters_to_ask_for
from irls.server.code_actions.dumps import dump_lenses
from irls.server.core import Server
from irls.server.custom.lit import run_line_lenses
from irls.server.features.verdicts import verdict_lenses
from irls.server.view import View
from irls.support.cancellation import checkpoint
from irls.syntax.dumps import is_pass_dump
from irls.syntax.outline import Kind, Place

#: The client's own command. Its arguments are a document's URI and a list of locations.
_SHOW_SITES = "irls.showSites"
#: Only for a client that lists them, since any other would show lenses that do nothing.
_STARTERS = {"irls.run": "Run", "irls.debug": "Debug"}
#: Up to this many characters, the sites of all functions are counted at once.
_SMALL_FILE = 100_000
#: Seconds. An editor resolves a screenful of lenses together, and one refresh serves them all.
_REFRESH_DELAY = 0.2


def register(server: Server) -> None:
    shown: dict[str, set[str | None]] = {}
    refresh: asyncio.TimerHandle | None = None

    def offer(view: View, _: lsp.CodeLensParams) -> list[lsp.CodeLens]:
        return _lenses(view, shown.get(view.uri, ()))

    options = lsp.CodeLensOptions(resolve_provider=True)
    server.on_document(lsp.TEXT_DOCUMENT_CODE_LENS, offer, options)

    @server.feature(lsp.CODE_LENS_RESOLVE)
    async def resolve(unresolved: lsp.CodeLens) -> lsp.CodeLens:
        """It goes by the function's name, so a lens from an earlier version still resolves."""
        nonlocal refresh
        if unresolved.command:
            return unresolved
        data = unresolved.data if isinstance(unresolved.data, dict) else {}
        view = server.view(data.get("uri", ""))
        name, starter = data.get("function"), data.get("command")
        command = await server.in_thread(
            lambda: _start(view, name, starter) if starter in _STARTERS else _sites(view, name)
        )
        if view and command is None:
            shown.setdefault(view.uri, set()).add(name)
            if refresh:
                refresh.cancel()
            if server.client.refreshes_lenses:
                later = asyncio.get_running_loop().call_later
                refresh = later(_REFRESH_DELAY, server.workspace_code_lens_refresh, None)
        return lsp.CodeLens(unresolved.range, command or lsp.Command("", ""), unresolved.data)


def _lenses(view: View, shown: Container[str | None]) -> list[lsp.CodeLens]:
    if is_pass_dump(view.module.source):
        return list(dump_lenses(view))
    starters = [each for each in _STARTERS if each in view.client.commands]
    is_small = len(view.module.source) <= _SMALL_FILE
    found = [*run_line_lenses(view), *verdict_lenses(view, view.client.commands)]
    for entity in view.module.entities:
        if entity.kind is Kind.DEFINE and entity.name:
            range_ = view.positions.range(Place(entity, 0, entity.name_span.end))
            data = {"uri": view.uri, "function": entity.name}
            if not is_small and entity.name not in shown:
                found.append(lsp.CodeLens(range_, data=data))
            elif command := _sites(view, entity.name):
                found.append(lsp.CodeLens(range_, command))
            for each in starters:
                command = _start(view, entity.name, each) if is_small else None
                found.append(lsp.CodeLens(range_, command, data | {"command": each}))
    return found


def _start(view: View | None, name: str | None, command: str) -> lsp.Command:
    title = _STARTERS[command]
    if view is None or (function := view.module.function(name)) is None:
        return lsp.Command(title, "")
    parameters = parameters_to_ask_for(function)
    entry = {"function": function.name, "parameters": parameters}
    return lsp.Command(title + ("…" if parameters else ""), command, arguments=[view.uri, entry])


def _sites(view: View | None, name: str | None) -> lsp.Command | None:
    checkpoint()
    if view is None or (function := view.module.function(name)) is None:
        return None
    if (found := lens(view.query(focus_on(function.entity, view.module.source)))) is None:
        return None
    locations = list(map(view.location, found.places))
    return lsp.Command(found.title, _SHOW_SITES, arguments=[view.uri, locations])
