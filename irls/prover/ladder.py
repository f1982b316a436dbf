"""Decides a pair by trying one method after another, cheapest first, until one has an answer.

1. A simulation proves it for any number of rounds, at a cost that follows the size of the change.
2. Runs on generated inputs refute it.
3. The bounded prover does either, and gives the reason if the verdict is `unknown`.
"""

import time

from irls.analysis.loops import loop_forest
from irls.prover.comparing.identical import are_identical
from irls.prover.comparing.interfaces import why_incomparable
from irls.prover.pairs import Subject
from irls.prover.preparing.declarations import with_library_attributes
from irls.prover.preparing.inlining import with_callees_inlined
from irls.prover.proof import Limits, Proof, Verdict
from irls.prover.running.search import Runs
from irls.prover.simulation.simulate import Simulation
from irls.prover.solving.check import WITHOUT_UNDEF, check

#: Up to this many instructions and without loops, the bounded prover is exact and usually quick.
_PEEPHOLE = 24
#: The share of the time that each first try gets, and the most seconds that this may come to.
_FIRST_TRY, _LONGEST_FIRST_TRY = 0.1, 0.5
#: The most seconds for each turn of runs on a pair without loops. The solver gets the rest.
_LONGEST_RUNS = 1.5
#: The seconds spent on finding a counterexample that the debugger can step through.
_REPLAYING = 0.2
_UNLESS_UNDEF = "it holds unless an input has `undef`, which `noundef` or --no-undef rules out"


def decide(source: Subject, target: Subject, limits: Limits, needs_evidence: bool = False) -> Proof:
    """With `needs_evidence`, a proof that rests on the source being undefined gives `unknown`."""
    if are_identical(source, target):
        return Proof(Verdict.PROVED)
    if reason := why_incomparable(source, target):
        return Proof(Verdict.UNKNOWN, reason)
    return _Ladder(source, target, limits, needs_evidence).climb()


class _Ladder:
    def __init__(
        self, source: Subject, target: Subject, limits: Limits, needs_evidence: bool
    ) -> None:
        self._source, self._target = source, target
        self._limits, self._needs_evidence = limits, needs_evidence
        self._deadline = time.monotonic() + limits.seconds
        self._moment = min(limits.seconds * _FIRST_TRY, _LONGEST_FIRST_TRY)
        self._runs, self._agreed = Runs(source, target), 0

    def climb(self) -> Proof:
        source, target, bounded = self._source, self._target, None
        if is_small := _is_peephole(source) and _is_peephole(target):
            until = self._after(4 * self._moment)
            if (bounded := self._check(source, until)).verdict is not Verdict.UNKNOWN:
                return self._qualified(bounded)
            bounded = bounded if time.monotonic() < until else None
        prepared = with_library_attributes(with_callees_inlined(source, target), target)
        simulation = Simulation(prepared, target, self._limits)
        # A right pair is usually proved in a moment, and a wrong one usually refuted in one.
        for turn in range(1 if is_small else 2):
            proof = self._simulate(
                simulation, self._share(0.5) if turn else self._after(self._moment)
            )
            if proof := proof or self._run(self._share(0.3) if turn else self._after(self._moment)):
                return proof
        if proof := self._simulate(simulation, self._share(0.2 if is_small else 0.7)):
            return proof
        if not is_small and (proof := self._despite_undef(prepared) or self._run(self._share(0.4))):
            return proof
        if prepared is not source and (proof := self._check_for_proof(prepared, self._share(0.6))):
            return proof
        return self._qualified(bounded or self._check(source, self._deadline), simulation.obstacle)

    def _after(self, seconds: float) -> float:
        return min(time.monotonic() + seconds, self._deadline)

    def _share(self, share: float) -> float:
        """The end of that share of the time that is left."""
        return self._after(share * (self._deadline - time.monotonic()))

    def _check(self, source: Subject, until: float) -> Proof:
        return check(source, self._target, self._limits, self._needs_evidence, until)

    def _check_for_proof(self, source: Subject, until: float) -> Proof | None:
        proof = self._check(source, until)
        return proof if proof.verdict is Verdict.PROVED and not proof.is_vacuous else None

    def _simulate(self, simulation: Simulation, until: float) -> Proof | None:
        if not simulation.proves(until):
            return None
        return Proof(Verdict.PROVED, f"it holds {WITHOUT_UNDEF}" if self._limits.no_undef else "")

    def _despite_undef(self, source: Subject) -> Proof | None:
        """Say so if only `undef` is in the way. LLVM tolerates that, and no run shows it."""
        simulation = Simulation(source, self._target, self._limits._replace(no_undef=True))
        if self._limits.no_undef or not simulation.proves(self._share(0.4)):
            return None
        proof = self._check_for_proof(source, self._share(0.3))
        return proof or Proof(Verdict.UNKNOWN, _UNLESS_UNDEF)

    def _run(self, until: float) -> Proof | None:
        if not any(loop_forest(e.function).loops for e in (self._source, self._target)):
            until = min(until, self._after(_LONGEST_RUNS))
        found = self._runs.until(until)
        if isinstance(found, Proof):
            return found
        self._agreed = found
        return None

    def _qualified(self, proof: Proof, obstacle: str = "") -> Proof:
        """Add what the other rungs know to a verdict of the bounded prover."""
        if proof.verdict is Verdict.WRONG:
            return self._runs.replayable(proof, time.monotonic() + _REPLAYING)
        # Where loops that should match do not, a fault in a late round is likely.
        loops = {len(loop_forest(e.function).loops) for e in (self._source, self._target)}
        is_suspect = proof.verdict is Verdict.BOUNDED and bool(obstacle) and len(loops) == 1
        if proof.verdict is not Verdict.UNKNOWN and not is_suspect:
            return proof
        reason = proof.reason
        if obstacle and not _is_peephole(self._source):
            reason = (
                f"irls could not show that {obstacle}, {'but' if is_suspect else 'and'} {reason}"
            )
        if self._agreed:
            reason += f". Runs agree on {self._agreed:,} input{'s' * (self._agreed > 1)}"
        return Proof(Verdict.UNKNOWN, reason)


def _is_peephole(subject: Subject) -> bool:
    function = subject.function
    size = sum(not each.is_debug for each in function.instructions)
    return size <= _PEEPHOLE and not loop_forest(function).loops
