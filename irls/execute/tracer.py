"""A watcher that prints each instruction with its value."""

from collections.abc import Callable

from irls.execute.machine import Machine
from irls.execute.values.datum import Datum
from irls.ir.instructions import Instruction
from irls.ir.types import VOID

_WIDEST_VALUE = 200


class Tracer:
    """A call is printed when it is made, and again with its result if lines came between."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._waiting: Instruction | None = None
        self._lines: dict[Instruction, str] = {}

    def before(self, machine: Machine, instruction: Instruction) -> None:
        self.flush()
        if instruction not in self._lines:
            source = machine.module.source
            line = source.position(source.span_of(instruction.place).start).line + 1
            text = " ".join(each.strip() for each in instruction.statement.text.splitlines())
            self._lines[instruction] = f"{instruction.function.name}:{line}: {text}"
        self._waiting = instruction
        if instruction.type == VOID:
            self.flush()

    def after(self, machine: Machine, instruction: Instruction, value: Datum) -> None:
        shown = machine.shapes[instruction.type].show(value)
        shown = shown if len(shown) <= _WIDEST_VALUE else f"{shown[:_WIDEST_VALUE]}..."
        self._waiting = None
        self._write(f"{self._lines[instruction]}  ; {instruction.type} {shown}")

    def flush(self) -> None:
        if self._waiting:
            self._write(self._lines[self._waiting])
            self._waiting = None
