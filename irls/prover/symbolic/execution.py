"""Walks a function's blocks symbolically, unrolling loops and merging paths where they join."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.loops import Loop, loop_forest
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Br,
    CallBase,
    CallBr,
    Instruction,
    Invoke,
    LandingPad,
    Phi,
    Resume,
    Ret,
    Store,
    Switch,
    Terminator,
    Unreachable,
)
from irls.ir.types import ArrayType, NamedType, StructType
from irls.ir.values import Value
from irls.prover.comparing.annotations import Unchecked
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane, Lanes, is_same, merged, reread
from irls.prover.smt.logic import FALSE, TRUE, Term, any_of, both, constant, negated, simplified
from irls.prover.symbolic.call_sites import CallSites
from irls.prover.symbolic.calls import Calls
from irls.prover.symbolic.exceptions import Exceptions
from irls.prover.symbolic.frame import Capture, Frame
from irls.prover.symbolic.instructions import Instructions
from irls.prover.symbolic.loops import (
    changes_only_phis,
    convergence_shape,
    loop_properties,
    must_progress,
)
from irls.semantics.annotations import attribute_annotations
from irls.semantics.calls import FORBIDDING, Ending
from irls.syntax.names import canonical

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
    ending: Ending
    epoch: Term
    value: Lanes


class Cut(NamedTuple):
    """One way in which a loop runs past the unrolling limit."""

    guard: Term
    epoch: Term
    #: Whether a test that could have left the loop in that round folded to a constant.
    is_counted: bool


class Execution:
    """The symbolic execution of one function.

    The source runs first. The target is given the source's execution, so that its calls can be
    matched with the source's.
    """

    def __init__(
        self, frame: Frame, source: "Execution | None", unroll: int, follows_counts: bool = False
    ) -> None:
        """With `follows_counts`, a loop that `Cut.is_counted` is followed beyond `unroll`."""
        self.frame, self.state, self.memory = frame, frame.state, frame.memory
        self.function, self.module = frame.function, frame.module
        self.calls: Calls = Calls(frame, source.calls if source else None)
        self.instructions = Instructions(frame, self.calls)
        self._call_sites = CallSites(self.instructions, self._use, self._leave_call)
        self._exceptions = Exceptions(self.calls)
        self.exits: list[Exit] = []
        self.cuts: list[Cut] = []
        #: Each executed instruction, with its guard and its result.
        self.trace: list[tuple[Instruction, Term, Lanes]] = []
        self._unroll, self._follows_counts = unroll, follows_counts
        #: For each loop, the last round in which the test of an exit folded to a constant.
        self._counted: dict[Loop, int] = {}
        self._values: dict[Value, Lanes] = {}
        self._pending: dict[Position, tuple[Block, list[IncomingState]]] = {}
        self._queue: list[Position] = []
        self._order = {b: n for n, b in enumerate(control_flow(self.function).reverse_postorder)}
        self._loops = loop_forest(self.function)
        self._position: Position = ()
        self._shape = convergence_shape(self.function, self.module)

    def run(self) -> None:
        if alias := _scalar_alias(self.function):
            raise NotModelled(f"{alias}, which is another name for a type that is no aggregate")
        if stated := self.frame.attributes.first_of(("naked", "presplitcoroutine")):
            raise NotModelled(f"a `{stated}` function")
        if self.function.body.broken or self._loops.irreducible:
            raise NotModelled(
                "a cycle with several entries"
                if self._loops.irreducible
                else "syntax that only LLVM reads"
            )
        values: dict[Value, Lanes] = {p: self.frame.parameter(p) for p in self.function.parameters}
        self._arrive(
            (0,),
            self.function.blocks[0],
            IncomingState(TRUE, frozenset(), self.state.epoch, values),
        )
        while self._queue:
            self._position = heapq.heappop(self._queue)
            block, arrivals = self._pending.pop(self._position)
            self._enter(arrivals)
            for op in block.instructions:
                if not op.is_debug and self.state.guard is not FALSE:
                    self._step(op)
        state = self.state
        state.at, state.implied = None, frozenset()
        for state.guard, ending, state.epoch, _ in self.exits:
            if ending is not Ending.HALTS:
                self.frame.accesses.leave(ending)
        state.guard = TRUE

    def ends(self, ending: Ending) -> Term:
        return any_of(each.guard for each in self.exits if each.ending is ending)

    @property
    def is_cut(self) -> Term:
        return any_of(each.guard for each in self.cuts)

    @property
    def hides_accesses(self) -> bool:
        """Whether memory may be accessed through pointers whose origin the model cannot track."""
        return bool(self.calls.events or self.frame.heap_calls or self.function.spells("inttoptr"))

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
        self.state.epoch = merged([(each.guard, (Lane(each.epoch),)) for each in arrivals])[0].bits
        self._values = {
            value: merged([(each.guard, each.values[value]) for each in arrivals])
            for value in first.values
            if all(value in each.values for each in arrivals)
        }
        if self._shape:
            claimed = Unchecked(
                "that the same threads make each `convergent` call", is_assumed=False
            )
            state.claim(f"{self._position} of {self._shape}", [], {claimed})

    def _use(self, value: Value) -> Lanes:
        """Read an operand. Each use chooses the operand's `undef` bits anew."""
        if not value.is_local:
            return self.instructions.constant(value)
        # Valid IR can get here, since LLVM accepts such a use in an old lifetime marker that it
        # upgrades.
        if value not in self._values:
            raise NotModelled(f"a use of {value} before its definition")
        return reread(self._values[value], self.state)

    def _step(self, op: Instruction) -> None:
        if len(self.trace) > _MAX_STEPS:
            raise NotModelled(f"a run of more than {_MAX_STEPS:,} instructions")
        self.state.check_time()
        self.state.at, self.state.step, guard = op, len(self.trace), self.state.guard
        value: Lanes = ()
        if isinstance(op, Phi):
            value = self.instructions.with_fast_math(op, self._values[op])
            self.instructions.claim_metadata(op, [value])
        elif isinstance(op, CallBase) and not isinstance(op, CallBr):
            value = self._call_sites.run(op)
        elif isinstance(op, Terminator):
            self.instructions.claim_metadata(op, [])
        elif isinstance(op, LandingPad):
            value = self._land(op)
        else:
            value = self.instructions.run(op, [*map(self._use, op.operands)])
        # A volatile store may trap on purpose, so execution need not continue after it.
        if isinstance(op, Store) and op.is_volatile:
            traps = logic.is_set(self.state.apply("traps", [self.state.epoch], 1))
            self._stop(traps, Ending.HALTS)
            self.state.advance(negated(traps))
        self._values[op] = value
        self.trace.append((op, guard, value))
        if isinstance(op, Terminator):
            self._leave(op)

    # Control

    def _leave_call(self, condition: Term, ending: Ending) -> None:
        if ending is Ending.UNWINDS and isinstance(op := self.state.at, Invoke):
            self._go(op, op.unwind, condition)
            return
        assert self.state.at
        if ending is Ending.UNWINDS:
            # People leave `nounwind` out of code that was never meant to meet an exception.
            if not self.frame.initial.expects_exceptions:
                self.state.approximate("a call that unwinds", condition)
        elif must_progress(self._loops.innermost(self.state.at.block), self.module):
            with self.state.where(condition):
                claimed = Unchecked("that its loop makes progress", is_assumed=False)
                self.state.claim("a call that does not return", [], {claimed})
        self._stop(condition, ending)

    def _land(self, pad: LandingPad) -> Lanes:
        """An exception that no clause matches leaves the function, unless the pad is a cleanup."""
        clauses = [*map(self._use, pad.operands)]
        self.instructions.claim_metadata(pad, clauses)
        value, is_uncaught = self._exceptions.land(pad, clauses)
        self._stop(is_uncaught, Ending.UNWINDS)
        self.state.advance(negated(is_uncaught))
        return value

    def _leave(self, op: Terminator) -> None:
        if "llvm.loop.parallel_accesses" in loop_properties(op, self.module):
            self.instructions.skip("`llvm.loop.parallel_accesses`")
        match op:
            case Br(condition=None) | Invoke():
                self._go(op, op.successors[0], TRUE)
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
                loop = self._loops.innermost(op.block)
                if loop and any(hit is FALSE and block not in loop for hit, block in hits):
                    self._counted[loop] = self._position[-2]
                for target in dict.fromkeys(block for _, block in hits):
                    self._go(op, target, any_of(hit for hit, block in hits if block is target))
            case Ret():
                self._return(op)
            case Resume():
                self._exceptions.resume(op, self._use(op.exception))
                self._stop(TRUE, Ending.UNWINDS)
            case Unreachable():
                self.state.undefined_if(TRUE, "is reached")
            case _:
                raise NotModelled(f"`{op.opcode}`")

    def _go(self, op: Terminator, target: Block, condition: Term) -> None:
        """Follow an edge where `condition` holds, unless it exceeds the unrolling limit."""
        if both(self.state.guard, condition) is FALSE:
            return
        passed: dict[Value, Lanes] = {
            phi: self._use(phi.inputs[phi.labels.index(op.block.name)]) for phi in target.phis
        }
        if (loop := self._loops.headed_by(target)) and op.block in loop:
            condition = both(condition, negated(self._spin(loop, condition, passed)))
        if (guard := both(self.state.guard, condition)) is FALSE:
            return
        rounds = dict(zip(self._position[:-1:2], self._position[1::2], strict=True))
        loop, place = self._loops.innermost(target), [self._order[target]]
        while loop:
            header = self._order[loop.header]
            is_back = loop.header is target and header in rounds
            iteration = rounds[header] + 1 if is_back else rounds.get(header, 0)
            place[:0] = header, iteration
            is_counted = self._counted.get(loop) == iteration - 1
            if is_back and iteration > self._unroll and not (is_counted and self._follows_counts):
                self.cuts.append(Cut(guard, self.state.epoch, is_counted))
                return
            loop = loop.parent
        arrival = IncomingState(
            guard, self.state.implied, self.state.epoch, {**self._values, **passed}
        )
        self._arrive(tuple(place), target, arrival)

    def _spin(self, loop: Loop, condition: Term, passed: dict[Value, Lanes]) -> Term:
        """End the paths on which a round of the loop changes nothing, so that it runs for ever.

        Returns the condition for that. Only a repeat that needs no solver to see is found.
        """
        pairs = [p for phi, v in passed.items() for p in zip(self._values[phi], v, strict=True)]
        if not all(is_same(*each) for each in pairs) or not changes_only_phis(loop, self.module):
            return FALSE
        if "mustprogress" in self.frame.attributes or must_progress(loop, self.module):
            self.state.undefined_if(condition, "loops for ever, but is `mustprogress`")
        self._stop(condition, Ending.HALTS)
        return TRUE

    def _return(self, op: Ret) -> None:
        value = self._use(op.value) if op.value else ()
        if op.value:
            annotations = attribute_annotations(self.function.result_attributes)
            value = self.frame.apply_annotations(annotations, value, op.value.type, "the result")
            self.frame.capture(value, Capture.RETURNED)
            self.frame.claim_result(value)
        self._stop(TRUE, Ending.RETURNS, value)

    def _stop(self, condition: Term, ending: Ending, value: Lanes = ()) -> None:
        """End the function where `condition` holds, and check that its attributes allow that."""
        if (attribute := FORBIDDING[ending]) in self.frame.attributes:
            self.state.undefined_if(condition, f"breaks the function's `{attribute}`")
        if (guard := both(self.state.guard, condition)) is not FALSE:
            self.exits.append(Exit(guard, ending, self.state.epoch, value))


def _scalar_alias(function: Function) -> str | None:
    """Find a name such as that of `%F = type float`. The prover tests types without resolving."""
    for statement in (function.statement, *(each.statement for each in function.instructions)):
        for node in statement.tree.descendants("named_type"):
            body = function.types.resolve(NamedType(name := canonical(statement.token(node))))
            if not isinstance(body, StructType | ArrayType | NamedType):
                return name
    return None
