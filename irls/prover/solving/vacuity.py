"""Detects vacuous proofs, which hold only because anything refines an undefined source.

That is a mistake in the source, or else a gap in the model. Either way the proof is no evidence.
"""

from collections import defaultdict
from contextlib import suppress

import z3

from irls.ir.effects import Access
from irls.ir.instructions import CallBase, Dereference, Instruction
from irls.prover.proof import NotModelled, OutOfTime
from irls.prover.smt import logic
from irls.prover.smt.logic import TRUE, Term, all_of, any_of, both, negated
from irls.prover.solving.failures import Failure, Kind
from irls.prover.solving.refinement import Refinement
from irls.prover.solving.search import Model, Search, solve
from irls.prover.symbolic.memory import is_visible
from irls.semantics.calls import Ending

UNDEFINED = "the source is undefined for every input, so the proof says nothing"
POISON = "the source gives poison for every input, so the proof says nothing"


def why_vacuous(refinement: Refinement, deadline: float) -> str | None:
    """Return `UNDEFINED`, `POISON`, or None if the proof says something. Raises OutOfTime."""
    if _happens(refinement, _has_outcome(refinement), deadline):
        return None
    if solve(both(refinement.premises, refinement.placement), deadline) is None:
        raise NotModelled("these globals and allocations, which it finds no room for")
    return POISON if _happens(refinement, TRUE, deadline) else UNDEFINED


def _has_outcome(refinement: Refinement) -> Term:
    """Whether the source does anything but return poison."""
    source, result = refinement.source, refinement.results[0]
    if not result:
        return TRUE
    effects = [each.guard for each in source.calls.events if each.has_side_effects]
    effects += (
        both(each.guard, is_visible(each.pointer.block))
        for each in source.frame.accesses.recorded
        if each.access is Access.WRITE
    )
    effects += (each.guard for each in source.exits if each.ending is not Ending.RETURNS)
    return logic.either(negated(all_of(each.poison for each in result)), *effects)


def _happens(refinement: Refinement, condition: Term, deadline: float) -> bool:
    """Whether on some input the source is defined and meets `condition`, whatever it chooses."""
    if solve(both(refinement.is_run, condition), deadline) is None:
        return False
    # A use of `undef` may be what is undefined, as in a division by it.
    kinds = {each.kind for each in refinement.source.state.choices.values()}
    if kinds - {"address", "nan"} and not refinement.source.cuts:
        with suppress(OutOfTime, NotModelled):
            search = Search(refinement, [Failure(Kind.UNDEFINED, condition)])
            return search.find(Search.soon(deadline)) is not None
    return True


def always_undefined(refinement: Refinement, deadline: float) -> Instruction | None:
    """Find an access or a call that can be reached, but only on runs that are undefined."""
    is_possible = both(refinement.premises, refinement.placement)
    is_run, runs = both(is_possible, refinement.is_defined), list[Model]()
    for instruction, is_reached in _possibly_undefined(refinement).items():
        if any(z3.is_true(run.eval(is_reached, True)) for run in runs):
            continue
        if (run := solve(both(is_run, is_reached), deadline)) is not None:
            runs.append(run)
        elif solve(both(is_possible, is_reached), deadline) is not None:
            return instruction
    return None


def _possibly_undefined(refinement: Refinement) -> dict[Instruction, Term]:
    """The accesses and calls that may be undefined, each with the condition that it runs."""
    suspects = {each.at for each in refinement.source.state.undefined}
    guards: dict[Instruction, list[Term]] = defaultdict(list)
    for instruction, guard, _ in refinement.source.trace:
        if instruction in suspects and isinstance(instruction, Dereference | CallBase):
            guards[instruction].append(guard)
    return {instruction: any_of(each) for instruction, each in guards.items()}
