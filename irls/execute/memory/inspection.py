"""Lets a debugger read a stopped program's memory and globals without changing how it runs on."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from irls.execute.faults import Code, Fault
from irls.execute.machine import Machine
from irls.execute.memory.globals import Globals
from irls.execute.memory.objects import NO_KINDS, NULL, Allocation, Pointer, Storage
from irls.execute.values.datum import Datum
from irls.execute.values.shapes import Shape
from irls.ir.function import Function
from irls.ir.symbol import Variable
from irls.ir.values import Value

#: The size of the largest cell, in bytes.
_WIDEST_CELL = 8
#: The size of the largest global that is allocated only so that the debugger can show it.
_LARGEST_PREVIEW = 16 << 20


class Inspector:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._preview = _Preview(machine)

    @contextmanager
    def without_exposing(self) -> Iterator[None]:
        """Within this context, taking a pointer's address does not expose its object."""
        memory = self._machine.memory
        exposed, memory.exposes = memory.exposes, False
        try:
            yield
        finally:
            memory.exposes = exposed

    def load(self, shape: Shape, source: Allocation, offset: int) -> Datum:
        """Load from a live object, within its bounds.

        It reads a copy of the bytes, because a load may regroup the object's cells.
        """
        start = max(offset - _WIDEST_CELL, 0)
        end = offset + shape.size + _WIDEST_CELL
        piece = Allocation(source.site, source.base + start, min(end, source.size) - start)
        piece.kinds, piece.slots = source.kinds[start:end], source.slots[start:end]
        with self.without_exposing():
            return shape.load(piece, offset - start)

    def constant(self, constant: Value) -> Datum:
        """Evaluate a constant. Raises `Fault` if that is not possible without running code."""
        if not self._preview.is_current:
            self._preview = _Preview(self._machine)
        with self.without_exposing():
            return self._preview.value(constant, None)


class _Preview(Globals):
    """Allocates the globals that the program has not used yet in a copy of its address space.

    Allocating them in the real one would change the addresses of the globals that it uses later.
    """

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.module, machine.concrete, machine)
        self._machine = machine
        self._memory = copy.copy(machine.memory)
        self._made_at = machine.memory._next_static

    @property
    def is_current(self) -> bool:
        return self._made_at == self._machine.memory._next_static

    def address(self, name: str) -> Pointer:
        return self._machine.globals._addresses.get(name) or super().address(name)

    def label(self, function: str, label: str) -> Pointer:
        real = self._machine.globals._labels.get((function, label))
        return real or super().label(function, label)

    def _define(self, variable: Variable, initializer: Value) -> None:
        if variable.keyword == "ifunc" or self._layout.size(initializer.type) > _LARGEST_PREVIEW:
            raise Fault(Code.CANNOT_RUN, f"the program has not used {variable.name} yet")
        super()._define(variable, initializer)

    def _declare(self, name: str, symbol: Variable | Function | None) -> None:
        """Leave a library variable without contents, because its model might allocate memory."""
        if symbol and symbol.linkage == "extern_weak":
            self._addresses[name] = NULL
        else:
            made = self._lay_out(Storage.EXTERNAL, name, symbol, 0, 1)
            made.kinds = made.writable = NO_KINDS
