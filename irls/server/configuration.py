"""Receives the settings, in each of the three ways that clients give them."""

from concurrent.futures import Future
from typing import Any

from lsprotocol import types as lsp

from irls.server.core import Server
from irls.settings.editor import read_section
from irls.settings.project import FILE_NAME


def register(server: Server) -> None:
    is_from_start = True

    def accept(section: object, is_ours: bool = False) -> None:
        """Clients that use only `initializationOptions` send empty settings all the same."""
        nonlocal is_from_start
        values = read_section(section)
        if values or is_ours or not is_from_start:
            is_from_start = False
            server.configure(values)

    def pulled(answer: Future[Any]) -> None:
        if not answer.cancelled() and not answer.exception() and answer.result():
            accept(answer.result()[0])

    def pull() -> None:
        params = lsp.ConfigurationParams([lsp.ConfigurationItem(section="irls")])
        server.workspace_configuration(params).add_done_callback(pulled)

    def initialize(params: lsp.InitializeParams) -> None:
        options = params.initialization_options
        if isinstance(options, dict) and isinstance(folders := options.get("trustedFolders"), list):
            server.projects.trusted = list(map(str, folders))
        server.configure(read_section(options))

    server.on_initialize.append(initialize)

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        if server.client.gives_settings:
            pull()
        if server.client.watches_files:
            watching = {"watchers": [{"globPattern": f"**/{FILE_NAME}"}]}
            wish = lsp.Registration(FILE_NAME, lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, watching)
            server.client_register_capability(lsp.RegistrationParams([wish]))

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(_: lsp.DidChangeWatchedFilesParams) -> None:
        server.configure()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed(params: lsp.DidChangeConfigurationParams) -> None:
        is_ours = isinstance(params.settings, dict) and "irls" in params.settings
        if is_ours or not server.client.gives_settings:
            accept(params.settings, is_ours)
        else:
            pull()
