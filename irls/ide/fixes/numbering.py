"""The fix for numbers that are out of order, and the lines on which it is offered."""

from collections.abc import Iterator
from itertools import pairwise

from irls.analysis.refusal import Refusal
from irls.ide.fixes.base import Fix, Problem
from irls.ir.bindings import bindings, is_implicit
from irls.ir.function import Definition, Function
from irls.ir.module import Module
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import is_numbered
from irls.syntax.outline import Place
from irls.transforms.cleanups.renumber import Renumbering, require_defined_numbers
from irls.verify.diagnostic import Diagnostic


def wrong_numbering(problem: Problem) -> Iterator[Fix]:
    if (function := problem.function) is None:
        return
    try:
        require_defined_numbers(function)
    except Refusal:
        return
    rewriter = Rewriter(problem.module)
    Renumbering([function], {}).apply(rewriter)
    if edits := rewriter.edits():
        yield Fix(f"Renumber {function.name}", edits, not _has_stray_number(function))


def likely_causes(fault: Diagnostic, module: Module) -> Iterator[Place]:
    """The definitions above a numbering error that have taken its number or a later one.

    An inserted line is seldom in error itself. The error is at the next number, maybe far below.
    """
    function = module.function_of(fault.place.entity)
    values = _numbered(function) if function else []
    # A block without a label has the place of its first value, so the last match counts.
    index = max((i for i, each in enumerate(values) if each.name_place == fault.place), default=0)
    for value in reversed(values[:index]):
        if _number(value) < _number(values[index]):
            break
        yield value.place
        if function and value is function.blocks[0] and is_implicit(value):
            yield function.place  # A new parameter changes the number of the entry block.


def _numbered(function: Function) -> list[Definition]:
    return [each for each in function.body.definitions if is_numbered(each.name or "%_")]


def _has_stray_number(function: Function) -> bool:
    """As in 4, 4, 6. Inserted lines leave no such gap, and uses of 4 may well mean the first."""
    values = _numbered(function)
    used = {use.value for use in bindings(function)}
    return any(
        function.body.values[value.name or ""] is not value
        and value in used
        and _number(following) > _number(value) + 1
        for value, following in pairwise(values)
    )


def _number(value: Definition) -> int:
    return int((value.name or "")[1:20])
