"""Constant expressions that LLVM has removed become instructions."""

from irls.analysis.refusal import refusal_of, refuse
from irls.ir.constants import Constant
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.old_forms import removed_expressions
from irls.ir.values import Value
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.render import render
from irls.syntax.outline import Entity, Place
from irls.syntax.source import Source
from irls.syntax.text import Edit, apply_edits
from irls.transforms.ssa.expand_constexpr import Expand, require_computable
from irls.verify.checks.flow import check_flow
from irls.verify.checks.names import check_locals
from irls.verify.checks.structure import check_function_syntax


def with_instructions(entity: Entity, edits: list[Edit], module: Module) -> str:
    """The text of a function after the edits, which must leave it in today's grammar."""
    edited = Source.of(apply_edits(entity.text, edits)).entities[0]
    function = Function(edited, module.types)
    _require_whole(function, entity, edits)
    draft = FunctionDraft(function, module.source.newline)
    for instruction in function.instructions:
        positions = [at for at, each in enumerate(instruction.operands) if _has_removed(each)]
        for use in map(instruction.use, positions):
            if refusal := refusal_of(require_computable, use, module):
                node = removed_expressions(instruction.statement, use.syntax.node)[0]
                place = instruction.at(instruction.statement.token_span(node.first))
                removed = f"LLVM has removed the constant expression '{place.text}'"
                refuse(_before(place, entity, edits), f"{removed}, and {refusal.reason}")
        if positions:
            Expand(instruction, positions, _has_removed).apply_to(draft)
    return render(draft).text


def _has_removed(value: Value) -> bool:
    written = value.syntax if isinstance(value, Constant) else None
    return bool(written and removed_expressions(written.statement, written.node))


def _require_whole(function: Function, original: Entity, edits: list[Edit]) -> None:
    """A draft takes for granted what LLVM could not check in the input."""
    checked = (*check_function_syntax(function), *check_locals(function), *check_flow(function))
    if fault := next((each for each in checked if each.is_error), None):
        reason = f"an error would remain: {fault.message}"
        refuse(_before(fault.place, original, edits), reason)


def _before(place: Place, original: Entity, edits: list[Edit]) -> Place:
    """Where a place was before the edits."""
    start = place.start
    for edit in sorted(edits):
        if start < edit.start + len(edit.text):
            start = min(start, edit.start)
            break
        start += edit.end - edit.start - len(edit.text)
    return Place(original, start, min(start + place.end - place.start, len(original.text)))
