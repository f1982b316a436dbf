"""Work that is done ahead of the first keystrokes, which would otherwise wait for it."""

from lsprotocol import types as lsp

from irls.ir.module import Module
from irls.server.protocol import Protocol
from irls.syntax.grammar import llvm_grammar
from irls.syntax.outline import Kind
from irls.verify.checks.entity import check_entity
from irls.verify.lints import lint

_SAMPLE_SIZE = 80
#: Characters. It bounds the work, and longer functions have much the same statements.
_LONGEST_FUNCTION = 5_000


def load_checks() -> None:
    """So that the first request need not share the interpreter with their loading."""
    llvm_grammar()
    lint(Module.of(""))


def convert_a_keystroke(protocol: Protocol) -> None:
    """pygls generates the code that converts a type of message when it first meets one."""
    nowhere = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
    change = lsp.DidChangeTextDocumentParams(
        lsp.VersionedTextDocumentIdentifier(0, ""),
        [lsp.TextDocumentContentChangePartial(nowhere, "")],
    )
    diagnostics = lsp.PublishDiagnosticsParams("", [lsp.Diagnostic(nowhere, "")])
    incoming = protocol._serialize_message(lsp.DidChangeTextDocumentNotification(change))
    protocol.structure_message(incoming)
    protocol._serialize_message(lsp.PublishDiagnosticsNotification(diagnostics))


def check_a_sample(module: Module) -> None:
    """Fill the caches with the shapes of statement and the types that this file has most of.

    A file that LLVM accepts has not been parsed. Running the grammar on each new shape would slow
    the first keystroke in each function.
    """
    short = [
        entity
        for entity in module.entities
        if entity.kind is Kind.DEFINE and len(entity.text) <= _LONGEST_FUNCTION
    ]
    for entity in short[:: len(short) // _SAMPLE_SIZE + 1]:
        check_entity(entity, module, keep=False)
