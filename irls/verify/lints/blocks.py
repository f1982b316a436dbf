"""Blocks that nothing reaches, and allocas that a loop repeats."""

import re
from collections.abc import Iterator

from irls.analysis.cfg import control_flow
from irls.analysis.loops import loop_forest
from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import Alloca
from irls.ir.module import Module
from irls.support.cancellation import checkpoint
from irls.support.patterns import regex
from irls.syntax.names import NAME, canonical
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.layout import screened_text
from irls.verify.lints.paths import reached

_LABEL = regex(rf"\n[ \t]*+({NAME}):")
_TARGET = regex(rf"label\s*+%({NAME})")
_ALLOCA = regex(r"alloca\s")
_AFTER_TERMINATOR = regex(
    r"\n[ \t]*+(?:br|ret|unreachable|resume|indirectbr)(?=[\s,])[^\n]*+(?:\s++|;[^\n]*+)*+"
    rf"(?!{NAME}:|\}})"
)
_PREDS = regex(rf"[ \t]*+; (?:No predecessors!|preds = (%{NAME}(?:, %{NAME})*))")


def lint_blocks(module: Module) -> Iterator[Diagnostic]:
    for function in module.definitions:
        yield from _lint_function(function)


@per_function
def _lint_function(function: Function) -> list[Diagnostic]:
    checkpoint()
    if _is_clear(screened_text(function.entity)) or not _edges_are_known(function):
        return []
    return [*_unreachable_blocks(function), *_allocas_in_loops(function)]


def _is_clear(text: str) -> bool:
    """Whether the text shows that each block is reached, and that only the first has allocas."""
    header, _, body = text.partition("\n")
    if not header.rstrip().endswith("{") or _AFTER_TERMINATOR.search(text):
        return False
    before, *labelled = _LABEL.split(f"\n{body}")
    if len(labelled) <= (0 if before.strip() else 2):
        return not _TARGET.search(body)
    pieces = ["", before, *labelled] if before.strip() else labelled
    names, bodies = pieces[::2], pieces[1::2]
    if any(_ALLOCA.search(each) for each in bodies[1:]):
        return False
    edges = dict(zip(names, map(_TARGET.findall, bodies), strict=True))
    known_dead = [n for n, b in zip(names, bodies, strict=True) if "No predecessors!" in b[:80]]
    return reached([names[0], *known_dead], edges) == edges.keys()


def _edges_are_known(function: Function) -> bool:
    return (
        bool(function.blocks)
        and not function.body.broken
        and all(block.terminator for block in function.blocks)
    )


def _unreachable_blocks(function: Function) -> Iterator[Diagnostic]:
    cfg = control_flow(function)
    dead = [block for block in function.blocks if not cfg.is_reachable(block)]
    # Compilers leave dead blocks behind. One that LLVM printed as such is no slip of the user's.
    excused = reached([block for block in dead if _has_true_preds(block)], cfg.successors)
    for block in dead:
        if block in excused:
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


def _has_true_preds(block: Block) -> bool:
    """Whether its `; preds =` comment is there and up to date."""
    comment = _PREDS.match(block.function.entity.text, block.name_place.end)
    if comment is None:
        return False
    listed = {canonical(name) for name in re.findall(f"%{NAME}", comment[1] or "")}
    cfg = control_flow(block.function)
    # If the user cut off a loop, the comments after its header are still true.
    return listed == {each.name for each in cfg.predecessors[block]} and (
        not listed or all(each.offset >= block.offset for each in cfg.predecessors[block])
    )


def _allocas_in_loops(function: Function) -> Iterator[Diagnostic]:
    if "@llvm.stackrestore" in function.entity.text:  # The stack is being managed by hand.
        return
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
