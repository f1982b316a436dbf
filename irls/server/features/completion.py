"""Completion and signature help."""

from lsprotocol import types as lsp

from irls.ide.completion.context import context_at
from irls.ide.completion.items import Sort, complete
from irls.ide.completion.passes import complete_pass
from irls.ide.completion.signature import signature_help
from irls.server.core import Server
from irls.server.view import View

_KINDS = {
    Sort.VALUE: lsp.CompletionItemKind.Variable,
    Sort.LABEL: lsp.CompletionItemKind.Reference,
    Sort.FUNCTION: lsp.CompletionItemKind.Function,
    Sort.GLOBAL: lsp.CompletionItemKind.Variable,
    Sort.TYPE: lsp.CompletionItemKind.Struct,
    Sort.CONSTANT: lsp.CompletionItemKind.Constant,
    Sort.KEYWORD: lsp.CompletionItemKind.Keyword,
    Sort.REFERENCE: lsp.CompletionItemKind.Reference,
}


def register(server: Server) -> None:
    options = lsp.CompletionOptions(trigger_characters=["%", "@", "!", "#", "$"])
    server.on_document(lsp.TEXT_DOCUMENT_COMPLETION, _complete, options)
    triggers = lsp.SignatureHelpOptions(trigger_characters=["(", ","])
    server.on_document(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, _signature, triggers)


def _complete(view: View, params: lsp.CompletionParams) -> lsp.CompletionList:
    offset = view.positions.offset(params.position)
    if context := context_at(view.module, offset):
        replaced, (found, is_partial) = context.replaced, complete(context)
    elif passes := complete_pass(view.module, offset):
        (replaced, found), is_partial = passes, False
    else:
        return lsp.CompletionList(is_incomplete=False, items=[])
    # Editors do not take a sigil for part of a word, so each item says what it replaces.
    word = view.positions.range(replaced)
    items = [
        lsp.CompletionItem(
            label=each.text,
            kind=view.client.completion_kind(_KINDS[each.sort]),
            detail=each.detail,
            documentation=view.client.completion_text(each.documentation),
            sort_text=f"{index:04}",
            text_edit=lsp.TextEdit(word, each.text),
            additional_text_edits=[view.positions.text_edit(each.edit)] if each.edit else None,
        )
        for index, each in enumerate(found)
    ]
    return lsp.CompletionList(is_incomplete=is_partial, items=items)


def _signature(view: View, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
    context = context_at(view.module, view.positions.offset(params.position))
    if context is None or (found := signature_help(context)) is None:
        return None
    label, width = found.label, view.positions.width
    parameters = [
        lsp.ParameterInformation(
            (width(label[:start]), width(label[:end]))
            if view.client.takes_label_offsets
            else label[start:end]
        )
        for start, end in found.parameters
    ]
    documentation = view.client.signature_text(found.documentation)
    signature = lsp.SignatureInformation(label, documentation, parameters)
    return lsp.SignatureHelp([signature], active_signature=0, active_parameter=found.active)
