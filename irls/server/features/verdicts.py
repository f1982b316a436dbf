"""What the editor shows of a pair: lenses, inlay hints and code actions."""

from collections.abc import Container, Iterator

from lsprotocol import types as lsp

from irls.ide.annotations.inlay_hints import Hint
from irls.ide.proving.findings import finding_for, rewrites_in
from irls.ide.proving.showing import WRONG, diagnostic_of, hints_of, title_of
from irls.ir.function import Function
from irls.prover.replay import call_of
from irls.server.view import View
from irls.syntax.outline import Place
from irls.syntax.text import Span

#: A client gets the first of these that it implements.
_REPLAYS = {"irls.debug": "Debug this counterexample", "irls.run": "Run this counterexample"}
#: The client implements it by sending `irls/proveAgain`.
_PROVE_AGAIN = "irls.proveAgain"


def verdict_lenses(view: View, commands: Container[str]) -> Iterator[lsp.CodeLens]:
    replay = next((each for each in _REPLAYS if each in commands), None)
    for rewrite in rewrites_in(view.module):
        target = rewrite.target
        range_ = _header(view, target)
        found = finding_for(rewrite, view.findings, view.module, view.limits)
        title = title_of(rewrite, found, view.snapshot.has_errors)
        if found and found.is_crash and _PROVE_AGAIN in commands:
            yield lsp.CodeLens(
                range_, lsp.Command("Prove again", _PROVE_AGAIN, arguments=[view.uri])
            )
        yield lsp.CodeLens(range_, lsp.Command(title, ""))
        if replay and found and (example := found.proof.counterexample) and example.is_replayed:
            # The source's calls get other answers than the target's, so it needs its own lens.
            for function in (target, rewrite.source) if example.calls else (target,):
                call = call_of(function.name, example, of_source=function is not target)
                entry = {"function": function.name, "parameters": "", "call": call}
                command = lsp.Command(_REPLAYS[replay], replay, arguments=[view.uri, entry])
                yield lsp.CodeLens(_header(view, function), command)


def _header(view: View, function: Function) -> lsp.Range:
    return view.positions.range(Place(function.entity, 0, function.entity.name_span.end))


def counterexample_hints(view: View, span: Span) -> Iterator[Hint]:
    for each in view.refuted:
        for hint in hints_of(*each):
            if span.start <= view.module.source.span_of(hint.place).start <= span.end:
                yield hint


def cures(view: View, focus: Span) -> Iterator[lsp.CodeAction]:
    """They are offered all over the target, since its diagnostic is not on the line to change."""
    if WRONG in view.settings.ignore:
        return
    in_focus = view.module.source.place_at(focus.start).entity
    for rewrite, found in view.refuted:
        if rewrite.target.entity is in_focus:
            for cure in (proved := found.cures or ()):
                words = str(cure)
                yield lsp.CodeAction(
                    f"{words[0].upper()}{words[1:]} (proved)",
                    kind=lsp.CodeActionKind.QuickFix,
                    diagnostics=[view.diagnostic(diagnostic_of(rewrite, found))],
                    is_preferred=len(proved) == 1,
                    edit=view.workspace_edit(cure.edits(rewrite.target, view.module)),
                )
