"""Running a lit test and writing its checks: see docs/lit.md.

Only a request of our own runs anything. Lenses and fixes name commands of the client, since an
editor may resolve an action that nobody has chosen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from irls.lit.results import CHECK_FAILED, Result, run_test
from irls.lit.running import Case, LitError
from irls.lit.updating import update_checks
from irls.lit.writing import HandWrittenError
from irls.rewrite.rewriter import line_edits
from irls.server.core import Server
from irls.server.parameters import Json, answer, field, offset_of, optional
from irls.server.view import View
from irls.syntax.filecheck import run_lines
from irls.syntax.outline import Kind
from irls.syntax.passages import owner_at

_RUN, _UPDATE, _SHOW = "irls.runTest", "irls.updateChecks", "irls.showTestOutput"


def register(server: Server) -> None:
    answer(server, "irls/updateChecks", _update_checks)

    @server.feature("irls/runTest")
    async def run(params: Any) -> Json | None:
        if (view := server.view(field(params, "textDocument.uri", str))) is None:
            return None
        line = optional(params, "line", int)
        work = partial(run_test, _case_of(view), view.module.source, view.settings)
        result = await server.in_thread(partial(work, None if line is None else line + 1))
        server.show_faults(view, [each.diagnostic for each in result.failures])
        return _described(result, view)


def run_line_lenses(view: View) -> Iterator[lsp.CodeLens]:
    places = list(run_lines(view.module.source)) if _RUN in view.client.commands else []
    for index, place in enumerate(places):
        range_ = view.positions.range(place)
        commands = [
            (
                "Run this line" if places[1:] else "Run the test",
                _RUN,
                {"line": range_.start.line} if places[1:] else {},
            )
        ]
        if index == 0:
            commands += [("Run all", _RUN, {})] * bool(places[1:])
            commands += [("Update the checks", _UPDATE, {})] * (_UPDATE in view.client.commands)
        for title, name, details in commands:
            yield lsp.CodeLens(range_, lsp.Command(title, name, arguments=[view.uri, details]))


def check_fixes(view: View, shown: Sequence[lsp.Diagnostic]) -> Iterator[lsp.CodeAction]:
    """`shown` are the diagnostics that the client has at the cursor."""
    for diagnostic in [each for each in shown if each.code == CHECK_FAILED][:1]:
        start = diagnostic.range.start
        owner = owner_at(view.positions.offset(start), view.module.source)
        commands: list[tuple[str, str, Json]] = []
        if owner.kind is Kind.DEFINE:
            commands.append(
                (f"Update the checks of {owner.name}", _UPDATE, {"function": owner.name})
            )
        commands.append(("Update all checks", _UPDATE, {}))
        commands.append(("Show the real output", _SHOW, {"line": start.line}))
        for title, name, details in commands:
            if name in view.client.commands:
                command = lsp.Command(title, name, arguments=[view.uri, details])
                yield lsp.CodeAction(
                    title, lsp.CodeActionKind.QuickFix, [diagnostic], command=command
                )


def _case_of(view: View) -> Case:
    path = to_fs_path(view.uri) if view.uri.startswith("file:") else None
    return Case(Path(path).resolve() if path else None, view.module.source.text)


def _described(result: Result, view: View) -> Json:
    failures = [
        {"range": view.positions.range(diagnostic.place), "message": diagnostic.message}
        | ({} if line is None else {"outputLine": line - 1})
        for diagnostic, line in result.failures
    ]
    return {
        "status": result.status,
        "failures": failures,
        "output": result.output,
        "notes": list(result.notes),
    }


def _update_checks(view: View, params: Any) -> Json:
    function = optional(params, "function", str)
    if function is None and getattr(params, "position", None):
        owner = owner_at(offset_of(view, params), view.module.source)
        function = owner.name if owner.kind is Kind.DEFINE else None
    settings = replace(view.settings, replace_checks=bool(optional(params, "replaces", bool)))
    test = _case_of(view)
    try:
        update = update_checks(test, view.module, settings, function)
    except LitError as error:
        data = {"isHandWritten": True} if isinstance(error, HandWrittenError) else None
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed, data) from None
    notes = list(update.notes)
    for failure in update.result.failures[:1] if update.result else ():
        notes.append(f"the test fails with its new checks: {failure.diagnostic.message}")
    edits = list(line_edits(test.text, update.text, 0))
    return {
        "edit": view.workspace_edit(edits) if edits else None,
        "version": view.snapshot.version,
        "notes": notes,
        "spared": [each or "the file" for each in update.spared],
    }
