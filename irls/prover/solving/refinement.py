"""Encodes refinement as a list of failures: conditions under which the target differs wrongly."""

from collections.abc import Collection, Iterator
from enum import Enum, auto
from typing import NamedTuple

from irls.prover.smt import logic
from irls.prover.smt.lanes import BLOCK_BITS, TAG_BITS, Lane, Lanes, merged, refines
from irls.prover.smt.logic import (
    FALSE,
    TRUE,
    Term,
    all_of,
    any_of,
    both,
    equal,
    negated,
    variable,
)
from irls.prover.smt.rules import REWRITING
from irls.prover.symbolic.annotations import IRRELEVANT_TO_BODY, excluded_effects
from irls.prover.symbolic.calls import RETURNS, UNWINDS, CallEvent
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import LOCAL, SHARED, InitialState, Subject
from irls.prover.symbolic.memory import Memory, is_visible
from irls.prover.symbolic.state import Approximation, State


class Kind(Enum):
    UNDEFINED = auto()
    CALL = auto()
    ENDING = auto()
    RESULT = auto()
    MEMORY = auto()
    #: The target adds an annotation that the model cannot check. This gives `unknown`, never
    #: `wrong`.
    ANNOTATION = auto()


class Failure(NamedTuple):
    kind: Kind
    condition: Term
    subject: CallEvent | str | None = None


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
    ) -> None:
        self.initial = initial = InitialState(source, target)
        rewrites = any(each.fast_math & REWRITING for each in target.function.instructions)
        self.source = Execution(
            Frame(source, Memory(initial, State(is_abstract), rewrites)), None, unroll
        )
        self.target = Execution(
            Frame(target, Memory(initial, State(is_abstract), rewrites)), self.source, unroll
        )
        self.executions = self.source, self.target
        for each in self.executions:
            each.run(may_be_undef)
        #: The one byte of memory that is compared. The solver picks it, so this covers all bytes.
        self.block, self.address = variable("block", BLOCK_BITS), variable("address", initial.width)
        self.approximations: list[Approximation] = []
        self.results = [_result(each) for each in self.executions]
        self.compared: list[tuple[Lane, Lane]] = []
        self.failures = [each for each in self._failures() if each.condition is not FALSE]
        self.approximations += [
            approximate for each in self.executions for approximate in each.state.approximations
        ]
        self.approximations += self._header_approximations()
        #: Whether either function runs past the unrolling limit.
        self.is_cut = any_of([*self.source.cuts, *self.target.cuts])
        self.is_defined = negated(any_of(each.condition for each in self.source.state.undefined))
        self.source_completes = both(self.is_defined, negated(any_of(self.source.cuts)))
        #: The constraints on the addresses of the source's allocations. It may choose any that meet
        #: them.
        self.placement = self.source.memory.placement()
        possible, certain = (self.target.memory.placement(each) for each in (True, False))
        self.premises = both(possible, *initial.axioms, *initial.separation())
        if not possible.eq(certain):
            self.approximations.append(
                Approximation(negated(certain), "an address that is used again")
            )

    def _failures(self) -> Iterator[Failure]:
        source, target = self.executions
        ends = negated(any_of(target.cuts))
        yield Failure(Kind.UNDEFINED, any_of(each.condition for each in target.state.undefined))
        for event in target.calls.events:
            yield from self._of_event(event)
        alike = (
            both(one.guard, other.guard, equal(one.epoch, other.epoch))
            for one in source.exits
            for other in target.exits
            if one.ending == other.ending
        )
        is_plain = not source.calls.events and not target.calls.events
        yield Failure(Kind.ENDING, FALSE if is_plain else both(ends, negated(any_of(alike))))
        returns, unwinds = (
            all_of(
                any_of(e.guard for e in each.exits if e.ending == ending)
                for each in self.executions
            )
            for ending in (RETURNS, UNWINDS)
        )
        yield Failure(Kind.RESULT, both(returns, negated(_all_refine(*self.results))))
        if any(each.memory.log or each.memory.lifetime_log for each in self.executions):
            is_left = both(is_visible(self.block), negated(source.memory.is_stack(self.block)))
            versions = [
                (len(each.memory.log), len(each.memory.lifetime_log)) for each in self.executions
            ]
            is_seen = both(logic.either(returns, unwinds), is_left)
            yield Failure(Kind.MEMORY, both(is_seen, self._memory_differs(*versions)))
        yield from self._annotation_failures()

    def _of_event(self, event: CallEvent) -> Iterator[Failure]:
        """A target call fails if no source call matches it, or if the callee sees other memory."""
        is_open, differs, added_annotations = event.guard, [], []
        for match, other in self.target.calls.counterparts(event):
            is_read = other.may_read(self.block)
            if is_read is not FALSE and (other.version, event.version) != ((0, 0), (0, 0)):
                differs.append(
                    both(
                        is_open, match, is_read, self._memory_differs(other.version, event.version)
                    )
                )
            if gained := event.unchecked - other.unchecked:
                added_annotations.append(
                    Failure(
                        Kind.ANNOTATION,
                        both(is_open, match),
                        f"{min(gained)} for {event.at.description}",
                    )
                )
            if other.unchecked != event.unchecked:
                self.approximations.append(
                    Approximation(both(is_open, match), f"what {event.at.description} promises")
                )
            is_open = both(is_open, negated(match))
        if event.has_side_effects and any(
            not each.has_side_effects and each.arguments[0].bits.eq(event.arguments[0].bits)
            for each in self.source.calls.events
            if each.signature == event.signature
        ):
            self.approximations.append(
                Approximation(is_open, f"what {event.at.description} no longer promises")
            )
        yield Failure(Kind.CALL, FALSE if event.is_speculatable else is_open, event)
        yield Failure(Kind.MEMORY, any_of(differs), event)
        yield from added_annotations

    def _memory_differs(self, *versions: tuple[int, int]) -> Term:
        """Whether the compared byte fails to refine, given a version of each function's memory."""
        pointer = Lane(self.address, FALSE, logic.joined([self.block, logic.constant(0, TAG_BITS)]))
        memories = [each.memory for each in self.executions]
        timed = list(zip(memories, versions, strict=True))
        old, new = [m.read(self.block, self.address, 1, at)[0] for m, (at, _) in timed]
        self.compared.append((old, new))
        was_alive, is_alive = (m.is_alive(self.block, at) for m, (_, at) in timed)
        is_there = memories[0].is_within(pointer, logic.constant(1, self.initial.width))
        is_fixed = memories[0].is_constant(self.block)
        has_same_bits = logic.either(
            old.poison, both(negated(new.poison), equal(old.bits, new.bits))
        )
        seen = (
            self.initial.observed((e,), m.state) for e, m in zip((old, new), memories, strict=True)
        )
        is_kept = both(is_alive, logic.either(is_fixed, _all_refine(*seen)))
        self.approximations.append(
            Approximation(
                both(has_same_bits, negated(refines(old, new))),
                "the provenance of a byte in memory",
            )
        )
        is_leaked = FALSE
        if self.source.frame.uses_heap:
            is_leaked = both(negated(was_alive), is_alive, self.block & LOCAL == 0)
            self.approximations.append(Approximation(is_leaked, "whether a `free` may be left out"))
        return both(is_there, logic.either(is_leaked, both(was_alive, negated(is_kept))))

    def _annotation_failures(self) -> Iterator[Failure]:
        """Find unchecked annotations that the target has and the source lacks."""
        source, target = self.executions
        gained = (target.frame.unchecked - source.frame.unchecked) | (
            target.instructions.unchecked - source.instructions.unchecked
        )
        gained |= _unverifiable_attributes(target) - _access_attributes(source.frame)
        for annotation in sorted(gained)[:1]:
            yield Failure(Kind.ANNOTATION, TRUE, annotation)
        for recorded in target.frame.accesses:
            justifying = (
                both(
                    e.guard,
                    equal(e.pointer.bits, recorded.pointer.bits),
                    equal(e.size, recorded.size),
                )
                for e in source.frame.accesses
                if e.access is recorded.access and recorded.metadata <= e.metadata
            )
            if recorded.metadata:
                yield Failure(
                    Kind.ANNOTATION,
                    both(recorded.guard, negated(any_of(justifying))),
                    min(recorded.metadata)[0],
                )

    def _header_approximations(self) -> Iterator[Approximation]:
        """Yield the approximations that come from attributes, metadata, allocations and globals."""
        source = self.source
        for annotation in sorted(source.frame.unchecked - IRRELEVANT_TO_BODY):
            yield Approximation(TRUE, f"what `{annotation}` promises")
        parameters = source.function.parameters
        if source.calls.events and any("dereferenceable" in e.attributes for e in parameters):
            yield Approximation(TRUE, "what `dereferenceable` promises of a callee")
        if _hides_accesses(source) and (restricted := _access_attributes(source.frame)):
            yield Approximation(TRUE, f"how `{min(restricted)}` bears on callees and `inttoptr`")
        for recorded in source.frame.accesses:
            yield from (
                Approximation(recorded.guard, f"what {kind} promises")
                for kind, _ in recorded.metadata
            )
        old, new = (
            [e.is_heap for n, e in run.memory.locals.items() if n & SHARED]
            for run in self.executions
        )
        if ((old or new) and source.calls.events) or (new and (old != new or len(new) > 1)):
            yield Approximation(
                TRUE, "which allocations of the two functions correspond, and who sees them"
            )
        merged_ = [
            n
            for n in self.initial.globals
            if (v := source.module.symbol(n) or self.target.module.symbol(n))
            and "unnamed_addr" in v.attributes
        ]
        if merged_ and (self.initial.sees_addresses or len(merged_) > 1):
            yield Approximation(TRUE, f"whether {merged_[0]} is merged with another global")
        if any(each.function.spells("addrspace") for each in self.executions):
            yield Approximation(TRUE, "address spaces")


def _hides_accesses(execution: Execution) -> bool:
    """Whether memory may be accessed through pointers whose origin the model cannot track."""
    frame = execution.frame
    return bool(execution.calls.events or frame.uses_heap or frame.function.spells("inttoptr"))


def _unverifiable_attributes(execution: Execution) -> set[str]:
    """The attributes that are normally checked, but that this body could violate undetected."""
    frame = execution.frame
    if _hides_accesses(execution):
        return _access_attributes(frame)
    return _uncaptured(frame) if frame.initial.sees_addresses or frame.stores_uncaptured else set()


def _access_attributes(frame: Frame) -> set[str]:
    """The function's attributes that restrict memory accesses, including those of its callees."""
    named = {
        f"{name} on parameter {p.index + 1}"
        for p in frame.function.parameters
        for name in ("readonly", "readnone", "noalias")
        if name in p.attributes
    }
    return named | _uncaptured(frame) | excluded_effects(frame.attributes.memory)


def _uncaptured(frame: Frame) -> set[str]:
    kept = (each for each in frame.function.parameters if each.attributes.captures_nothing)
    return {f"captures(none) on parameter {each.index + 1}" for each in kept}


def _result(execution: Execution) -> Lanes:
    returns = [(each.guard, each.value) for each in execution.exits if each.ending == RETURNS]
    return execution.frame.initial.observed(merged(returns), execution.state) if returns else ()


def _all_refine(source: Lanes, target: Lanes) -> Term:
    return all_of(map(refines, source, target))
