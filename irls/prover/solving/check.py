"""Runs the queries that lead from a pair of functions to a verdict."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from random import Random

import z3

from irls.ir.function import Function
from irls.ir.instructions import CallBase, FloatBinary
from irls.ir.layout import UnsizedError
from irls.ir.types import FloatType, IntegerType, scalar
from irls.prover.identical import are_identical
from irls.prover.proof import Limits, NotModelled, Proof, Verdict
from irls.prover.replay import shows_difference
from irls.prover.smt import logic
from irls.prover.smt.logic import Term, both, constant, negated
from irls.prover.solving.counterexample import CounterexampleBuilder
from irls.prover.solving.refinement import Kind, Refinement
from irls.prover.solving.search import Model, OutOfTime, Search, solve
from irls.prover.solving.vacuity import why_vacuous
from irls.prover.symbolic.annotations import abi_of
from irls.prover.symbolic.initial_state import Subject
from irls.semantics.annotations import attribute_annotations

#: The time for a quick query: the first try at a search, or one attempt to simplify a
#: counterexample.
_QUICK_SECONDS = 0.3
_SAMPLES = 6
_UNLESS_UNDEF = ". It holds unless an argument is `undef`, which `noundef` would rule out"


def check(source: Subject, target: Subject, limits: Limits, needs_evidence: bool = False) -> Proof:
    """Decide whether `target` refines `source`.

    With `needs_evidence`, a proof that rests on the source being undefined gives `unknown`.
    """
    if are_identical(source, target):
        return Proof(Verdict.PROVED)
    if source.function.function_type != target.function.function_type:
        return Proof(Verdict.UNKNOWN, "the two functions have different types")
    if _interface(source.function) != _interface(target.function):
        return Proof(Verdict.UNKNOWN, "the two functions are called in different ways")
    if source.module.layout.description != target.module.layout.description:
        return Proof(Verdict.UNKNOWN, "the two modules have different data layouts")
    check = _Check(source, target, limits, needs_evidence)
    try:
        return check.verdict()
    except (NotModelled, UnsizedError) as missing:
        return Proof(Verdict.UNKNOWN, f"irls has no model of {missing}")
    except OutOfTime:
        return Proof(
            Verdict.UNKNOWN, f"the solver found no answer in {limits.seconds:g} s{check.progress}"
        )


def _interface(function: Function) -> list[str]:
    """The calling convention, and the ABI attributes of the result and of each parameter."""
    result = function.result_attributes
    values = result, *(each.attributes for each in function.parameters)
    return [result.calling_convention, *map(abi_of, values)]


class _Check:
    def __init__(
        self, source: Subject, target: Subject, limits: Limits, needs_evidence: bool
    ) -> None:
        self.needs_evidence = needs_evidence
        self.source, self.target, self.limits = source, target, limits
        self.deadline = time.monotonic() + limits.seconds
        self.progress = ""

    def verdict(self) -> Proof:
        plain = self._prove_abstractly() or self._search(set())
        if not plain.refinement.source.state.is_abstract:
            # One stage may be hard to prove while a later one has an easy counterexample, so try
            # each briefly before giving any the full time.
            hard = []
            for stage in self._stages(plain):
                try:
                    if proof := self._refute(*stage, self._find_quickly(stage[0])):
                        return proof
                except OutOfTime:
                    hard.append(stage)
            for search, may_be_undef in hard:
                self.progress = _UNLESS_UNDEF if may_be_undef else ""
                if proof := self._refute(search, may_be_undef, search.find(self.deadline)):
                    return proof
        self.progress, refinement = "", plain.refinement
        for annotation in (each for each in refinement.failures if each.kind is Kind.ANNOTATION):
            if Search(refinement, [annotation]).find(self.deadline) is not None:
                raise NotModelled(f"whether the target may promise {annotation.subject}")
        is_run = both(refinement.is_defined, refinement.premises, refinement.placement)
        reason = f"it holds where no loop goes round more than {self.limits.unroll} times"
        if self.needs_evidence and (why := why_vacuous(refinement, self.deadline)):
            return Proof(Verdict.UNKNOWN, why)
        with suppress(OutOfTime):
            if solve(both(is_run, refinement.is_cut), self.deadline) is None:
                return Proof(Verdict.PROVED)
            if solve(both(is_run, negated(refinement.is_cut)), self.deadline) is None:
                reason += ", but no run ends so soon, so no result was compared"
        return Proof(Verdict.BOUNDED, reason)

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
        plain, until = (
            self._search(set(), is_abstract=True),
            time.monotonic() + self.limits.seconds / 4,
        )
        with suppress(OutOfTime):
            if all(search.find(until) is None for search, _ in self._stages(plain)):
                return plain
        return None

    def _search(self, may_be_undef: set[str], is_abstract: bool = False) -> Search:
        refinement = Refinement(
            self.source, self.target, self.limits.unroll, may_be_undef, is_abstract
        )
        return Search(refinement, [e for e in refinement.failures if e.kind is not Kind.ANNOTATION])

    def _stages(self, plain: Search) -> Iterator[tuple[Search, set[str]]]:
        """Yield the searches to run, each with the inputs that may be `undef` in it.

        The first has none, which is cheaper. The second adds only those that the target reads more
        than once, since a single read of `undef` is no different from an ordinary argument.
        """
        yield plain, set()
        is_abstract = plain.refinement.source.state.is_abstract
        names = {
            each.name
            for parameter, listed in zip(
                self.source.function.parameters, plain.refinement.initial.inputs, strict=True
            )
            if not any(
                annotation.forbids_poison
                for annotation in attribute_annotations(parameter.attributes)
            )
            for each in listed
        }
        if names:
            search = self._search(names, is_abstract)
            readings = Counter(each.kind for each in search.others)
            if repeated := {name for name in names if readings[f"input {name}"] > 1}:
                yield search if repeated == names else self._search(repeated, is_abstract), repeated

    def _refute(self, search: Search, may_be_undef: set[str], model: Model | None) -> Proof | None:
        """Turn the solver's model, if any, into a verdict.

        It is `wrong` only for a counterexample that avoids every approximation, and that the
        interpreter does not contradict.
        """
        if model is None:
            return None
        refinement = search.refinement
        is_certain = negated(logic.any_of(each.condition for each in refinement.approximations))
        certain = search.find(self.deadline, is_certain) if refinement.approximations else model
        if certain is None:
            first = CounterexampleBuilder(search, model, may_be_undef)
            raise NotModelled(
                next(
                    (e.reason for e in refinement.approximations if first.holds(e.condition)),
                    refinement.approximations[0].reason,
                )
            )
        builder = CounterexampleBuilder(
            search, self._simplest(search, certain, is_certain), may_be_undef
        )
        counterexample = builder.counterexample
        uninterpreted = [
            what for each in refinement.executions for what in each.state.uninterpreted
        ]
        is_shown = None
        if uninterpreted or not any(each.calls.events for each in refinement.executions):
            is_shown = shows_difference(self.source, self.target, counterexample)
        # The interpreter may make other choices and start from other memory than the solver's
        # model. A run that shows no difference then refutes nothing.
        may_differ = search.choices or any(each.frame.accesses for each in refinement.executions)
        if not is_shown and may_differ and not uninterpreted:
            is_shown = None
        if uninterpreted and (
            not is_shown or any(e.kind != "nan" for e in search.choices) or "0x" in builder.reason
        ):
            raise NotModelled(uninterpreted[0])
        if is_shown is False and not (search.others or refinement.initial.sees_addresses):
            return Proof(
                Verdict.UNKNOWN,
                f"the solver says that {builder.reason}, but a run does not show it",
            )
        return Proof(
            Verdict.WRONG, builder.reason, counterexample._replace(is_replayed=bool(is_shown))
        )

    def _find_quickly(self, search: Search) -> Model | None:
        """Search briefly, then try a few concrete inputs. Raises OutOfTime if neither decides."""
        with suppress(OutOfTime):
            return search.find(self._soon())
        random = Random(0)
        inputs = [each for listed in search.refinement.initial.inputs for each in listed]
        numbers = [each.lane for each in inputs if each.lane.extra is None]
        for round_ in range(_SAMPLES if numbers else 0):
            values = [_sample(random, round_, lane.bits.size()) for lane in numbers]
            sample = (
                both(negated(e.poison), e.bits == v) for e, v in zip(numbers, values, strict=True)
            )
            with suppress(OutOfTime):
                if (model := search.find(self._soon(_SAMPLES), *sample)) is not None:
                    return model
        raise OutOfTime

    def _soon(self, share: int = 1) -> float:
        return min(time.monotonic() + _QUICK_SECONDS / share, self.deadline)

    def _simplest(self, search: Search, model: Model, *constraints: Term) -> Model:
        """Make a counterexample easier to read, by adding each preference that can be met."""
        accepted, until = (
            list(constraints),
            min(time.monotonic() + 3 * _QUICK_SECONDS, self.deadline),
        )
        for preference in _preferences(search.refinement):
            with suppress(OutOfTime, NotModelled):
                is_met = z3.is_true(model.eval(preference, True))
                if (
                    found := model
                    if is_met
                    else search.find(min(self._soon(), until), *accepted, preference)
                ) is not None:
                    model = found
                    accepted.append(preference)
        return model


def _sample(random: Random, round_: int, width: int) -> Term:
    number = random.choice([random.getrandbits(width), random.randrange(-3, 9)])
    return constant(round_ if round_ < 2 else number, width)


def _preferences(refinement: Refinement) -> Iterator[Term]:
    """Yield the conditions that make inputs easy to read: first no poison, then small numbers."""
    inputs = [each for listed in refinement.initial.inputs for each in listed][:32]
    yield from (negated(each.lane.poison) for each in inputs)
    yield from (negated(each.is_undef) for each in inputs)
    for each in inputs:
        bits, type_ = each.lane.bits, each.scalar.type
        if isinstance(type_, IntegerType):
            limits = (n for n in (1 << 15, 127, 8) if n >> type_.bits - 1 == 0)
            yield from (both(bits >= -limit, bits <= limit) for limit in limits)
            yield bits >= 0
        elif isinstance(type_, FloatType):
            yield logic.part(bits, 0, type_.precision - 3) == 0
            yield (
                logic.part(bits, type_.bits - 1 - type_.exponent_bits, type_.exponent_bits)
                == (1 << type_.exponent_bits - 1) - 1
            )
        else:
            yield bits == refinement.initial.extent(z3.simplify(each.lane.block)).base
