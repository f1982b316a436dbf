"""Calls to unknown code, which are modelled as uninterpreted functions.

The *epoch* counts the calls with side effects so far. What such a call returns and writes depends
only on its epoch. That is sound because refinement requires source and target to make the same such
calls in the same order, with matching arguments and memory.

A call without side effects does not advance the epoch, and its result depends on its arguments too.
The target may drop one. It may make one only where the source does, unless it is `speculatable`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import z3

from irls.ir.instructions import (
    CallBase,
    Fence,
    Instruction,
    MemoryAccess,
    calls_intrinsic,
)
from irls.ir.types import PointerType
from irls.prover.comparing.annotations import (
    Unchecked,
    unchecked_metadata,
)
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    PROVENANCE_BITS,
    Lane,
    Lanes,
    ScalarSlot,
    scalars_of,
)
from irls.prover.smt.logic import FALSE, TRUE, Term, both, constant, equal, ite, part
from irls.prover.symbolic.frame import Capture, Frame
from irls.prover.symbolic.initial_state import InitialState, seen_from_outside
from irls.prover.symbolic.memory import is_visible
from irls.prover.symbolic.state import EPOCH_BITS, OUTCOMES, RESULTS, reading
from irls.prover.symbolic.unknown_call import Footprint, UnknownCall


class CallEvent(NamedTuple):
    """A call to unknown code, or an instruction that is treated as one."""

    at: Instruction
    step: int
    guard: Term
    #: The convention and the types. Only events with the same signature can match.
    signature: str
    #: The callee's address, followed by the lanes of the arguments.
    arguments: Lanes
    epoch: Term
    footprint: Footprint
    #: The version of memory at the call: the lengths of the write log and of the lifetime log.
    version: tuple[int, int]
    #: The call's attributes and metadata that the model cannot check.
    unchecked: set[Unchecked]
    #: The packed outcome: two bits for how the call ends, then what it throws, and then each lane
    #: of its result.
    answer: Term
    is_speculatable: bool
    #: Whether the outcome is independent of earlier calls, because the callee reads no memory.
    is_stateless: bool

    @property
    def has_side_effects(self) -> bool:
        return self.footprint.writes is not None

    def accepts(self, target: "CallEvent", initial: InitialState) -> Term:
        """Whether the target's call matches this source call. Memory is compared elsewhere."""
        if (self.signature, self.has_side_effects) != (target.signature, target.has_side_effects):
            return FALSE
        return both(
            self.guard,
            TRUE if self.is_stateless else equal(self.epoch, target.epoch),
            initial.refines(self.arguments, target.arguments),
        )


class CallResult(NamedTuple):
    value: Lanes
    #: An `Ending`. Any value above `HALTS` means that the call unwinds.
    ending: Term
    #: The epoch if it unwinds. That stands for the exception, so it depends on who threw it.
    unwinding_epoch: Term


class Calls:
    def __init__(self, frame: Frame, source: "Calls | None") -> None:
        self.frame, self.state, self.memory = frame, frame.state, frame.memory
        self.events: list[CallEvent] = []
        self.source = source

    def call(self, op: CallBase, callee: Lane, arguments: Sequence[Lanes]) -> CallResult:
        """`arguments` ends with the inputs of the call's bundles."""
        call = UnknownCall(op, self.frame, [each.at for each in self.events])
        if calls_intrinsic(op, "stackrestore"):
            self.memory.pop()
        lanes = (Lane(callee.bits), *(lane for value in arguments for lane in value))
        footprint, unchecked = call.footprint(arguments), call.unchecked()
        may_be_added = call.may_be_added(unchecked)
        return self._record(op, call.signature(), lanes, footprint, unchecked, may_be_added)

    def opaque(
        self, op: Instruction, signature: str, lanes: Lanes, has_side_effects: bool = True
    ) -> Lanes:
        """Treat an instruction without a model as an unknown call that always returns."""
        frame = self.frame
        self.state.approximate(f"what {signature} does")
        footprint = Footprint(lambda _: FALSE, None)
        if has_side_effects:
            is_atomic = isinstance(op, Fence) or (
                isinstance(op, MemoryAccess) and bool(op.ordering)
            )
            footprint = Footprint(is_visible, is_visible, may_free=is_atomic, may_synchronize=True)
        metadata = unchecked_metadata(op.attachments, frame.module, frame.content)
        signature = f"{signature} {frame.content.type(op.type)}"
        return self._record(op, signature, lanes, footprint, metadata, not has_side_effects).value

    def announce(self, op: Instruction, signature: str, lanes: Lanes) -> None:
        """Record an event that both functions must have, and that touches no memory."""
        nothing = Footprint(lambda _: FALSE, lambda _: FALSE)
        self._record(op, signature, lanes, nothing, set(), False)

    def _record(
        self,
        op: Instruction,
        signature: str,
        lanes: Lanes,
        footprint: Footprint,
        unchecked: set[Unchecked],
        is_speculatable: bool,
    ) -> CallResult:
        """Add a `CallEvent`, apply its side effects, and return its symbolic outcome.

        A target call without side effects gets the outcome of the source call that it matches.
        """
        state, memory = self.state, self.memory
        self.frame.capture(lanes, Capture.PASSED, [state.epoch])
        lanes = self.frame.initial.observed(lanes, state)
        scalars = scalars_of(op.type, self.frame.layout)
        version = len(memory.log), len(memory.lifetime_log)
        reads = footprint.reads(logic.variable("block", BLOCK_BITS)) is not FALSE
        is_stateless = not (footprint.writes or reads or footprint.reads_inaccessible)
        if footprint.reads_inaccessible and not footprint.writes:  # That may be the heap's state.
            signature += f" after {self.frame.heap_calls} calls of the allocator"
        keys = [constant(0, 1) if is_stateless else state.epoch]
        if not footprint.writes:
            keys += [each for lane in lanes for each in as_keys(lane)]
            if reads:
                keys += [constant(version[0], 16), logic.truth(self.source is None)]
                # What it reads may hold the source's choices, which must not foresee its answer.
                if version[0] and state.is_source and (chosen := state.lasting_choices):
                    keys += (each.variable for each in chosen)
                    state.approximate("how a callee responds to a choice of the source")
        width = 2 + EPOCH_BITS + sum(each.width + PROVENANCE_BITS for each in scalars)
        answer = state.apply(signature, keys, width)
        event = CallEvent(
            op,
            state.step,
            state.guard,
            signature,
            lanes,
            state.epoch,
            footprint,
            version,
            unchecked,
            answer,
            is_speculatable and is_stateless,
            is_stateless,
        )
        for match, other in reversed(() if footprint.writes else self.counterparts(event)):
            answer = ite(match, other.answer, answer)
        self.events.append(event._replace(answer=answer))
        if not footprint.writes and OUTCOMES in state.may_be_undef:
            answer = self._one_outcome(answer)
        thrown = state.apply("throws", [state.epoch, part(answer, 2, EPOCH_BITS)], EPOCH_BITS)
        if footprint.writes:
            memory.havoc(state.epoch, footprint.writes, footprint.may_free)
            thrown = state.epoch = z3.simplify(state.epoch + 1)
        return CallResult(tuple(self._unpacked(answer, scalars)), part(answer, 0, 2), thrown)

    def _one_outcome(self, answer: Term) -> Term:
        """A callee without side effects may still use `freeze`, so equal calls need not agree."""
        state, signature = self.state, self.events[-1].signature
        rank = sum(each.signature == signature for each in self.events)
        selector = state.selector(OUTCOMES, (signature, rank))
        state.frozen.add(id(selector))
        outcome = reading([answer], selector, answer)
        state.approximate("whether equal calls give equal results", outcome != answer)
        return outcome

    def _unpacked(self, answer: Term, scalars: Sequence[ScalarSlot]) -> Iterator[Lane]:
        state, start = self.state, 2 + EPOCH_BITS
        for index, slot in enumerate(scalars):
            lane = Lane(part(answer, start, slot.width), logic.is_set(answer, start + slot.width))
            if isinstance(slot.type, PointerType):
                provenance = part(answer, start + slot.width + 1, PROVENANCE_BITS - 1)
                lane = lane._replace(extra=seen_from_outside(provenance))
            if RESULTS in state.may_be_undef:
                event = self.events[-1]
                rank = sum(each.signature == event.signature for each in self.events)
                selector = state.selector(RESULTS, (event.signature, rank, index))
                bits = reading([answer, constant(index, 16)], selector, lane.bits)
                lane = lane._replace(bits=bits, undefs=(selector,))
            yield lane
            start += slot.width + PROVENANCE_BITS

    def counterparts(self, event: CallEvent) -> list[tuple[Term, CallEvent]]:
        """List the source calls that `event` may match, each with the condition that it does.

        The first whose condition holds is the match. The call of the same rank is tried first.
        """
        alike = [
            each
            for each in (self.source.events if self.source else ())
            if each.signature == event.signature
        ]
        earlier = next((n for n, each in enumerate(self.events) if each is event), len(self.events))
        rank = sum(each.signature == event.signature for each in self.events[:earlier])
        initial = self.frame.initial
        matches = ((each.accepts(event, initial), each) for each in (*alike[rank:], *alike[:rank]))
        return [(match, each) for match, each in matches if match is not FALSE]


def as_keys(lane: Lane) -> list[Term]:
    """Turn a lane into arguments of an uninterpreted function, with all poison made equal."""
    provenance = [lane.block] if isinstance(lane.extra, z3.BitVecRef) else []
    return [
        lane.poison,
        *(ite(lane.poison, constant(0, e.size()), e) for e in (lane.bits, *provenance)),
    ]
