"""All the fixes that need no human to choose them, as `--check --fix` applies them."""

from collections.abc import Callable

from irls.ide.fixes import only_reading
from irls.ir.module import Module
from irls.llvm.judge import Judge
from irls.syntax.outline import Entity
from irls.syntax.text import Edit, Span, apply_edits
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_MOST_ROUNDS = 100

#: Of a module's diagnostics, those that the user wants to hear of.
Choice = Callable[[list[Diagnostic], Module], list[Diagnostic]]


def fix_everything(module: Module, judge: Judge | None, choose: Choice) -> tuple[Module, list[str]]:
    """The result, and the titles. A fix is tried alone, so a round takes one for each entity."""
    titles: list[str] = []
    for _ in range(_MOST_ROUNDS):
        known = diagnose(module, judge)
        edits: list[Edit] = []
        touched: set[Entity] = set()
        for fault in choose(known, module):
            if fault.place.entity in touched or not (
                fix := only_reading(fault, known, module, judge)
            ):
                continue
            reached = {
                each
                for edit in fix.edits
                for each in module.source.entities_in(Span(edit.start, edit.end))
            }
            if touched.isdisjoint(reached):
                touched |= {fault.place.entity, *reached}
                edits += fix.edits
                titles.append(fix.title)
        if not edits:
            break
        module = Module.of(apply_edits(module.source.text, edits))
    return module, titles
