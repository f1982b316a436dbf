"""What a request handler gets to see: one version of one document, and the client's ways."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsprotocol import types as lsp

from irls.ide.document import Snapshot
from irls.ide.proving.findings import Finding, Findings, Rewrite, refuted
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.prover.proof import Limits
from irls.server.client import Client
from irls.server.positions import Positions
from irls.settings.options import Settings
from irls.syntax.outline import Place
from irls.syntax.text import Edit, Span
from irls.transforms.base import Query
from irls.verify.diagnostic import Diagnostic, Severity
from irls.verify.silencing import not_silenced

_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.HINT: lsp.DiagnosticSeverity.Hint,
}


@dataclass(frozen=True)
class View:
    uri: str
    snapshot: Snapshot
    positions: Positions
    settings: Settings
    client: Client
    verifier: Verifier
    findings: Findings

    @property
    def module(self) -> Module:
        return self.snapshot.module

    @property
    def limits(self) -> Limits:
        return Limits.of(self.settings)

    @property
    def refuted(self) -> Iterator[tuple[Rewrite, Finding]]:
        return refuted(self.findings, self.module, self.limits)

    def query(self, focus: Span | None, is_selection: bool = False) -> Query:
        return self.snapshot.query(self.settings, focus, is_selection)

    def shown(self, found: Iterable[Diagnostic]) -> list[Diagnostic]:
        return not_silenced(found, self.module.source, self.settings.ignore, self.snapshot.silences)

    def location(self, place: Place) -> lsp.Location:
        return lsp.Location(self.uri, self.positions.range(place))

    def workspace_edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        converted = [self.positions.text_edit(edit) for edit in edits]
        return self.client.workspace_edit(self.uri, self.snapshot.version, converted)

    def diagnostic(self, diagnostic: Diagnostic) -> lsp.Diagnostic:
        related = [
            lsp.DiagnosticRelatedInformation(self.location(note.place), note.message)
            for note in diagnostic.notes
        ]
        return lsp.Diagnostic(
            range=self.positions.range(diagnostic.place),
            message=diagnostic.message,
            severity=_SEVERITIES[diagnostic.severity],
            code=diagnostic.code,
            source="irls",
            related_information=related or None,
        )
