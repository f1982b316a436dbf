"""Receives the settings, in each of the three ways that clients give them."""

from dataclasses import replace
from typing import Any

from lsprotocol import types as lsp

from irls.server.core import Server
from irls.settings.editor import read_section


def register(server: Server) -> None:
    def accept(section: Any) -> None:
        if section:
            server.configure(replace(server.defaults, **read_section(section)))

    def pull() -> None:
        workspace = server.client_capabilities.workspace
        if workspace and workspace.configuration:
            params = lsp.ConfigurationParams([lsp.ConfigurationItem(section="irls")])
            server.workspace_configuration(params, lambda sections: accept(sections[0]))

    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        accept(params.initialization_options)

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        pull()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed(params: lsp.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and "irls" in params.settings:
            accept(params.settings)
        else:
            pull()
