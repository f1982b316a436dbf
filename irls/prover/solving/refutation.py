"""Decides whether a solver's model shows a real difference, and makes it easy to read."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

import z3

from irls.ir.types import FloatType, IntegerType
from irls.prover.proof import NotModelled, OutOfTime, Proof, Verdict
from irls.prover.replay import shows_difference
from irls.prover.smt import logic
from irls.prover.smt.logic import FALSE, Term, both, constant, negated
from irls.prover.solving.counterexample import CounterexampleBuilder
from irls.prover.solving.refinement import Refinement
from irls.prover.solving.search import QUICK_SECONDS, Model, Search
from irls.prover.symbolic.state import Approximation

_SAMPLES = 6


def find_quickly(search: Search, deadline: float) -> Model | None:
    """Search briefly, hide products, then try a few inputs. Raises OutOfTime if none decides."""
    with suppress(OutOfTime):
        return search.find(Search.soon(deadline))
    with suppress(OutOfTime):
        if search.is_proved_without_products(Search.soon(deadline)):
            return None
    random = Random(0)
    inputs = [each for listed in search.refinement.initial.inputs for each in listed]
    numbers = [each.lane for each in inputs if each.lane.extra is None]
    for round_ in range(_SAMPLES if numbers else 0):
        values = [_sample(random, round_, lane.bits.size()) for lane in numbers]
        sample = (
            both(negated(e.poison), e.bits == v) for e, v in zip(numbers, values, strict=True)
        )
        with suppress(OutOfTime):
            if (model := search.find(Search.soon(deadline, _SAMPLES), *sample)) is not None:
                return model
    raise OutOfTime


def _sample(random: Random, round_: int, width: int) -> Term:
    number = random.choice([random.getrandbits(width), random.randrange(-3, 9)])
    return constant(round_ if round_ < 2 else number, width)


def refutation(search: Search, model: Model, deadline: float, needs_undef: bool) -> Proof:
    """Turn a model into a verdict, or raise NotModelled.

    It is `wrong` only for a counterexample that avoids every approximation, and that the
    interpreter does not contradict.
    """
    refinement = search.refinement
    approximations = [each for each in refinement.approximations if each.condition is not FALSE]
    is_certain = negated(logic.any_of(each.condition for each in approximations))
    if (certain := search.find(deadline, is_certain) if approximations else model) is None:
        raise NotModelled(_unavoidable(approximations, search, model, deadline).reason)
    builder = CounterexampleBuilder(search, _simplest(search, certain, is_certain, deadline))
    counterexample, executions = builder.counterexample, refinement.executions
    uninterpreted = [what for each in executions for what in each.state.uninterpreted]
    is_shown = None
    vscale = refinement.initial.vscale
    if not vscale and (uninterpreted or not any(each.calls.events for each in executions)):
        is_shown = shows_difference(*refinement.initial.subjects, counterexample)
    # The interpreter may make other choices and start from other memory than the solver's
    # model. A run that shows no difference then refutes nothing.
    may_differ = search.choices or any(each.frame.accesses.recorded for each in executions)
    if not is_shown and may_differ and not uninterpreted:
        is_shown = None
    if uninterpreted and (
        not is_shown or any(e.kind != "nan" for e in search.choices) or "0x" in builder.reason
    ):
        raise NotModelled(uninterpreted[0])
    if is_shown is False and not (search.others or refinement.initial.sees_addresses):
        reason = f"the solver says that {builder.reason}, but a run does not show it"
        return Proof(Verdict.UNKNOWN, reason)
    reason = builder.reason + builder.remark_on_undef(needs_undef)
    if vscale:
        reason = f"with a vscale of {vscale}, {reason}"
    if uninterpreted:
        reason += (
            f". A run confirms a difference, but these values of {uninterpreted[0]} are made up"
        )
    return Proof(Verdict.WRONG, reason, counterexample._replace(is_replayed=bool(is_shown)))


def _unavoidable(
    approximations: Sequence[Approximation], search: Search, model: Model, deadline: float
) -> Approximation:
    """Find the first that no counterexample avoids along with those before it."""

    def rules_out(count: int) -> bool:
        avoided = negated(logic.any_of(each.condition for each in approximations[: count + 1]))
        return search.find(Search.soon(deadline, 1 / 4), avoided) is None

    with suppress(OutOfTime, NotModelled):
        return approximations[bisect_left(range(len(approximations) - 1), True, key=rules_out)]
    met = (each for each in approximations if search.holds(each.condition, model))
    return next(met, approximations[0])


def _simplest(search: Search, model: Model, required: Term, deadline: float) -> Model:
    """Make a counterexample easier to read, by adding each preference that can be met."""
    accepted, until = [required], min(time.monotonic() + 3 * QUICK_SECONDS, deadline)
    for preference in _preferences(search.refinement):
        with suppress(OutOfTime, NotModelled):
            is_met = z3.is_true(model.eval(preference, True))
            found = model if is_met else search.find(Search.soon(until), *accepted, preference)
            if found is not None:
                model = found
                accepted.append(preference)
    return model


def _preferences(refinement: Refinement) -> Iterator[Term]:
    """Yield the conditions that make inputs easy to read: first no poison, then small numbers."""
    inputs = [each for listed in refinement.initial.inputs for each in listed][:32]
    yield from (negated(each.lane.poison) for each in inputs)
    yield from (negated(each.is_undef) for each in inputs if each.name in refinement.may_be_undef)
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
            yield each.lane.block != 0
            yield bits == refinement.initial.extent(z3.simplify(each.lane.block)).base
    if refinement.memory.compared:
        yield z3.ULT(
            refinement.memory.address - refinement.initial.extent(refinement.memory.block).base, 16
        )
