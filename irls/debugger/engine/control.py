"""The watcher that stops a program. It is told what to do from another thread."""

import sys
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from queue import SimpleQueue
from types import FrameType

from irls.debugger.engine.breakpoints import Breakpoint
from irls.debugger.engine.terms import Context
from irls.debugger.engine.variables import Viewer
from irls.execute.frames import Frame
from irls.execute.machine import Machine
from irls.execute.values.datum import Datum
from irls.ir.instructions import CallBase, Instruction
from irls.support.caches import cached_property, kept


class Move(Enum):
    CONTINUE = auto()
    INTO = auto()
    OVER = auto()
    OUT = auto()


class Halt:
    """The program waits before an instruction, until `Control.resume`."""

    def __init__(
        self, machine: Machine, python: FrameType, reason: str, breakpoints: Sequence[Breakpoint]
    ) -> None:
        self.machine, self._python = machine, python
        #: `entry`, `pause`, `step` or `breakpoint`.
        self.reason = reason
        self.breakpoints = breakpoints

    @cached_property
    def stack(self) -> list[Frame]:
        """From the inside out."""
        return list(self.machine.call_stack.frames(self._python))


@kept
def viewer_of(machine: Machine) -> Viewer:
    return Viewer(machine)


class Control:
    def __init__(self, halted: Callable[[Halt], None], say: Callable[[str], None]) -> None:
        """Both are called in the program's thread."""
        self._halted, self._say = halted, say
        self._breakpoints: dict[Instruction, list[Breakpoint]] = {}
        #: Whether either of the next two is set, which is all that the quick path asks.
        self._is_alert = False
        #: Why to stop at the very next instruction.
        self._reason: str | None = None
        #: A step ends in any of these. Depths would not do: an exception skips the returns.
        self._goals: set[FrameType] = set()
        self._resumed: SimpleQueue[None] = SimpleQueue()

    def set_breakpoints(self, breakpoints: Iterable[Breakpoint]) -> None:
        table: dict[Instruction, list[Breakpoint]] = {}
        for each in breakpoints:
            table.setdefault(each.instruction, []).append(each)
        self._breakpoints = table

    def interrupt(self, reason: str) -> None:
        self._reason, self._is_alert = reason, True

    def resume(self, halt: Halt, move: Move) -> None:
        if move is Move.OVER and not isinstance(halt.stack[0].instruction, CallBase):
            move = Move.INTO  # Also after a `ret` to the library, which may call back.
        frames = halt.stack[move is Move.OUT :] if move in (Move.OVER, Move.OUT) else ()
        self._goals = {each.python for each in frames}
        self._reason = "step" if move is Move.INTO else None
        self._is_alert = bool(self._reason or self._goals)
        self._resumed.put(None)

    # In the program's thread

    def before(self, machine: Machine, instruction: Instruction) -> None:
        if self._is_alert or instruction in self._breakpoints:
            python = sys._getframe(1)
            if self._reason or python in self._goals or instruction in self._breakpoints:
                self._consider(machine, instruction, python)

    def after(self, machine: Machine, instruction: Instruction, value: Datum) -> None:
        pass

    def _consider(self, machine: Machine, instruction: Instruction, python: FrameType) -> None:
        at = Context(viewer_of(machine), next(machine.call_stack.frames(python)))
        hit = [each for each in self._breakpoints.get(instruction, ()) if each.stops(at, self._say)]
        reason = "breakpoint" if hit else self._reason or ("step" if python in self._goals else "")
        if reason:
            self._halted(Halt(machine, python, reason, hit))
            self._resumed.get()
