"""Code actions in a lit test: copying one, and saying when the checks may be left behind."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from lsprotocol import types as lsp

from irls.ide.actions import ActionError
from irls.ide.checks.duplicating import doubt_about_copy, duplicate, function_to_duplicate
from irls.ide.checks.outdating import changes_code, has_checks, notice
from irls.ide.failed_checks import remedy_for
from irls.ir.module import Module
from irls.server.core import Server
from irls.server.view import View
from irls.syntax.source import Source
from irls.syntax.text import Edit, Span
from irls.verify.diagnostic import Diagnostic
from irls.verify.gate import GateError

DUPLICATE = "refactor.duplicate-test"

#: A command of the client, which shows the message and offers `irls.updateChecks`.
_OUTDATED = "irls.checksOutdated"


def note_outdating(view: View, action: lsp.CodeAction, edits: Sequence[lsp.TextEdit]) -> None:
    """An action whose edits are yet to be worked out is taken to change the code."""
    if action.command or action.disabled or not has_checks(view.module):
        return
    known = (Edit(*view.positions.span(each.range), each.new_text) for each in edits)
    if not edits or any(changes_code(each, view.module.source) for each in known):
        _add_notice(view, action, notice())


def duplications(view: View, focus: Span) -> Iterator[lsp.CodeAction]:
    if function := function_to_duplicate(focus.start, view.module):
        data = {"uri": view.uri, "version": view.snapshot.version, "duplicate": focus.start}
        action = lsp.CodeAction("Duplicate this test", kind=DUPLICATE, data=data)
        if doubt := doubt_about_copy(function, view.module):
            _add_notice(view, action, notice(doubt))
        with suppress(ActionError, GateError):
            action.edit = None if view.client.resolves_edits else duplicate_edit(view, data)
            yield action


def duplicate_edit(view: View, data: dict[str, Any]) -> lsp.WorkspaceEdit:
    if (function := function_to_duplicate(data["duplicate"], view.module)) is None:
        raise ActionError("there is no test here")
    known = view.snapshot.settled(view.verifier).diagnostics
    return view.workspace_edit(duplicate(function, view.module, known, view.verifier))


def _add_notice(view: View, action: lsp.CodeAction, message: str) -> None:
    if _OUTDATED in view.client.commands and view.client.takes_action_literals:
        action.command = lsp.Command(message, _OUTDATED, arguments=[view.uri, {"message": message}])
    else:
        action.title += " (may outdate the checks)"


def described_remedy(failures: Sequence[Diagnostic], source: Source) -> dict[str, Any]:
    """The field of a test's result that says which checks to offer to write, if any."""
    if not failures or (remedy := remedy_for(failures, Module(source))) is None:
        return {}
    return {"remedy": {"functions": remedy.functions, "isNew": remedy.is_new}}


def tell_outdated(server: Server, uri: str, doubt: str) -> None:
    """For a rename, whose reply has no room for a command."""
    if _OUTDATED in server.client.commands:
        server.protocol.notify("irls/checksOutdated", {"uri": uri, "message": notice(doubt)})
    else:
        server.warn(f"{notice(doubt)} `irls --update-checks` writes them anew.")
