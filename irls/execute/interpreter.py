"""The complete machine: it translates functions on demand, and links them with the library."""

from functools import partial

from irls.execute.calls.linker import Targets
from irls.execute.calls.memory_effects import guarded
from irls.execute.calls.signature import Callee, Signature
from irls.execute.calls.unwinding import LongJump, Unwind, trampolined
from irls.execute.faults import Remark
from irls.execute.machine import Machine, Streams, Watcher
from irls.execute.memory.globals import LibraryVariable
from irls.execute.models import has_model, variable_model
from irls.execute.translation.flow import translate
from irls.execute.translation.inline import SLOW
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.types import Type
from irls.support.caches import kept


class Interpreter(Machine):
    def __init__(
        self, module: Module, streams: Streams, max_steps: int, watcher: Watcher | None = None
    ) -> None:
        super().__init__(module, streams, max_steps, watcher)
        # Translated code refers to these by name.
        self.namespace["SLOW"] = SLOW
        self.namespace |= {each.__name__: each for each in (UndefOrPoison, Unwind, LongJump)}

    def entry(self, function: Function) -> Callee:
        return _entry(self, function)

    def callback(self, pointer: Datum, result: Type, *parameters: Type) -> Callee:
        return _targets(self, Signature(result, parameters))[pointer]

    def has_library_function(self, name: str) -> bool:
        return has_model(name)

    def library_variable(self, name: str) -> LibraryVariable | None:
        model = variable_model(name)
        return LibraryVariable(model.words, partial(model.contents, self, name)) if model else None


@kept
def _entry(machine: Machine, function: Function) -> Callee:
    translation = translate(machine, function)
    machine.call_stack.register(translation)
    entry: Callee = trampolined(translation.body) if translation.has_tail_call else translation.body
    if translation.needs_guard:
        effects = machine.module.expand(function.attributes).memory
        entry = guarded(machine, entry, effects, Remark(function, "promised here"))
    return entry


@kept
def _targets(machine: Machine, signature: Signature) -> Targets:
    return Targets(machine, signature)
