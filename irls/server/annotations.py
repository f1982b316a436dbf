"""What the editor shows between the lines: inlay hints and code lenses."""

from lsprotocol import types as lsp

from irls.ide.annotations.inlay_hints import inlay_hints
from irls.ide.annotations.lenses import focus_on, lens, parameters_to_ask_for
from irls.server.core import Server
from irls.server.proving import counterexample_hints, verdict_lenses
from irls.server.view import View
from irls.syntax.outline import Kind, Place

#: The client's own command. Its arguments are a document's URI and a list of locations.
_SHOW_SITES = "irls.showSites"
#: Only for a client that lists them, since any other would show lenses that do nothing.
_STARTERS = {"irls.run": "Run", "irls.debug": "Debug"}


def register(server: Server) -> None:
    server.on_document(lsp.TEXT_DOCUMENT_INLAY_HINT, _hints)
    options = lsp.CodeLensOptions(resolve_provider=True)
    server.on_document(lsp.TEXT_DOCUMENT_CODE_LENS, _lenses, options)

    @server.feature(lsp.CODE_LENS_RESOLVE)
    async def resolve(unresolved: lsp.CodeLens) -> lsp.CodeLens:
        data = unresolved.data if isinstance(unresolved.data, dict) else {}
        view = server.view(data.get("uri", ""))
        name, starter = data.get("function"), data.get("command")
        command = await server.in_thread(
            lambda: _start(view, name, starter) if starter in _STARTERS else _command(view, name)
        )
        return lsp.CodeLens(unresolved.range, command, unresolved.data)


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


def _lenses(view: View, _: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    """Pairs aside, nothing is parsed until the editor resolves the lenses that it shows."""
    experimental = view.capabilities.experimental
    listed = experimental.get("irlsCommands") if isinstance(experimental, dict) else None
    commands = listed if isinstance(listed, list) else []
    starters = [{"command": each} for each in _STARTERS if each in commands]
    found = list(verdict_lenses(view, commands))
    for entity in view.module.entities:
        if entity.kind is Kind.DEFINE and entity.name:
            range_ = view.positions.range(Place(entity, 0, entity.name_span.end))
            data = {"uri": view.uri, "function": entity.name}
            found += [lsp.CodeLens(range_, data=data | each) for each in ({}, *starters)]
    return found


def _start(view: View | None, name: str | None, command: str) -> lsp.Command:
    title = _STARTERS[command]
    if view is None or (function := view.module.function(name)) is None:
        return lsp.Command(title, "")
    parameters = parameters_to_ask_for(function)
    entry = {"function": function.name, "parameters": parameters}
    return lsp.Command(title + "…" * bool(parameters), command, arguments=[view.uri, entry])


def _command(view: View | None, name: str | None) -> lsp.Command:
    """It goes by the function's name, so a lens from an earlier version still resolves."""
    if view is None or (function := view.module.function(name)) is None:
        return lsp.Command("no sites", "")
    title, places = lens(view.query(focus_on(function.entity, view.module.source)))
    if not places:
        return lsp.Command(title, "")
    return lsp.Command(title, _SHOW_SITES, arguments=[view.uri, list(map(view.location, places))])
