"""The state of one run of one module: its memory, globals, call stack and streams."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import BinaryIO, NamedTuple, Protocol

from irls.execute.calls.signature import Callee, Signature
from irls.execute.calls.unwinding import Unwinder
from irls.execute.concrete import Concrete
from irls.execute.faults import Code, Fault
from irls.execute.frames import CallStack
from irls.execute.memory.address_space import Memory
from irls.execute.memory.globals import Globals, LibraryVariable
from irls.execute.memory.objects import Pointer, Site
from irls.execute.monitors.base import Monitors
from irls.execute.values.datum import Datum, require_noundef
from irls.execute.values.shapes import Shapes
from irls.ir.effects import Access
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.layout import LIKELY_LAYOUTS, DataLayout
from irls.ir.module import Module
from irls.ir.types import Type
from irls.ir.values import Value
from irls.support.caches import Cache, kept


class Streams(NamedTuple):
    input: BinaryIO
    output: BinaryIO
    errors: BinaryIO
    #: The only folder whose files the program may use. With None, it may use no files.
    folder: str | None = None


class Watcher(Protocol):
    """Observes each instruction as it runs, for a tracer or a debugger.

    A watcher turns off the translator's optimizations, so that each instruction runs separately and
    each `alloca` is real memory. It also lifts the limit on the time that monitors take.
    """

    def before(self, machine: "Machine", instruction: Instruction) -> None: ...
    def after(self, machine: "Machine", instruction: Instruction, value: Datum) -> None:
        """Called only after an instruction that has a result."""


class Probe(NamedTuple):
    """A function to call before an instruction, with the values of some of its operands."""

    see: Callable[..., None]
    operands: Sequence[Value]


class Machine(ABC):
    """The state that translated code and the library work on.

    The abstract methods need the translator and the linker, which both depend on this class.
    `interpreter.Interpreter` implements them.
    """

    def __init__(
        self, module: Module, streams: Streams, max_steps: int, watcher: Watcher | None = None
    ) -> None:
        self.module, self.streams, self.watcher = module, streams, watcher
        self.max_steps = max_steps
        self.cache = Cache()
        # A module without a target triple runs as it would on the most common target.
        self.triple = module.triple or "x86_64-unknown-linux-gnu"
        is_known = module.layout.is_known
        self.layout = module.layout if is_known else DataLayout(LIKELY_LAYOUTS[0], module.types)
        self.memory = self.new_memory()
        #: The size of a pointer, in bytes.
        self.word = self.memory.width // 8
        self.shapes = Shapes(self.layout, self.memory)
        self.concrete = Concrete(self.shapes, self.triple.startswith(("aarch64", "arm64")))
        self.globals = self.new_globals()
        self.call_stack = CallStack()
        self.unwinder = Unwinder(module, self.shapes, self.globals, self.call_stack)
        #: The function whose result is the exit status.
        self.main: Function | None = None
        #: The most recent call into the library, which a model names in its remarks.
        self.at: Instruction | None = None
        #: The allocation site of heap objects, by call, allocator family and alignment.
        self.heap_sites: dict[tuple[Instruction | None, object, int], Site] = {}
        #: The globals of translated code.
        self.namespace: dict[str, object] = {"steps": max_steps, "guard": None}
        self.monitors = Monitors(self.memory, self.namespace, lambda: self.at, watcher is not None)

    @abstractmethod
    def entry(self, function: Function) -> Callee:
        """Return the Python function that runs a definition. It is translated on first use."""

    @abstractmethod
    def callback(self, pointer: Datum, result: Type, *parameters: Type) -> Callee:
        """Resolve a function pointer, so that the library can call it with these types."""

    @abstractmethod
    def has_library_function(self, name: str) -> bool: ...

    @abstractmethod
    def library_variable(self, name: str) -> LibraryVariable | None: ...

    # What a machine overrides if it runs one function in made-up surroundings

    def new_memory(self) -> Memory:
        return Memory(self.layout)

    def new_globals(self) -> Globals:
        return Globals(self.module, self.concrete, self)

    def stand_in(self, signature: Signature, target: Pointer) -> Callee | None:
        """What to call in place of a target that the module does not define."""
        return None

    def probe(self, instruction: Instruction) -> Probe | None:
        """Only with a watcher may it ask for the address of a load or a store."""
        return None

    def filter(self, instruction: Instruction) -> Callable[[Datum], Datum] | None:
        """A function that the result passes through. Only a machine with a watcher is asked."""
        return None

    def out_of_steps(self) -> None:
        message = f"the program has not ended after {self.max_steps:,} steps"
        raise Fault(Code.RUN_LIMIT, f"{message}. --max-steps sets that limit")

    # Checked accesses, for the library

    def load(self, type_: Type, pointer: Pointer, offset: int = 0) -> Datum:
        shape, pointer = self.shapes[type_], self.memory.moved(pointer, offset)
        return shape.load(*self.memory.check_access(pointer, shape.size, Access.READ))

    def load_noundef(self, type_: Type, pointer: Pointer, offset: int = 0) -> Datum:
        value = self.load(type_, pointer, offset)
        require_noundef(value, f"the {type_} that this reads")
        return value

    def store(self, type_: Type, pointer: Pointer, value: Datum, offset: int = 0) -> None:
        shape, pointer = self.shapes[type_], self.memory.moved(pointer, offset)
        shape.store(*self.memory.check_access(pointer, shape.size, Access.WRITE), value)


#: Computes a function's result once for each run. The library keeps its state in this way.
per_machine = kept
