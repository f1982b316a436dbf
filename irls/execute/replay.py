"""The machine that runs a call in a `Scene`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from irls.execute.calls.model_adapter import adapted
from irls.execute.calls.signature import Callee, Signature
from irls.execute.faults import Exit, Fault, cannot_run
from irls.execute.interpreter import Interpreter
from irls.execute.machine import Streams, Watcher
from irls.execute.memory.globals import Globals
from irls.execute.memory.objects import NULL, Pointer, Storage
from irls.execute.models import function_model
from irls.execute.scene import (
    VARIABLE_ALIGNMENT,
    Answer,
    Contents,
    Scene,
    new_object,
    object_name,
    variable_size,
)
from irls.execute.values.datum import Datum, require_noundef
from irls.execute.values.shapes import Scalar, assembled
from irls.execute.written_call import read_constant
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import PTR, Type
from irls.ir.values import Value

_POINTER = re.compile(r"ptr (?:(object\d+)(?: \+ (\d{1,9}))?|(0x[0-9a-f]{1,16}))")


class Replay(Interpreter):
    def __init__(
        self, module: Module, streams: Streams, steps: int, watcher: Watcher | None, scene: Scene
    ) -> None:
        self.scene = scene
        super().__init__(module, streams, steps, watcher)
        self._objects: dict[str, Pointer] = {}
        self._calls = Counter[str]()

    def set_up(self, types: Sequence[Type]) -> list[Datum]:
        """Make the objects, and return the arguments."""
        for index, size in enumerate(self.scene.objects):
            self.memory.account("an object", size)
            made = self._objects[object_name(index)] = new_object(index, size).renewed(), 0
            self.memory.expose(made)
        for name, made in self._objects.items():
            self.overwrite(made, made[0].size, self.scene.memory.get(name, {}))
        scalars = iter(self.scene.arguments)
        return [self._value(each, scalars) for each in types]

    def overwrite(self, pointer: Pointer, size: int, contents: Contents) -> None:
        self.memory.fill(pointer, 0, max(size, 0))
        for offset, text in contents.items():
            type_, value = self._scalar(text)
            self.store(type_, pointer, value, offset)

    def _scalar(self, text: str) -> tuple[Type, Datum]:
        if match := _POINTER.fullmatch(text):
            if match[3]:
                return PTR, self.memory.pointer_at(int(match[3], 16))
            if match[1] in self._objects:
                return PTR, self.memory.moved(self._objects[match[1]], int(match[2] or 0))
        elif constant := read_constant(text, self.module):
            return constant.type, self.globals.value(constant, None)
        raise _misfit(f"`{text}` is not a value")

    def _value(self, type_: Type, scalars: Iterator[str]) -> Datum:
        def take(shape: Scalar) -> Datum:
            own, value = self._scalar(text) if (text := next(scalars, None)) else (None, NULL)
            if own is None or self.shapes[own] is not shape:
                raise _misfit(f"a value of the type {shape.type} is missing")
            return value

        return assembled(self.shapes[type_], take)

    def new_globals(self) -> Globals:
        return _Variables(self)

    def stand_in(self, signature: Signature, target: Pointer) -> Callee | None:
        name = target[0].site.name
        return partial(self._call, name, signature) if name in self.scene.answers else None

    def _call(self, name: str, signature: Signature, *arguments: Datum) -> Datum:
        answers, index = self.scene.answers[name], self._calls[name]
        self._calls[name] += 1
        if index >= len(answers) or answers[index].halts:
            raise Exit(0, f"the counterexample ends at this call of {name}")
        answer, self.at = answers[index], signature.call
        for to, size, contents in answer.writes:
            pointer = (
                self.globals.address(to)
                if isinstance(to, str)
                else _at(to, PTR, signature, arguments)
            )
            require_noundef(pointer, f"an argument of {name}")
            self.overwrite(pointer, size, contents)
        return self._result(name, signature, answer, arguments)

    def _result(
        self, name: str, signature: Signature, answer: Answer, arguments: Sequence[Datum]
    ) -> Datum:
        if answer.returned is not None:
            return _at(answer.returned, signature.result, signature, arguments)
        if answer.result is None and (model := function_model(name)):
            return adapted(model, name, signature, self)(*arguments)
        return self._value(signature.result, iter(answer.result or ()))


def _at(index: int, type_: Type, signature: Signature, arguments: Sequence[Datum]) -> Datum:
    if not 0 <= index < len(arguments) or signature.arguments[index] != type_:
        raise _misfit(f"this call has no argument {index + 1} of the type {type_}")
    return arguments[index]


def _misfit(why: str) -> Fault:
    return cannot_run(f"this counterexample: {why}")


class _Variables(Globals):
    """A variable that the scene lists holds what the scene says, even if it is only declared."""

    def __init__(self, machine: Replay) -> None:
        super().__init__(machine.module, machine.concrete, machine)
        self._machine = machine

    def _define(self, variable: Variable, initializer: Value) -> None:
        if variable.name in self._machine.scene.memory:
            self._declare(variable.name, variable)
        else:
            super()._define(variable, initializer)

    def _declare(self, name: str, symbol: Variable | Function | None) -> None:
        if name not in self._machine.scene.memory or not isinstance(symbol, Variable):
            super()._declare(name, symbol)
            return
        size = variable_size(symbol, self._layout)
        made = self._lay_out(Storage.GLOBAL, name, symbol, size, VARIABLE_ALIGNMENT)
        self._machine.overwrite((made, 0), size, self._machine.scene.memory[name])
