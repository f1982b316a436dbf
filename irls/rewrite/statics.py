"""A function's `static` variables are globals, which debug info puts in the function's scope.

A new function that uses one needs another description of the same global, in its own scope.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from irls.ir.constants import Metadata
from irls.ir.debug_info import DIGlobalVariable, DIGlobalVariableExpression, DISubprogram
from irls.ir.metadata import MetadataNode
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Place


class Static(NamedTuple):
    described: DIGlobalVariable
    expression: str
    #: Where the global takes another `!dbg`, and where the unit's list of globals ends.
    attachment: Place
    list_end: Place


def statics_named(draft: FunctionDraft, subprogram: DISubprogram) -> Iterator[Static]:
    module = subprogram.module
    listed = subprogram.unit.field("globals") if subprogram.unit else None
    if not (isinstance(listed, MetadataNode) and (whole := listed.place) and listed.spellings):
        return
    list_end = Place(whole.entity, whole.end - 1, whole.end - 1)
    instructions = (line.instruction for line in draft.lines if line.is_instruction)
    names = dict.fromkeys(name for each in instructions for name in each.named_globals)
    for variable in filter(None, map(module.variable, names)):
        statement = variable.statement
        for each in statement.tree.each("attachment"):
            match module.node(Metadata(statement.text_of(each.children[1]))):
                case (
                    DIGlobalVariableExpression(variable=DIGlobalVariable() as described) as node
                ) if described.subprogram is subprogram and "expr" in node.fields:
                    # In front, since what reads only one `!dbg` takes the last.
                    place = variable.at(statement.span(each))
                    start = place._replace(end=place.start)
                    yield Static(described, node.fields["expr"], start, list_end)


def add_static(
    static: Static, copy: Metadata, rewriter: Rewriter, add_node: Callable[[str], Metadata]
) -> None:
    added = add_node(f"!DIGlobalVariableExpression(var: {copy}, expr: {static.expression})")
    rewriter.replace_text(static.attachment, f"!dbg {added}, ")
    rewriter.replace_text(static.list_end, f", {added}")
