"""One run of one module."""

import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import BinaryIO, NamedTuple, Protocol

from irls.execute.calls.linker import Targets
from irls.execute.calls.memory_effects import guarded, needs_guard
from irls.execute.calls.signature import Callee, Signature
from irls.execute.calls.unwinding import LongJump, Unwind, Unwinder, trampolined
from irls.execute.calls.varargs import OnStack, convention_of
from irls.execute.concrete import Concrete
from irls.execute.faults import Code, Fault, Remark
from irls.execute.memory.address_space import Memory
from irls.execute.memory.globals import Globals
from irls.execute.memory.objects import Allocation, Pointer, Site
from irls.execute.translation.flow import translate
from irls.execute.translation.inline import SLOW
from irls.execute.translation.source import Translation
from irls.execute.values.datum import Datum, UndefOrPoison, require_noundef
from irls.execute.values.shapes import Shapes
from irls.ir.effects import Access
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.layout import LIKELY_LAYOUTS, DataLayout
from irls.ir.module import Module
from irls.ir.types import Type
from irls.ir.values import Value
from irls.support.caches import Cache, cached_property, kept


class Streams(NamedTuple):
    input: BinaryIO
    output: BinaryIO
    errors: BinaryIO
    #: The only one whose files the program may use.
    folder: str | None = None


class Watcher(Protocol):
    """With one, each instruction is a step of its own, and each `alloca` is real memory."""

    def before(self, machine: "Machine", instruction: Instruction) -> None: ...
    def after(self, machine: "Machine", instruction: Instruction, value: Datum) -> None:
        """For an instruction that has a result."""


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


class Machine:
    def __init__(
        self, module: Module, streams: Streams, max_steps: int, watcher: Watcher | None = None
    ) -> None:
        self.module, self.streams, self.watcher = module, streams, watcher
        self.max_steps = max_steps
        self.cache = Cache()
        # A module that names no target runs as on the most common one.
        self.triple = module.triple or "x86_64-unknown-linux-gnu"
        is_known = module.layout.is_known
        self.layout = module.layout if is_known else DataLayout(LIKELY_LAYOUTS[0], module.types)
        self.memory = Memory(self.layout)
        #: The size of a pointer.
        self.word = self.memory.width // 8
        self.shapes = Shapes(self.layout, self.memory)
        self.concrete = Concrete(self.shapes, self.triple.startswith(("aarch64", "arm64")))
        self.globals = Globals(self)
        self.unwinder = Unwinder(self)
        #: The function whose result is the exit status.
        self.main: Function | None = None
        #: The latest call of the library.
        self.at: Instruction | None = None
        #: By the call, what may free the objects, and their alignment.
        self.heap_sites: dict[tuple[Instruction | None, object, int], Site] = {}
        #: The globals of translated code.
        self.namespace: dict[str, object] = {"steps": max_steps, "guard": None, "SLOW": SLOW}
        self.namespace |= {each.__name__: each for each in (UndefOrPoison, Unwind, LongJump)}
        #: By the identity of their code.
        self._translations: dict[int, Translation] = {}

    @cached_property
    def varargs(self) -> OnStack:
        return convention_of(self)

    @kept
    def entry(self, function: Function) -> Callee:
        """It is translated when it is first called."""
        translation = translate(self, function)
        self._translations[id(translation.body.__code__)] = translation
        entry: Callee = (
            trampolined(translation.body) if translation.has_tail_call else translation.body
        )
        if needs_guard(function, self.module):
            effects = self.module.expand(function.attributes).memory
            entry = guarded(self, entry, effects, Remark(function, "promised here"))
        return entry

    def callback(self, pointer: Datum, result: Type, *parameters: Type) -> Callee:
        """For the library, to call a function of the program."""
        return self._targets(Signature(result, parameters))[pointer]

    @kept
    def _targets(self, signature: Signature) -> Targets:
        return Targets(self, signature)

    def set_guard(self, guard: Callable[[Allocation, Access], None] | None) -> None:
        self.memory.guard = self.namespace["guard"] = guard

    def out_of_steps(self) -> None:
        message = f"the program has not ended after {self.max_steps:,} steps"
        raise Fault(Code.RUN_LIMIT, f"{message}. --max-steps sets that limit")

    # Frames

    def frames(self, innermost: FrameType | None = None) -> Iterator[Frame]:
        """From the inside out. Another thread must say where this one stands."""
        python: FrameType | None = innermost or sys._getframe()
        while python:
            if frame := self.frame_of(python, python.f_lineno):
                yield frame
            python = python.f_back

    def frame_of(self, python: FrameType, line: int) -> Frame | None:
        """None for a frame of our own, and for one that is still checking its arguments."""
        translation = self._translations.get(id(python.f_code))
        instruction = translation and translation.instructions[line - 1]
        return (
            Frame(instruction.function, instruction, python, translation)
            if translation and instruction
            else None
        )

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


#: State of the library, or anything else that lasts for one run.
per_machine = kept
