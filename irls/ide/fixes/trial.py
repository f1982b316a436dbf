"""Trying a fix on a copy of the module."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate

from irls.ide.fixes.base import Fix
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.syntax.source import Change
from irls.syntax.text import Edit, apply_edits
from irls.verify.checks import Checker
from irls.verify.codes import OWN_CODES
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_UNAVAILABLE = "llvm-unavailable"
#: These warnings say that LLVM has dropped or has not seen part of the module.
AS_BAD_AS_ERRORS = "debug-info", _UNAVAILABLE


class Shift:
    """Where offsets end up after some edits."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
        self._ends = [each.end for each in self.edits]
        self._growth = [0, *accumulate(len(e.text) - (e.end - e.start) for e in self.edits)]

    def __call__(self, offset: int) -> int:
        return offset + self._growth[bisect_right(self._ends, offset)]


def cures(
    fix: Fix,
    fault: Diagnostic,
    known: Sequence[Diagnostic],
    module: Module,
    verifier: Verifier | None,
) -> bool:
    """Whether a fix removes its fault and adds no error to those `known`. False if in doubt.

    Without a verifier, our own checks look only at what the fix touches, which is always quick.
    """
    shift = Shift(fix.edits)
    copy, change = module.edited(_as_one(shift.edits, module))
    if verifier := working(verifier, known):
        found = diagnose(copy, verifier, lints=not fault.is_error)
    elif fault.code in OWN_CODES and copy.types is module.types and _keeps_names(change):
        untouched = {fault.place.entity}.difference(change.old)
        found = Checker().check([*change.new, *untouched], copy)
    else:
        return False
    return not unexpected(found, copy, {fault}, known, module, shift)


def working(verifier: Verifier | None, known: Iterable[Diagnostic]) -> Verifier | None:
    """The verifier, unless it has failed on the module itself."""
    return None if any(each.code == _UNAVAILABLE for each in known) else verifier


def unexpected(
    found: Iterable[Diagnostic],
    copy: Module,
    fixed: Collection[Diagnostic],
    known: Iterable[Diagnostic],
    module: Module,
    shift: Shift,
) -> list[Diagnostic]:
    """What is `found` in an edited copy although it is new, or was meant to be `fixed`."""
    codes = {*AS_BAD_AS_ERRORS, *(each.code for each in fixed)}
    allowed = Counter(
        (each.code, shift(module.source.span_of(each.place).start))
        for each in known
        if each not in fixed
    )
    left = []
    for each in found:
        key = each.code, copy.source.span_of(each.place).start
        if allowed[key]:
            allowed[key] -= 1
        elif each.is_error or each.code in codes:
            left.append(each)
    return left


def _as_one(edits: list[Edit], module: Module) -> Edit:
    start, end = edits[0].start, edits[-1].end
    within = [Edit(each.start - start, each.end - start, each.text) for each in edits]
    return Edit(start, end, apply_edits(module.source.slice(start, end), within))


def _keeps_names(change: Change) -> bool:
    old, new = ({name for each in side for name in each.names} for side in (change.old, change.new))
    return old <= new
