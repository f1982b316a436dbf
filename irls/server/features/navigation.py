"""Definition, references, highlight and rename."""

from functools import partial
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from irls.ide.checks.variables import variable_at
from irls.ide.navigation.rename import RenameError, renamable_at, renaming
from irls.ide.navigation.sources import described_node, destination
from irls.ide.reading.cursor import Token, token_at
from irls.ide.reading.occurrences import (
    definition_of,
    is_definition,
    occurrences,
    referent_at,
    referent_of,
)
from irls.server.code_actions.lit_tests import tell_outdated
from irls.server.core import Server
from irls.server.view import View
from irls.syntax.outline import Place


def register(server: Server) -> None:
    server.on_document(lsp.TEXT_DOCUMENT_DEFINITION, partial(_definition, server))
    server.on_document(lsp.TEXT_DOCUMENT_DECLARATION, partial(_declaration, server))
    server.on_document(lsp.TEXT_DOCUMENT_REFERENCES, _references)
    server.on_document(lsp.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, _highlights)
    server.on_document(lsp.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename)

    @server.feature(lsp.TEXT_DOCUMENT_RENAME, lsp.RenameOptions(prepare_provider=True))
    async def rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
        if (view := server.view(params.text_document.uri)) is None:
            return None
        edit, doubt = await server.in_thread(lambda: _rename(view, params))
        if doubt:
            tell_outdated(server, view.uri, doubt)
        return edit


def _definition(server: Server, view: View, params: lsp.DefinitionParams) -> lsp.Definition | None:
    """A name leads to its definition; `!dbg` and the words of a debug node to the source."""
    offset = view.positions.offset(params.position)
    if variable := variable_at(view.module, offset):
        found = [view.location(each.place) for each in variable.definitions]
        return found[0] if len(found) == 1 else found or None
    token = token_at(view.module, offset)
    if token is None:
        return None
    if referent := referent_of(token, view.module):
        place = definition_of(referent, view.module)
        return view.location(place) if place else None
    is_debug = token.text == "!dbg" or token.statement.rule in ("metadata_definition", "record")
    if not is_debug or (node := described_node(token, view.module)) is None:
        return None
    return _in_source(server, view, token) or view.location(node.place or token.place)


def _declaration(server: Server, view: View, params: lsp.DeclarationParams) -> lsp.Location | None:
    """Anywhere on a statement with debug info, this leads to the source."""
    token = token_at(view.module, view.positions.offset(params.position))
    return _in_source(server, view, token) if token else None


def _in_source(server: Server, view: View, token: Token) -> lsp.Location | None:
    line = destination(described_node(token, view.module))
    if line is None:
        return None
    own_path = to_fs_path(view.uri)
    near = Path(own_path).parent if own_path else None
    if (path := line.find(near)) is None:
        warning = lsp.ShowMessageParams(lsp.MessageType.Warning, line.why_not_found(near))
        server.notify_from_thread(lsp.WINDOW_SHOW_MESSAGE, warning)
        return None
    position = lsp.Position(max(line.line - 1, 0), max(line.column - 1, 0))
    return lsp.Location(path.resolve().as_uri(), lsp.Range(position, position))


def _occurrences(view: View, position: lsp.Position) -> list[tuple[Place, bool]]:
    """Each with whether it is a definition."""
    offset = view.positions.offset(position)
    if variable := variable_at(view.module, offset):
        return [(each.place, each.is_definition) for each in variable.mentions]
    found = referent_at(view.module, offset)
    tokens = occurrences(found[1], view.module) if found else ()
    return [(token.place, is_definition(token)) for token in tokens]


def _references(view: View, params: lsp.ReferenceParams) -> list[lsp.Location]:
    return [
        view.location(place)
        for place, defines in _occurrences(view, params.position)
        if params.context.include_declaration or not defines
    ]


def _highlights(view: View, params: lsp.DocumentHighlightParams) -> list[lsp.DocumentHighlight]:
    kinds = lsp.DocumentHighlightKind
    return [
        lsp.DocumentHighlight(view.positions.range(place), kinds.Write if defines else kinds.Read)
        for place, defines in _occurrences(view, params.position)
    ]


def _prepare_rename(view: View, params: lsp.PrepareRenameParams) -> lsp.PrepareRenamePlaceholder:
    offset = view.positions.offset(params.position)
    variable = variable_at(view.module, offset)
    try:
        place = variable.mention.place if variable else renamable_at(view.module, offset)[0]
    except RenameError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
    return lsp.PrepareRenamePlaceholder(view.positions.range(place), place.text)


def _rename(view: View, params: lsp.RenameParams) -> tuple[lsp.WorkspaceEdit, str | None]:
    try:
        edits, doubt = renaming(
            view.module, view.positions.offset(params.position), params.new_name
        )
    except RenameError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
    return view.workspace_edit(edits), doubt
