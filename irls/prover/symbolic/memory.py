"""The memory model. Source and target each have a `Memory`, over one shared initial state.

Each object is a *block*, with a number, a base address and a size. A pointer is an address together
with its provenance. The tag is the number of the parameter that the pointer is based on, or 0:

        18    17    12   11       10    9       0
    +--------+--------+-------+--------+---------+
    | NUMBER |  tag   | LOCAL | SHARED |  index  |
    +--------+--------+-------+--------+---------+
                      |<----- block number ----->|

LOCAL is set if the function allocated the block, and SHARED if such a block may escape. Block 0 is
that of null, and of every pointer without provenance. NUMBER is set only in memory, for a byte that
was not stored as part of a pointer.

A byte has eight bits of data, a poison flag, and the provenance of the pointer that it is part of.
The bytes that the caller or a callee wrote come from uninterpreted functions, packed like this.
`written` says whether a callee changed the byte at all:

     27        10     9         8     7      0
    +------------+---------+--------+--------+
    | provenance | written | poison |  data  |
    +------------+---------+--------+--------+

Contents are not an SMT array but a log of guarded writes. A read goes through the log from the
newest write to the oldest, builds an if-then-else of those that may alias, and ends with the
initial contents. An earlier version of memory is thus just a prefix of the log.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import z3

from irls.ir.instructions import Ret
from irls.ir.module import Module
from irls.prover.comparing.content import Content
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    NO_PROVENANCE,
    PROVENANCE_BITS,
    Lane,
    merged,
    reread,
    with_choices,
)
from irls.prover.smt.logic import (
    FALSE,
    TRUE,
    Term,
    both,
    constant,
    equal,
    is_set,
    ite,
    negated,
    number_of,
    part,
    simplified,
)
from irls.prover.symbolic.conversions import Conversions
from irls.prover.symbolic.initial_state import (
    LOCAL,
    SHARED,
    Extent,
    InitialState,
    seen_from_outside,
)
from irls.prover.symbolic.state import MEMORY, Approximation, State, reading

#: A byte is a lane of eight bits, with the provenance of the pointer that it is part of.
Byte = Lane
#: An entry of the log. Given a block, an address and a count, it says for each of those bytes
#: whether it is overwritten, and with what.
Write = Callable[[Term, Term, int], Sequence[tuple[Term, Byte | None]]]
_BYTE_BITS = 10 + PROVENANCE_BITS - 1


class Allocation(NamedTuple):
    """A block that the function itself allocates, on the stack or the heap."""

    guard: Term
    extent: Extent
    #: The nondeterministic choice that gives the base address its bits above the alignment.
    base_choice: Term
    is_heap: bool
    epoch: Term


class Memory:
    def __init__(
        self, initial: InitialState, module: Module, state: State, target_rewrites: bool
    ) -> None:
        self.initial, self.state = initial, state
        self.module, self.layout, self.content = module, initial.layout_of(module), Content(module)
        #: Whether the target has a fast-math flag that allows rewrites.
        self.target_rewrites = target_rewrites
        self.locals: dict[int, Allocation] = {}
        self.log: list[tuple[Term, Write]] = []
        #: The starts and ends of lifetimes. Each has a guard, a test for the blocks that it
        #: affects, and whether they are alive afterwards.
        self.lifetime_log: list[tuple[Term, Callable[[Term], Term], Term]] = []
        #: The contents of each constant global that either function names, by block number.
        self.constants: dict[int, Sequence[Byte]] = {}
        #: Each start of an own block's lifetime: its guard, the block's number, and the length that
        #: `lifetime_log` had.
        self.births: list[tuple[Term, int, int]] = []
        #: Each pointer that the function stores, with the guard of the store.
        self.stored_pointers: list[tuple[Term, Lane]] = []
        self.conversions = Conversions(initial, state)
        #: Stands for the selector in a byte from outside, until `read` makes one for its use.
        self._selector = state.selector(MEMORY) if MEMORY in state.may_be_undef else None

    # Blocks

    def allocate(self, size: Term, alignment: int, is_shared: bool, is_heap: bool = False) -> Lane:
        """Allocate a block at a nondeterministic address, and return a pointer to it.

        Blocks that may escape are numbered in order, apart from private ones. The nth of the source
        is thereby matched with the nth of the target, even if a private alloca was removed.
        """
        start = LOCAL | (SHARED if is_shared else 0)
        number = start + sum(start <= each < start + SHARED for each in self.locals)
        zeros = min(alignment.bit_length() - 1, self.initial.width - 1)
        if number - start >= SHARED:
            raise NotModelled("so many allocations")
        top = self.state.choose("address", self.initial.width - zeros)
        base = logic.joined([constant(0, zeros), top]) if zeros else top
        extent = Extent(base, size)
        self.locals[number] = Allocation(self.state.guard, extent, top, is_heap, self.state.epoch)
        self.births.append((self.state.guard, number, len(self.lifetime_log)))
        return Lane(base, FALSE, constant(number, PROVENANCE_BITS))

    def _among_locals(
        self, block: Term, of_local: Callable[[Allocation], Term], other: Callable[[], Term]
    ) -> Term:
        """Look up a property of a symbolic block: `of_local` for an own block, else `other`."""
        if (number := number_of(block)) in self.locals:
            return of_local(self.locals[number])
        result = other()
        if number_of(part(block, BLOCK_BITS - 1, 1)) != 0:
            for number, local in self.locals.items():
                result = ite(block == number, of_local(local), result)
        return result

    def extent(self, pointer: Lane) -> Extent:
        block = z3.simplify(pointer.block)
        base = self._among_locals(
            block, lambda each: each.extent.base, lambda: self.initial.extent(block).base
        )
        size = self._among_locals(
            block, lambda each: each.extent.size, lambda: self.initial.extent(block).size
        )
        return Extent(base, size)

    def is_heap(self, block: Term) -> Term:
        return self._among_locals(
            block, lambda each: logic.truth(each.is_heap), lambda: self.initial.has("heap", block)
        )

    def is_allocated(self, block: Term) -> Term:
        """Whether the block exists on this run. An own one does only on the paths that make it."""
        is_outside = negated(is_set(block, BLOCK_BITS - 1))
        return self._among_locals(block, lambda each: each.guard, lambda: is_outside)

    def is_stack(self, block: Term) -> Term:
        return self._among_locals(block, lambda each: logic.truth(not each.is_heap), lambda: FALSE)

    def is_constant(self, block: Term) -> Term:
        return self._among_locals(
            block, lambda _: FALSE, lambda: self.initial.has("constant", block)
        )

    def is_alive(self, block: Term, upto: int | None = None) -> Term:
        """Whether the block is alive now, or after the first `upto` entries of `lifetime_log`."""
        alive = self._among_locals(
            block, lambda _: TRUE, lambda: negated(self.initial.has("freed", block))
        )
        for guard, affects, becomes_alive in self.lifetime_log[:upto]:
            alive = ite(both(self._unless_implied(guard), affects(block)), becomes_alive, alive)
        return alive

    def set_alive(self, pointer: Lane, is_alive: bool) -> None:
        self.lifetime_log.append(
            (
                self.state.guard,
                lambda block: simplified(block == pointer.block),
                logic.truth(is_alive),
            )
        )

    def mark_lifetime(self, pointer: Lane, is_start: bool) -> None:
        if is_start:
            birth = self.state.guard, number_of(pointer.block) or 0, len(self.lifetime_log)
            self.births.append(birth)
        self.set_alive(pointer, is_start)
        dead = Lane(constant(0, 8), TRUE, NO_PROVENANCE)
        self.write_range(
            pointer, self.extent(pointer).size, lambda _: self.uninitialized() if is_start else dead
        )

    def is_within(self, pointer: Lane, size: Term) -> Term:
        base, room = self.extent(pointer)
        return simplified(both(z3.ULE(size, room), z3.ULE(pointer.bits - base, room - size)))

    def is_dereferenceable(self, pointer: Lane, size: int) -> Term:
        """An alloca is dereferenceable until its function returns, even outside its lifetime."""
        block = pointer.block
        is_stack = self.is_stack(block)
        is_there = ite(
            is_stack, logic.truth(not isinstance(self.state.at, Ret)), self.is_alive(block)
        )
        fits = logic.truth(size < 1 << self.initial.width)
        return both(fits, self.is_within(pointer, constant(size, self.initial.width)), is_there)

    # Contents

    def _unless_implied(self, guard: Term) -> Term:
        """Simplify `guard` to true if the current path is known to imply it."""
        return TRUE if guard.get_id() in self.state.implied else guard

    def read(self, block: Term, address: Term, count: int, upto: int | None = None) -> list[Byte]:
        """Read `count` bytes as they are now, or as they were after the first `upto` writes."""
        block = z3.simplify(block)
        found: list[list[tuple[Term, tuple[Byte]]]] = [[] for _ in range(count)]
        open_ = set(range(count))
        for guard, write_at in reversed(self.log[:upto]):
            guard = self._unless_implied(guard)
            for index, (condition, byte) in enumerate(write_at(block, address, count)):
                if index in open_ and byte is not None and condition is not FALSE:
                    found[index].append((both(guard, condition), (byte,)))
                    if found[index][-1][0] is TRUE:
                        open_.remove(index)
            if not open_:
                break
        for index in open_:
            found[index].append((TRUE, (self._initial_byte(block, z3.simplify(address + index)),)))
        return self._for_one_use([merged(each)[0] for each in found], address)

    def _for_one_use(self, data: list[Byte], address: Term) -> list[Byte]:
        """Choose anew the `undef` bits of the bytes that are read at `address`."""
        state, selector = self.state, None
        for index, byte in enumerate(data):
            if any(each is self._selector for each in byte.undefs):
                if selector is None or self.initial.reads_bytewise:
                    selector = state.selector(MEMORY, self.initial.place(address + index, state))
                data[index] = with_choices(byte, [(self._selector, selector)])
        return [*reread(data, state)]

    def _from_outside(self, keys: Sequence[Term], packed: Term, provenance: Term) -> Byte:
        """Unpack a byte that the caller or a callee wrote."""
        byte = Lane(part(packed, 0, 8), is_set(packed, 8), provenance)
        if self._selector is None:
            return byte
        bits = reading(keys, self._selector, byte.bits)
        return byte._replace(bits=bits, undefs=(self._selector,))

    def _initial_byte(self, block: Term, address: Term) -> Byte:
        number = number_of(block)
        if number in self.locals:
            return self.uninitialized()
        given = self.state.apply("initial", [block, address], _BYTE_BITS)
        provenance = logic.resized(part(given, 10, BLOCK_BITS - 1), PROVENANCE_BITS)
        cases = [(TRUE, (self._from_outside([block, address], given, provenance),))]
        if self.locals and number_of(part(block, BLOCK_BITS - 1, 1)) != 0:
            cases.insert(
                0, (logic.any_of(block == each for each in self.locals), (self.uninitialized(),))
            )
        for own, contents in self.constants.items():
            if number in (None, own):
                offset = z3.simplify(address - self.initial.extent(constant(own, BLOCK_BITS)).base)
                is_own = equal(block, constant(own, BLOCK_BITS))
                cases[:0] = [(both(is_own, hit), (b,)) for hit, b in _at_offsets(offset, contents)]
        return merged(cases[:-1] if number in self.constants and cases[1:] else cases)[0]

    def uninitialized(self) -> Byte:
        """Return a fresh `undef` byte."""
        bits = self.state.choose("blank", 8)
        return Lane(bits, FALSE, NO_PROVENANCE, (bits,))

    def write(self, pointer: Lane, data: Sequence[Byte]) -> None:
        def write_at(block: Term, address: Term, count: int) -> Sequence[tuple[Term, Byte | None]]:
            if (is_same := simplified(block == pointer.block)) is FALSE:
                return ()
            changes: list[tuple[Term, Byte | None]] = []
            for index in range(count):
                hits = _at_offsets(z3.simplify(address + index - pointer.bits), data)
                byte = merged([(hit, (each,)) for hit, each in hits])[0] if hits else None
                changes.append((both(is_same, logic.any_of(hit for hit, _ in hits)), byte))
            return changes

        self.log.append((self.state.guard, write_at))

    def write_range(self, pointer: Lane, size: Term, byte_at: Callable[[Term], Byte]) -> None:
        """Write a symbolic number of bytes. `byte_at` gives the byte at each offset."""

        def write_at(block: Term, address: Term, count: int) -> Sequence[tuple[Term, Byte | None]]:
            offsets = [z3.simplify(address + index - pointer.bits) for index in range(count)]
            hits = [
                simplified(both(block == pointer.block, z3.ULT(each, size))) for each in offsets
            ]
            return [
                (hit, None if hit is FALSE else byte_at(at))
                for hit, at in zip(hits, offsets, strict=True)
            ]

        self.log.append((self.state.guard, write_at))

    def pop(self) -> None:
        """Let `llvm.stackrestore` end the life of any alloca that `escapes.py` says it may.

        Whether it does depends on which calls, such as `llvm.stacksave`, came before the alloca.
        """
        popped = [
            (number, is_set(self.state.apply("pops", [self.state.epoch, each.epoch], 1)))
            for number, each in self.locals.items()
            if number & SHARED and not each.is_heap
        ]

        def ends(block: Term) -> Term:
            return logic.any_of(both(simplified(block == n), does) for n, does in popped)

        self.lifetime_log.append((self.state.guard, ends, FALSE))

    def havoc(self, epoch: Term, may_write: Callable[[Term], Term], may_free: bool) -> None:
        """Let an unknown callee overwrite the blocks that `may_write` selects, and perhaps free
        any.

        The effect depends only on `epoch`, so matching calls in source and target have the same
        one.
        """

        def write_at(block: Term, address: Term, count: int) -> Sequence[tuple[Term, Byte | None]]:
            if (is_open := both(may_write(block), negated(self.is_constant(block)))) is FALSE:
                return ()
            changes = []
            for index in range(count):
                keys = [epoch, block, z3.simplify(address + index)]
                given = self.state.apply("written", keys, _BYTE_BITS)
                provenance = seen_from_outside(part(given, 10, PROVENANCE_BITS - 1))
                byte = self._from_outside(keys, given, provenance)
                changes.append((both(is_open, is_set(given, 9)), byte))
            return changes

        def frees(block: Term) -> Term:
            does = both(self.is_heap(block), is_set(self.state.apply("frees", [epoch, block], 1)))
            reason = "whether a call may free what it may not write"
            self.state.approximations.append(
                Approximation(both(does, negated(may_write(block))), reason)
            )
            return does

        self.log.append((self.state.guard, write_at))
        if may_free:
            self.lifetime_log.append((self.state.guard, frees, FALSE))
            self.conversions.forget_addresses()


def is_visible(block: Term) -> Term:
    """Whether code outside the function can access the block, which is so unless it is private."""
    return simplified(part(block, BLOCK_BITS - 2, 2) != constant(0b10, 2))


def _at_offsets(offset: Term, data: Sequence[Byte]) -> list[tuple[Term, Byte]]:
    """List the bytes that a symbolic offset may select, each with the condition that it does."""
    if isinstance(offset, z3.BitVecNumRef):
        return [(TRUE, data[offset.as_long()])] if offset.as_long() < len(data) else []
    return [(offset == constant(index, offset.size()), byte) for index, byte in enumerate(data)]
