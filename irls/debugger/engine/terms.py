"""An expression that has been read, and the names in it."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from irls.debugger.engine.pointer_uses import Clue
from irls.debugger.engine.variables import Held, Item, LookError, Viewer
from irls.execute.frames import Frame
from irls.ir.function import Block, Function
from irls.ir.module import Module
from irls.ir.types import Type
from irls.ir.values import Value
from irls.llvm.verifier import Verifier
from irls.syntax.names import canonical


class NotYetError(LookError):
    """The instruction has not run in this call."""


class Scope(NamedTuple):
    """Where an expression is read."""

    function: Function
    module: Module
    #: For one that is an instruction.
    verifier: Verifier | None


class Context(NamedTuple):
    viewer: Viewer
    frame: Frame


class Term(NamedTuple):
    text: str
    #: None if it depends on what a pointer points to, or on the size of a result.
    type: Type | None
    evaluate: Callable[[Context], Item]
    literal: Held | None = None


def named(token: str, scope: Scope) -> Term:
    function, module, _ = scope
    name = canonical(token)
    if name[0] == "@":
        if (symbol := module.symbol(name)) is None:
            raise LookError(f"the module has no {name}")
        address = symbol.address
        return Term(name, address.type, lambda at: at.viewer.constant(address))
    if (value := function.body.values.get(name)) is None:
        close = get_close_matches(name, function.body.values, n=1, cutoff=0.7)
        advice = "".join(f". Did you mean {each}?" for each in close)
        raise LookError(f"{function.name} has no value {name}{advice}")
    if isinstance(value, Block):
        raise LookError(f"{name} is a block, not a value")
    return Term(name, value.type, partial(_local, value))


def _local(value: Value, at: Context) -> Held:
    """Quicker than `Frame.values`, which a condition would build at each pass."""
    held, variable = at.frame.python.f_locals, at.frame.translation.names.get(value)
    if variable is None or variable not in held:
        raise NotYetError(f"{value.name} has not been computed yet")
    return Held(value.type, held[variable], Clue(value))
