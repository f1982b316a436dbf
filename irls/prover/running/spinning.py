"""Shows that the target never ends, by finding it in a state that it has been in before."""

from typing import NamedTuple

from irls.execute.machine import Machine
from irls.execute.memory.objects import Allocation
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.instructions import Instruction, Terminator
from irls.prover.pairs import Subject
from irls.prover.running.comparison import SOURCE, TARGET, Difference
from irls.prover.running.stage import Outside, Stage
from irls.prover.running.variables import Directory
from irls.prover.running.world import World

#: The state is noted this many steps before the limit, and again at each half of that.
_FIRST_NOTE, _LAST_NOTE = 2048, 128


class _State(NamedTuple):
    frame: object
    values: object
    memory: object
    progress: object


class Spinning(Stage):
    """Raises `Difference` if it loops for ever, without a call that others could notice."""

    def __init__(self, subject: Subject, directory: Directory) -> None:
        super().__init__(subject, directory, watcher=self)
        self._noted: tuple[Instruction, _State] | None = None
        self._next_note = _FIRST_NOTE

    def begin(self, world: World, outside: Outside, steps: int) -> None:
        super().begin(world, outside, steps)
        self._noted, self._next_note = None, _FIRST_NOTE

    def before(self, machine: Machine, instruction: Instruction) -> None:
        if not isinstance(instruction, Terminator):
            return
        if self._noted and self._noted[0] is instruction and self._noted[1] == self._state():
            where = f"in {instruction.block.name} of {instruction.function.name}"
            raise Difference(f"{TARGET} loops for ever {where}, and {SOURCE} does not")
        if self.max_steps - self.steps_taken < self._next_note >= _LAST_NOTE:
            self._noted, self._next_note = (instruction, self._state()), self._next_note // 2

    def after(self, machine: Machine, instruction: Instruction, value: Datum) -> None:
        return

    def _state(self) -> _State:
        frame, memory = next(self.call_stack.frames()), self.memory
        objects = {*memory.cells.written, *memory.own, *self.globals.initialized}
        contents = {
            each: (bytes(each.kinds), _plain(tuple(each.slots[slice(*self._extent(each))])))
            for each in objects
        }
        progress = self.outside.count, len(self.allocations), len(memory.freed)
        return _State(frame.python, _plain(tuple(frame.values.values())), contents, progress)

    def _extent(self, target: Allocation) -> tuple[int, int]:
        is_shared = self.memory.is_shared(target)
        return self.memory.cells.written[target] if is_shared else (0, target.size)


def _plain(value: Datum) -> object:
    """A form that can be compared, and that tells the two zeros apart."""
    if type(value) is UndefOrPoison:
        return str(value), value.known, value.unknown
    if isinstance(value, tuple):
        return [*map(_plain, value)]
    return value.hex() if isinstance(value, float) else value
