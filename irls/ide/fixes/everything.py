"""All the fixes that need no human to choose them, as `--check --fix` applies them.

Checking a copy takes as long as checking the file, so the fixes are tried in batches.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from irls.ide.fixes import readings_of
from irls.ide.fixes.batches import Attempt, Checked, into_batches, try_batch
from irls.ide.fixes.trial import working
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.syntax.text import Span
from irls.verify.codes import OWN_CODES
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_MOST_ROUNDS = 100

#: Of a module's diagnostics, those that the user wants to hear of.
Choice = Callable[[list[Diagnostic], Module], list[Diagnostic]]


def fix_everything(
    module: Module, verifier: Verifier | None, choose: Choice
) -> tuple[Checked, int]:
    """The result, and the number of fixes. A round may uncover faults for the next one."""

    @lru_cache(maxsize=1)
    def check(text: str) -> Checked:
        copy = Module.of(text)
        return Checked(copy, diagnose(copy, verifier))

    current, count = Checked(module, diagnose(module, verifier)), 0
    for _ in range(_MOST_ROUNDS):
        faults = choose(current.diagnostics, current.module)
        if not working(verifier, current.diagnostics):  # Nothing could confirm any other cure.
            faults = [each for each in faults if each.code in OWN_CODES]
        curing = _curing(_attempts(faults, current.module), current, check)
        cures_of = Counter(each.fault for each in curing)
        batches = into_batches(each for each in curing if cures_of[each.fault] == 1)
        chosen = batches[0] if batches else []
        while chosen:  # Fixes that are right apart may be wrong together.
            outcome = try_batch(chosen, current, check)
            if len(outcome.cured) == len(chosen):
                current, count = outcome.result, count + len(chosen)
                break
            chosen = outcome.cured + outcome.unclear[::2]
        if not chosen:
            break
    return current, count


def _attempts(faults: Iterable[Diagnostic], module: Module) -> Iterator[Attempt]:
    source, seen = module.source, set()
    for fault in faults:
        if (cause := _cause_of(fault)) in seen:
            continue
        seen.add(cause)
        for fix in readings_of(fault, module):
            span = Span(min(e.start for e in fix.edits), max(e.end for e in fix.edits))
            if fault.code == "numbering":  # Another fix in the function might use an old number.
                start = source.start_of(fault.place.entity)
                span = Span(start, start + len(fault.place.entity.text))
            yield Attempt(fix, fault, span)


def _cause_of(fault: Diagnostic) -> object:
    """One fix cures all the faults that have the same cause."""
    if fault.code == "numbering":
        return fault.place.entity
    if fault.code == "undefined" and fault.place.text.startswith("@"):
        return fault.place.text
    return fault


def _curing(
    attempts: Iterable[Attempt], before: Checked, check: Callable[[str], Checked]
) -> list[Attempt]:
    curing = []
    batches = into_batches(attempts)
    for batch in batches:  # It grows as we go.
        _, cured, unclear = try_batch(batch, before, check)
        curing += cured
        # Neighbours are the likeliest to share the blame, so they part first.
        batches += filter(None, (unclear[::2], unclear[1::2]))
    return curing
