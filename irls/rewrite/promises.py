"""Takes back the attributes and metadata that a change makes untrue. `ir.survival` says which."""

from collections.abc import Container, Iterator

from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.ir.references import direct_calls
from irls.ir.survival import (
    Change,
    function_survives,
    metadata_survives,
    parameter_survives,
    result_survives,
)
from irls.rewrite.attributes import attribute_group
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.syntax.outline import Entity
from irls.syntax.text import Edit


def keep_true(line: Line, change: Change, rewriter: Rewriter) -> None:
    """For a header or a call. A group may be shared, so it is replaced and not changed."""
    line.keep_metadata(change)
    untrue = [
        each for name, each in line.result_attributes.items() if not result_survives(name, change)
    ]
    for passed in line.parameter_attributes:
        untrue += (each for name, each in passed.items() if not parameter_survives(name, change))
    edits = []
    for attribute in line.function_attributes.values():
        members = rewriter.module.expand(Attributes([attribute]))
        kept = [each for name, each in members.items() if function_survives(name, change)]
        if members and not kept:
            untrue.append(attribute)
        elif len(kept) < len(members):
            edits.append(Edit(*attribute.span, attribute_group(kept, rewriter)))
    line.edit_text(edits)  # One token for another, so the nodes of `untrue` still fit.
    line.remove(untrue)


def keep_true_above(
    function: Function, change: Change, rewriter: Rewriter, faulty: Container[Entity] = ()
) -> None:
    """For a function, each call of it, and so on up through its callers and their clones."""
    for holder, call in promise_holders(function, change, rewriter.module, _done(rewriter, change)):
        if holder.entity not in faulty and not holder.body.broken:  # Such cannot be rewritten.
            for draft in (rewriter.edit(holder), *rewriter.clones_of(holder)):
                keep_true(draft.line(call) if call else draft.header, change, rewriter)


def promise_holders(
    function: Function, change: Change, module: Module, seen: set[Function]
) -> Iterator[tuple[Function, CallBase | None]]:
    """What `keep_true_above` changes: calls, each with its function. None means the header."""

    def is_affected(holder: Function | CallBase) -> bool:
        line = Line(holder.statement, module.types)
        own, passed = module.expand(line.function_attributes), line.parameter_attributes
        return not (
            all(function_survives(name, change) for name in own)
            and all(result_survives(name, change) for name in line.result_attributes)
            and all(parameter_survives(name, change) for each in passed for name in each)
            and all(metadata_survives(kind, change) for kind in line.attachments)
        )

    pending = [function]
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        if is_affected(each):
            yield each, None
        for call in direct_calls(each, module):
            pending.append(call.function)
            if is_affected(call):
                yield call.function, call


@per_rewrite
def _done(_: Rewriter, __: Change) -> set[Function]:
    return set()
