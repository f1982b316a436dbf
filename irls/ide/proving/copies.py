"""Sets up a pair: two copies of a function, of which the user then changes the second."""

from collections.abc import Sequence
from itertools import count

from irls.ide.actions import ActionError
from irls.ide.proving.findings import rewrites_in
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.llvm.verifier import Verifier
from irls.rewrite.debug_info import drop_debug_info
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import bare_name, spell
from irls.syntax.text import Edit, apply_edits
from irls.verify.diagnostic import Diagnostic
from irls.verify.gate import pass_gate


def function_to_copy(
    offset: int, module: Module, diagnostics: Sequence[Diagnostic]
) -> Function | None:
    """The definition whose header is there, unless it is in a pair already."""
    place = module.source.place_at(offset)
    function = module.function_of(place.entity)
    if not (function and function.is_definition and place.start <= function.place.end):
        return None
    is_paired = any(function in each for each in rewrites_in(module))
    return None if is_paired or _obstacle(function, module, diagnostics) else function


def add_pair(
    name: str, module: Module, diagnostics: Sequence[Diagnostic], verifier: Verifier | None
) -> list[Edit]:
    """Raises ActionError or GateError."""
    function = module.function(name)
    if not (function and function.is_definition):
        raise ActionError(f"the file defines no {name}")
    if obstacle := _obstacle(function, module, diagnostics):
        raise ActionError(obstacle)
    rewriter = Rewriter(module)
    for each in names_of_copies(name, module):
        draft = rewriter.clone(function, each)
        # Nothing calls them, so a pass would delete them if they were internal.
        draft.header.remove([draft.header.result_attributes["internal"]])
        drop_debug_info(draft, module)
    edits = rewriter.edits()
    pass_gate(module, diagnostics, Module.of(apply_edits(module.source.text, edits)), verifier)
    return edits


def _obstacle(function: Function, module: Module, diagnostics: Sequence[Diagnostic]) -> str | None:
    if any(each.is_error and each.place.entity is function.entity for each in diagnostics):
        return f"{function.name} has errors"
    if function.body.broken or function.is_broken:
        return f"irls cannot read all of {function.name}"
    if function.spells("indirectbr"):
        return "a copy would jump to the blocks of the original"
    return "split-file cuts this file into several modules" if parts_of(module) else None


def names_of_copies(name: str, module: Module) -> list[str]:
    """Those that `add_pair` gives to the source and the target."""
    stem = bare_name(name)
    endings = (f"{stem}.{number}" if number else stem for number in count())
    pairs = ([spell("@", f"{side}_{ending}") for side in ("src", "tgt")] for ending in endings)
    return next(names for names in pairs if not any(map(module.entity, names)))
