"""Collects the Python source of one function while it is translated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType

from irls.execute.calls.memory_effects import needs_guard
from irls.execute.faults import Fault, cannot_run
from irls.execute.frames import Translation
from irls.execute.machine import Machine
from irls.execute.monitors.uses import Pointers
from irls.execute.translation.terms import Operand, literal
from irls.execute.values.datum import Datum, undef_or_poison_parts
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.layout import UnsizedError
from irls.ir.values import Value
from irls.support.caches import Cache, kept


@kept
def _named_objects(_: Machine) -> dict[int, str]:
    """The name of each object in the machine's namespace, by the object's `id`."""
    return {}


class Source:
    def __init__(self, machine: Machine, function: Function, variables: set[Value]) -> None:
        self.machine, self.function = machine, function
        self.shapes, self.cache = machine.shapes, Cache()
        #: The allocas that are Python variables.
        self.variables = variables
        self.pointers = Pointers(machine.module, variables)
        self.attributes = machine.module.expand(function.attributes)
        self.states_denormal_mode = any("denormal-fp-math" in each for each in self.attributes)
        #: The instruction that the next lines belong to.
        self.instruction: Instruction | None = None
        self.names: dict[Value, str] = {}
        #: The values that are known to be neither poison nor uninitialized.
        self.noundef: set[Value] = set()
        self.has_tail_call = False
        self._lines: list[str] = []
        self._instructions: list[Instruction | None] = []
        self._indent = ""

    def add(self, *lines: str) -> None:
        self._lines += [self._indent + line for line in lines]
        self._instructions += [self.instruction] * len(lines)

    @contextmanager
    def under(self, heading: str) -> Iterator[None]:
        self.add(f"{heading}:")
        self._indent += " "
        try:
            yield
        finally:
            self._indent = self._indent[:-1]

    def add_with_fallback(self, fast: Sequence[str] | None, slow: str) -> None:
        """Emit the `fast` lines, if there are any, and `slow` for when they raise."""
        self.add(*(with_fallback(fast, slow)))

    def fail(self, fault: Fault) -> None:
        self.add(f"raise {self.name(fault)}")

    @contextmanager
    def deferring_faults(self) -> Iterator[None]:
        """Turn a fault in translation into code that raises it, since that code may never run."""
        try:
            yield
        except UnsizedError as error:
            self.fail(cannot_run(f"this: {error}"))
        except Fault as fault:
            self.fail(fault)

    def name(self, thing: object) -> str:
        """Make a Python object available to translated code as a global, and return its name."""
        names, namespace = _named_objects(self.machine), self.machine.namespace
        if id(thing) not in names:
            names[id(thing)] = f"g{len(namespace)}"
            namespace[names[id(thing)]] = thing
        return names[id(thing)]

    def lazy(self, make: Callable[[], Callable[..., Datum]]) -> str:
        """Return the name of a function that `make` builds when it is first called."""
        namespace = self.machine.namespace
        name = f"f{len(namespace)}"

        def stub(*arguments: Datum) -> Datum:
            namespace[name] = made = make()
            return made(*arguments)

        namespace[name] = stub
        return name

    def variable(self, value: Value) -> str:
        return self.names.setdefault(value, f"v{len(self.names)}")

    def operand(self, value: Value) -> Operand:
        """Describe a value for the translator. A constant is evaluated here, not when it runs."""
        if value.is_local:
            return Operand(self.variable(value))
        datum = self.machine.globals.value(value, self.instruction)
        if next(undef_or_poison_parts(datum), None) is not None:
            return Operand(self.name(datum))
        self.noundef.add(value)
        if isinstance(datum, int):
            return Operand(literal(datum), may_be_undef_or_poison=False, integer=datum)
        return Operand(self.name(datum), may_be_undef_or_poison=False)

    def code(self, value: Value) -> str:
        return self.variable(value) if value.is_local else self.operand(value).code

    def listed(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self.code, values))

    def define(self, lines: Sequence[str]) -> FunctionType:
        """Compile lines that define a function called `body`, and return that function."""
        defined: dict[str, FunctionType] = {}
        # Only names and numbers of our own making are in the source, and none of the file's text.
        exec(compile("\n".join(lines), "<irls>", "exec"), self.machine.namespace, defined)
        return defined["body"]

    def finish(self) -> Translation:
        body = self.define(self._lines)
        is_guarded = needs_guard(self.function, self.machine.module, self.pointers)
        return Translation(body, self._instructions, self.names, self.has_tail_call, is_guarded)


def with_fallback(fast: Sequence[str] | None, slow: str) -> list[str]:
    return ["try:", *(f" {line}" for line in fast), f"except SLOW: {slow}"] if fast else [slow]
