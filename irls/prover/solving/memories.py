"""Compares the memories of source and target, at a call or at the end."""

from irls.ir.instructions import calls_intrinsic
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    PROVENANCE_BITS,
    Lane,
    has_bits_of,
)
from irls.prover.smt.logic import (
    FALSE,
    Term,
    both,
    equal,
    implies,
    negated,
    variable,
)
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.initial_state import SHARED
from irls.prover.symbolic.state import Approximation

#: The lengths of a memory's log of writes and of its log of lifetimes.
Version = tuple[int, int]


class MemoryComparison:
    def __init__(self, source: Execution, target: Execution) -> None:
        self.executions, self.initial = (source, target), source.frame.initial
        #: The one byte that is compared. The solver picks it, so this covers all bytes.
        self.block = variable("block", BLOCK_BITS)
        self.address = variable("address", self.initial.width)
        #: Its value in the source and in the target, at each point where they are compared.
        self.compared: list[tuple[Lane, Lane]] = []
        self.approximations: list[Approximation] = []

    def may_differ(self, *versions: Version) -> bool:
        has_shared = any(n & SHARED for each in self.executions for n in each.memory.locals)
        return has_shared or any(map(any, versions))

    def differs(self, before: Version, after: Version, is_read: Term = logic.TRUE) -> Term:
        """Whether the compared byte fails to refine, given a version of each function's memory.

        Unless `is_read`, only its presence matters, and not its value. That goes for the address
        just past a block too, so that an empty block is compared.
        """
        block, (zero, one) = self.block, (logic.constant(n, self.initial.width) for n in (0, 1))
        pointer = Lane(self.address, FALSE, logic.resized(block, PROVENANCE_BITS))
        source, target = (each.memory for each in self.executions)
        was_alive, is_alive = source.is_alive(block, before[1]), target.is_alive(block, after[1])
        is_kept = is_alive
        if source.locals or target.locals:
            is_alike = equal(source.is_heap(block), target.is_heap(block))
            is_kept = both(is_alive, is_alike, target.is_within(pointer, zero))
        if is_read is not FALSE:
            is_seen = both(is_read, source.is_within(pointer, one))
            has_value = implies(is_seen, self._byte_refines(before[0], after[0]))
            is_kept = both(is_kept, logic.either(source.is_constant(block), has_value))
        is_leaked = FALSE
        if self.executions[0].frame.heap_calls:
            is_leaked = both(negated(was_alive), is_alive, negated(source.is_stack(block)))
            self.approximations.append(Approximation(is_leaked, "whether a `free` may be left out"))
        is_lost = both(was_alive, negated(is_kept))
        # If the target has no such allocation, no pointer to it can have left the source either.
        is_there = both(
            logic.TRUE if self.initial.null_is_valid else block != 0,
            source.is_allocated(block),
            target.is_allocated(block),
            source.is_within(pointer, zero),
        )
        return both(is_there, logic.either(is_leaked, is_lost))

    def _byte_refines(self, *versions: int) -> Term:
        timed = zip(self.executions, versions, strict=True)
        old, new = [each.memory.read(self.block, self.address, 1, at)[0] for each, at in timed]
        self.compared.append((old, new))
        # LLVM copies pointers as numbers, puts null for a pointer that equals it, and forgets what
        # one is based on.
        is_loose = logic.either(
            old.is_number, new.is_number, new.block == 0, new.block == old.block, old.bits == 0
        )
        is_stray = both(negated(old.poison), old.is_number, self._is_of_stray_pointer(new))
        differs = logic.either(
            both(self.initial.only_provenance_differs(old, new), is_loose),
            both(is_stray, has_bits_of(old, new)),
        )
        self.approximations.append(Approximation(differs, "the provenance of a byte in memory"))
        # LLVM turns a short copy into a load and a store, which spread poison over all its bytes.
        if _copies(self.executions[0]) > _copies(self.executions[1]):
            is_spread = both(new.poison, negated(old.poison))
            self.approximations.append(Approximation(is_spread, "poison in part of a short copy"))
        seen = zip((old, new), self.executions, strict=True)
        values = (self.initial.observed((byte,), each.state) for byte, each in seen)
        return both(self.initial.refines(*values), negated(is_stray))

    def _is_of_stray_pointer(self, byte: Lane) -> Term:
        """Whether the target's byte may be part of a pointer that lies outside its own object.

        A number in its place, once loaded as a pointer, could reach the object that is there.
        """
        memory, one = self.executions[1].memory, logic.constant(1, self.initial.width)
        return logic.any_of(
            both(guard, each.extra == byte.extra, each.bits != 0, negated(is_inside))
            for guard, each in memory.stored_pointers
            for is_inside in [both(memory.is_within(each, one), memory.is_alive(each.block))]
        )


def _copies(execution: Execution) -> int:
    return sum(calls_intrinsic(each, "memcpy", "memmove") for each in execution.function.calls)
