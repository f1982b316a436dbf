"""Attributes that a new call makes untrue, on its function and on all that lead to it."""

from collections.abc import Iterable, Iterator

from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.ir.references import direct_calls
from irls.rewrite.attributes import withdraw
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter, per_rewrite

_OF_FUNCTIONS = frozenset(
    {"memory", "nofree", "nosync", "speculatable"}
    | {"readnone", "readonly", "writeonly"}
    | {"argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}
)
_OF_PARAMETERS = frozenset({"captures", "nocapture"})


def with_callers(function: Function, module: Module, seen: set[Function]) -> Iterator[Function]:
    """A function and those that reach it by direct calls, but for any in `seen`, which grows."""
    pending = [function]
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            yield each
            pending += (call.function for call in direct_calls(each, module))


def promise_holders(
    function: Function, module: Module, seen: set[Function]
) -> Iterator[tuple[Function, CallBase | None]]:
    """The calls that `drop_promises` changes, each with its function. None means the header."""
    for each in with_callers(function, module, seen):
        if _promises(each.attributes, (p.attributes for p in each.parameters), module):
            yield each, None
        for call in direct_calls(each, module):
            if _promises(call.attributes, (a.attributes for a in call.argument_uses), module):
                yield call.function, call


def drop_promises(function: Function, rewriter: Rewriter) -> None:
    """For a function that now makes a call with unknown effects, which may keep its pointers."""
    for holder, call in promise_holders(function, rewriter.module, _done(rewriter)):
        draft = rewriter.edit(holder)
        drop_promises_from(draft.line(call) if call else draft.header, rewriter)


def _promises(own: Attributes, parameters: Iterable[Attributes], module: Module) -> bool:
    return bool(module.expand(own).first_of(_OF_FUNCTIONS)) or any(
        each.first_of(_OF_PARAMETERS) for each in parameters
    )


def drop_promises_from(line: Line, rewriter: Rewriter) -> None:
    withdraw(line, rewriter, _OF_FUNCTIONS, _OF_PARAMETERS)


@per_rewrite
def _done(_: Rewriter) -> set[Function]:
    return set()
