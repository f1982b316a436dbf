"""Code actions."""

from dataclasses import replace
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from irls.ide.actions import ActionError, edits_for, offered_sites, past_indentation
from irls.server.core import Server
from irls.server.view import View
from irls.syntax.text import Span
from irls.transforms.base import Site
from irls.transforms.engine import explain_refusal
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.gate import GateError

_STALE = "The file has changed since this action was offered. Ask for it again."


def register(server: Server) -> None:
    kinds = [each.kind for each in TRANSFORMATIONS.values()]
    options = lsp.CodeActionOptions(code_action_kinds=kinds, resolve_provider=True)
    server.on_document(lsp.TEXT_DOCUMENT_CODE_ACTION, _offer, options)

    @server.feature(lsp.CODE_ACTION_RESOLVE)
    async def resolve(action: lsp.CodeAction) -> lsp.CodeAction:
        if action.edit or not isinstance(action.data, dict):
            return action
        data = action.data
        view = server.view(data["uri"])
        if view is None or view.snapshot.version != data["version"]:
            raise JsonRpcException(_STALE, lsp.LSPErrorCodes.ContentModified)
        try:
            action.edit = await server.in_thread(lambda: resolve_edit(view, data))
        except (ActionError, GateError) as error:
            message = f"{action.title}: {error}"
            raise JsonRpcException(message, lsp.LSPErrorCodes.RequestFailed) from None
        now = server.view(data["uri"])
        if now is None or now.module is not view.module:
            raise JsonRpcException(_STALE, lsp.LSPErrorCodes.ContentModified)
        return action


def _offer(view: View, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    focus = view.positions.span(params.range)
    is_selection = params.range.start.line != params.range.end.line
    if not is_selection:
        focus = past_indentation(focus, view.module.source)
    sites = offered_sites(view.query(focus, is_selection), params.context.only)
    actions = [_action(view, site, site_data(view, site, focus, is_selection)) for site in sites]
    shows_disabled = view.supports("text_document.code_action.disabled_support")
    return [action for action in actions if shows_disabled or not action.disabled]


def site_data(view: View, site: Site, focus: Span, is_selection: bool = False) -> dict[str, Any]:
    """What it takes to find a site again."""
    return {
        "uri": view.uri,
        "version": view.snapshot.version,
        "transform": site.transformation.name,
        "title": site.title,
        "offset": view.module.source.span_of(site.place).start,
        "focus": list(focus),
        "isSelection": is_selection,
    }


def _action(view: View, site: Site, data: dict[str, Any]) -> lsp.CodeAction:
    action = lsp.CodeAction(site.title, kind=site.transformation.kind, data=data)
    if site.refusal:
        action.disabled = lsp.CodeActionDisabled(explain_refusal(site.refusal, view.module))
    elif not view.supports("text_document.code_action.resolve_support"):
        try:
            action.edit = resolve_edit(view, data)
        except (ActionError, GateError) as error:
            action.disabled = lsp.CodeActionDisabled(str(error))
    return action


def resolve_edit(view: View, data: dict[str, Any]) -> lsp.WorkspaceEdit:
    view = replace(view, snapshot=view.snapshot.settled(view.judge))
    query = view.query(Span(*data["focus"]), data["isSelection"])
    edits = edits_for(data["transform"], data["offset"], data["title"], query, view.judge)
    return view.workspace_edit(edits)
