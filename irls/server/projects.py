"""The settings and the verifier of each document, which depend on its `irls.toml`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from irls.llvm.verifier import Verifier, open_verifier
from irls.settings.layers import settings_for
from irls.settings.options import OPTIONS, Settings
from irls.settings.project import Project, project_of, unknown_codes
from irls.verify.codes import CODES

_WANTED = [name for name, option in OPTIONS.items() if option.about.editor]


class Projects:
    def __init__(
        self, server: LanguageServer, warn: Callable[[str], None], llvm: str | None
    ) -> None:
        """Raises FileNotFoundError if there is no such `llvm`."""
        self._server, self._warn = server, warn
        #: What the editor has set, by the fields of `Settings`.
        self.given: Mapping[str, Any] = {}
        #: The folders that the editor vouches for.
        self.trusted: Sequence[str] = ()
        self._settings: dict[str, Settings] = {}
        self._verifiers: dict[str | None, Verifier] = {llvm: open_verifier(llvm, is_shared=True)}
        self._reported: dict[str, Project] = {}
        self._told: set[str] = set()

    def settings(self, uri: str) -> Settings:
        """As they were at the last `refresh`, so that a keystroke reads no file."""
        if uri not in self._settings:
            self.refresh(uri)
        return self._settings[uri]

    def refresh(self, uri: str) -> bool:
        """Returns whether its settings have changed."""
        path = to_fs_path(uri) if uri.startswith("file:") else None
        project = project_of(path) if path else None
        if project and self._reported.get(project.file) is not project:
            self._report(project)
        settings, notice = settings_for(path or "", project, self.given, _WANTED, self.trusted)
        if notice:
            self._tell_once(notice)
        has_changed, self._settings[uri] = self._settings.get(uri) != settings, settings
        return has_changed

    def forget(self, uri: str) -> None:
        self._settings.pop(uri, None)

    def verifier(self, llvm: str | None) -> Verifier:
        if llvm not in self._verifiers:
            try:
                self._verifiers[llvm] = open_verifier(llvm, is_shared=True)
            except FileNotFoundError as error:
                self._tell_once(f"The setting irls.llvm is ignored. {error}")
                return self.verifier(None)
        return self._verifiers[llvm]

    def close(self) -> None:
        for verifier in self._verifiers.values():
            verifier.close()

    def _report(self, project: Project) -> None:
        """The rest of a faulty file still applies."""
        mistakes = sorted([*project.mistakes, *unknown_codes(project, CODES)])
        found = [
            lsp.Diagnostic(
                lsp.Range(lsp.Position(line - 1, 0), lsp.Position(line, 0)),
                message,
                lsp.DiagnosticSeverity.Error,
                source="irls",
            )
            for line, message in mistakes
        ]
        if found or project.file in self._reported:
            params = lsp.PublishDiagnosticsParams(Path(project.file).as_uri(), found)
            self._server.text_document_publish_diagnostics(params)
        for line, message in mistakes[:1]:
            self._tell_once(f"{project.file}:{line}: {message}")
        self._reported[project.file] = project

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._warn(message)
