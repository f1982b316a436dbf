"""Functions and variables that a module only declares, and that `library` supplies in Python.

A model takes the machine and then its arguments. Each parameter's annotation says what it accepts:

| `Pointer`, `int`, `float` | A value of that kind, neither undef nor poison |
| `Size` | Like `int`, but read as unsigned |
| `TypedValue` | Any value with its type. `*rest: TypedValue` takes variable arguments. |
| `AnyPointer` | A pointer that the model only passes on, so it may be undef or poison |
| `Datum` | Any value, unchecked |
| A subclass of `View` | A `Pointer`, wrapped in that class. A model may also return one. |

A returned integer is truncated to the call's type, and a returned float is rounded to it.
A call may have an integer of a pointer's width where the model has a pointer, and the reverse. The
two travel in the same registers, and Rust's `libc` crate declares `signal` in that way.
"""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.values.datum import Datum
from irls.ir.types import Type
from irls.syntax.names import bare_name

Size = Annotated[int, "unsigned"]
AnyPointer = Annotated[Datum, "pointer"]
Model = Callable[..., Any]
M = TypeVar("M", bound=Model)


class TypedValue(NamedTuple):
    type: Type
    value: Datum


class View:
    """A pointer to an object in the program's memory whose layout the library knows."""

    def __init__(self, machine: Machine, at: Pointer) -> None:
        self.machine, self.at = machine, at


class VariableModel(NamedTuple):
    #: The variable's minimum size, in words of a pointer's size.
    words: int
    #: Computes its first words from its name. Each is a pointer or an integer.
    contents: Callable[[Machine, str], Sequence[Datum]]


_functions: dict[str, Model] = {}
_variables: dict[re.Pattern[str], VariableModel] = {}
#: For each pattern of symbols, a function that loads their models and returns a model's name.
_deferred: dict[re.Pattern[str], Callable[[str], str]] = {}
#: Headers redirect calls to such variants as `__isoc23_strtol` and `\01_fputs$UNIX2003`.
_VARIANT = re.compile(r"(?:__isoc(?:99|23)_|\x01_?)?(.*?)(?:\$\w+)?")


def model(*names: str) -> Callable[[M], M]:
    """Register a model under these names, or else under the function's own name.

    Name an intrinsic without its type suffixes, as in `llvm.memcpy`.
    """

    def register(function: M) -> M:
        _functions.update(dict.fromkeys(names or [function.__name__.rstrip("_")], function))
        return function

    return register


def variable(pattern: str, words: int = 1) -> Callable[[M], M]:
    """Register the initial contents of the library's variables whose names match `pattern`."""

    def register(contents: M) -> M:
        _variables[re.compile(f"@(?:{pattern})")] = VariableModel(words, contents)
        return contents

    return register


def deferred(pattern: str) -> Callable[[Callable[[str], str]], Callable[[str], str]]:
    """Register a loader for models that few programs need, so that most programs start sooner.

    The loader is given a mangled symbol, and returns the name under which its model is registered.
    """
    return lambda load: _deferred.setdefault(re.compile(pattern), load)


def _load_models_for(name: str) -> str:
    """Run the loader for that symbol, if it has one, and return the name of its model."""
    return next((load(name) for pattern, load in _deferred.items() if pattern.match(name)), name)


def function_model(name: str) -> Model | None:
    match = _VARIANT.fullmatch(bare_name(name))
    name = _load_models_for(match[1] if match else name)
    while name.startswith("llvm.") and name not in _functions:
        name = name.rpartition(".")[0]
    return _functions.get(name)


def has_model(name: str) -> bool:
    return function_model(name) is not None


def variable_model(name: str) -> VariableModel | None:
    _load_models_for(bare_name(name))
    return next((each for pattern, each in _variables.items() if pattern.fullmatch(name)), None)


def modelled_names() -> list[str]:
    return sorted(_functions)
