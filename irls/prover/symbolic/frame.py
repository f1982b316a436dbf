"""One activation of a function: its parameters, and the annotations on it and on its values."""

from collections.abc import Sequence
from enum import Enum, auto

import z3

from irls.ir.attributes import Attributes
from irls.ir.effects import Access
from irls.ir.function import Parameter
from irls.ir.types import PointerType, Type, scalar
from irls.ir.values import Local
from irls.prover.comparing.annotations import (
    Unchecked,
    finer_effects,
    unchecked_attributes,
    unchecked_metadata,
)
from irls.prover.pairs import Subject
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import TAG_BITS, Lane, Lanes, is_undef_or_poison, scalars_of
from irls.prover.smt.logic import Term, any_of, constant
from irls.prover.smt.rules import applied
from irls.prover.symbolic.accesses import Accesses, PointerParameter, RecordedAccess
from irls.prover.symbolic.memory import Memory
from irls.semantics import meaning_of
from irls.semantics.annotations import Annotations, attribute_annotations, meaning_of_annotations
from irls.semantics.calls import Captures

_OF_THE_RESULT = "returned", "allocsize", "allockind", "allocalign"


class Capture(Enum):
    """A use of a pointer that may capture it."""

    RETURNED = auto()
    STORED = auto()
    PASSED = auto()
    #: Its address is compared, or converted to an integer.
    INSPECTED = auto()


class Frame:
    def __init__(self, subject: Subject, memory: Memory) -> None:
        self.function, self.module = subject
        self.memory, self.state, self.initial = memory, memory.state, memory.initial
        self.layout, self.content = memory.layout, memory.content
        self.attributes = self.module.expand(self.function.attributes)
        self.accesses = Accesses(memory, self.attributes)
        #: The number of calls of `malloc` or `free` so far. Its attributes cover those calls too.
        self.heap_calls = 0
        #: What it does with `captures(none)` pointers, and under which condition.
        self.captures: list[tuple[Capture, Term]] = []
        #: The conditions under which it stores or inspects a pointer whose `captures` is limited.
        self.may_leak: list[Term] = []
        #: The stores that `writable` lets it make on entry.
        self.writable: list[RecordedAccess] = []

    @property
    def unchecked(self) -> set[Unchecked]:
        """The annotations of the function and its parameters that the model cannot check."""
        function, content = self.function, self.content
        has_calls = any(not (each.is_debug or meaning_of(each)) for each in function.calls)
        found = unchecked_attributes(self.attributes, content)
        found |= finer_effects(self.attributes, content, has_calls)
        found |= unchecked_metadata(function.attachments, self.module, content, of_global=True)
        if self.initial.null_is_valid and "null_pointer_is_valid" not in self.attributes:
            found.add(Unchecked("that null is not valid"))
        for each in function.parameters:
            captures = ["captures", "nocapture"] if each.attributes.captures_nothing else []
            where = f" on parameter {each.index + 1}"
            found |= unchecked_attributes(each.attributes, content, where, ["noalias", *captures])
        # The stores that `writable` implies may grow with its range, or break a new `noalias`.
        restricted = [each.index for each in function.parameters if "noalias" in each.attributes]
        for store in self.writable:
            detail = f"{store.size} bytes of {logic.simplified(store.pointer.tag)}, {restricted}"
            found.add(Unchecked("writable", detail))
        return found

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

    def parameter(self, parameter: Parameter) -> Lanes:
        """Return the parameter's value on entry. A pointer is tagged with its position."""
        attributes, initial = parameter.attributes, self.initial
        value = tuple(initial.argument(e, self.state) for e in initial.inputs[parameter.index])
        # A pointer inside a struct or an array is no pointer argument, so it gets no tag.
        if is_pointer := isinstance(scalar(parameter.type), PointerType):
            if (tag := parameter.index + 1) >> TAG_BITS:
                raise NotModelled("so many parameters")
            if "byval" in attributes:
                value = (self._copy_in(value[0], attributes),)
            value = tuple(_tagged(each, tag) for each in value)
        value = self.apply_annotations(
            attribute_annotations(attributes), value, parameter.type, parameter.name
        )
        if is_pointer:
            self.accesses.parameters.append(PointerParameter(value[0], attributes))
        if isinstance(parameter.type, PointerType) and "writable" in attributes:
            self._write_back(value[0], attributes)
        return value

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

    def _write_back(self, pointer: Lane, attributes: Attributes) -> None:
        """`writable` means that the dereferenceable bytes are loaded and stored back on entry."""
        state, result = self.state, attributes.get("sret")
        size = attributes.integer("dereferenceable") or 0
        if result and result.type:
            size = max(size, self.layout.size(result.type))
        if size:
            state.undefined_if(self.memory.is_constant(pointer.block), "needs it to be writable")
            count = constant(size, self.initial.width)
            self.writable.append(
                RecordedAccess(state.guard, pointer, count, Access.WRITE, state.epoch)
            )

    def capture(self, lanes: Sequence[Lane], how: Capture, place: Sequence[Term] = ()) -> None:
        """Note each pointer in `lanes` that has `captures`. A store gives its address as `place`.

        Whether that breaks the attribute depends on what happens later, so it is not taken as
        undefined behaviour. The target may do it only where the source does.
        """
        state, claimed = self.state, Unchecked("`captures`", is_assumed=False)
        subject = state.at.opcode if how is Capture.INSPECTED and state.at else how.name
        for each in (each for each in lanes if isinstance(each.extra, z3.BitVecRef)):
            is_uncaptured = self.accesses.is_based_on(each, lambda e: e.captures_nothing)
            self.captures.append((how, logic.both(state.guard, is_uncaptured)))
            is_limited = self.accesses.is_based_on(each, lambda e: Captures.of(e) != Captures())
            with state.where(logic.both(is_limited, logic.negated(each.poison))):
                state.claim(subject, [each.tag, *place], {claimed})
                if how in (Capture.STORED, Capture.INSPECTED):
                    self.may_leak.append(state.guard)

    def claim_result(self, value: Lanes) -> None:
        """An attribute such as `noalias` may hold of poison, and not of a value that refines it."""
        listed = self.attributes, *(each.attributes for each in self.function.parameters)
        stated = self.function.result_attributes.first_of(["noalias"]) or next(
            filter(None, (each.first_of(_OF_THE_RESULT) for each in listed)), None
        )
        claimed = (
            {Unchecked(f"`{stated.name}` of this result", is_assumed=False)} if stated else set()
        )
        for lane in value:
            with self.state.where(logic.negated(lane.poison)):
                block = [lane.block] if isinstance(lane.extra, z3.BitVecRef) else []
                self.state.claim("the result", block, claimed)

    def captured(self, *ways: Capture) -> Term:
        return any_of(guard for how, guard in self.captures if how in ways)


def _tagged(lane: Lane, tag: int) -> Lane:
    return lane._replace(extra=logic.joined([lane.block, constant(tag, TAG_BITS + 1)]))
