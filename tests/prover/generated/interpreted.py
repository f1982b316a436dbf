"""Runs a function of `functions.py` in the interpreter, and notes what can be seen of it."""

import io
import re
from typing import NamedTuple

from irls.execute.calls.linker import link
from irls.execute.calls.signature import Signature
from irls.execute.faults import Code, Fault, Remark, Verdict
from irls.execute.interpreter import Interpreter
from irls.execute.machine import Streams
from irls.execute.memory import objects
from irls.execute.monitors.base import Monitor
from irls.execute.monitors.budget import Account
from irls.execute.values.datum import UndefOrPoison, UseOfUndefOrPoison, narrowed, poison
from irls.ir.effects import Access
from irls.ir.instructions import Freeze
from irls.ir.module import Module
from irls.ir.types import I8, PTR
from tests.prover.generated.functions import SIZE
from tests.prover.generated.inputs import ELSEWHERE, NULL, OBJECTS, POISON, Deed, Seen
from tests.prover.generated.pairs import DEFINITION

#: The callees get bodies, so that the interpreter holds them to their attributes. `putchar` stands
#: for a side effect. `@deed` and `@byte` are set for each call; as constants, any callee may read
#: them.
_BODIES = {
    "get": "call i32 @putchar(i32 0); %byte = load i8, ptr @byte; ret i8 %byte",
    "use": "call i32 @putchar(i32 0); ret void",
    "peek": "%byte = load i8, ptr %given; ret i8 %byte",
    "take": """call i32 @putchar(i32 0); %deed = load i8, ptr @deed; %byte = load i8, ptr @byte
        %is_global = icmp uge i8 %deed, 3; %at = select i1 %is_global, ptr @g, ptr %given
        switch i8 %deed, label %done [i8 1, label %read i8 2, label %write
                                      i8 3, label %read i8 4, label %write]
        read:; %read_byte = load i8, ptr %at; ret void
        write:; store i8 %byte, ptr %at; ret void
        done:; ret void""",
}
_SUPPORT = "\n@deed = constant i8 0\n@byte = constant i8 0\ndeclare i32 @putchar(i32)\n"
_POISON = poison(Remark(None, "an input"))
_STEPS = 20_000


class Run(NamedTuple):
    seen: list[Seen]
    #: The bytes of `OBJECTS` that the function itself wrote, as pointers are written.
    written: set[int]
    #: Why it is undefined, if it is.
    fault: str | None
    #: Whether it froze `undef` or poison, so that this is only one of its outcomes.
    has_chosen: bool


class _Halt(BaseException):
    pass


def _with_callees(text):
    def define(match):
        start, name, parameter, rest = match.groups()
        if f"@{name}(" not in DEFINITION.search(text)[0]:
            return ""
        body = _BODIES[name].replace("; ", "\n")
        return f"define {start} @{name}({parameter and f'{parameter} %given'}){rest} {{\n{body}\n}}"

    declaration = rf"^declare (.*) @({'|'.join(_BODIES)})\(((?:[^()]|\(.*?\))*)\)(.*)"
    return re.sub(declaration, define, text, flags=re.MULTILINE) + _SUPPORT


class Interpreted(Monitor):
    """It is the machine's watcher, to see calls, and a monitor, to see stores."""

    def __init__(self, text):
        self._module = Module.of(_with_callees(text))
        self._function = self._module.function("@f")
        # A call counts once its `putchar` has shown that the callee may have a side effect.
        self._entries = {
            each.blocks[0].instructions[1]: each
            for each in self._module.definitions
            if each.name not in ("@f", "@peek")
        }
        streams = Streams(io.BytesIO(), io.BytesIO(), io.BytesIO())
        self._machine = Interpreter(self._module, streams, _STEPS, self)

    def run(self, given):
        machine, memory = self._machine, self._machine.memory
        self._seen, self._written, self._has_chosen = [], set(), False
        self._callees, fault = iter(given.callees), None
        self._lay_out(given)
        arguments = [*map(self._pointer, given.pointers), *map(_datum, given.numbers)]
        entry = link(machine, Signature(I8, (PTR, PTR, I8, I8)), machine.globals.address("@f"))
        machine.namespace["steps"] = _STEPS
        machine.monitors.start(self, Account(machine.monitors.budget))
        try:
            self._see("result", entry(*arguments))
            machine.monitors.stop(self)
            for name, each in zip(OBJECTS, self._objects, strict=True):
                for byte in memory.cells.read(each, 0, each.size):
                    self._see(name, byte)
            self._see("cell", machine.shapes[PTR].load(*machine.globals.address("@cell")))
        except _Halt:
            self._see("halt", 0)
        except UseOfUndefOrPoison:
            fault = "it depends on undef or poison"
        except Fault as error:
            if error.code.verdict is Verdict.UNSUPPORTED:
                raise
            fault = error.message
        machine.monitors.stop(self)
        return Run(self._seen, self._written, fault, self._has_chosen)

    def _lay_out(self, given):
        memory, address = self._machine.memory, self._machine.globals.address
        site = objects.Site(objects.Storage.HEAP, "buffer", self._function, 8)
        self._objects = [memory.allocate(site, SIZE), memory.allocate(site, SIZE), address("@g")[0]]
        for each, data in zip(self._objects, given.memory, strict=True):
            memory.cells.write(each, 0, [*map(_datum, data[: each.size])])
        self._machine.shapes[PTR].store(*address("@cell"), objects.NULL)

    def _pointer(self, code):
        if code == NULL:
            return objects.NULL
        return objects.pointer_into(self._objects[code // 16 - 1], code % 16, 64)

    def _code(self, pointer):
        address = objects.address_of(pointer)
        for number, each in enumerate(self._objects, 1):
            if 0 <= address - each.base < SIZE:
                return 16 * number + address - each.base
        return ELSEWHERE if address else NULL

    def _see(self, what, value):
        if isinstance(value, UndefOrPoison):
            parts = (POISON,) if value.is_poison else (value.known & 255, value.unknown & 255)
        else:
            parts = (self._code(value) if isinstance(value, tuple) else value & 255,)
        self._seen.append(Seen(what, *parts))

    def before(self, machine, instruction):
        if isinstance(instruction, Freeze):
            (operand,) = instruction.operands
            held = next(machine.call_stack.frames()).values
            value = held[operand] if operand.is_local else machine.globals.value(operand, None)
            self._has_chosen |= isinstance(value, UndefOrPoison)
        elif callee := self._entries.get(instruction):
            self._enter(callee, *machine.call_stack.frames())

    def _enter(self, callee, frame, caller):
        self._see(callee.name[1:], frame.values[callee.parameters[0]] if callee.parameters else 0)
        deed, byte = next(self._callees)
        for name, value in (("@deed", deed), ("@byte", byte)):
            self._machine.memory.cells.write(*self._machine.globals.address(name), [_datum(value)])
        module = self._module
        promises = (
            module.call_attributes(caller.instruction),
            module.expand(self._function.attributes),
        )
        if deed == Deed.HALTS:
            if any("willreturn" in each for each in promises):
                raise Fault(Code.BROKEN_PROMISE, "a callee halts, in spite of `willreturn`")
            raise _Halt

    def after(self, machine, instruction, value):
        if instruction.name == "%read_byte":
            self._see("read", value)

    def see(self, event):
        is_own = event.at and event.at.function is self._function
        start = self._code(event.pointer)
        if is_own and event.access is Access.WRITE and start != ELSEWHERE:
            self._written.update(range(start, start + event.size))


def _datum(byte):
    return _POISON if byte is POISON else narrowed(byte, 8)
