"""One activation of a function: its parameters, and the checks on its memory accesses."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import z3

from irls.ir.attributes import Attributes
from irls.ir.effects import Access
from irls.ir.function import Parameter
from irls.ir.instructions import CallBase
from irls.ir.types import PointerType, Type
from irls.ir.values import Local
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    TAG_BITS,
    Lane,
    Lanes,
    is_undef_or_poison,
    scalars_of,
)
from irls.prover.smt.logic import (
    FALSE,
    Term,
    any_of,
    both,
    constant,
    is_set,
    negated,
    simplified,
)
from irls.prover.smt.rules import applied
from irls.prover.symbolic.annotations import unmodelled, unmodelled_metadata
from irls.prover.symbolic.initial_state import Subject
from irls.prover.symbolic.memory import Memory
from irls.semantics.annotations import Annotations, attribute_annotations, meaning_of_annotations

_OF_PARAMETERS = ("byval", "noalias", "writable", "nocapture")
_FORBIDDEN = {"readonly": Access.WRITE, "readnone": Access.ANY}


class RecordedAccess(NamedTuple):
    """A past access, kept to check `noalias` and to compare the metadata of source and target."""

    guard: Term
    pointer: Lane
    size: Term
    access: Access
    metadata: set[tuple[str, str]]


class Frame:
    def __init__(self, subject: Subject, memory: Memory) -> None:
        self.function, self.module = subject
        self.memory, self.state, self.initial = memory, memory.state, memory.initial
        self.layout = self.initial.layout
        self.attributes = self.module.expand(self.function.attributes)
        self.accesses: list[RecordedAccess] = []
        #: Whether the function calls `malloc` or `free`. Its attributes cover those calls too.
        self.uses_heap = False
        #: Whether it stores a `captures(none)` pointer, which may then escape without the model
        #: noticing.
        self.stores_uncaptured = False
        #: The attributes of each pointer parameter, by the tag that pointers based on it carry.
        self._tagged: dict[int, Attributes] = {}

    @property
    def unchecked(self) -> set[str]:
        """The attributes of the function and its parameters that the model cannot check."""
        found = unmodelled(self.attributes)
        if self._rules_out_null:
            found.add("null is not valid")
        for each in self.function.parameters:
            captures = ["captures"] if each.attributes.captures_nothing else []
            left = unmodelled(each.attributes, [*_OF_PARAMETERS, *captures])
            left |= {name for name in ("writeonly", "byval", "writable") if name in each.attributes}
            found |= {f"{name} on parameter {each.index + 1}" for name in left}
        return found

    @property
    def _rules_out_null(self) -> bool:
        """Whether null is invalid here, though the other function lets an object lie at null."""
        is_allowed = "null_pointer_is_valid" in self.attributes or self.function.spells("addrspace")
        return self.initial.null_is_valid and not is_allowed

    def apply_annotations(
        self, annotations: Annotations, value: Lanes, type_: Type, what: str
    ) -> Lanes:
        """Return `value`, made poison where it violates an annotation such as `nonnull`.

        Violating one such as `noundef` is undefined behaviour. `what` names the value in messages.
        """
        if any(each.forbids_poison for each in annotations):
            self.require_well_defined(value, what)
            value = tuple(each._replace(undefs=()) for each in value)
        for slot, lane in (
            zip(scalars_of(type_, self.layout), value, strict=True) if annotations else ()
        ):
            if meaning := meaning_of_annotations(annotations, Local(slot.type, "%"), what):
                value = (*value[1:], *applied(meaning, [(lane,)], self.memory))
        return value

    def require_well_defined(self, value: Lanes, what: str) -> None:
        """Make it undefined behaviour for `value` to be undef or poison."""
        is_bad = any_of(is_undef_or_poison(each, self.state) for each in value)
        self.state.undefined_if(is_bad, f"needs {what} to be neither poison nor undef")

    def parameter(self, parameter: Parameter, may_be_undef: Collection[str]) -> Lanes:
        """Return the parameter's value on entry. A pointer is tagged with its position."""
        attributes, initial = parameter.attributes, self.initial
        value = tuple(
            initial.argument(e, e.name in may_be_undef, self.state)
            for e in initial.inputs[parameter.index]
        )
        annotations = attribute_annotations(attributes)
        if isinstance(parameter.type, PointerType):
            if (tag := parameter.index + 1) >> TAG_BITS:
                raise NotModelled("so many parameters")
            self._tagged[tag] = attributes
            if "byval" in attributes:
                value = (self._copy_in(value[0], attributes),)
            if "writable" in attributes:
                self.state.undefined_if(
                    self.memory.is_constant(value[0].block), "needs it to be writable"
                )
            value = (
                value[0]._replace(extra=logic.joined([value[0].block, constant(tag, TAG_BITS)])),
            )
        return self.apply_annotations(annotations, value, parameter.type, parameter.name)

    def _copy_in(self, original: Lane, attributes: Attributes) -> Lane:
        """Make the private copy that a `byval` parameter points to."""
        type_, memory = attributes["byval"].type, self.memory
        assert type_
        size = constant(self.layout.size(type_), self.initial.width)
        alignment = attributes.integer("align") or self.layout.alignment(type_)
        copy = memory.allocate(size, alignment, is_shared=True)
        memory.write_range(
            copy, size, lambda at: memory.read(original.block, original.bits + at, 1, 0)[0]
        )
        return copy

    def _is_based_on(self, pointer: Lane, has: Sequence[bool]) -> Term:
        """Whether `pointer` is based on one of the pointer parameters that `has` selects."""
        tags = (tag for tag, is_so in zip(self._tagged, has, strict=True) if is_so)
        return any_of(simplified(pointer.tag == each) for each in tags)

    def check_access(self, pointer: Lane, size: Term, access: Access, alignment: int) -> None:
        """Record an access, and each condition under which it is undefined behaviour."""
        state, memory, block = self.state, self.memory, pointer.block
        guard = state.guard
        state.guard = both(guard, simplified(size != 0))
        self.require_well_defined((pointer,), "its address")
        state.undefined_if(negated(memory.is_within(pointer, size)), "is out of bounds")
        if self._rules_out_null:
            state.undefined_if(logic.either(block == 0, pointer.bits == 0), "goes through null")
        if isinstance(state.at, CallBase) and state.at.is_tail:
            state.undefined_if(memory.is_stack(block), "is `tail`, but uses its caller's stack")
        # Reading an alloca outside its lifetime gives poison, and is not undefined behaviour.
        is_there = logic.either(
            memory.is_alive(block), memory.is_stack(block) if access is Access.READ else FALSE
        )
        state.undefined_if(negated(is_there), "uses a dead object")
        if alignment > 1:
            low = logic.part(pointer.bits, 0, min(alignment.bit_length() - 1, self.initial.width))
            state.undefined_if(simplified(low != 0), "is misaligned")
        if access is Access.WRITE:
            state.undefined_if(memory.is_constant(block), "writes a constant")
        self._check_attributes(pointer, size, access)
        metadata = unmodelled_metadata(state.at, self.module) if state.at else set()
        if access is Access.READ and self._is_write_only(pointer) is not FALSE:
            metadata.add(("`writeonly` of what it reads", ""))
        self.accesses.append(RecordedAccess(state.guard, pointer, size, access, metadata))
        state.guard = guard

    def _memory_attribute_matches(self, pointer: Lane, limits: Callable[[Access], bool]) -> Term:
        """Whether `limits` is true of the access that `memory(...)` allows through `pointer`.

        It is false for the function's own objects and for constants, which the attribute exempts.
        """
        effects = self.attributes.memory
        is_argument = simplified(pointer.tag != 0)
        is_own = both(simplified(is_set(pointer.block, BLOCK_BITS - 1)), negated(is_argument))
        is_exempt = logic.either(is_own, self.memory.is_constant(pointer.block))
        limited = [logic.truth(limits(each)) for each in (effects.arguments, effects.other)]
        return both(logic.ite(is_argument, *limited), negated(is_exempt))

    def _is_write_only(self, pointer: Lane) -> Term:
        """Whether `writeonly` or `memory(write)` covers the pointer.

        Reading through it is defined, but gives poison until the function has written there.
        """
        is_through = self._is_based_on(
            pointer, ["writeonly" in each for each in self._tagged.values()]
        )
        return logic.either(
            is_through, self._memory_attribute_matches(pointer, lambda e: e is Access.WRITE)
        )

    def _check_attributes(self, pointer: Lane, size: Term, access: Access) -> None:
        """Check an access against `memory(...)`, `readonly`, `readnone` and `noalias`."""
        state, each_tagged = self.state, self._tagged.values()
        is_forbidden = self._memory_attribute_matches(
            pointer, lambda e: not e & (access | Access.WRITE)
        )
        state.undefined_if(is_forbidden, "breaks the function's `memory`")
        for name, forbidden in _FORBIDDEN.items():
            is_through = self._is_based_on(
                pointer, [name in each and access in forbidden for each in each_tagged]
            )
            state.undefined_if(is_through, f"breaks a parameter's `{name}`")
        restricted = ["noalias" in each for each in each_tagged]
        for earlier in self.accesses if any(restricted) else ():
            if Access.WRITE in access | earlier.access:
                other = earlier.pointer
                is_either = logic.either(
                    self._is_based_on(pointer, restricted), self._is_based_on(other, restricted)
                )
                overlap = (
                    z3.ULT(pointer.bits - other.bits, earlier.size),
                    z3.ULT(other.bits - pointer.bits, size),
                )
                is_shared = both(
                    pointer.block == other.block, any_of(overlap), pointer.tag != other.tag
                )
                state.undefined_if(
                    both(earlier.guard, is_either, is_shared), "breaks a parameter's `noalias`"
                )

    def capture(self, lanes: Sequence[Lane], into: Lane | None = None) -> None:
        """Check `captures(none)` for values that are returned, or stored to the address `into`."""
        kept = [each.captures_nothing for each in self._tagged.values()]
        pointers = (each for each in lanes if isinstance(each.extra, z3.BitVecRef))
        is_captured = (
            any_of(both(negated(e.poison), self._is_based_on(e, kept)) for e in pointers)
            if any(kept)
            else FALSE
        )
        self.stores_uncaptured |= into is not None and is_captured is not FALSE
        is_outside = negated(is_set(into.block, BLOCK_BITS - 1)) if into else logic.TRUE
        self.state.undefined_if(
            both(is_captured, is_outside), "breaks a parameter's `captures(none)`"
        )
