"""Walks a function's blocks symbolically, unrolling loops and merging paths where they join."""

import heapq
from collections.abc import Collection, Sequence
from typing import NamedTuple

import z3

from irls.analysis.cfg import control_flow
from irls.analysis.loops import loop_forest
from irls.ir.attributes import Attributes
from irls.ir.function import Block
from irls.ir.instructions import (
    Br,
    CallBase,
    CallBr,
    Instruction,
    Invoke,
    Phi,
    Resume,
    Ret,
    Store,
    Switch,
    Terminator,
    Unreachable,
)
from irls.ir.types import PointerType
from irls.ir.values import Value
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane, Lanes, merged, reread
from irls.prover.smt.logic import FALSE, TRUE, Term, any_of, both, constant, negated, simplified
from irls.prover.symbolic.annotations import (
    IRRELEVANT_TO_BODY,
    excluded_effects,
    unchecked_on_arguments,
    unmodelled,
)
from irls.prover.symbolic.calls import HALTS, RETURNS, UNWINDS, Calls
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.instructions import Instructions
from irls.prover.symbolic.library import model_of
from irls.semantics import meaning_of
from irls.semantics.annotations import Annotation, attribute_annotations, metadata_annotations

_MAX_STEPS = 4000
#: Identifies a block in the unrolled function. For each enclosing loop, outermost first, it has the
#: header's index in reverse postorder and the iteration. The block's own index comes last. Sorting
#: by position therefore puts each block after all of its predecessors.
Position = tuple[int, ...]


class IncomingState(NamedTuple):
    """The state on one edge into a block."""

    guard: Term
    implied: frozenset[int]
    epoch: Term
    values: dict[Value, Lanes]


class Exit(NamedTuple):
    """One way in which the function ends."""

    guard: Term
    #: `RETURNS`, `HALTS` or `UNWINDS`.
    ending: int
    epoch: Term
    value: Lanes


class Execution:
    """The symbolic execution of one function.

    The source runs first. The target is given the source's execution, so that its calls can be
    matched with the source's.
    """

    def __init__(self, frame: Frame, source: "Execution | None", unroll: int) -> None:
        self.frame, self.state, self.memory = frame, frame.state, frame.memory
        self.function, self.module = frame.function, frame.module
        self.calls: Calls = Calls(frame, source.calls if source else None)
        self.instructions = Instructions(frame, self.calls)
        self.exits: list[Exit] = []
        #: The guards under which a loop runs past the unrolling limit.
        self.cuts: list[Term] = []
        #: Each executed instruction, with its guard and its result.
        self.trace: list[tuple[Instruction, Term, Lanes]] = []
        self._unroll = unroll
        self._values: dict[Value, Lanes] = {}
        self._pending: dict[Position, tuple[Block, list[IncomingState]]] = {}
        self._queue: list[Position] = []
        self._order = {b: n for n, b in enumerate(control_flow(self.function).reverse_postorder)}
        self._loops = loop_forest(self.function)

    def run(self, may_be_undef: Collection[str]) -> None:
        if self.function.body.broken or self._loops.irreducible:
            raise NotModelled(
                "a cycle with several entries"
                if self._loops.irreducible
                else "syntax that only LLVM reads"
            )
        values: dict[Value, Lanes] = {
            p: self.frame.parameter(p, may_be_undef) for p in self.function.parameters
        }
        self._arrive(
            (0,),
            self.function.blocks[0],
            IncomingState(TRUE, frozenset(), self.calls.epoch, values),
        )
        while self._queue:
            position = heapq.heappop(self._queue)
            block, arrivals = self._pending.pop(position)
            self._enter(arrivals)
            for op in block.instructions:
                if not op.is_debug and self.state.guard is not FALSE:
                    self._step(op, position)
        self.state.at, self.state.guard, self.state.implied = None, TRUE, frozenset()

    def _arrive(self, position: Position, block: Block, arrival: IncomingState) -> None:
        if position not in self._pending:
            heapq.heappush(self._queue, position)
        self._pending.setdefault(position, (block, []))[1].append(arrival)

    def _enter(self, arrivals: Sequence[IncomingState]) -> None:
        """Merge the states of a block's incoming edges."""
        state, first = self.state, arrivals[0]
        state.implied = frozenset.intersection(*(each.implied for each in arrivals))
        state.guard = TRUE
        state.advance(any_of(each.guard for each in arrivals))
        self.calls.epoch = merged([(each.guard, (Lane(each.epoch),)) for each in arrivals])[0].bits
        self._values = {
            value: merged([(each.guard, each.values[value]) for each in arrivals])
            for value in first.values
            if all(value in each.values for each in arrivals)
        }

    def _use(self, value: Value) -> Lanes:
        """Read an operand. Each use chooses the operand's `undef` bits anew."""
        if not value.is_local:
            return self.instructions.constant(value)
        # Valid IR can get here, since LLVM accepts such a use in an old lifetime marker that it
        # upgrades.
        if value not in self._values:
            raise NotModelled(f"a use of {value} before its definition")
        return tuple(reread(lane, self.state) for lane in self._values[value])

    def _step(self, op: Instruction, position: Position) -> None:
        if len(self.trace) > _MAX_STEPS:
            raise NotModelled(f"a run of more than {_MAX_STEPS:,} instructions")
        self.state.at, self.state.step, guard = op, len(self.trace), self.state.guard
        value: Lanes = ()
        if isinstance(op, Phi):
            value = self.instructions.with_fast_math(op, self._values[op])
        elif isinstance(op, CallBase) and not isinstance(op, CallBr):
            value = self._call(op, position)
        elif not isinstance(op, Terminator):
            value = self.instructions.run(op, [*map(self._use, op.operands)])
        # A volatile store may trap on purpose, so execution need not continue after it.
        if isinstance(op, Store) and op.is_volatile:
            traps = logic.is_set(self.state.apply("traps", [self.calls.epoch], 1))
            self._stop(traps, HALTS)
            self.state.advance(negated(traps))
        self._values[op] = value
        self.trace.append((op, guard, value))
        if isinstance(op, Terminator):
            self._leave(op, position)

    # Control

    def _leave(self, op: Terminator, position: Position) -> None:
        match op:
            case Br(condition=None) | Invoke():
                self._go(op, op.successors[0], TRUE, position)
            case Br() | Switch():
                assert op.condition
                (lane,) = self._use(op.condition)
                self.frame.require_well_defined((lane,), "its condition")
                cases = (
                    [(1, op.if_true)]
                    if isinstance(op, Br)
                    else [(v.unsigned or 0, b) for v, b in op.cases]
                )
                hits = [
                    (simplified(lane.bits == constant(n, lane.bits.size())), block)
                    for n, block in cases
                ]
                hits.append(
                    (
                        negated(any_of(hit for hit, _ in hits)),
                        op.if_false if isinstance(op, Br) else op.default,
                    )
                )
                for target in dict.fromkeys(block for _, block in hits):
                    self._go(
                        op, target, any_of(hit for hit, block in hits if block is target), position
                    )
            case Ret():
                self._return(op)
            case Resume():
                self.calls.opaque(op, f"`resume {op.exception.type}`", self._use(op.exception))
                self._stop(TRUE, UNWINDS)
            case Unreachable():
                self.state.undefined_if(TRUE, "is reached")
            case _:
                raise NotModelled(f"`{op.opcode}`")

    def _go(self, op: Terminator, target: Block, condition: Term, position: Position) -> None:
        """Follow an edge where `condition` holds, unless it exceeds the unrolling limit."""
        if (guard := both(self.state.guard, condition)) is FALSE:
            return
        rounds = dict(zip(position[:-1:2], position[1::2], strict=True))
        loop, place = self._loops.innermost(target), [self._order[target]]
        while loop:
            header = self._order[loop.header]
            is_back = loop.header is target and header in rounds
            iteration = rounds[header] + 1 if is_back else rounds.get(header, 0)
            place[:0] = header, iteration
            if iteration > self._unroll:
                self.cuts.append(guard)
                return
            loop = loop.parent
        passed: dict[Value, Lanes] = {
            phi: self._use(phi.inputs[phi.labels.index(op.block.name)]) for phi in target.phis
        }
        arrival = IncomingState(
            guard, self.state.implied, self.calls.epoch, {**self._values, **passed}
        )
        self._arrive(tuple(place), target, arrival)

    def _return(self, op: Ret) -> None:
        value = self._use(op.value) if op.value else ()
        if op.value:
            annotations = attribute_annotations(self.function.result_attributes)
            value = self.frame.apply_annotations(annotations, value, op.value.type, "the result")
            self.frame.capture(value)
        self._stop(TRUE, RETURNS, value)

    def _stop(self, condition: Term, ending: int, value: Lanes = ()) -> None:
        """End the function where `condition` holds, and check that its attributes allow that."""
        attribute = ("noreturn", "willreturn", "nounwind")[ending]
        if attribute in self.frame.attributes:
            self.state.undefined_if(condition, f"breaks the function's `{attribute}`")
        if (guard := both(self.state.guard, condition)) is not FALSE:
            self.exits.append(Exit(guard, ending, self.calls.epoch, value))

    # Calls

    def _call(self, op: CallBase, position: Position) -> Lanes:
        """Execute a call by a rule of `semantics`, by a library model, or else as unknown code."""
        frame, module, callee = self.frame, self.module, self.module.callee(op)
        meaning = meaning_of(op)
        given = [self._use(each) for each in op.arguments]
        model = None if meaning else model_of(op, frame)
        is_known = bool(model or (meaning and not meaning.is_simplified))
        argument_attributes, arguments = [], []
        for index, (use, value) in enumerate(zip(op.argument_uses, given, strict=True)):
            stated = (
                callee.parameters[index].attributes
                if callee and index < len(callee.parameters)
                else Attributes()
            )
            argument_attributes.append(
                use.attributes | stated if is_known else module.argument_attributes(op, index)
            )
            annotations = attribute_annotations(use.attributes) | attribute_annotations(stated)
            if "byval" in argument_attributes[-1] or (model and op.intrinsic.startswith("mem")):
                annotations -= {each for each in annotations if each.name == "align"}
            if "byval" in argument_attributes[-1] and (
                copied := argument_attributes[-1]["byval"].type
            ):
                annotations |= {Annotation("dereferenceable", (frame.layout.size(copied),))}
            arguments.append(
                frame.apply_annotations(annotations, value, use.value.type, f"argument {index + 1}")
            )
        if meaning and is_known:
            self._assume_bundles(op)
            self.instructions.note_unchecked_metadata(op)
            result = self.instructions.apply(meaning, op, arguments)
        elif model:
            result = model(frame, op, [value[0] for value in arguments])
        else:
            result = self.instructions.with_fast_math(
                op, self._call_unknown(op, arguments, argument_attributes, position)
            )
        if is_known:
            self._note_call_attributes(op)
        annotations = attribute_annotations(op.result_attributes) | metadata_annotations(op, module)
        annotations |= attribute_annotations(callee.result_attributes) if callee else frozenset()
        return frame.apply_annotations(annotations, result, op.type, "its result")

    def _note_call_attributes(self, op: CallBase) -> None:
        """Record the attributes that a call to a modelled function has beyond its callee's."""
        module, callee = self.module, self.module.callee(op)
        if "noreturn" in module.call_attributes(op):
            self.state.undefined_if(TRUE, "is `noreturn`, but returns")
        added = unchecked_on_arguments(each.attributes for each in op.argument_uses)
        added -= unchecked_on_arguments(
            each.attributes for each in (callee.parameters if callee else ())
        )
        if any(isinstance(each.type, PointerType) for each in (op, *op.arguments)):
            own, known = (
                excluded_effects(each.memory) | unmodelled(each, IRRELEVANT_TO_BODY)
                for each in (module.expand(op.attributes), module.callee_attributes(op))
            )
            added |= own - known
        for each in sorted(added):
            self.instructions.note_unchecked(f"`{each}` for {op.callee_name}")

    def _assume_bundles(self, op: CallBase) -> None:
        """Make it undefined behaviour for an operand bundle of `llvm.assume` to be false."""
        for tag, inputs in op.bundles:
            name, numbers = tag.strip('"'), [each.unsigned for each in inputs[1:]]
            if name in ("ignore", "cold"):
                continue
            is_odd = name == "align" and (numbers[0] or 0).bit_count() != 1
            if (
                name not in ("nonnull", "noundef", "align", "dereferenceable")
                or None in numbers
                or is_odd
            ):
                raise NotModelled(f"the bundle {tag} of this `llvm.assume`")
            value = self._use(inputs[0])
            if len(numbers) == 2:
                value = (value[0]._replace(bits=value[0].bits - (inputs[2].signed or 0)),)
            annotations = frozenset(
                [Annotation(name, tuple(n or 0 for n in numbers[:1])), Annotation("noundef")]
            )
            self.frame.apply_annotations(annotations, value, inputs[0].type, "what it assumes")

    def _call_unknown(
        self,
        op: CallBase,
        arguments: list[Lanes],
        argument_attributes: list[Attributes],
        position: Position,
    ) -> Lanes:
        state, attributes = self.state, self.module.call_attributes(op)
        if "returns_twice" in attributes:
            raise NotModelled("a call that returns twice")
        if op.assembly or op.intrinsic:
            target = Lane(constant(0, 1))
        else:
            (target,) = self._use(op.callee)
            self.frame.require_well_defined((target,), "its callee")
            state.undefined_if(
                logic.equal(target.bits, constant(0, target.bits.size())), "calls null"
            )
            if not (callee := self.module.callee(op)) or callee.function_type != op.function_type:
                state.approximate("what a call through a pointer or with another type may call")
            elif callee.result_attributes.calling_convention != op.convention:
                state.undefined_if(TRUE, "has another calling convention than its callee")
        inputs = [self._use(each) for bundle in op.bundles for each in bundle.inputs]
        value, ending = self.calls.call(op, target, [*arguments, *inputs], argument_attributes)
        returns, halts, unwinds = ending == RETURNS, ending == HALTS, z3.UGE(ending, UNWINDS)
        for attribute, is_broken in (
            ("noreturn", returns),
            ("willreturn", halts),
            ("nounwind", unwinds),
        ):
            if attribute in attributes:
                state.undefined_if(is_broken, f"breaks its `{attribute}`")
        if "nounwind" in attributes:
            unwinds = FALSE
        halts = FALSE if "willreturn" in attributes else halts
        if "mustprogress" in attributes and not self.calls.events[-1].has_side_effects:
            state.approximate("what `mustprogress` promises of a call", halts)
        self._stop(halts, HALTS)
        if isinstance(op, Invoke):
            self._go(op, op.unwind, unwinds, position)
        else:
            state.approximate("a call that unwinds", unwinds)
            self._stop(unwinds, UNWINDS)
        state.advance(FALSE if "noreturn" in attributes else negated(logic.either(halts, unwinds)))
        returned = (
            n
            for n, each in enumerate(argument_attributes)
            if "returned" in each and op.arguments[n].type == op.type
        )
        return next((arguments[n] for n in returned), value)
