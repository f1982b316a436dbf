"""What the client has declared. Every handler asks here, and assumes nothing else of it."""

from collections.abc import Sequence
from typing import Any

from lsprotocol import types as lsp

from irls.ide.wording.plain import plain_text

_Symbol, _Item = lsp.SymbolKind, lsp.CompletionItemKind
#: For the kinds that the protocol's first version lacked.
_OLDER_SYMBOLS = {
    _Symbol.Struct: _Symbol.Class,
    _Symbol.Object: _Symbol.Constant,
    _Symbol.Key: _Symbol.Field,
}
_OLDER_ITEMS = {_Item.Struct: _Item.Class, _Item.Constant: _Item.Value}


class Client:
    def __init__(self, capabilities: lsp.ClientCapabilities) -> None:
        def declared(path: str) -> Any:
            found: object = capabilities
            for name in path.split("."):
                found = found.get(name) if isinstance(found, dict) else getattr(found, name, None)
            return found

        def has(path: str) -> bool:
            return bool(declared(path))

        def listed(path: str) -> Sequence[Any]:
            return found if isinstance(found := declared(path), list | tuple) else ()

        self.gives_settings = has("workspace.configuration")
        self.watches_files = has("workspace.did_change_watched_files.dynamic_registration")
        self.applies_edits = has("workspace.apply_edit")
        self.shows_documents = has("window.show_document.support")
        self.refreshes_lenses = has("workspace.code_lens.refresh_support")
        self.refreshes_hints = has("workspace.inlay_hint.refresh_support")
        # Neovim declares only resource operations, which come in no other form.
        versions = declared("workspace.workspace_edit.document_changes")
        has_operations = has("workspace.workspace_edit.resource_operations")
        self._checks_versions = has_operations if versions is None else versions
        #: Those of our commands that it implements.
        self.commands = listed("experimental.irlsCommands")

        action = "text_document.code_action"
        self.shows_disabled_actions = has(f"{action}.disabled_support")
        keeps_data = has(f"{action}.data_support")
        self.resolves_edits = keeps_data and "edit" in listed(
            f"{action}.resolve_support.properties"
        )
        #: If not, an action must be a command. Only a literal can be disabled or have data.
        self.takes_action_literals = (
            has(f"{action}.code_action_literal_support")
            or self.shows_disabled_actions
            or keeps_data
        )

        signature = "text_document.signature_help.signature_information"
        self.takes_label_offsets = has(f"{signature}.parameter_information.label_offset_support")
        self._signature_formats = listed(f"{signature}.documentation_format")
        self._hover_formats = listed("text_document.hover.content_format")
        self._item_formats = listed("text_document.completion.completion_item.documentation_format")

        symbol = "text_document.document_symbol"
        self.nests_symbols = has(f"{symbol}.hierarchical_document_symbol_support")
        self._symbol_kinds = listed(f"{symbol}.symbol_kind.value_set")
        self._workspace_kinds = listed("workspace.symbol.symbol_kind.value_set")
        self._item_kinds = listed("text_document.completion.completion_item_kind.value_set")

    def workspace_edit(
        self, uri: str, version: int, edits: list[lsp.TextEdit]
    ) -> lsp.WorkspaceEdit:
        """With the version if it can be, so that the client turns it down if the user typed on."""
        if not self._checks_versions:
            return lsp.WorkspaceEdit(changes={uri: edits})
        document = lsp.OptionalVersionedTextDocumentIdentifier(uri, version)
        return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(document, edits)])

    def hover_text(self, markdown: str) -> lsp.MarkupContent:
        return _markup(markdown, self._hover_formats)

    def completion_text(self, markdown: str | None) -> lsp.MarkupContent | str | None:
        return _documentation(markdown, self._item_formats)

    def signature_text(self, markdown: str | None) -> lsp.MarkupContent | str | None:
        return _documentation(markdown, self._signature_formats)

    def symbol_kind(self, kind: lsp.SymbolKind) -> lsp.SymbolKind:
        return kind if kind in self._symbol_kinds else _OLDER_SYMBOLS.get(kind, kind)

    def workspace_symbol_kind(self, kind: lsp.SymbolKind) -> lsp.SymbolKind:
        return kind if kind in self._workspace_kinds else _OLDER_SYMBOLS.get(kind, kind)

    def completion_kind(self, kind: lsp.CompletionItemKind) -> lsp.CompletionItemKind:
        return kind if kind in self._item_kinds else _OLDER_ITEMS.get(kind, kind)


def _markup(markdown: str, formats: Sequence[str]) -> lsp.MarkupContent:
    """`formats` are in the order of the client's preference."""
    if next((each for each in formats if each in ("markdown", "plaintext")), None) == "markdown":
        return lsp.MarkupContent(lsp.MarkupKind.Markdown, markdown)
    return lsp.MarkupContent(lsp.MarkupKind.PlainText, plain_text(markdown))


def _documentation(markdown: str | None, formats: Sequence[str]) -> lsp.MarkupContent | str | None:
    if not markdown:
        return None
    return _markup(markdown, formats) if formats else plain_text(markdown)
