"""The machine of one side. It is translated once, and then runs in one world after another."""

import io
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import count
from typing import Protocol

from irls.execute.calls import signature as signatures
from irls.execute.calls.model_adapter import adapted
from irls.execute.calls.signature import Signature
from irls.execute.faults import cannot_run
from irls.execute.interpreter import Interpreter
from irls.execute.machine import Streams, Watcher
from irls.execute.memory.globals import LibraryVariable
from irls.execute.memory.objects import NULL, Allocation, Pointer, Storage
from irls.execute.models import function_model
from irls.execute.scene import Answer
from irls.execute.values.datum import Datum
from irls.execute.values.shapes import Shape, assembled
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.types import PTR
from irls.prover.pairs import Subject
from irls.prover.running.callees import Callee, Role, callee_of, is_from_header, is_reserved
from irls.prover.running.claims import unchecked_claim
from irls.prover.running.lazy_memory import LazyMemory
from irls.prover.running.variables import Directory, Variables
from irls.prover.running.world import Region, World

_BYTES_PER_STEP = 32
_FAILURES = 0.03


class Outside(Protocol):
    """Answers the calls of unknown functions."""

    #: How many calls there have been that others could notice.
    count: int

    def call(self, callee: Callee, op: CallBase, arguments: Sequence[Datum]) -> Datum: ...


class Stage(Interpreter):
    memory: LazyMemory
    globals: Variables
    world: World
    outside: Outside

    def __init__(
        self, subject: Subject, directory: Directory, watcher: Watcher | None = None
    ) -> None:
        self.function, self.directory = subject.function, directory
        super().__init__(subject.module, Streams(*[io.BytesIO()] * 3), 0, watcher)  # type: ignore[arg-type]
        self.monitors.budget.is_unlimited = True
        self.pointer_shape = self.shapes.scalar(PTR)
        #: For each call of an allocator, its name and sizes, and whether it failed.
        self.allocations: list[tuple[str, Sequence[int], bool]] = []

    def begin(self, world: World, outside: Outside, steps: int) -> None:
        self.world, self.outside, self.allocations = world, outside, []
        self.max_steps = self.namespace["steps"] = steps
        world.asker = self._running
        self.monitors.reset()
        self.memory.begin(world)
        self.globals.begin()

    @property
    def steps_taken(self) -> int:
        return self.max_steps - self.namespace["steps"]  # type: ignore[operator]

    def _running(self) -> object:
        frame = next(self.call_stack.frames(), None)
        return frame and frame.instruction

    def spend(self, steps: int) -> None:
        self.namespace["steps"] -= steps  # type: ignore[operator]

    def input(self, path: Hashable, shape: Shape, is_exclusive: bool) -> Datum:
        lanes = count()
        return assembled(
            shape,
            lambda each: each.from_bits(self.world.scalar((path, next(lanes)), each, is_exclusive)),
        )

    def region_of(self, shared: Allocation) -> Region:
        index = self.world.object_at(shared.base)
        return self.world.region(shared.site.name) if index is None else self.world.objects[index]

    def twin_of(self, theirs: Allocation, other: "Stage") -> Allocation | None:
        """This side's object for an input or a variable of the other side."""
        name = theirs.site.name
        if theirs.site.storage is Storage.GLOBAL:
            return self.globals.address(name)[0] if self.directory.is_alike(name) else None
        index = self.world.object_at(theirs.base) if other.memory.is_shared(theirs) else None
        return None if index is None else self.memory.input(index)

    def note(self, callee: str, answer: Callable[[], Answer]) -> None:
        """Is told what each call of a declared function does, once the world is complete."""

    # The machine's hooks

    def new_memory(self) -> LazyMemory:
        return LazyMemory(self.layout, lambda size: self.spend(size // _BYTES_PER_STEP))

    def new_globals(self) -> Variables:
        return Variables(self, self.memory, self.directory)

    def entry(self, function: Function) -> signatures.Callee:
        if claim := unchecked_claim(self.module, function):
            raise cannot_run(f"code with {claim}")
        is_exempt = function is self.function or function.is_internal or is_from_header(function)
        if not is_exempt and is_reserved(function.name):
            raise cannot_run(f"{function.name}, which LLVM takes for the library's")
        return super().entry(function)

    def library_variable(self, name: str) -> LibraryVariable | None:
        return None

    def stand_in(self, signature: Signature, target: Pointer) -> signatures.Callee | None:
        (home, offset), op = target, signature.call
        is_function = home.site.storage is Storage.FUNCTION and not home.size
        if not is_function and not (home.site.storage is Storage.HEAP and home.site.at is None):
            return None
        if op is None or offset or home.out_of_bounds_of:
            raise cannot_run("this call")
        callee = callee_of(home.site.name, op, self.module, self.directory.modules)
        if callee.role is Role.MODEL:
            return None
        if callee.role is Role.ALLOCATOR and (model := function_model(callee.name)):
            return partial(
                self._allocate, callee.name, adapted(model, callee.name, signature, self)
            )
        return partial(self._call, callee, op)

    def _call(self, callee: Callee, op: CallBase, *arguments: Datum) -> Datum:
        self.at = op
        return self.outside.call(callee, op, arguments)

    def _allocate(self, name: str, model: signatures.Callee, *arguments: Datum) -> Datum:
        sizes = [each for each in arguments if isinstance(each, int)]
        fails = self.world.toss(("fails", len(self.allocations)), _FAILURES)
        self.note(name, lambda: Answer(["ptr null"]) if fails else Answer())
        result = NULL if fails else model(*arguments)
        self.allocations.append((name, sizes, result == NULL))
        return result
