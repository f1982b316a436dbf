"""Trying a fix on a copy of the module."""

from collections import Counter
from collections.abc import Sequence

from irls.ide.fixes.base import Fix
from irls.ir.module import Module
from irls.llvm.judge import Judge
from irls.syntax.source import Change
from irls.syntax.text import Edit, apply_edits
from irls.verify.checks import Checker
from irls.verify.codes import OWN_CODES
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_UNAVAILABLE = "llvm-unavailable"


def cures(
    fix: Fix, fault: Diagnostic, known: Sequence[Diagnostic], module: Module, judge: Judge | None
) -> bool:
    """Whether a fix removes its fault and adds no error to those `known`. False if in doubt.

    Without a judge, our own checks look at just what the fix touches, which is quick in any file.
    """
    edits = sorted(fix.edits, key=lambda edit: (edit.start, edit.end))
    copy, change = module.edited(_as_one(edits, module))
    if judge and not any(each.code == _UNAVAILABLE for each in known):
        found = diagnose(copy, judge, lints=not fault.is_error)
    elif fault.code in OWN_CODES and copy.types is module.types and _keeps_names(change):
        untouched = {fault.place.entity}.difference(change.old)
        found = Checker().check([*change.new, *untouched], copy)
    else:
        return False
    allowed = Counter(
        (each.code, _offset_after(module.source.span_of(each.place).start, edits))
        for each in known
        if each != fault
    )
    return allowed >= Counter(
        (each.code, copy.source.span_of(each.place).start)
        for each in found
        if each.is_error or each.code in (fault.code, "debug-info", _UNAVAILABLE)
    )


def _as_one(edits: list[Edit], module: Module) -> Edit:
    start, end = edits[0].start, edits[-1].end
    within = [Edit(each.start - start, each.end - start, each.text) for each in edits]
    return Edit(start, end, apply_edits(module.source.slice(start, end), within))


def _keeps_names(change: Change) -> bool:
    old, new = ({name for each in side for name in each.names} for side in (change.old, change.new))
    return old <= new


def _offset_after(offset: int, edits: list[Edit]) -> int:
    return offset + sum(len(e.text) - (e.end - e.start) for e in edits if e.end <= offset)
