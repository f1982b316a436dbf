"""Calls to unknown code, which are modelled as uninterpreted functions.

The *epoch* counts the calls with side effects so far. What such a call returns and writes depends
only on its epoch. That is sound because refinement requires source and target to make the same such
calls in the same order, with matching arguments and memory.

A call without side effects does not advance the epoch, and its result depends on its arguments too.
The target may drop one. It may make one only where the source does, unless it is `speculatable`.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import z3

from irls.analysis.effects import call_effects
from irls.analysis.library import is_known_to_llvm
from irls.ir.attributes import Attributes
from irls.ir.constants import Metadata
from irls.ir.effects import Access, Effects
from irls.ir.instructions import (
    CallBase,
    FastMath,
    Fence,
    Instruction,
    MemoryAccess,
    calls_intrinsic,
)
from irls.ir.types import FloatType, PointerType, scalar
from irls.prover.comparing.annotations import (
    Unchecked,
    abi_of,
    excluded_effects,
    finer_effects,
    unchecked_attributes,
    unchecked_metadata,
    unchecked_on_arguments,
)
from irls.prover.proof import NotModelled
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
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import forbids_callers_frame

#: Selects blocks, such as those that a callee may read.
Blocks = Callable[[Term], Term]


class Footprint(NamedTuple):
    """What a call may do to memory."""

    reads: Blocks
    #: None if it has no side effects.
    writes: Blocks | None
    may_free: bool = False
    reads_inaccessible: bool = False
    #: Whether it may be a lock or the like, after which another thread owns some memory.
    may_synchronize: bool = False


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
        module, attributes = self.frame.module, self.frame.module.call_attributes(op)
        passed = [module.argument_attributes(op, n) for n in range(len(op.arguments))]
        effects = call_effects(op, module)
        if any("byval" in each for each in passed):
            effects = effects._replace(arguments=effects.arguments | Access.READ)
        self._note_approximations(op, effects)

        def may(access: Access) -> Blocks:
            if access in effects.other:
                return is_visible
            pointers = [
                lane
                for value, each in zip(arguments, chain(passed, repeat(Attributes())), strict=False)
                if access in effects.arguments & _allowed_through(each)
                for lane in value
                if isinstance(lane.extra, z3.BitVecRef)
            ]
            return lambda block: logic.any_of(logic.simplified(e.block == block) for e in pointers)

        stated = module.callee(op)
        is_fresh = any("noalias" in each.result_attributes for each in (op, stated) if each)
        is_unique = "convergent" in attributes or is_fresh
        may_synchronize = effects.other is Access.ANY and "nosync" not in attributes
        footprint = Footprint(
            may(Access.READ),
            may(Access.WRITE) if Access.WRITE in effects.overall or is_unique else None,
            # It may hand an object to another thread, which frees it.
            may_free="nofree" not in attributes or may_synchronize,
            reads_inaccessible=Access.READ in effects.inaccessible,
            # An intrinsic such as `llvm.invariant.start` may forbid later stores, as a lock does.
            may_synchronize=may_synchronize or bool(op.intrinsic and _may_reveal_frame(op)),
        )
        if may_synchronize and "nofree" in attributes:
            self.state.approximate("whether another thread frees something during a `nofree` call")
        if calls_intrinsic(op, "stackrestore"):
            self.memory.pop()
        lanes = (Lane(callee.bits), *(lane for value in arguments for lane in value))
        unchecked = self._unchecked(op, effects)
        return self._record(
            op,
            self._signature(op, passed),
            lanes,
            footprint,
            unchecked,
            self._may_be_added(op, unchecked),
        )

    def _may_be_added(self, op: CallBase, unchecked: set[Unchecked]) -> bool:
        """Whether it is `speculatable`, and promises only what the source knows of its callee."""
        module, content = self.frame.module, self.frame.content
        declared = module.callee_attributes(op)
        parameters = (module.parameter_attributes(op, n) for n in range(len(op.arguments)))
        known = unchecked_attributes(declared, content) | excluded_effects(declared.memory)
        known |= unchecked_on_arguments(parameters, content)
        old = self.frame.initial.subjects[0].module.function(op.callee_name)
        was_so = op.intrinsic or (
            old and "speculatable" in self.frame.initial.subjects[0].module.expand(old.attributes)
        )
        may_be_added = bool(was_so) and unchecked <= known
        if "speculatable" in declared and not may_be_added:
            self.state.approximate(
                f"whether {op.description} is `speculatable` with its attributes"
            )
        return "speculatable" in declared and may_be_added

    def _signature(self, op: CallBase, passed: Sequence[Attributes]) -> str:
        """Describe all that says how the call is made."""
        module, content = self.frame.module, self.frame.content
        kinds = [
            f"{content.type(each.type)} {abi_of(attributes, content)}"
            for each, attributes in zip(op.arguments, passed, strict=True)
        ]
        for tag, inputs in op.bundles:
            kinds += tag, *(content.type(each.type) for each in inputs)
        for each in op.operands:
            if isinstance(each, Metadata):
                if each.names_local:
                    raise NotModelled("a value that is passed as metadata")
                kinds.append(content.node(module.node(each) or str(each)))
        name = op.assembly or op.intrinsic
        marks = [
            op.convention,
            "musttail" if op.is_musttail else "",
            content.type(op.function_type),
        ]
        return f"{' '.join(marks)} {name}({', '.join(kinds)})"

    def _unchecked(self, op: CallBase, effects: Effects) -> set[Unchecked]:
        """The annotations of a call and its callee, which only the callee's body could bear out."""
        module, content, callee = (
            self.frame.module,
            self.frame.content,
            self.frame.module.callee(op),
        )
        found = unchecked_metadata(op.attachments, module, content)
        # The model applies these to the result, but they also bear on the arguments.
        if any(isinstance(scalar(each.type), FloatType) for each in op.arguments):
            flags = op.fast_math & (FastMath.nnan | FastMath.ninf | FastMath.nsz)
            found |= {Unchecked(each.name or "") for each in flags}
        # These are modelled as far as they bear on the caller.
        modelled = "nofree", "returned"
        assumed = set(found)
        for attributes in (
            module.expand(op.attributes),
            module.callee_attributes(op),
            op.result_attributes,
        ):
            found |= unchecked_attributes(attributes, content) | finer_effects(attributes, content)
            assumed |= unchecked_attributes(attributes, content, but=modelled)
        own = [each.attributes for each in op.argument_uses]
        for listed in (own, [module.argument_attributes(op, n) for n in range(len(own))]):
            found |= unchecked_on_arguments(listed, content)
            assumed.update(*(unchecked_attributes(each, content, but=modelled) for each in listed))
        assumed |= unchecked_attributes(callee.result_attributes, content) if callee else set()
        if names := [each.name for each in assumed if each.is_assumed]:
            self.state.approximate(f"what `{min(names)}` promises of a call")
        if forbids_callers_frame(op) and self._frame_may_have_escaped():
            found.add(Unchecked("`tail`"))
            self.state.approximate("what a `tail` call may not access")
        return found | excluded_effects(effects)

    def _frame_may_have_escaped(self) -> bool:
        """Whether a callee may know an address in the frame, such as that of an alloca.

        An intrinsic or assembly may give one too, as `llvm.frameaddress` and `llvm.va_start` do.
        """
        ops = (each.at for each in self.events if isinstance(each.at, CallBase))
        return any(_may_reveal_frame(each) for each in ops) or any(
            not each.is_heap and is_visible(constant(n, BLOCK_BITS)) is TRUE
            for n, each in self.memory.locals.items()
        )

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
        keys = [constant(0, 1) if is_stateless else state.epoch]
        if not footprint.writes:
            keys += [each for lane in lanes for each in as_keys(lane)]
            if reads:
                keys += [constant(version[0], 16), logic.truth(self.source is None)]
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


def _allowed_through(argument: Attributes) -> Access:
    """The callee gets a copy of a `byval` argument, which the call itself reads."""
    return Access.READ if "byval" in argument else allowed_through(argument)


def _may_reveal_frame(call: CallBase) -> bool:
    has_pointer = any(isinstance(each.type, PointerType) for each in (call, *call.arguments))
    return bool(call.assembly or "register" in call.intrinsic or (call.intrinsic and has_pointer))


def as_keys(lane: Lane) -> list[Term]:
    """Turn a lane into arguments of an uninterpreted function, with all poison made equal."""
    provenance = [lane.block] if isinstance(lane.extra, z3.BitVecRef) else []
    return [
        lane.poison,
        *(ite(lane.poison, constant(0, e.size()), e) for e in (lane.bits, *provenance)),
    ]
