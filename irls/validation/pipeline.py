"""Validates the steps of a pipeline: proofs on all cores, and the results in order."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import count, groupby
from typing import NamedTuple

from irls.explore.log import Run
from irls.explore.steps import UNREPORTED
from irls.explore.trace import Trace
from irls.ir.module import Module
from irls.prover.proof import Change, Limits, Proof, Verdict
from irls.prover.prover import Prover
from irls.support.graphs import closure
from irls.support.parallel import in_order
from irls.validation.blame import Blame
from irls.validation.evidence import Evidence, Validation, weighed
from irls.validation.standings import Standings
from irls.validation.steps import Cutter, Step

_STRENGTH = Verdict.WRONG, Verdict.UNKNOWN, Verdict.BOUNDED, Verdict.PROVED


class Checked(NamedTuple):
    #: None for a step that is not among those listed.
    number: int | None
    step: Step
    validation: Validation

    @property
    def title(self) -> str:
        return _title(self.number, self.step)


class Pipeline:
    def __init__(
        self, trace: Trace, prover: Prover, limits: Limits, listed: Sequence[Run] | None = None
    ) -> None:
        """With `listed`, steps are numbered by that list of the passes that change the function."""
        self._prover, self._limits = prover, limits
        self._cutter, self._blame = Cutter(trace), Blame(trace)
        #: Complete once all the steps have been taken.
        self.standings = Standings(self._cutter.callees, self._cutter.input, trace.subject.function)
        self._counter = count(1) if listed is None else None
        self._listed = dict(enumerate(listed or (), 1))

    def steps(self) -> Generator[Checked, None, None]:
        """Raises ExploreError, after the steps that came before the failure."""
        with (
            closing(self._cutter.steps()) as steps,
            closing(in_order(self._proved, steps, self._prover.jobs)) as proofs,
        ):
            for step, proof in _with_callers(proofs):
                # That another function's pass has aligned a variable, say, is not worth a line.
                if step.run is UNREPORTED and not step.is_own and proof.verdict is Verdict.PROVED:
                    self.standings.add(step, Evidence.PROVED, step.run.name)
                    continue
                number = self._number(step)
                self._blame.note(step, number)
                found = weighed(proof, partial(self._blame.of, step))
                self.standings.add(step, found.evidence, _title(number, step))
                if found.evidence is Evidence.PROVED and step.assumed:
                    names = ", ".join(step.assumed)
                    found = found._replace(reason=f"it takes LLVM's word for the library's {names}")
                # A run shows which pass is at fault, but not in which of its functions.
                if found.evidence is Evidence.WRONG and proof.verdict is not Verdict.WRONG:
                    step = step._replace(function=step.run.function)
                yield Checked(number, step, found)

    def _number(self, step: Step) -> int | None:
        if self._counter:
            return next(self._counter)
        for number, run in self._listed.items() if step.is_own or step.run.ordinal else ():
            if (run.ordinal, run.name) == (step.run.ordinal, step.run.name):
                del self._listed[number]
                return number
        return None

    def _proved(self, step: Step) -> tuple[Step, Proof]:
        if isinstance(step.question, Proof):
            return step, step.question
        before, after, is_partial = step.question
        assert step.function
        changes = [Change(step.function, None)]
        (proof,) = self._prover.prove_changes(
            changes, Module.of(before), Module.of(after), self._limits
        )
        if proof.verdict is Verdict.WRONG and is_partial:
            return step, Proof(Verdict.UNKNOWN, "it may rest on what the rest of the module does")
        return step, proof


def _with_callers(proofs: Iterable[tuple[Step, Proof]]) -> Iterator[tuple[Step, Proof]]:
    """A step that assumes something of its arguments waits for its callers', and is no better."""
    for _, of_moment in groupby(proofs, lambda each: each[0].moment):
        found: dict[str | None, Proof] = {}
        held: list[tuple[Step, Proof]] = []
        for step, proof in of_moment:
            if step.function not in found or proof.verdict is not Verdict.PROVED:
                found[step.function] = proof
            if held or step.callers:
                held.append((step, proof))
            else:
                yield step, proof
        callers = {step.function: step.callers for step, _ in held}
        for step, proof in held:
            for caller in closure(step.callers, lambda each: callers.get(each, ())):  # noqa: B023
                verdict = found.get(caller, proof).verdict
                if _STRENGTH.index(verdict) < _STRENGTH.index(proof.verdict):
                    reason = f"it rests on what {caller} passes, whose step is {verdict}"
                    proof = Proof(max(verdict, Verdict.UNKNOWN, key=_STRENGTH.index), reason)
            yield step, proof


def _title(number: int | None, step: Step) -> str:
    return f"step {number}, {step.run.name}" if number else step.run.name
