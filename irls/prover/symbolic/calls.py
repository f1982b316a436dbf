"""Calls to unknown code, which are modelled as uninterpreted functions.

The *epoch* counts the calls with side effects so far. What such a call returns and writes depends
only on its epoch. That is sound because refinement requires source and target to make the same such
calls in the same order, with matching arguments and memory.

A call without side effects does not advance the epoch, and its result depends on its arguments too.
The target may drop one. It may make one only where the source does, unless it is `speculatable`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import z3

from irls.analysis.effects import call_effects
from irls.analysis.library import is_known_to_llvm
from irls.ir.attributes import Attributes
from irls.ir.effects import Access, Effects
from irls.ir.instructions import CallBase, Instruction
from irls.ir.types import PointerType
from irls.prover.smt import logic
from irls.prover.smt.lanes import BLOCK_BITS, PROVENANCE_BITS, Lane, Lanes, refines, scalars_of
from irls.prover.smt.logic import FALSE, TRUE, Term, both, constant, equal, ite, part
from irls.prover.symbolic.annotations import (
    IRRELEVANT_TO_BODY,
    abi_of,
    excluded_effects,
    unchecked_on_arguments,
    unmodelled,
    unmodelled_metadata,
)
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import seen_from_outside
from irls.prover.symbolic.memory import is_visible

EPOCH_BITS = 12
RETURNS, HALTS, UNWINDS = 0, 1, 2


class CallEvent(NamedTuple):
    """A call to unknown code, or an instruction that is treated as one."""

    at: Instruction
    guard: Term
    #: The convention and the types. Only events with the same signature can match.
    signature: str
    #: The callee's address, followed by the lanes of the arguments.
    arguments: Lanes
    epoch: Term
    has_side_effects: bool
    may_read: Callable[[Term], Term]
    #: The version of memory at the call: the lengths of the write log and of the lifetime log.
    version: tuple[int, int]
    #: The call's attributes and metadata that the model cannot check.
    unchecked: set[str]
    #: The packed outcome: two bits for how the call ends, and then each lane of its result.
    answer: Term
    is_speculatable: bool
    #: Whether the outcome is independent of earlier calls, because the callee reads no memory.
    is_stateless: bool

    def accepts(self, target: "CallEvent") -> Term:
        """Whether the target's call matches this source call. Memory is compared elsewhere."""
        if (self.signature, self.has_side_effects) != (target.signature, target.has_side_effects):
            return FALSE
        pairs = zip(self.arguments, target.arguments, strict=True)
        return both(
            self.guard,
            TRUE if self.is_stateless else equal(self.epoch, target.epoch),
            *(refines(*each) for each in pairs),
        )


class CallResult(NamedTuple):
    value: Lanes
    #: `RETURNS` or `HALTS`. Any larger value means that the call unwinds.
    ending: Term


class Calls:
    def __init__(self, frame: Frame, source: "Calls | None") -> None:
        self.frame, self.state, self.memory = frame, frame.state, frame.memory
        self.epoch = constant(0, EPOCH_BITS)
        self.events: list[CallEvent] = []
        self.source = source

    def call(
        self,
        op: CallBase,
        callee: Lane,
        arguments: Sequence[Lanes],
        argument_attributes: Sequence[Attributes],
    ) -> CallResult:
        module, attributes = self.frame.module, self.frame.module.call_attributes(op)
        effects = call_effects(op, module)
        if any("byval" in each for each in argument_attributes):
            effects = effects._replace(arguments=effects.arguments | Access.READ)
        self._note_approximations(op, effects)
        pointers = [
            (value[0], each)
            for value, each, given in zip(
                arguments, argument_attributes, op.arguments, strict=False
            )
            if isinstance(given.type, PointerType)
        ]
        has_vector = any(
            isinstance(lane.extra, z3.BitVecRef)
            for value in arguments
            if len(value) > 1
            for lane in value
        )

        def may(access: Access, barred: tuple[str, ...]) -> Callable[[Term], Term]:
            open_ = [lane for lane, each in pointers if not each.first_of(barred)]
            if access in effects.other or (has_vector and access in effects.arguments):
                return is_visible
            return lambda block: logic.any_of(
                logic.simplified(e.block == block) for e in open_ if access in effects.arguments
            )

        beyond = unmodelled(attributes, ("nofree", *IRRELEVANT_TO_BODY))
        for each in argument_attributes:
            beyond |= unmodelled(each, ["returned"])
        of_result = unmodelled(op.result_attributes)
        if callee_ := module.callee(op):
            of_result |= unmodelled(callee_.result_attributes)
        beyond |= of_result
        if beyond:
            self.state.approximate(f"what `{min(beyond)}` promises of a call")
        unchecked = unmodelled(attributes) | {str(each) for each in unmodelled_metadata(op, module)}
        unchecked |= excluded_effects(effects) | unchecked_on_arguments(argument_attributes)
        unchecked |= unmodelled(op.result_attributes) | (
            {"tail"} if self._tail_matters(op) else set()
        )
        unchecked |= {
            f"a {abi_of(each)} argument {n}" for n, each in enumerate(argument_attributes, 1)
        }
        kinds = [str(each.type) for each in op.arguments] + [tag for tag, _ in op.bundles]
        kinds += [str(each) for each in op.arguments if str(each.type) == "metadata"]
        kinds += [str(each["byval"]) for each in argument_attributes if "byval" in each]
        signature = f"{op.convention} {op.type} {op.assembly or op.intrinsic}({', '.join(kinds)})"
        lanes = (Lane(callee.bits), *(lane for value in arguments for lane in value))
        reads, writes = (
            may(Access.READ, ("readnone", "writeonly")),
            may(Access.WRITE, ("readnone", "readonly", "byval")),
        )
        is_unique = "convergent" in attributes or "noalias" in of_result
        has_side_effects = Access.WRITE in effects.overall or is_unique
        answer = self._record_call(
            op,
            signature,
            lanes,
            has_side_effects,
            reads,
            unchecked,
            "speculatable" in attributes,
            reads_inaccessible=Access.READ in effects.inaccessible,
        )
        if has_side_effects:
            self.memory.havoc(self.epoch, writes, may_free="nofree" not in attributes)
            self.epoch = z3.simplify(self.epoch + 1)
        return answer

    def _tail_matters(self, op: CallBase) -> bool:
        """Whether the call is `tail`, so may not access allocas, and some alloca has escaped."""
        return op.is_tail and any(
            not each.is_heap and is_visible(constant(n, BLOCK_BITS)) is TRUE
            for n, each in self.memory.locals.items()
        )

    def opaque(
        self, op: Instruction, signature: str, lanes: Lanes, has_side_effects: bool = True
    ) -> Lanes:
        """Treat an instruction without a model as an unknown call that always returns."""
        metadata = {f"{kind} {node}" for kind, node in unmodelled_metadata(op, self.frame.module)}
        self.state.approximate(f"what {signature} does")
        reads = is_visible if has_side_effects else lambda _: FALSE
        answer = self._record_call(
            op,
            f"{signature} {op.type}",
            lanes,
            has_side_effects,
            reads,
            metadata,
            not has_side_effects,
        )
        if has_side_effects:
            self.memory.havoc(self.epoch, is_visible, may_free=False)
            self.epoch = z3.simplify(self.epoch + 1)
        return answer.value

    def _record_call(
        self,
        op: Instruction,
        signature: str,
        lanes: Lanes,
        has_side_effects: bool,
        may_read: Callable[[Term], Term],
        unchecked: set[str],
        is_speculatable: bool,
        reads_inaccessible: bool = False,
    ) -> CallResult:
        """Add a `CallEvent`, and return its symbolic outcome.

        A target call without side effects gets the outcome of the source call that it matches.
        """
        state, memory = self.state, self.memory
        lanes = self.frame.initial.observed(lanes, state)
        scalars = scalars_of(op.type, self.frame.layout)
        widths = [each.width + 1 + PROVENANCE_BITS for each in scalars]
        version = len(memory.log), len(memory.lifetime_log)
        reads = may_read(logic.variable("block", BLOCK_BITS)) is not FALSE
        is_stateless = not (has_side_effects or reads or reads_inaccessible)
        keys = [constant(0, 1) if is_stateless else self.epoch]
        if not has_side_effects:
            keys += [each for lane in lanes for each in _as_keys(lane)]
            if reads:
                keys += [constant(version[0], 16), logic.truth(self.source is None)]
        answer = state.apply(signature, keys, 2 + sum(widths))
        event = CallEvent(
            op,
            state.guard,
            signature,
            lanes,
            self.epoch,
            has_side_effects,
            may_read,
            version,
            unchecked,
            answer,
            is_speculatable,
            is_stateless,
        )
        for match, other in reversed(self.counterparts(event) if not has_side_effects else ()):
            answer = ite(match, other.answer, answer)
        self.events.append(event._replace(answer=answer))
        value, start = [], 2
        for scalar, width in zip(scalars, widths, strict=True):
            provenance = seen_from_outside(part(answer, start + scalar.width + 1, PROVENANCE_BITS))
            extra = provenance if isinstance(scalar.type, PointerType) else None
            value.append(
                Lane(
                    part(answer, start, scalar.width),
                    logic.is_set(answer, start + scalar.width),
                    extra,
                )
            )
            start += width
        return CallResult(tuple(value), part(answer, 0, 2))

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
        matches = ((each.accepts(event), each) for each in (*alike[rank:], *alike[:rank]))
        return [(match, each) for match, each in matches if match is not FALSE]

    def _note_approximations(self, op: CallBase, effects: Effects) -> None:
        """Record an approximation if LLVM may know more about the call than the model does."""
        callee, name = self.frame.module.callee(op), op.callee_name or ""
        if op.intrinsic and op.intrinsic.partition(".")[0] not in (
            "trap",
            "ubsantrap",
            "sideeffect",
        ):
            self.state.approximate(f"what {name} does")
        elif (
            op.assembly
            or op.bundles
            or (callee and callee.is_definition)
            or is_known_to_llvm(name[1:].strip('"'))
        ):
            self.state.approximate(
                f"what {name or 'this call'} does" if not op.bundles else "operand bundles"
            )
        elif effects != Effects() and self.events:
            self.state.approximate("calls that may be merged or reordered")


def _as_keys(lane: Lane) -> list[Term]:
    """Turn a lane into arguments of an uninterpreted function, with all poison made equal."""
    provenance = [lane.block] if isinstance(lane.extra, z3.BitVecRef) else []
    return [
        lane.poison,
        *(ite(lane.poison, constant(0, e.size()), e) for e in (lane.bits, *provenance)),
    ]
