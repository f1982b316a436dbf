"""Applies the rules of `semantics/accesses.py` to each access of one function."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import z3

from irls.ir.attributes import Attributes
from irls.ir.effects import Access
from irls.ir.instructions import CallBase, Instruction, MemoryAccess, calls_intrinsic
from irls.ir.types import PointerType, read_integer, scalar
from irls.prover.comparing.annotations import Unchecked, unchecked_metadata
from irls.prover.smt import logic
from irls.prover.smt.lanes import BLOCK_BITS, NO_PROVENANCE, Lane, is_undef_or_poison, selected
from irls.prover.smt.logic import (
    FALSE,
    TRUE,
    Term,
    any_of,
    both,
    constant,
    equal,
    is_set,
    negated,
    simplified,
)
from irls.prover.smt.numbers import Truth, term_of
from irls.prover.symbolic.initial_state import is_aligned
from irls.prover.symbolic.memory import Byte, Memory
from irls.semantics import accesses as rules
from irls.semantics.calls import Ending, forbids_callers_frame

#: An access keeps these if it moves past a call.
_ACROSS_CALLS = "!tbaa", "!tbaa.struct", "!invariant.load", "!noalias.addrspace"


class RecordedAccess(NamedTuple):
    guard: Term
    pointer: Lane
    size: Term
    access: Access
    epoch: Term

    def covers(self, block: Term, address: Term) -> Term:
        """Whether it happens, and touches that byte."""
        is_inside = z3.ULT(address - self.pointer.bits, self.size)
        return both(self.guard, simplified(both(equal(block, self.pointer.block), is_inside)))


class PointerParameter(NamedTuple):
    #: Its value on entry, whose tag every pointer that is based on it carries.
    pointer: Lane
    attributes: Attributes

    def is_base_of(self, pointer: Lane) -> Term:
        return simplified(pointer.tag == self.pointer.tag)

    @property
    def initialized(self) -> Iterator[tuple[Lane, Term]]:
        """The start and the size of each range of its `initializes`."""
        words = self.attributes["initializes"].words if "initializes" in self.attributes else ()
        ends = [read_integer(each) for each in words if each not in "(),"]
        bits = self.pointer.bits
        for low, high in zip(ends[::2], ends[1::2], strict=True):
            yield self.pointer._replace(bits=bits + low), constant(high - low, bits.size())


class Accesses:
    def __init__(self, memory: Memory, attributes: Attributes) -> None:
        self.memory, self.state, self._attributes = memory, memory.state, attributes
        self.parameters: list[PointerParameter] = []
        self.recorded: list[RecordedAccess] = []
        #: Whether an access may go through a pointer whose provenance is a guess.
        self.follow_a_guess = False

    def is_based_on(self, pointer: Lane, has: Callable[[Attributes], bool]) -> Term:
        """Whether `pointer` is based on a parameter whose attributes pass the test `has`."""
        return any_of(each.is_base_of(pointer) for each in self.parameters if has(each.attributes))

    def check(self, pointer: Lane, size: Term, access: Access, alignment: int) -> None:
        """Record an access, and each condition under which it is undefined behaviour."""
        state, memory = self.state, self.memory
        self.follow_a_guess |= memory.conversions.have_guessed
        with state.where(simplified(size != 0)):
            self.require_defined(pointer)
            location = self._at(pointer, size, access, alignment)
            for violation, holds in rules.violations(access, location):
                state.undefined_if(term_of(holds), violation.value)
            if isinstance(state.at, CallBase) and forbids_callers_frame(state.at):
                reason = "is `tail`, but uses its caller's stack"
                state.undefined_if(memory.is_stack(pointer.block), reason)
            self._check_attributes(pointer, access)
            made = RecordedAccess(state.guard, pointer, size, access, state.epoch)
            self._check_noalias(made)
            self.recorded.append(made)

    def require_defined(self, pointer: Lane) -> None:
        is_bad = is_undef_or_poison(pointer, self.state)
        self.state.undefined_if(is_bad, "needs its address to be neither poison nor undef")

    def _at(
        self, pointer: Lane, size: Term, access: Access, alignment: int
    ) -> rules.Location[Truth]:
        memory, block = self.memory, pointer.block
        facts = (
            self._has_object(pointer, _address_space(self.state.at, access)),
            memory.is_alive(block),
            memory.is_stack(block),
            memory.is_within(pointer, size),
            memory.is_constant(block),
            is_aligned(pointer.bits, alignment),
        )
        return rules.Location(*map(Truth, facts))

    def _has_object(self, pointer: Lane, space: int | str) -> Term:
        """An object may lie at null in another address space, or under `null_pointer_is_valid`."""
        has_provenance = simplified(pointer.block != 0)
        if not self.memory.initial.null_is_valid:
            return has_provenance
        if not space and "null_pointer_is_valid" not in self._attributes:
            return both(has_provenance, pointer.bits != 0)
        # The model has one block at null, which stands for that of each address space.
        with self.state.where(negated(has_provenance)):
            claimed = Unchecked("an object at null", str(space), is_assumed=False)
            self.state.claim("an access", [], {claimed})
        return TRUE

    def _memory_attribute(self, pointer: Lane, holds: Callable[[Access], bool]) -> Term:
        """Whether `holds` is true of what `memory(...)` allows through `pointer`.

        It is false for the function's own objects and for constants, which the attribute exempts.
        """
        effects, is_argument = self._attributes.memory, simplified(pointer.tag != 0)
        is_own = both(simplified(is_set(pointer.block, BLOCK_BITS - 1)), negated(is_argument))
        limited = [logic.truth(holds(each)) for each in (effects.arguments, effects.other)]
        applies = both(logic.ite(is_argument, *limited), negated(is_own))
        is_constant = self.memory.is_constant(pointer.block)
        if applies is not FALSE and logic.number_of(pointer.block) is None:
            reason = "whether `memory` exempts a constant behind a pointer"
            self.state.approximate(reason, both(applies, is_constant))
        return both(applies, negated(is_constant))

    def _check_attributes(self, pointer: Lane, access: Access) -> None:
        is_forbidden = self._memory_attribute(pointer, lambda e: rules.is_forbidden(access, e))
        self.state.undefined_if(is_forbidden, "breaks the function's `memory`")
        for each in self.parameters:
            if rules.is_forbidden(access, rules.allowed_through(each.attributes)):
                stated = each.attributes.first_of(("readnone", "readonly"))
                self.state.undefined_if(
                    each.is_base_of(pointer), f"breaks a parameter's `{stated}`"
                )

    def _check_noalias(self, made: RecordedAccess) -> None:
        restricted = [each for each in self.parameters if "noalias" in each.attributes]
        for earlier in self.recorded if restricted else ():
            one, other = made.pointer, earlier.pointer
            overlap = logic.either(
                earlier.covers(one.block, one.bits), made.covers(other.block, other.bits)
            )
            only_one = any_of(
                simplified(z3.Xor(each.is_base_of(one), each.is_base_of(other)))
                for each in restricted
            )
            breaks = rules.breaks_noalias(
                made.access, earlier.access, Truth(both(earlier.guard, overlap)), Truth(only_one)
            )
            self.state.undefined_if(term_of(breaks), "breaks a parameter's `noalias`")

    def claim_metadata(
        self, pointer: Lane, size: Term, access: Access, data: Sequence[Byte]
    ) -> None:
        """Record the current instruction's metadata as a claim about this access.

        Memory may change its type or its invariants, so the claim is also about `data`.
        """
        state, memory = self.state, self.memory
        assert state.at
        if claimed := unchecked_metadata(state.at.attachments, memory.module, memory.content):
            subject, terms = f"{access} of {len(data)}", [pointer.block, pointer.bits, size]
            timeless = {each for each in claimed if each.name in _ACROSS_CALLS}
            state.claim(subject, terms, timeless, data)
            state.claim(subject, [*terms, state.epoch], claimed - timeless, data)

    def reader(self, pointer: Lane) -> Callable[[Term, int], list[Byte]]:
        """Return a function that reads, at an offset from `pointer`, memory as it is now."""
        memory, version, epoch = self.memory, len(self.memory.log), self.state.epoch
        writes = self._writes()
        is_write_only = logic.either(
            self._memory_attribute(pointer, lambda e: rules.reads_poison(Access.READ, e)),
            self.is_based_on(
                pointer, lambda e: rules.reads_poison(Access.READ, rules.allowed_through(e))
            ),
        )

        def is_poison(address: Term) -> Term:
            ways = []
            if is_write_only is not FALSE:
                is_written = self._is_written(writes, epoch, pointer._replace(bits=address), None)
                ways.append(both(is_write_only, negated(is_written)))
            for each in self.parameters:
                for start, size in each.initialized:
                    is_inside = both(each.is_base_of(pointer), z3.ULT(address - start.bits, size))
                    is_written = self._is_written(writes, epoch, start._replace(bits=address), each)
                    ways.append(both(is_inside, negated(is_written)))
            return any_of(ways)

        def read(offset: Term, count: int) -> list[Byte]:
            start = pointer.bits + offset
            return [
                byte._replace(poison=logic.either(byte.poison, is_poison(start + index)))
                for index, byte in enumerate(memory.read(pointer.block, start, count, version))
            ]

        return read

    def _writes(self) -> list[RecordedAccess]:
        return [each for each in self.recorded if each.access is Access.WRITE]

    def _is_written(
        self, writes: Sequence[RecordedAccess], epoch: Term, at: Lane, by: PointerParameter | None
    ) -> Term:
        """Whether the function or a callee has written a byte, through `by` if that is given."""
        tag = by.pointer.tag if by else constant(0, 1)
        by_callee = is_set(self.state.apply("has written", [epoch, at.block, at.bits, tag], 1))
        own = (
            both(each.covers(at.block, at.bits), by.is_base_of(each.pointer) if by else TRUE)
            for each in writes
        )
        return logic.either(*own, both(simplified(epoch != 0), by_callee))

    def leave(self, ending: Ending) -> None:
        """Apply `initializes`, `dead_on_return` and `dead_on_unwind` as the function ends."""
        memory, writes = self.memory, self._writes()
        dead = Lane(constant(0, 8), TRUE, NO_PROVENANCE)
        killers = ["dead_on_return", *(["dead_on_unwind"] if ending is Ending.UNWINDS else [])]
        for parameter in self.parameters:
            for start, size in parameter.initialized if ending is Ending.RETURNS else ():
                memory.write_range(start, size, self._kept_if_written(start, parameter))
            for each in writes if parameter.attributes.first_of(killers) else ():
                with self.state.where(both(each.guard, parameter.is_base_of(each.pointer))):
                    memory.write_range(each.pointer, each.size, lambda _: dead)

    def _kept_if_written(self, start: Lane, parameter: PointerParameter) -> Callable[[Term], Byte]:
        memory, version = self.memory, len(self.memory.log)
        writes, epoch = self._writes(), self.state.epoch

        def byte_at(offset: Term) -> Byte:
            at = start._replace(bits=start.bits + offset)
            (old,) = memory.read(at.block, at.bits, 1, version)
            is_written = self._is_written(writes, epoch, at, parameter)
            return selected(is_written, old, memory.uninitialized())

        return byte_at


def _address_space(op: Instruction | None, access: Access) -> int | str:
    """That of an instruction's address. A copy writes through its first and reads its last."""
    operands = (
        [op.address]
        if isinstance(op, MemoryAccess)
        else op.arguments
        if isinstance(op, CallBase)
        else []
    )
    types = (scalar(each.type) for each in operands)
    spaces = [each.address_space for each in types if isinstance(each, PointerType)]
    is_first = access is Access.WRITE
    # A masked store has its value before its address, and a masked load has one after.
    return spaces[0 if is_first != calls_intrinsic(op, "masked.") else -1]
