"""Encodes refinement as a list of failures: conditions under which the target differs wrongly."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import z3

from irls.ir.instructions import CallBase
from irls.prover.comparing.annotations import objection
from irls.prover.comparing.globals import Globals
from irls.prover.pairs import Subject
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    Lanes,
    merged,
)
from irls.prover.smt.logic import (
    FALSE,
    Term,
    all_of,
    any_of,
    both,
    equal,
    implies,
    negated,
)
from irls.prover.smt.rules import REWRITING
from irls.prover.solving.failures import Failure, Kind
from irls.prover.solving.memories import MemoryComparison
from irls.prover.solving.new_accesses import NewAccesses
from irls.prover.solving.unchecked import annotation_failures, header_approximations
from irls.prover.symbolic.calls import CallEvent
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import LOCAL, InitialState
from irls.prover.symbolic.memory import Memory, is_visible
from irls.prover.symbolic.placement import may_newly_share, placement
from irls.prover.symbolic.state import OUTCOMES, Approximation, State
from irls.semantics.calls import Ending

#: For these, the language reference allows more NaNs than the preferred and the propagated ones.
_WITH_OWN_NANS = "sparc", "wasm", "nvptx", "mips"


class Refinement:
    """Executes both functions from one initial state, and compares their behaviour.

    A counterexample satisfies `premises`, `source_completes` and the condition of some failure.
    """

    def __init__(
        self,
        source: Subject,
        target: Subject,
        unroll: int,
        may_be_undef: Collection[str],
        is_abstract: bool,
        deadline: float,
        follows_counts: bool = False,
        vscale: int | None = None,
    ) -> None:
        globals_ = Globals(source, target)
        self.initial = initial = InitialState(source, target, globals_, vscale)
        self.may_be_undef = may_be_undef
        rewrites = any(
            each.fast_math & REWRITING or "!fpmath" in each.attachments
            for each in target.function.instructions
        )

        def frame_of(subject: Subject, is_source: bool) -> Frame:
            has_own_nans = (subject.module.triple or "").startswith(_WITH_OWN_NANS)
            state = State(deadline, is_abstract, may_be_undef, is_source, has_own_nans)
            return Frame(subject, Memory(initial, subject.module, state, rewrites))

        self.source = Execution(frame_of(source, True), None, unroll, follows_counts)
        self.target = Execution(frame_of(target, False), self.source, unroll, follows_counts)
        self.executions = self.source, self.target
        self._share_constants()
        self.source.run()
        self._read_twice_if_needed()
        self.target.run()
        #: For the `id` of each source call, the conditions under which the target makes it too.
        self._made_too: dict[int, list[Term]] = defaultdict(list)
        self.approximations: list[Approximation] = []
        self.results = [_result(each) for each in self.executions]
        self.memory = MemoryComparison(self.source, self.target)
        differences = globals_.differences()
        accesses = NewAccesses(self.source, self.target, self.memory.block, self.memory.address)
        failures = (
            *self._failures(),
            self._leak(),
            *accesses.failures(),
            *annotation_failures(self.source, self.target, differences),
        )
        self.failures = [each for each in failures if each.condition is not FALSE]
        #: Whether either function runs past the unrolling limit.
        self.is_cut = logic.either(self.source.is_cut, self.target.is_cut)
        self.is_defined = negated(any_of(each.condition for each in self.source.state.undefined))
        #: Whether the source has done nothing undefined, as far as it was followed.
        self.source_binds = negated(any_of(self._excuses()))
        self.source_completes = both(self.source_binds, negated(self.source.is_cut))
        #: The constraints on the addresses of the source's allocations. It may choose any that meet
        #: them.
        self.placement = placement(self.source.memory)
        possible, certain = (self._layout(reuses) for reuses in (True, False))
        self.premises = both(possible, *initial.axioms)
        #: Whether the inputs and the source's choices make a run that is possible and defined.
        self.is_run = both(self.is_defined, self.premises, self.placement)
        self.approximations += [e for each in self.executions for e in each.state.approximations]
        self.approximations += [*self.memory.approximations, *accesses.approximations]
        self.approximations += header_approximations(self.source, self.target, differences)
        self._approximate_nans()
        if not possible.eq(certain):
            reason = "two objects at one address, after a `free` or a merge of constants"
            self.approximations.append(Approximation(negated(certain), reason))

    def failures_before_cuts(self) -> list[Failure]:
        """The differences in the calls that the source makes before it runs past the limit."""

        def is_early(epoch: Term) -> Term:
            cuts = self.source.cuts
            return logic.simplified(any_of(both(e.guard, z3.ULT(epoch, e.epoch)) for e in cuts))

        found = [
            each._replace(condition=both(each.condition, is_early(each.subject.epoch)))
            for each in self.failures
            if isinstance(each.subject, CallEvent) and each.subject.has_side_effects
        ]
        found += (Failure(Kind.ENDING, both(e.guard, is_early(e.epoch))) for e in self.target.exits)
        return [each for each in found if each.condition is not FALSE]

    def _share_constants(self) -> None:
        """Let each side know the constants that either names, since a pointer may lead to one."""
        for each in self.executions:
            each.instructions.encode_constants()
        for one, other in (self.executions, self.executions[::-1]):
            for number, contents in other.memory.constants.items():
                if number not in one.memory.constants:
                    own = [one.memory.uninitialized() if e.undefs else e for e in contents]
                    one.memory.constants[number] = own

    def _read_twice_if_needed(self) -> None:
        """See `InitialState.observed`.

        A float's choices are everywhere, so they count only against `undef` that is not an input's.
        """
        state, events = self.source.state, self.source.calls.events
        kinds = {each.kind for each in state.lasting_choices if each.input != OUTCOMES}
        of_floats = {"nan", "sign", "way"} if self.may_be_undef else set()
        self.initial.reads_twice = bool(kinds - of_floats)
        events[:] = (
            e._replace(arguments=self.initial.observed(e.arguments, state)) for e in events
        )

    def _excuses(self) -> Iterator[Term]:
        """Yield the conditions under which the source is undefined, so that any target will do.

        The model fixes what a callee answers before the source makes its choices, though a real
        one could answer differently once it has seen them. So undefined behaviour that rests on a
        choice counts only if the target makes the same calls up to there.
        """
        source = self.source
        lasting = {each.name for each in source.state.lasting_choices}
        for condition, _, step, _ in source.state.undefined:
            earlier = [e for e in source.calls.events if e.has_side_effects and e.step <= step]
            if earlier and lasting and lasting & logic.choices_in(condition):
                made = all_of(implies(e.guard, any_of(self._made_too[id(e)])) for e in earlier)
                reason = "how a callee responds to a choice of the source"
                self.approximations.append(Approximation(both(condition, negated(made)), reason))
                yield both(condition, made)
            else:
                yield condition

    def _layout(self, reuses: bool) -> Term:
        """Where the target's blocks and those from outside may lie."""
        memory = self.source.memory
        is_gone = (lambda block: negated(memory.is_alive(block))) if reuses else None
        return both(placement(self.target.memory, reuses), self.initial.separation(is_gone))

    def _failures(self) -> Iterator[Failure]:
        source, target = self.executions
        ends = negated(target.is_cut)
        yield Failure(Kind.UNDEFINED, any_of(each.condition for each in target.state.undefined))
        for event in target.calls.events:
            yield from self._of_event(event)
        alike = (
            both(one.guard, other.guard, equal(one.epoch, other.epoch))
            for one in source.exits
            for other in target.exits
            if one.ending == other.ending
        )
        is_plain = not any(
            each.calls.events or any(e.ending is not Ending.RETURNS for e in each.exits)
            for each in self.executions
        )
        yield Failure(Kind.ENDING, FALSE if is_plain else both(ends, negated(any_of(alike))))
        returns, unwinds = (
            all_of(each.ends(ending) for each in self.executions)
            for ending in (Ending.RETURNS, Ending.UNWINDS)
        )
        yield Failure(Kind.RESULT, both(returns, negated(self.initial.refines(*self.results))))
        self._approximate_provenance(*self.results)
        may_share = may_newly_share(source.memory, target.memory, self.memory.block)
        yield Failure(
            Kind.UNCHECKED, may_share, "who sees that two objects may now share an address"
        )
        versions = [(len(e.memory.log), len(e.memory.lifetime_log)) for e in self.executions]
        if self.memory.may_differ(*versions):
            is_left = both(
                is_visible(self.memory.block), negated(source.memory.is_stack(self.memory.block))
            )
            is_seen = both(logic.either(returns, unwinds), is_left)
            yield Failure(Kind.MEMORY, both(is_seen, self.memory.differs(*versions)))

    def _leak(self) -> Failure:
        """Where the source's output is open, the target's could reveal what it may not capture."""
        pairs = [*zip(*self.results, strict=False), *self.memory.compared]
        for event in self.target.calls.events if self.target.frame.may_leak else ():
            for _, other in self.target.calls.counterparts(event):
                pairs += zip(other.arguments, event.arguments, strict=True)
        is_open = any_of(both(old.poison, negated(new.poison)) for old, new in pairs)
        if any(each.kind in ("undef", "freeze") for each in self.source.state.choices.values()):
            is_open = logic.TRUE
        condition = both(any_of(self.target.frame.may_leak), is_open)
        return Failure(Kind.UNCHECKED, condition, "whether the target keeps to `captures`")

    def _of_event(self, event: CallEvent) -> Iterator[Failure]:
        """A target call fails if no source call matches it, or if the callee sees other memory."""
        is_open, differs, objections = event.guard, [], []
        for match, other in self.target.calls.counterparts(event):
            is_matched = both(is_open, match)
            is_read = other.footprint.reads(self.memory.block)
            is_used = logic.either(is_read, (other.footprint.writes or _never)(self.memory.block))
            changed = FALSE
            if is_used is not FALSE and self.memory.may_differ(other.version, event.version):
                changed = both(is_used, self.memory.differs(other.version, event.version, is_read))
                differs.append(both(is_matched, changed))
            self._made_too[id(other)].append(both(is_matched, negated(changed)))
            subject = f"how {event.at.description} depends on the size of an object"
            is_resized = self._is_resized(other, event)
            objections.append(Failure(Kind.UNCHECKED, both(is_matched, is_resized), subject))
            if found := objection(other.unchecked, event.unchecked):
                subject = f"whether the target may {found} for {event.at.description}"
                objections.append(Failure(Kind.UNCHECKED, is_matched, subject))
            if other.unchecked != event.unchecked:
                reason = f"what {event.at.description} promises"
                self.approximations.append(Approximation(is_matched, reason))
            is_open = both(is_open, negated(match))
        for each in self.source.calls.events:
            if each.signature == event.signature:
                self._approximate_provenance(each.arguments, event.arguments)
            ways = [(e.signature, e.has_side_effects) for e in (each, event)]
            if ways[0] != ways[1] and _callee(each) and _callee(each) == _callee(event):
                reason = f"what the changed attributes of {event.at.description} mean"
                self.approximations.append(Approximation(is_open, reason))
        yield Failure(Kind.CALL, FALSE if event.is_speculatable else is_open, event)
        yield Failure(Kind.MEMORY, any_of(differs), event)
        yield from objections

    def _is_resized(self, old: CallEvent, new: CallEvent) -> Term:
        """Whether an argument's object has shrunk, or for a call without side effects, grown.

        Even a callee that accesses no memory can tell, by `inbounds` or `llvm.objectsize`.
        """
        source, target = (each.memory for each in self.executions)
        sizes = (
            (source.extent(one).size, target.extent(other).size, one.block != 0)
            for one, other in zip(old.arguments, new.arguments, strict=True)
            if source.locals and isinstance(one.extra, z3.BitVecRef)
            if logic.simplified(one.block & LOCAL != 0) is not FALSE
        )
        return any_of(
            logic.simplified(both(has, z3.UGT(was, now) if old.has_side_effects else was != now))
            for was, now, has in sizes
        )

    def _approximate_nans(self) -> None:
        """The model picks a NaN's bits once, though each use of an `undef` could give others."""
        if self.may_be_undef and any(e.kind == "nan" for e in self.source.state.choices.values()):
            passed = (lane for event in self.target.calls.events for lane in event.arguments)
            floats = (e for e in (*self.results[1], *passed) if isinstance(e.extra, z3.FPRef))
            is_nan = any_of(z3.fpIsNaN(each.extra) for each in floats)
            self.approximations.append(Approximation(is_nan, "the NaNs that come from `undef`"))

    def _approximate_provenance(self, source: Lanes, target: Lanes) -> None:
        """LLVM itself puts null for a pointer that equals it, and forgets what one is based on."""
        for old, new in zip(source, target, strict=False):
            if isinstance(old.extra, z3.BitVecRef) and not old.extra.eq(new.extra):
                is_loose = logic.either(old.bits == 0, old.block == new.block)
                differs = both(self.initial.only_provenance_differs(old, new), is_loose)
                reason = "the provenance of a pointer that equals another, or null"
                self.approximations.append(Approximation(differs, reason))


def _callee(event: CallEvent) -> tuple[object, ...]:
    """Whom it calls directly, and with arguments of which types. Empty for any other event."""
    if isinstance(op := event.at, CallBase) and op.callee_name:
        return op.callee_name, *(each.type for each in op.arguments)
    return ()


def _never(block: Term) -> Term:
    return FALSE


def _result(execution: Execution) -> Lanes:
    returns = [(e.guard, e.value) for e in execution.exits if e.ending is Ending.RETURNS]
    return execution.frame.initial.observed(merged(returns), execution.state) if returns else ()
