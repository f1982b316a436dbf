"""Code actions."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from irls.explore.comparison import edit_between, sides
from irls.ide.actions import (
    ActionError,
    carry_out,
    curing_sites,
    is_wanted,
    offered_sites,
    past_indentation,
)
from irls.ide.fixes import diagnostics_at, quick_fixes
from irls.ide.proving.copies import add_pair, function_to_copy, names_of_copies
from irls.server.code_actions import rewrite_target
from irls.server.code_actions.dumps import dump_actions
from irls.server.code_actions.ignore_comments import silencers
from irls.server.code_actions.lit_tests import (
    DUPLICATE,
    duplicate_edit,
    duplications,
    note_outdating,
)
from irls.server.core import Server
from irls.server.custom.lit import check_fixes
from irls.server.features.verdicts import cures
from irls.server.view import View
from irls.syntax.dumps import is_pass_dump
from irls.syntax.text import Edit, Span
from irls.transforms.base import Query, Site
from irls.transforms.engine import Outcome, explain_refusal
from irls.transforms.registry import TRANSFORMATIONS
from irls.validation.validator import Validator
from irls.verify.gate import GateError

T = TypeVar("T")

_STALE = "The file has changed since this action was offered. Ask for it again."
_QUICK_FIX = "quickfix"
_TRY = "refactor.try-rewrite"
_EXTRACT = "refactor.extract.new-file"
#: The client implements it, since the protocol cannot open a text that is in no file.
_OPEN_EXTRACT = "irls.extract"
#: What a client without action literals has us execute. Its argument holds the edits.
_APPLY = "irls.applyAction"
#: Up to this many characters, rewriting a whole file is quick enough to do just in case.
_SMALL_FILE = 50_000


def register(server: Server) -> None:
    kinds = [
        _QUICK_FIX,
        _TRY,
        _EXTRACT,
        DUPLICATE,
        *(each.kind for each in TRANSFORMATIONS.values()),
    ]
    options = lsp.CodeActionOptions(code_action_kinds=kinds, resolve_provider=True)
    server.on_document(lsp.TEXT_DOCUMENT_CODE_ACTION, _offer, options)

    async def about_site(title: str, data: Any, work: Callable[[View, dict[str, Any]], T]) -> T:
        if not isinstance(data, dict) or not {"uri", "version"} <= data.keys():
            raise JsonRpcInvalidParams("it takes an action that irls has offered")
        view = server.view(data["uri"])
        if view is None or view.snapshot.version != data["version"]:
            raise JsonRpcException(_STALE, lsp.LSPErrorCodes.ContentModified)
        try:
            result = await server.in_thread(lambda: work(view, data))
        except (ActionError, GateError) as error:
            raise JsonRpcException(f"{title}: {error}", lsp.LSPErrorCodes.RequestFailed) from None
        now = server.view(data["uri"])
        if now is None or now.module is not view.module:
            raise JsonRpcException(_STALE, lsp.LSPErrorCodes.ContentModified)
        return result

    @server.feature(lsp.CODE_ACTION_RESOLVE)
    async def resolve(action: lsp.CodeAction) -> lsp.CodeAction:
        if not action.edit and isinstance(action.data, dict):
            action.edit = await about_site(action.title, action.data, resolve_edit)
        return action

    async def apply(*arguments: Any) -> None:
        if len(arguments) != 1 or not isinstance(data := arguments[0], dict):
            raise JsonRpcInvalidParams("it takes an action that irls has offered")
        title = str(data.get("title"))
        edit = await about_site(title, data, resolve_edit)
        await server.workspace_apply_edit_async(lsp.ApplyWorkspaceEditParams(edit, title))

    def initialize(_: lsp.InitializeParams) -> None:
        if not server.client.takes_action_literals:
            server.command(_APPLY)(apply)

    server.on_initialize.append(initialize)
    rewrite_target.register(server)

    def on_site(method: str, work: Callable[[View, dict[str, Any]], object]) -> None:
        @server.feature(method)
        async def _(params: Any) -> object:
            data: dict[str, Any] = getattr(getattr(params, "data", None), "_asdict", dict)()
            if data.get("transform") not in TRANSFORMATIONS:
                raise JsonRpcInvalidParams("it takes the action of a site")
            return await about_site(data.get("title", ""), data, work)

    on_site("irls/validate", _validate)
    on_site("irls/preview", _preview)


def _offer(view: View, params: lsp.CodeActionParams) -> list[lsp.CodeAction] | list[lsp.Command]:
    if view.client.takes_action_literals:
        return _actions(view, params)
    actions = _actions(view, params) if view.client.applies_edits else []
    return [each.command or _as_command(view, each) for each in actions]


def _as_command(view: View, action: lsp.CodeAction) -> lsp.Command:
    spans = ((view.positions.span(each.range), each.new_text) for each in _edits_of(action))
    edits = [(*span, text) for span, text in spans]
    data = {"uri": view.uri, "version": view.snapshot.version, "title": action.title}
    return lsp.Command(action.title, _APPLY, arguments=[data | {"edits": edits}])


def _edits_of(action: lsp.CodeAction) -> list[lsp.TextEdit]:
    edit = action.edit or lsp.WorkspaceEdit()
    versioned = (
        c.edits for c in edit.document_changes or () if isinstance(c, lsp.TextDocumentEdit)
    )
    lists = (*versioned, *(edit.changes or {}).values())
    return [each for edits in lists for each in edits if isinstance(each, lsp.TextEdit)]


def _actions(view: View, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    focus = view.positions.span(params.range)
    if is_pass_dump(view.module.source):
        is_asked = is_wanted(_QUICK_FIX, params.context.only)
        return list(dump_actions(view, focus.start)) if is_asked else []
    is_selection = params.range.start.line != params.range.end.line
    if not is_selection:
        focus = past_indentation(focus, view.module.source)
    query, only = view.query(focus, is_selection), params.context.only
    actions = list(_quick_fixes(view, query, focus)) if is_wanted(_QUICK_FIX, only) else []
    actions += check_fixes(view, params.context.diagnostics) if is_wanted(_QUICK_FIX, only) else ()
    for site in offered_sites(query, only, _offers_whole_file(view, params.context)):
        action = _action(view, site, site_data(view, site, focus, is_selection))
        if site.transformation.category != "source" or not _is_idle(action):
            actions.append(action)
    if is_wanted(_TRY, only) and not is_selection:
        actions += _try_rewrite(view, query, focus)
    if is_wanted(_EXTRACT, only) and _OPEN_EXTRACT in view.client.commands:
        actions += _extract(view, focus, params.range)
    for action in actions:
        note_outdating(view, action, _edits_of(action))
    actions += duplications(view, focus) if is_wanted(DUPLICATE, only) else ()
    shows_disabled = view.client.shows_disabled_actions
    return [action for action in actions if shows_disabled or not action.disabled]


def _offers_whole_file(view: View, context: lsp.CodeActionContext) -> bool:
    if context.only:
        return True
    # An editor asks by itself at each move of the cursor, for a menu without source actions.
    if context.trigger_kind == lsp.CodeActionTriggerKind.Automatic:
        return False
    return view.client.resolves_edits or len(view.module.source) <= _SMALL_FILE


def _is_idle(action: lsp.CodeAction) -> bool:
    return (action.edit is not None and not _edits_of(action)) or action.disabled is not None


def _quick_fixes(view: View, query: Query, focus: Span) -> Iterator[lsp.CodeAction]:
    shown = view.shown(query.diagnostics)
    # LLVM reads the whole file for each trial, and until it has settled it is busy.
    verifier = (
        view.verifier
        if view.snapshot.is_settled and len(view.module.source) <= _SMALL_FILE
        else None
    )
    offers = quick_fixes(focus, query.diagnostics, view.module, verifier, view.settings.ignore)
    for fix, diagnostic, is_preferred in (each for each in offers if each.diagnostic in shown):
        yield lsp.CodeAction(
            fix.title,
            kind=_QUICK_FIX,
            diagnostics=[view.diagnostic(diagnostic)],
            is_preferred=is_preferred,
            edit=view.workspace_edit(fix.edits),
        )
    for diagnostic in diagnostics_at(focus, shown, view.module):
        for site in curing_sites(diagnostic, query):
            action = _action(view, site, site_data(view, site, focus))
            action.kind, action.diagnostics = _QUICK_FIX, [view.diagnostic(diagnostic)]
            yield action
    yield from cures(view, focus)
    yield from silencers(view, diagnostics_at(focus, shown, view.module))


def _try_rewrite(view: View, query: Query, focus: Span) -> Iterator[lsp.CodeAction]:
    if function := function_to_copy(focus.start, view.module, query.diagnostics):
        data = {"uri": view.uri, "version": view.snapshot.version, "copy": function.name}
        action = lsp.CodeAction("Try a rewrite of this function", kind=_TRY, data=data)
        action.command = rewrite_target.show_command(
            view, names_of_copies(function.name, view.module)[1]
        )
        yield _completed(view, action, data)


def _extract(view: View, focus: Span, asked: lsp.Range) -> Iterator[lsp.CodeAction]:
    """On a header, and for a selection that has one."""
    source = view.module.source
    functions = filter(None, map(view.module.function_of, source.entities_in(focus)))
    headers = (source.span_of(each.place) for each in functions if each.is_definition)
    if any(each.start <= focus.end and focus.start <= each.end for each in headers):
        title = "Extract into a new file"
        command = lsp.Command(title, _OPEN_EXTRACT, arguments=[view.uri, asked])
        yield lsp.CodeAction(title, kind=_EXTRACT, command=command)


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
        return action
    return _completed(view, action, data)


def _completed(view: View, action: lsp.CodeAction, data: dict[str, Any]) -> lsp.CodeAction:
    """With its edit, if the client cannot ask for that later."""
    if not view.client.resolves_edits:
        try:
            action.edit = resolve_edit(view, data)
        except (ActionError, GateError) as error:
            action.disabled = lsp.CodeActionDisabled(str(error))
    return action


def resolve_edit(view: View, data: dict[str, Any]) -> lsp.WorkspaceEdit:
    if "edits" in data:
        return view.workspace_edit(Edit(*each) for each in data["edits"])
    if "duplicate" in data:
        return duplicate_edit(view, data)
    if name := data.get("copy"):
        known = view.snapshot.settled(view.verifier).diagnostics
        return view.workspace_edit(add_pair(name, view.module, known, view.verifier))
    return view.workspace_edit(_carry_out(view, data)[1].edits)


def _carry_out(view: View, data: dict[str, Any]) -> tuple[Site, Outcome]:
    view = replace(view, snapshot=view.snapshot.settled(view.verifier))
    query = view.query(Span(*data["focus"]), data["isSelection"])
    return carry_out(data["transform"], data["offset"], data["title"], query, view.verifier)


def _preview(view: View, data: dict[str, Any]) -> dict[str, str]:
    site, outcome = _carry_out(view, data)
    is_about_text = site.transformation.category == "source"
    before, after = sides(edit_between(view.module.source, outcome.module.source, is_about_text))
    return {"before": before, "after": after}


def _validate(view: View, data: dict[str, Any]) -> dict[str, str]:
    site, outcome = _carry_out(view, data)
    with closing(Validator(view.limits)) as validator:
        (found,) = validator.of_sites([site], view.query(None), outcome)
    return {"verdict": found.evidence, "summary": str(found)}
