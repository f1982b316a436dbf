"""Attributes that a new call makes untrue, on its function and on all that lead to it."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import cast

from irls.analysis.references import direct_calls
from irls.ir.attributes import Attributes, read_attributes
from irls.ir.function import Function, Instruction
from irls.ir.module import Module
from irls.rewrite.draft import Line
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Kind
from irls.syntax.text import Edit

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
) -> Iterator[tuple[Function, Instruction | None]]:
    """The calls that `drop_promises` changes, each with its function. None means the header."""
    for each in with_callers(function, module, seen):
        if _promises(each.attributes, (p.attributes for p in each.parameters), module):
            yield each, None
        for call in direct_calls(each, module):
            if _promises(call.op.attributes, (a.attributes for a in call.op.arguments), module):
                yield call.function, call


def drop_promises(function: Function, rewriter: Rewriter) -> None:
    """For a function that now makes a call with unknown effects, which may keep its pointers."""
    seen = cast(set[Function], rewriter.shared.setdefault(drop_promises, set()))
    for holder, call in promise_holders(function, rewriter.module, seen):
        draft = rewriter.edit(holder)
        drop_promises_from(draft.line(call) if call else draft.header, rewriter)


def _promises(own: Attributes, parameters: Iterable[Attributes], module: Module) -> bool:
    return bool(module.expand(own).first_of(_OF_FUNCTIONS)) or any(
        each.first_of(_OF_PARAMETERS) for each in parameters
    )


def drop_promises_from(line: Line, rewriter: Rewriter) -> None:
    statement = line.statement
    if listed := statement.tree.child("parameters"):
        own = read_attributes(statement, statement.tree.children)
        parameters = [read_attributes(statement, node.children) for node in listed.children]
    else:
        own, parameters = line.op.attributes, [each.attributes for each in line.op.arguments]
    untrue = [each[name] for each in parameters for name in each if name in _OF_PARAMETERS]
    untrue += [own[name] for name in own if name in _OF_FUNCTIONS]
    edits = []
    for group in (each for each in own.values() if each.name[0] == "#"):
        members = rewriter.module.expand(Attributes([group]))
        kept = [each.text for each in members.values() if each.name not in _OF_FUNCTIONS]
        if not kept:
            untrue.append(group)
        elif len(kept) < len(members):  # Other functions may share the group, so it stays.
            edits.append(Edit(*group.span, attribute_group(kept, rewriter)))
    line.edit(edits)  # One token for another, so the nodes of `untrue` still fit.
    line.remove(untrue)


def attribute_group(members: Iterable[str], rewriter: Rewriter) -> str:
    """The name of a new group, for a module that has groups already."""
    groups = cast(dict[str, str], rewriter.shared.setdefault(attribute_group, {}))
    if (text := " ".join(members)) not in groups:
        module = rewriter.module
        names = (f"#{number}" for number in count())
        name = next(n for n in names if not module.entity(n) and n not in groups.values())
        last = next(each for each in reversed(module.entities) if each.kind is Kind.ATTRIBUTES)
        rewriter.add(f"attributes {name} = {{ {text} }}", last)
        groups[text] = name
    return groups[text]
