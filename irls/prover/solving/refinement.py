"""The claim that the target refines the source, as a formula that holds where it does not."""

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
from irls.prover.symbolic.annotations import NO_HELP_TO_A_REWRITE, ruled_out
from irls.prover.symbolic.calls import RETURNS, UNWINDS, Event
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import LOCAL, SHARED, Subject, World
from irls.prover.symbolic.memory import Memory, is_visible
from irls.prover.symbolic.side import Doubt, Side


class Kind(Enum):
    UNDEFINED = auto()
    CALL = auto()
    ENDING = auto()
    RESULT = auto()
    MEMORY = auto()
    #: The target promises what the model cannot check, and the source does not.
    CLAIM = auto()


class Failure(NamedTuple):
    kind: Kind
    condition: Term
    subject: Event | str | None = None


class Refinement:
    def __init__(
        self,
        source: Subject,
        target: Subject,
        unroll: int,
        may_be_undef: Collection[str],
        is_abstract: bool,
    ) -> None:
        self.world = world = World(source, target)
        rewrites = any(each.fast_math & REWRITING for each in target.function.instructions)
        self.source = Execution(
            Frame(source, Memory(world, Side(is_abstract), rewrites)), None, unroll
        )
        self.target = Execution(
            Frame(target, Memory(world, Side(is_abstract), rewrites)), self.source, unroll
        )
        self.sides = self.source, self.target
        for each in self.sides:
            each.run(may_be_undef)
        #: The byte of memory that is compared. It may be any.
        self.block, self.address = variable("block", BLOCK_BITS), variable("address", world.width)
        self.doubts: list[Doubt] = []
        self.results = [_result(each) for each in self.sides]
        self.compared: list[tuple[Lane, Lane]] = []
        self.failures = [each for each in self._failures() if each.condition is not FALSE]
        self.doubts += [doubt for each in self.sides for doubt in each.side.doubts]
        self.doubts += self._doubts_about_headers()
        self.is_cut = any_of([*self.source.cuts, *self.target.cuts])
        self.is_defined = negated(any_of(each.condition for each in self.source.side.undefined))
        self.is_binding = both(self.is_defined, negated(any_of(self.source.cuts)))
        #: What the source's own addresses must meet. It is free to choose any that do.
        self.placement = self.source.memory.placement()
        possible, certain = (self.target.memory.placement(each) for each in (True, False))
        self.premises = both(possible, *world.axioms, *world.separation())
        if not possible.eq(certain):
            self.doubts.append(Doubt(negated(certain), "an address that is used again"))

    def _failures(self) -> Iterator[Failure]:
        source, target = self.sides
        ends = negated(any_of(target.cuts))
        yield Failure(Kind.UNDEFINED, any_of(each.condition for each in target.side.undefined))
        for event in target.calls.events:
            yield from self._of_event(event)
        alike = (
            both(one.guard, other.guard, equal(one.turn, other.turn))
            for one in source.exits
            for other in target.exits
            if one.ending == other.ending
        )
        is_plain = not source.calls.events and not target.calls.events
        yield Failure(Kind.ENDING, FALSE if is_plain else both(ends, negated(any_of(alike))))
        returns, unwinds = (
            all_of(any_of(e.guard for e in each.exits if e.ending == ending) for each in self.sides)
            for ending in (RETURNS, UNWINDS)
        )
        yield Failure(Kind.RESULT, both(returns, negated(_all_refine(*self.results))))
        if any(each.memory.log or each.memory.lives for each in self.sides):
            is_left = both(is_visible(self.block), negated(source.memory.is_stack(self.block)))
            moments = [(len(each.memory.log), len(each.memory.lives)) for each in self.sides]
            is_seen = both(logic.either(returns, unwinds), is_left)
            yield Failure(Kind.MEMORY, both(is_seen, self._memory_differs(*moments)))
        yield from self._of_claims()

    def _of_event(self, event: Event) -> Iterator[Failure]:
        is_open, differs, overclaims = event.guard, [], []
        for match, other in self.target.calls.counterparts(event):
            is_read = other.may_read(self.block)
            if is_read is not FALSE and (other.moment, event.moment) != ((0, 0), (0, 0)):
                differs.append(
                    both(is_open, match, is_read, self._memory_differs(other.moment, event.moment))
                )
            if gained := event.claims - other.claims:
                overclaims.append(
                    Failure(
                        Kind.CLAIM,
                        both(is_open, match),
                        f"{min(gained)} for {event.at.description}",
                    )
                )
            if other.claims != event.claims:
                self.doubts.append(
                    Doubt(both(is_open, match), f"what {event.at.description} promises")
                )
            is_open = both(is_open, negated(match))
        if event.takes_turn and any(
            not each.takes_turn and each.arguments[0].bits.eq(event.arguments[0].bits)
            for each in self.source.calls.events
            if each.signature == event.signature
        ):
            self.doubts.append(Doubt(is_open, f"what {event.at.description} no longer promises"))
        yield Failure(Kind.CALL, FALSE if event.is_speculatable else is_open, event)
        yield Failure(Kind.MEMORY, any_of(differs), event)
        yield from overclaims

    def _memory_differs(self, *moments: tuple[int, int]) -> Term:
        pointer = Lane(self.address, FALSE, logic.joined([self.block, logic.constant(0, TAG_BITS)]))
        memories = [each.memory for each in self.sides]
        timed = list(zip(memories, moments, strict=True))
        old, new = [m.read(self.block, self.address, 1, at)[0] for m, (at, _) in timed]
        self.compared.append((old, new))
        was_alive, is_alive = (m.is_alive(self.block, at) for m, (_, at) in timed)
        is_there = memories[0].is_within(pointer, logic.constant(1, self.world.width))
        is_fixed = memories[0].is_constant(self.block)
        has_same_bits = logic.either(
            old.poison, both(negated(new.poison), equal(old.bits, new.bits))
        )
        seen = (
            self.world.observed((e,), m.side) for e, m in zip((old, new), memories, strict=True)
        )
        is_kept = both(is_alive, logic.either(is_fixed, _all_refine(*seen)))
        self.doubts.append(
            Doubt(
                both(has_same_bits, negated(refines(old, new))),
                "the provenance of a byte in memory",
            )
        )
        is_leaked = FALSE
        if self.source.frame.uses_heap:
            is_leaked = both(negated(was_alive), is_alive, self.block & LOCAL == 0)
            self.doubts.append(Doubt(is_leaked, "whether a `free` may be left out"))
        return both(is_there, logic.either(is_leaked, both(was_alive, negated(is_kept))))

    def _of_claims(self) -> Iterator[Failure]:
        source, target = self.sides
        gained = (target.frame.claims - source.frame.claims) | (
            target.instructions.claims - source.instructions.claims
        )
        gained |= _unchecked(target) - _about_callees(source.frame)
        for claim in sorted(gained)[:1]:
            yield Failure(Kind.CLAIM, TRUE, claim)
        for touch in target.frame.touches:
            vouching = (
                both(e.guard, equal(e.pointer.bits, touch.pointer.bits), equal(e.size, touch.size))
                for e in source.frame.touches
                if e.access is touch.access and touch.metadata <= e.metadata
            )
            if touch.metadata:
                yield Failure(
                    Kind.CLAIM, both(touch.guard, negated(any_of(vouching))), min(touch.metadata)[0]
                )

    def _doubts_about_headers(self) -> Iterator[Doubt]:
        source = self.source
        for claim in sorted(source.frame.claims - NO_HELP_TO_A_REWRITE):
            yield Doubt(TRUE, f"what `{claim}` promises")
        parameters = source.function.parameters
        if source.calls.events and any("dereferenceable" in e.attributes for e in parameters):
            yield Doubt(TRUE, "what `dereferenceable` promises of a callee")
        if _hides_accesses(source) and (restricted := _about_callees(source.frame)):
            yield Doubt(TRUE, f"how `{min(restricted)}` bears on callees and `inttoptr`")
        for touch in source.frame.touches:
            yield from (Doubt(touch.guard, f"what {kind} promises") for kind, _ in touch.metadata)
        old, new = (
            [e.is_heap for n, e in side.memory.locals.items() if n & SHARED] for side in self.sides
        )
        if ((old or new) and source.calls.events) or (new and (old != new or len(new) > 1)):
            yield Doubt(
                TRUE, "which allocations of the two functions correspond, and who sees them"
            )
        merged_ = [
            n
            for n in self.world.globals
            if (v := source.module.symbol(n) or self.target.module.symbol(n))
            and "unnamed_addr" in v.attributes
        ]
        if merged_ and (self.world.sees_addresses or len(merged_) > 1):
            yield Doubt(TRUE, f"whether {merged_[0]} is merged with another global")
        if any(each.function.spells("addrspace") for each in self.sides):
            yield Doubt(TRUE, "address spaces")


def _hides_accesses(execution: Execution) -> bool:
    frame = execution.frame
    return bool(execution.calls.events or frame.uses_heap or frame.function.spells("inttoptr"))


def _unchecked(execution: Execution) -> set[str]:
    """The promises of its header that the model checks, but that this body could break unseen."""
    frame = execution.frame
    if _hides_accesses(execution):
        return _about_callees(frame)
    return _uncaptured(frame) if frame.world.sees_addresses or frame.stores_uncaptured else set()


def _about_callees(frame: Frame) -> set[str]:
    named = {
        f"{name} on parameter {p.index + 1}"
        for p in frame.function.parameters
        for name in ("readonly", "readnone", "noalias")
        if name in p.attributes
    }
    return named | _uncaptured(frame) | ruled_out(frame.attributes.memory)


def _uncaptured(frame: Frame) -> set[str]:
    kept = (each for each in frame.function.parameters if each.attributes.captures_nothing)
    return {f"captures(none) on parameter {each.index + 1}" for each in kept}


def _result(execution: Execution) -> Lanes:
    returns = [(each.guard, each.value) for each in execution.exits if each.ending == RETURNS]
    return execution.frame.world.observed(merged(returns), execution.side) if returns else ()


def _all_refine(source: Lanes, target: Lanes) -> Term:
    return all_of(map(refines, source, target))
