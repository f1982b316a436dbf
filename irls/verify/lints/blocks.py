"""Blocks that nothing reaches, and allocas that a loop repeats."""

from collections.abc import Iterator

from irls.analysis.cfg import control_flow
from irls.ir.function import Function, per_function
from irls.ir.instructions import Alloca, calls_intrinsic
from irls.ir.module import Module
from irls.support.cancellation import checkpoint
from irls.support.patterns import regex
from irls.syntax.names import NAME
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.layout import normalized_text
from irls.verify.lints.paths import is_compiler_output, reached

_LABEL = regex(rf"\n[ \t]*+({NAME}):")
_TARGET = regex(rf"label\s*+%({NAME})")
_ALLOCA = regex(r"alloca[\s\[{<%]")
_NO_LABEL_NEXT = rf"[^\n]*+(?:\s++|;[^\n]*+)*+(?!{NAME}:|\}})"
#: Matches the last line of a terminator that is followed by neither a label nor the closing brace.
_AFTER_TERMINATOR = regex(
    r"\n[ \t]*+(?:(?:br|ret|unreachable|resume|indirectbr|catchret|cleanupret)(?=[\s,])|\])"
    rf"{_NO_LABEL_NEXT}"
)
#: The same for `invoke`, `callbr`, `catchswitch`, and a `switch` on one line.
_AFTER_LONG_TERMINATOR = {
    word: regex(rf"{word}{rest}{_NO_LABEL_NEXT}")
    for word, rest in (
        ("unwind ", "(?:label|to caller)"),
        ("callbr ", r"[^\n]*+(?:\s++to )?+"),
        ("switch ", r"[^\n]*\]"),
    )
}


def lint_blocks(module: Module, prefilter: bool) -> Iterator[Diagnostic]:
    for function in module.definitions:
        yield from _lint_function(function, is_compiler_output(module), prefilter)


@per_function
def _lint_function(function: Function, from_compiler: bool, prefilter: bool) -> list[Diagnostic]:
    checkpoint()
    if prefilter and _is_clearly_fine(normalized_text(function.entity), from_compiler):
        return []
    if not _edges_are_known(function):
        return []
    return [*_unreachable_blocks(function, from_compiler), *_allocas_in_loops(function)]


def _is_clearly_fine(text: str, from_compiler: bool) -> bool:
    """The prefilter: no block would be reported as unreachable, and only the first has allocas."""
    header, _, body = text.partition("\n")
    if not header.rstrip().endswith("{") or _AFTER_TERMINATOR.search(text):
        return False
    for word, pattern in _AFTER_LONG_TERMINATOR.items():
        if (first_use := text.find(word)) >= 0 and pattern.search(text, first_use):
            return False
    if from_compiler:  # Then only the allocas are left to check.
        first = _LABEL.match(text, len(header))
        second = _LABEL.search(text, first.end() if first else len(header))
        return second is None or not _ALLOCA.search(text, second.end())
    before, *labelled = _LABEL.split(f"\n{body}")
    if len(labelled) <= (0 if before.strip() else 2):
        return not _TARGET.search(body)
    pieces = ["", before, *labelled] if before.strip() else labelled
    names, bodies = pieces[::2], pieces[1::2]
    if any(_ALLOCA.search(each) for each in bodies[1:]):
        return False
    edges = dict(zip(names, map(_TARGET.findall, bodies), strict=True))
    return reached([names[0]], edges) == edges.keys()


def _edges_are_known(function: Function) -> bool:
    return (
        bool(function.blocks)
        and not function.body.broken
        and all(block.terminator for block in function.blocks)
    )


def _unreachable_blocks(function: Function, from_compiler: bool) -> Iterator[Diagnostic]:
    cfg = control_flow(function)
    for block in function.blocks:
        # Compilers leave dead blocks behind, but LLVM prints each of those with a label.
        if cfg.is_reachable(block) or (from_compiler and block.label is not None):
            continue
        if block.label is None:
            message = (
                "this can never run: it follows a terminator, and starts a block without label"
            )
        elif cfg.predecessors[block]:
            message = f"{block.name} can never run: only unreachable blocks branch to it"
        else:
            message = f"{block.name} can never run: nothing branches to it"
        yield warning(block.name_place, "unreachable-block", message)


def _allocas_in_loops(function: Function) -> Iterator[Diagnostic]:
    from irls.analysis.loops import loop_forest  # Few files get past the prefilter.

    if any(calls_intrinsic(call, "stackrestore") for call in function.calls):
        return  # The function frees its stack space itself.
    for alloca in function.instructions:
        if not isinstance(alloca, Alloca) or alloca.is_inalloca:
            continue
        if alloca.count and alloca.count.unsigned is None:
            continue
        if loop := loop_forest(function).innermost(alloca.block):
            message = (
                f"{alloca.name} takes more stack on each iteration; move it to the entry block"
            )
            note = Note(loop.header.name_place, "the loop starts here")
            yield warning(alloca.name_place, "alloca-in-loop", message, note)
