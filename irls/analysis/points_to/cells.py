"""The cells of one function's values, and the ways in which one comes from others."""

from collections.abc import Iterable

from irls.analysis.points_to.graph import Cell, Mark, fresh, resolve
from irls.analysis.points_to.values import Values
from irls.ir.constants import Float, Integer
from irls.ir.instructions import (
    Instruction,
)
from irls.ir.types import I1, PTR, Type
from irls.ir.values import Value


class Cells:
    def __init__(self, values: Values) -> None:
        self.values = values
        self._graph = values.graph
        self._cells: dict[Value, Cell] = {}

    def of(self, value: Value, user: Instruction) -> Cell | None:
        """None if the value can point to nothing."""
        if value.is_local:
            return None if value.type == I1 else self.named(value)
        if isinstance(value, Integer | Float):
            return None
        return self.values.constant(value, user.place)

    def named(self, value: Value) -> Cell:
        if (cell := self._cells.get(value)) is None:
            cell = self._cells[value] = fresh()
        return cell

    def address(self, value: Value, user: Instruction) -> Cell:
        return self.of(value, user) or fresh()

    def accessed(self, pointer: Value, user: Instruction) -> Cell:
        return self._graph.use(self.address(pointer, user))

    def define(self, instruction: Instruction, cell: Cell | None) -> None:
        if cell and instruction.name:
            known = self._cells.setdefault(instruction, cell)
            if known is not cell:
                self._graph.unify(known, cell)

    def assign(self, variable: Cell, value: Value, user: Instruction, is_link: bool) -> None:
        if (cell := self.of(value, user)) is None:
            return
        if is_link:
            self.values.copy(variable, self._graph.use(cell), self.values.word)
        else:
            self._graph.unify(variable, cell)

    def join(self, it: Instruction, *operands: Value) -> None:
        """The result is one of the operands."""
        for operand in operands:
            self.define(it, self.of(operand, it))

    def mix(self, it: Instruction, operands: Iterable[Value]) -> Cell:
        """The result may be any of the operands, at any offset."""
        result = self.flattened(self.named(it), it.type) if it.name else fresh()
        for operand in operands:
            if cell := self.of(operand, it):
                self._graph.unify(result, self.flattened(cell, operand.type))
        self._graph.fold(result, 1)
        return result

    def compute(self, it: Instruction, operands: Iterable[Value]) -> None:
        """The result is a number that is made from the bits of the operands."""
        self.mark(self.mix(it, operands), it, Mark.READ, Mark.MADE)

    def cut_if_narrow(self, it: Instruction) -> None:
        """The result may be a piece of an address that was never cast, such as one in a union."""
        if self.values.is_narrow(it.type):
            self.mark(self.of(it, it), it, Mark.CUT)

    def flattened(self, cell: Cell, type_: Type | None) -> Cell:
        return self._graph.contents(cell) if self.values.is_aggregate(type_) else cell

    def mark(self, cell: Cell | None, it: Instruction, *marks: Mark) -> None:
        for mark in marks:
            if cell and mark not in resolve(cell)[0].marks:
                self._graph.mark(cell, mark, it.description, it.place)

    def escape(self, values: Iterable[Value], user: Instruction, text: str) -> None:
        for value in values:
            if (cell := self.of(value, user)) and value.type == PTR:
                self._graph.use(cell)
            self.values.escape(cell, value.type, text, user.place)
