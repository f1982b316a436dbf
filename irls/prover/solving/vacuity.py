"""Detects vacuous proofs, which hold only because anything refines an undefined source.

A gap in the model can make a correct source look undefined, so such a proof is no evidence.
"""

from collections import defaultdict

import z3

from irls.ir.instructions import CallBase, Dereference, Instruction
from irls.prover.smt.logic import Term, any_of, both
from irls.prover.solving.refinement import Refinement
from irls.prover.solving.search import solve


def why_vacuous(refinement: Refinement, deadline: float) -> str | None:
    """Explain why a proof is vacuous, or return None if it is not. Raises OutOfTime.

    It is not if the source has a defined run through each reachable access and call.
    """
    if not refinement.source.state.undefined:
        return None
    is_possible = both(refinement.premises, refinement.placement)
    is_run = both(is_possible, refinement.is_defined)
    if (first := solve(is_run, deadline)) is None:
        return "irls finds the source undefined on every input, so there is nothing to compare"
    runs = [first]
    for instruction, is_reached in _possibly_undefined(refinement).items():
        if any(z3.is_true(run.eval(is_reached, True)) for run in runs):
            continue
        if (run := solve(both(is_run, is_reached), deadline)) is not None:
            runs.append(run)
        elif solve(both(is_possible, is_reached), deadline) is not None:
            path = f"every path through {instruction.description}"
            return f"irls finds the source undefined on {path}, so those were not compared"
    return None


def _possibly_undefined(refinement: Refinement) -> dict[Instruction, Term]:
    """The accesses and calls that may be undefined, each with the condition that it runs."""
    suspects = {each.at for each in refinement.source.state.undefined}
    guards: dict[Instruction, list[Term]] = defaultdict(list)
    for instruction, guard, _ in refinement.source.trace:
        if instruction in suspects and isinstance(instruction, Dereference | CallBase):
            guards[instruction].append(guard)
    return {instruction: any_of(each) for instruction, each in guards.items()}
