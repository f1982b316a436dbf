"""Runs the queries that lead from a pair of functions to a verdict."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from irls.ir.instructions import CallBase, FloatBinary, Freeze
from irls.ir.layout import UnsizedError
from irls.ir.types import FloatType, scalar
from irls.prover.comparing.identical import are_identical
from irls.prover.comparing.interfaces import why_incomparable
from irls.prover.pairs import Subject
from irls.prover.proof import Limits, NotModelled, OutOfTime, Proof, Verdict
from irls.prover.smt import logic
from irls.prover.smt.logic import both, negated
from irls.prover.solving import vacuity
from irls.prover.solving.failures import Kind
from irls.prover.solving.refinement import Refinement
from irls.prover.solving.refutation import find_quickly, refutation
from irls.prover.solving.scales import Scales, scales_for
from irls.prover.solving.search import Model, Search, solve
from irls.prover.symbolic.calls import CallEvent
from irls.prover.symbolic.state import MEMORY, OUTCOMES, RESULTS
from irls.semantics.annotations import attribute_annotations

_UNLESS_UNDEF = ". It holds unless an input has `undef`, which `noundef` or --no-undef rules out"
WITHOUT_UNDEF = "if arguments, memory and the results of calls hold no `undef`"


def check(
    source: Subject,
    target: Subject,
    limits: Limits,
    needs_evidence: bool = False,
    deadline: float | None = None,
) -> Proof:
    """Decide whether `target` refines `source`.

    With `needs_evidence`, a proof that rests on the source being undefined gives `unknown`.
    """
    if are_identical(source, target):
        return Proof(Verdict.PROVED)
    if reason := why_incomparable(source, target):
        return Proof(Verdict.UNKNOWN, reason)
    check = _Check(source, target, limits, needs_evidence)
    check.deadline = deadline or check.deadline
    scales = scales_for(source, target)
    return _at_each(scales, check) if scales else check.proof()


def _at_each(scales: Scales, check: "_Check") -> Proof:
    proofs = []
    for check.vscale in scales.values:
        proofs.append(proof := check.proof())
        if proof.verdict in (Verdict.WRONG, Verdict.UNKNOWN):
            return proof
    if not scales.are_enough:
        tried = ", ".join(map(str, scales.values))
        reason = f"irls has no model of code that depends on vscale. It holds where that is {tried}"
        return Proof(Verdict.UNKNOWN, reason)
    return min(proofs, key=lambda each: (each.verdict is Verdict.PROVED, each.is_vacuous))


class _Check:
    def __init__(
        self, source: Subject, target: Subject, limits: Limits, needs_evidence: bool
    ) -> None:
        self.needs_evidence = needs_evidence
        self.source, self.target, self.limits = source, target, limits
        self.deadline = time.monotonic() + limits.seconds
        #: What has been shown so far, for the message if no verdict is reached.
        self.progress = ""
        #: Whether a loop with a constant count was cut short, and whether those are now followed.
        self._cuts_a_count = self._follows_counts = False
        self.vscale: int | None = None

    def proof(self) -> Proof:
        """Unroll up to the limit first, since a count may be too large to follow."""
        self._follows_counts = False
        proof = self._attempt()
        if self._cuts_a_count and proof.verdict in (Verdict.BOUNDED, Verdict.UNKNOWN):
            self._follows_counts = True
            if (longer := self._attempt()).verdict is not Verdict.UNKNOWN:
                return longer
        return proof

    def _attempt(self) -> Proof:
        self.progress = ""
        try:
            return self._verdict()
        except (NotModelled, UnsizedError) as missing:
            reason = f"irls has no model of {missing}"
        except OutOfTime:
            reason = f"the solver found no answer in {self.limits.seconds:g} s"
        return Proof(Verdict.UNKNOWN, reason + self.progress)

    def _verdict(self) -> Proof:
        if not (plain := self._prove_abstractly()):
            plain = self._search(set(), False, self.deadline)
            if proof := self._refute(plain):
                return proof
        self.progress = ""
        encodings = [plain.refinement]
        # A `freeze` of an input with `undef` opens more paths, and so do calls that disagree.
        names = self._varying_inputs(plain.refinement)
        ops = (op for each in (self.source, self.target) for op in each.function.instructions)
        if OUTCOMES in names or (names and any(isinstance(op, Freeze) for op in ops)):
            is_abstract = plain.refinement.source.state.is_abstract
            encodings.append(self._search(names, is_abstract, self.deadline).refinement)
        for each in encodings:
            self._require_checked(each)
        is_complete = all(map(self._is_complete, encodings))
        if not is_complete and any(map(self._differs_before_cut, encodings)):
            # That is not `wrong`, since the source may yet be undefined in a later round.
            rounds = f"a loop goes round more than {self.limits.unroll} times"
            return Proof(Verdict.UNKNOWN, f"the calls differ on a run where {rounds}")
        return self._qualified(plain.refinement, is_complete)

    def _differs_before_cut(self, refinement: Refinement) -> bool:
        if not (failures := refinement.failures_before_cuts()):
            return False
        return Search(refinement, failures, includes_cuts=True).find(self.deadline) is not None

    def _refute(self, plain: Search) -> Proof | None:
        """Look for a counterexample, first without `undef` in the inputs and then with it.

        One may be hard to prove while the other has an easy counterexample, so each is tried
        briefly before either gets the full time.
        """
        with_undef, is_plain_open, is_undef_open = None, True, True
        with suppress(OutOfTime):
            if proof := self._refuted(plain, find_quickly):
                return proof
            is_plain_open = False
        if is_plain_open:
            with suppress(OutOfTime, NotModelled):
                with_undef = self._with_undef(plain, Search.soon(self.deadline, 1 / 3))
                if with_undef and (proof := self._refuted(with_undef, find_quickly, False)):
                    return proof
                is_undef_open = False
            if proof := self._refuted(plain, Search.find):
                return proof
        self.progress = _UNLESS_UNDEF
        if not is_undef_open or not (
            with_undef := with_undef or self._with_undef(plain, self.deadline)
        ):
            return None
        if OUTCOMES in with_undef.refinement.may_be_undef:
            self.progress = ""
        if not is_plain_open:
            with suppress(OutOfTime):
                return self._refuted(with_undef, find_quickly)
        return self._refuted(with_undef, Search.find)

    def _refuted(
        self, search: Search, find: Callable[[Search, float], Model | None], is_needed: bool = True
    ) -> Proof | None:
        """`is_needed` says that there is no counterexample without the search's `undef`, if any."""
        model = find(search, self.deadline)
        return None if model is None else refutation(search, model, self.deadline, is_needed)

    def _require_checked(self, refinement: Refinement) -> None:
        """Raise NotModelled if the target may rely on something that the source does not."""
        unchecked = [each for each in refinement.failures if each.kind is Kind.UNCHECKED]
        if not unchecked:
            return
        search = Search(refinement, unchecked)
        # The source may not avoid these failures by a choice that leads to one of the others.
        if search.choices:
            search = Search(refinement, refinement.failures)
        if (model := search.find(self.deadline)) is not None:
            met = (each for each in unchecked if search.holds(each.condition, model))
            raise NotModelled(next(met, unchecked[0]).subject)

    def _is_complete(self, refinement: Refinement) -> bool:
        """Whether every defined run is known to end within the unrolling limit."""
        with suppress(OutOfTime):
            return solve(both(refinement.is_run, refinement.is_cut), self._halfway()) is None
        return False

    def _qualified(self, refinement: Refinement, is_complete: bool) -> Proof:
        """Say how much it means that there is no counterexample."""
        is_run, source = refinement.is_run, refinement.source
        assumed = [WITHOUT_UNDEF] if self.limits.no_undef else []
        if not is_complete:
            # The search would pick a choice that runs past the limit, and compare nothing.
            chosen = {e.name for e in source.state.choices.values() if e.kind != "address"}
            if chosen and chosen & logic.choices_in(source.is_cut):
                raise NotModelled("a loop whose rounds depend on `freeze` or `undef`")
            rounds = f"no loop goes round more than {self.limits.unroll} times"
            if solve(both(is_run, negated(refinement.is_cut)), self.deadline) is None:
                return Proof(Verdict.UNKNOWN, f"there is no run on which {rounds}")
            return Proof(Verdict.BOUNDED, ", and ".join([f"it holds where {rounds}", *assumed]))
        why = vacuity.why_vacuous(refinement, self.deadline)
        # A provenance that the model has only guessed may be why the source looks undefined.
        if self.needs_evidence or refinement.source.frame.accesses.follow_a_guess:
            if why == vacuity.UNDEFINED:
                return Proof(Verdict.UNKNOWN, "irls finds the source undefined on every input")
            if op := vacuity.always_undefined(refinement, self.deadline):
                path = f"every path through {op.description}"
                return Proof(Verdict.UNKNOWN, f"irls finds the source undefined on {path}")
        if why:
            return Proof(Verdict.PROVED, why, is_vacuous=True)
        return Proof(Verdict.PROVED, "".join(f"it holds {each}" for each in assumed))

    def _halfway(self) -> float:
        return (time.monotonic() + self.deadline) / 2

    def _prove_abstractly(self) -> Search | None:
        """Try a proof with floating-point arithmetic as uninterpreted functions.

        Returns the search of the first stage if all stages are proved, and otherwise None.
        """
        ops = self.source.function.instructions
        if not any(
            isinstance(e, FloatBinary | CallBase) and isinstance(scalar(e.type), FloatType)
            for e in ops
        ):
            return None
        plain = self._search(set(), True, self.deadline)
        until = time.monotonic() + self.limits.seconds / 4
        with suppress(OutOfTime, NotModelled):
            if plain.find(until) is None:
                with_undef = self._with_undef(plain, until)
                return None if with_undef and with_undef.find(until) is not None else plain
        return None

    def _search(self, may_be_undef: set[str], is_abstract: bool, deadline: float) -> Search:
        subjects, unroll = (self.source, self.target), self.limits.unroll
        refinement = Refinement(
            *subjects,
            unroll,
            may_be_undef,
            is_abstract,
            deadline,
            self._follows_counts,
            self.vscale,
        )
        self._cuts_a_count |= any(e.is_counted for run in refinement.executions for e in run.cuts)
        return Search(refinement, [e for e in refinement.failures if e.kind is not Kind.UNCHECKED])

    def _with_undef(self, plain: Search, deadline: float) -> Search | None:
        """Encode the pair again, with `undef` in the inputs that the target reads more than once.

        Returns None if there are none. A single read of `undef` is just an ordinary value.
        """
        is_abstract = plain.refinement.source.state.is_abstract
        if not (names := self._varying_inputs(plain.refinement)):
            return None
        search = self._search(names, is_abstract, deadline)
        readings = Counter(each.input for each in search.others)
        if not (repeated := {name for name in names if readings[name] > 1}):
            return None
        return search if repeated == names else self._search(repeated, is_abstract, deadline)

    def _varying_inputs(self, refinement: Refinement) -> set[str]:
        """Name the inputs that may give another value each time that they are read."""
        names = set() if self.limits.no_undef else _may_be_undef(refinement)
        pure = Counter(e.signature for e in refinement.target.calls.events if _is_pure_call(e))
        return names | {OUTCOMES} if max(pure.values(), default=0) > 1 else names


def _is_pure_call(event: CallEvent) -> bool:
    return isinstance(event.at, CallBase) and bool(event.at.name) and not event.has_side_effects


def _may_be_undef(refinement: Refinement) -> set[str]:
    """Name the inputs that may have `undef` bits, and that the target may read."""
    source, target = refinement.executions
    names = {
        each.name
        for parameter, listed in zip(
            source.function.parameters, refinement.initial.inputs, strict=True
        )
        if not any(each.forbids_poison for each in attribute_annotations(parameter.attributes))
        for each in listed
    }
    if any(each.frame.accesses.recorded for each in (source, target)):
        names.add(MEMORY)
    if any(each.at.name for each in target.calls.events):
        names.add(RESULTS)
    return names
