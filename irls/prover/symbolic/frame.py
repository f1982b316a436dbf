"""One function's activation: what its header promises, and its accesses to memory under that."""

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
    is_indefinite,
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
from irls.semantics.promises import Promises, meaning_of_promises, promised_by

_OF_PARAMETERS = ("byval", "noalias", "writable", "nocapture")
_FORBIDDEN = {"readonly": Access.WRITE, "readnone": Access.ANY}


class Touch(NamedTuple):
    """An access, for the promises that relate two of them or that only the source can vouch for."""

    guard: Term
    pointer: Lane
    size: Term
    access: Access
    metadata: set[tuple[str, str]]


class Frame:
    def __init__(self, subject: Subject, memory: Memory) -> None:
        self.function, self.module = subject
        self.memory, self.side, self.world = memory, memory.side, memory.world
        self.layout = self.world.layout
        self.attributes = self.module.expand(self.function.attributes)
        self.touches: list[Touch] = []
        #: Whether it calls `malloc` or `free`, which its header speaks for as for any callee.
        self.uses_heap = False
        #: Whether it stores a `captures(none)` pointer, which may then get out unseen.
        self.stores_uncaptured = False
        #: By tag, the attributes of each pointer parameter.
        self._tagged: dict[int, Attributes] = {}

    @property
    def claims(self) -> set[str]:
        """What its header promises that the model leaves out."""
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
        """Though the world must allow an object there, for the sake of the other function."""
        is_allowed = "null_pointer_is_valid" in self.attributes or self.function.spells("addrspace")
        return self.world.null_is_valid and not is_allowed

    def kept(self, promises: Promises, value: Lanes, type_: Type, what: str) -> Lanes:
        """The value, as far as it keeps the promises."""
        if any(each.forbids_poison for each in promises):
            self.require_definite(value, what)
            value = tuple(each._replace(undefs=()) for each in value)
        for placed, lane in (
            zip(scalars_of(type_, self.layout), value, strict=True) if promises else ()
        ):
            if meaning := meaning_of_promises(promises, Local(placed.type, "%"), what):
                value = (*value[1:], *applied(meaning, [(lane,)], self.memory))
        return value

    def require_definite(self, value: Lanes, what: str) -> None:
        is_bad = any_of(is_indefinite(each, self.side) for each in value)
        self.side.undefined_if(is_bad, f"needs {what} to be neither poison nor undef")

    def parameter(self, parameter: Parameter, may_be_undef: Collection[str]) -> Lanes:
        attributes, world = parameter.attributes, self.world
        value = tuple(
            world.argument(e, e.name in may_be_undef, self.side)
            for e in world.inputs[parameter.index]
        )
        promises = promised_by(attributes)
        if isinstance(parameter.type, PointerType):
            if (tag := parameter.index + 1) >> TAG_BITS:
                raise NotModelled("so many parameters")
            self._tagged[tag] = attributes
            if "byval" in attributes:
                value = (self._copy_in(value[0], attributes),)
            if "writable" in attributes:
                self.side.undefined_if(
                    self.memory.is_constant(value[0].block), "needs it to be writable"
                )
            value = (
                value[0]._replace(extra=logic.joined([value[0].block, constant(tag, TAG_BITS)])),
            )
        return self.kept(promises, value, parameter.type, parameter.name)

    def _copy_in(self, original: Lane, attributes: Attributes) -> Lane:
        type_, memory = attributes["byval"].type, self.memory
        assert type_
        size = constant(self.layout.size(type_), self.world.width)
        alignment = attributes.integer("align") or self.layout.alignment(type_)
        copy = memory.allocate(size, alignment, is_shared=True)
        memory.write_range(
            copy, size, lambda at: memory.read(original.block, original.bits + at, 1, 0)[0]
        )
        return copy

    def _tags(self, pointer: Lane, has: Sequence[bool]) -> Term:
        tags = (tag for tag, is_so in zip(self._tagged, has, strict=True) if is_so)
        return any_of(simplified(pointer.tag == each) for each in tags)

    def reach(self, pointer: Lane, size: Term, access: Access, alignment: int) -> None:
        """What makes an access undefined."""
        side, memory, block = self.side, self.memory, pointer.block
        guard = side.guard
        side.guard = both(guard, simplified(size != 0))
        self.require_definite((pointer,), "its address")
        side.undefined_if(negated(memory.is_within(pointer, size)), "is out of bounds")
        if self._rules_out_null:
            side.undefined_if(logic.either(block == 0, pointer.bits == 0), "goes through null")
        if isinstance(side.at, CallBase) and side.at.is_tail:
            side.undefined_if(memory.is_stack(block), "is `tail`, but uses its caller's stack")
        # Outside its lifetime, an `alloca` may still be read.
        is_there = logic.either(
            memory.is_alive(block), memory.is_stack(block) if access is Access.READ else FALSE
        )
        side.undefined_if(negated(is_there), "uses a dead object")
        if alignment > 1:
            low = logic.part(pointer.bits, 0, min(alignment.bit_length() - 1, self.world.width))
            side.undefined_if(simplified(low != 0), "is misaligned")
        if access is Access.WRITE:
            side.undefined_if(memory.is_constant(block), "writes a constant")
        self._keep_to_header(pointer, size, access)
        metadata = unmodelled_metadata(side.at, self.module) if side.at else set()
        if access is Access.READ and self._is_write_only(pointer) is not FALSE:
            metadata.add(("`writeonly` of what it reads", ""))
        self.touches.append(Touch(side.guard, pointer, size, access, metadata))
        side.guard = guard

    def _is_limited(self, pointer: Lane, limits: Callable[[Access], bool]) -> Term:
        """Whether that holds of what the function's `memory` allows there."""
        effects = self.attributes.memory
        is_argument = simplified(pointer.tag != 0)
        is_own = both(simplified(is_set(pointer.block, BLOCK_BITS - 1)), negated(is_argument))
        is_exempt = logic.either(is_own, self.memory.is_constant(pointer.block))
        limited = [logic.truth(limits(each)) for each in (effects.arguments, effects.other)]
        return both(logic.choice(is_argument, *limited), negated(is_exempt))

    def _is_write_only(self, pointer: Lane) -> Term:
        """Reading there is defined, but gives poison until the function has written."""
        is_through = self._tags(pointer, ["writeonly" in each for each in self._tagged.values()])
        return logic.either(is_through, self._is_limited(pointer, lambda e: e is Access.WRITE))

    def _keep_to_header(self, pointer: Lane, size: Term, access: Access) -> None:
        side, each_tagged = self.side, self._tagged.values()
        is_forbidden = self._is_limited(pointer, lambda e: not e & (access | Access.WRITE))
        side.undefined_if(is_forbidden, "breaks the function's `memory`")
        for name, forbidden in _FORBIDDEN.items():
            is_through = self._tags(
                pointer, [name in each and access in forbidden for each in each_tagged]
            )
            side.undefined_if(is_through, f"breaks a parameter's `{name}`")
        restricted = ["noalias" in each for each in each_tagged]
        for earlier in self.touches if any(restricted) else ():
            if Access.WRITE in access | earlier.access:
                other = earlier.pointer
                is_either = logic.either(
                    self._tags(pointer, restricted), self._tags(other, restricted)
                )
                overlap = (
                    z3.ULT(pointer.bits - other.bits, earlier.size),
                    z3.ULT(other.bits - pointer.bits, size),
                )
                is_shared = both(
                    pointer.block == other.block, any_of(overlap), pointer.tag != other.tag
                )
                side.undefined_if(
                    both(earlier.guard, is_either, is_shared), "breaks a parameter's `noalias`"
                )

    def let_out(self, lanes: Sequence[Lane], into: Lane | None = None) -> None:
        """Pointers are returned, or stored there."""
        kept = [each.captures_nothing for each in self._tagged.values()]
        pointers = (each for each in lanes if isinstance(each.extra, z3.BitVecRef))
        is_captured = (
            any_of(both(negated(e.poison), self._tags(e, kept)) for e in pointers)
            if any(kept)
            else FALSE
        )
        self.stores_uncaptured |= into is not None and is_captured is not FALSE
        is_outside = negated(is_set(into.block, BLOCK_BITS - 1)) if into else logic.TRUE
        self.side.undefined_if(
            both(is_captured, is_outside), "breaks a parameter's `captures(none)`"
        )
