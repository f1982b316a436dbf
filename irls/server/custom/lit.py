"""Running a lit test and writing its checks: see docs/lit.md.

Only a request of our own runs anything. Lenses and fixes name commands of the client, since an
editor may resolve an action that nobody has chosen.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from irls.lit.results import CHECK_FAILED, Failure, Result, run_test
from irls.lit.revision import HandWrittenError
from irls.lit.running import Case, LitError
from irls.lit.updating import NO_RUN_LINE, update_checks
from irls.rewrite.rewriter import line_edits
from irls.server.code_actions.lit_tests import described_remedy
from irls.server.core import Server
from irls.server.parameters import Json, field, offset_of, optional
from irls.server.positions import Positions
from irls.server.threads import run_in
from irls.server.view import View
from irls.settings.options import Settings
from irls.syntax.filecheck import run_lines
from irls.syntax.outline import Kind
from irls.syntax.passages import owner_at
from irls.syntax.source import Source
from irls.syntax.text import from_bytes

_RUN, _UPDATE, _SHOW = "irls.runTest", "irls.updateChecks", "irls.showTestOutput"
#: The flags that a message ends by recommending, which an editor has as settings.
_ADVICE = re.compile(r"--(tools$|timeout(?= allows more$))")


def register(server: Server) -> None:
    threads = server.test_threads

    async def from_disk(uri: str) -> Source | None:
        path = _path_of(uri)
        return await server.in_thread(partial(_read, path)) if path and path.is_file() else None

    @server.feature("irls/runLines")
    async def list_run_lines(params: Any) -> list[Json] | None:
        uri = field(params, "textDocument.uri", str)
        view = server.view(uri)
        if (source := view.module.source if view else await from_disk(uri)) is None:
            return None
        return await server.in_thread(partial(_run_lines, source))

    @server.feature("irls/runTest")
    async def run(params: Any) -> Json | None:
        uri, line = field(params, "textDocument.uri", str), optional(params, "line", int)
        view = server.view(uri)
        if (source := view.module.source if view else await from_disk(uri)) is None:
            return None
        settings = _settings_of(uri, server)
        result = await run_in(threads, partial(_run, uri, source, settings, line), urgent=False)
        faults = [each.diagnostic for each in result.failures]
        if view:
            server.show_faults(view, faults)
        positions = Positions(source, server.workspace.position_encoding or "utf-16")
        remedy = await server.in_thread(partial(described_remedy, faults, source))
        return _described(result, positions) | remedy

    @server.feature("irls/updateChecks")
    async def update(params: Any) -> Json | None:
        if (view := server.view(field(params, "textDocument.uri", str))) is None:
            return None
        view = replace(view, settings=_settings_of(view.uri, server))
        return await run_in(threads, partial(_update_checks, view, params), urgent=False)


def run_line_lenses(view: View) -> Iterator[lsp.CodeLens]:
    lines = run_lines(view.module.source) if _RUN in view.client.commands else []
    places = [each.place for each in lines]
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
            if places[1:]:
                commands.append(("Run all", _RUN, {}))
            if _UPDATE in view.client.commands:
                commands.append(("Update the checks", _UPDATE, {}))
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


def _path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path).resolve() if path else None


def _settings_of(uri: str, server: Server) -> Settings:
    """A file that has no place yet runs with the tools of the workspace's project."""
    if not uri.startswith("file:"):
        uri = server.workspace.root_uri or uri
    settings = server.projects.settings(uri)
    if uri not in server.documents:
        server.projects.forget(uri)
    return settings


def _refusal(message: str, data: Json | None = None) -> JsonRpcException:
    return JsonRpcException(_with_settings(message), lsp.LSPErrorCodes.RequestFailed, data)


def _with_settings(message: str) -> str:
    return _ADVICE.sub(r"the setting irls.\1", message)


def _read(path: Path) -> Source:
    """As an editor would show it."""
    try:
        return Source.of(from_bytes(path.read_bytes().removeprefix(BOM_UTF8)))
    except OSError as error:
        raise _refusal(f"{path}: {error.strerror}") from None


def _run_lines(source: Source) -> list[Json]:
    return [
        {"line": source.position_of(place).line, "command": command}
        for place, command in run_lines(source)
    ]


def _run(uri: str, source: Source, settings: Settings, line: int | None) -> Result:
    if "RUN:" not in source.text:
        raise _refusal(NO_RUN_LINE)
    if line is not None and "RUN:" not in source.line_text(line):
        raise _refusal(f"line {line + 1} is no RUN line")
    test = Case(_path_of(uri), source.text)
    result = run_test(test, source, settings, None if line is None else line + 1)
    failures = [
        Failure(replace(diagnostic, message=_with_settings(diagnostic.message)), nearest)
        for diagnostic, nearest in result.failures
    ]
    return result._replace(failures=failures)


def _described(result: Result, positions: Positions) -> Json:
    failures = [
        {"range": positions.range(diagnostic.place), "message": diagnostic.message}
        | ({} if line is None else {"outputLine": line - 1})
        for diagnostic, line in result.failures
    ]
    return {
        "status": result.status,
        "failures": failures,
        "output": result.output,
        "notes": list(result.notes),
    } | ({"runLine": result.run_line - 1} if result.run_line else {})


def _update_checks(view: View, params: Any) -> Json:
    function = optional(params, "function", str)
    if function is None and getattr(params, "position", None):
        owner = owner_at(offset_of(view, params), view.module.source)
        if owner.kind is not Kind.DEFINE:
            raise _refusal("the cursor is in no function")
        function = owner.name
    settings = replace(view.settings, replace_checks=bool(optional(params, "replaces", bool)))
    test = Case(_path_of(view.uri), view.module.source.text)
    try:
        update = update_checks(test, view.module, settings, function)
    except LitError as error:
        data = {"isHandWritten": True} if isinstance(error, HandWrittenError) else None
        raise _refusal(str(error), data) from None
    notes = list(update.notes)
    for failure in update.result.failures[:1]:
        notes.append(f"the test fails with its new checks: {failure.diagnostic.message}")
    edits = list(line_edits(test.text, update.text, 0))
    return {
        "edit": view.workspace_edit(edits) if edits else None,
        "version": view.snapshot.version,
        "notes": notes,
        "spared": [each or "the file" for each in update.spared if function in (None, each)],
    }
