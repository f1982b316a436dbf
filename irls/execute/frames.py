"""The call stack of a running program, which is read off Python's own stack.

Each IR function runs as one Python function, and each line of that belongs to one instruction. So
calls need no bookkeeping: a Python frame and its line number say where the program is.
"""

import sys
from collections.abc import Iterator, Sequence
from types import FrameType, FunctionType
from typing import NamedTuple

from irls.execute.values.datum import Datum
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.values import Value


class Translation(NamedTuple):
    """The Python function for an IR function, and the tables that map it back to the IR."""

    body: FunctionType
    #: The instruction that each line of Python belongs to. The prologue's lines have None.
    instructions: Sequence[Instruction | None]
    #: The Python variable that holds each SSA value.
    names: dict[Value, str]
    has_tail_call: bool
    #: Whether the function's `memory(...)` must be checked while it runs.
    needs_guard: bool


class Frame(NamedTuple):
    """An activation of one of the module's functions."""

    function: Function
    instruction: Instruction
    python: FrameType
    translation: Translation

    @property
    def values(self) -> dict[Value, Datum]:
        """The parameters, and the latest result of each instruction that has run."""
        held = self.python.f_locals
        return {value: held[name] for value, name in self.translation.names.items() if name in held}


class CallStack:
    def __init__(self) -> None:
        #: The functions translated so far, by the `id` of their code objects.
        self._translations: dict[int, Translation] = {}

    def register(self, translation: Translation) -> None:
        self._translations[id(translation.body.__code__)] = translation

    def frames(self, innermost: FrameType | None = None) -> Iterator[Frame]:
        """Yield the program's frames, innermost first.

        A caller in another thread must pass the program's current Python frame as `innermost`.
        """
        python: FrameType | None = innermost or sys._getframe()
        while python:
            if frame := self.frame_of(python, python.f_lineno):
                yield frame
            python = python.f_back

    def frame_of(self, python: FrameType, line: int) -> Frame | None:
        """Return None if the frame is irls's own, or if it is still in its function's prologue."""
        translation = self._translations.get(id(python.f_code))
        instruction = translation and translation.instructions[line - 1]
        return (
            Frame(instruction.function, instruction, python, translation)
            if translation and instruction
            else None
        )
