"""Variadic arguments. They follow the target's ABI, because clang reads a `va_list` inline."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer, Site, Storage
from irls.execute.values.datum import Datum
from irls.execute.values.shapes import Composite, FloatShape, Vector
from irls.ir.attributes import Attributes
from irls.ir.instructions import Instruction
from irls.ir.types import I32, PTR, Type, VectorType


class Argument(NamedTuple):
    type: Type
    value: Datum
    attributes: Attributes


class Variadic(NamedTuple):
    """All arguments of a variadic call, which the translated function takes as a last parameter."""

    fixed: Sequence[Argument]
    extras: Sequence[Argument]


class OnStack:
    """The simplest convention, in which a `va_list` is a pointer to the next argument.

    Each argument takes a whole number of words.
    """

    size = 0

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.size = self.size or machine.word

    def start(self, at: Instruction, va_list: Pointer, passed: Variadic) -> None:
        self.machine.store(PTR, va_list, self._lay_out(at, passed.extras))

    def next(self, va_list: Pointer, type_: Type) -> Datum:
        return self._next_on_stack(va_list, type_)

    def _place(self, offset: int, type_: Type, stated: int | None = None) -> tuple[int, int]:
        """The start and the end of an argument that is placed at or after `offset`."""
        layout, word = self.machine.layout, self.machine.word
        alignment = max(stated or layout.alignment(type_), word)
        start = offset + -offset % alignment
        return start, start + layout.size(type_) + -layout.size(type_) % word

    def _lay_out(self, at: Instruction, extras: Sequence[Argument]) -> Pointer:
        machine, starts, end = self.machine, [], 0
        for type_, _, attributes in extras:
            copied = attributes["byval"].type if "byval" in attributes else None
            stated = attributes.integer("align" if copied else "alignstack")
            start, end = self._place(end, copied or type_, stated)
            starts.append((start, copied))
        area, _ = machine.memory.push(Site(Storage.STACK, "list of arguments", at, 64), end)
        for (start, copied), (type_, value, _) in zip(starts, extras, strict=True):
            if copied:
                machine.memory.copy((area, start), value, machine.layout.size(copied))
            else:
                machine.shapes[type_].store(area, start, value)
        return area, 0

    def _next_on_stack(self, holder: Pointer, type_: Type) -> Datum:
        machine = self.machine
        area, offset = pointer = machine.load_noundef(PTR, holder)
        start, end = self._place(area.base + offset, type_)
        value = machine.load(type_, machine.memory.moved(pointer, start - area.base - offset))
        machine.store(PTR, holder, machine.memory.moved(pointer, end - area.base - offset))
        return value


class AArch64(OnStack):
    """`va_start` marks all registers as used, so that every argument is read from the stack."""

    size = 32

    def start(self, at: Instruction, va_list: Pointer, passed: Variadic) -> None:
        super().start(at, va_list, passed)
        for offset, type_, value in ((8, PTR, NULL), (16, PTR, NULL), (24, I32, 0), (28, I32, 0)):
            self.machine.store(type_, va_list, value, offset)


class X86_64(OnStack):
    """The System V `va_list`: `gp_offset`, `fp_offset`, `overflow_arg_area` and `reg_save_area`."""

    size = 24
    #: For each register class: the position of its offset field in the `va_list`, the size of one
    #: register, and the end of its part of the save area.
    _INTEGERS, _VECTORS = (0, 8, 48), (4, 16, 176)

    def _class_of(self, type_: Type) -> tuple[int, int, int] | None:
        shape = self.machine.shapes[type_]
        if isinstance(shape, FloatShape | Vector):
            return self._VECTORS if shape.size <= 16 and shape.size != 10 else None
        return None if isinstance(shape, Composite) or shape.size > 16 else self._INTEGERS

    def _take(self, offset: int, type_: Type, registers: tuple[int, int, int]) -> int | None:
        """The offset after an argument in the save area, or None if too few registers are left."""
        _, room, end = registers
        after = offset + max(room, self.machine.shapes[type_].size + 7 & -8)
        return after if after <= end else None

    def start(self, at: Instruction, va_list: Pointer, passed: Variadic) -> None:
        machine, offsets = self.machine, {self._INTEGERS: 0, self._VECTORS: 48}
        saved, _ = machine.memory.push(Site(Storage.STACK, "list of registers", at, 16), 176)

        def in_memory(arguments: Sequence[Argument]) -> list[Argument]:
            left = []
            for each in arguments:
                kind = None if "byval" in each.attributes else self._class_of(each.type)
                if kind and (after := self._take(offsets[kind], each.type, kind)):
                    machine.shapes[each.type].store(saved, offsets[kind], each.value)
                    offsets[kind] = after
                else:
                    left.append(each)
            return left

        in_memory(passed.fixed)
        for (field, _, _), offset in offsets.items():
            machine.store(I32, va_list, offset, field)
        machine.store(PTR, va_list, self._lay_out(at, in_memory(passed.extras)), 8)
        machine.store(PTR, va_list, (saved, 0), 16)

    def next(self, va_list: Pointer, type_: Type) -> Datum:
        machine = self.machine
        if kind := self._class_of(type_):
            offset = machine.load_noundef(I32, va_list, kind[0])
            if after := self._take(offset, type_, kind):
                machine.store(I32, va_list, after, kind[0])
                return machine.load(type_, machine.load_noundef(PTR, va_list, 16), offset)
        return self._next_on_stack(machine.memory.moved(va_list, 8), type_)


class X86(OnStack):
    def _place(self, offset: int, type_: Type, stated: int | None = None) -> tuple[int, int]:
        is_vector = isinstance(type_, VectorType)
        return super()._place(offset, type_, stated or (None if is_vector else 4))


@per_machine
def convention_of(machine: Machine) -> OnStack:
    triple = machine.triple
    if triple.startswith("x86_64") and "windows" not in triple:
        return X86_64(machine)
    if (
        triple.startswith(("aarch64", "arm64"))
        and "windows" not in triple
        and "apple" not in triple
    ):
        return AArch64(machine)
    return X86(machine) if triple[0] == "i" and triple[2:4] == "86" else OnStack(machine)
