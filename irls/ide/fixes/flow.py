"""Phi entries, terminators, missing blocks, numbering, and names that are assigned twice."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.analysis.refusal import Refusal
from irls.ide.fixes.base import Fix, Problem, fresh_name, indentation, zero_of
from irls.ir.bindings import bindings
from irls.ir.function import Block, Definition, Function
from irls.ir.instructions import Instruction, Item
from irls.ir.types import VOID
from irls.rewrite.line import format_incoming
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import bare_name, canonical, is_numbered
from irls.syntax.text import Span
from irls.transforms.cleanups.renumber import Renumbering, require_defined_numbers


def phi_entries(problem: Problem) -> Iterator[Fix]:
    phi = problem.instruction
    if phi is None or phi.opcode != "phi":
        return
    edges = Counter(each.name for each in control_flow(phi.function).predecessors[phi.block])
    missing = list((edges - Counter(label.name or "" for label in phi.syntax.targets)).elements())
    if problem.operand in phi.syntax.targets:
        for name in list(dict.fromkeys(missing))[:3]:
            # A block that has lost its label has a number, and it is the label that is missing.
            is_reading = len(missing) == 1 and is_numbered(name) == is_numbered(problem.place.text)
            yield problem.change_to(name, is_reading=is_reading)
        yield from _remove_entry(problem, phi)
    elif missing and problem.place == phi.name_place:
        given = {label.name: value.text for value, label in phi.syntax.incoming}
        entries = format_incoming((given.get(name, "poison"), name) for name in missing)
        last = [node for node in phi.syntax.node.children if node.rule != "COMMA"][-1]
        end = phi.statement.span(last).end
        edit = problem.replace(phi.at(Span(end, end)), f"{',' * bool(given)} {entries}")
        names = ", ".join(dict.fromkeys(missing))
        yield Fix(f"Add {'an entry' if len(missing) == 1 else 'entries'} for {names}", [edit])


def _remove_entry(problem: Problem, phi: Instruction) -> Iterator[Fix]:
    assert problem.operand
    spans = [phi.statement.span(node) for node in phi.syntax.node.each("incoming")]
    index = phi.syntax.targets.index(problem.operand)
    if len(spans) > 1:
        span = Span(spans[0].start, spans[1].start)
        if index:
            span = Span(spans[index - 1].end, spans[index].end)
        yield Fix(f"Remove the entry for {problem.place.text}", [problem.replace(phi.at(span), "")])


def missing_terminator(problem: Problem) -> Iterator[Fix]:
    function = problem.function
    if function is None or function.stated_type is None:
        return
    result = function.stated_type
    endings = [
        "ret void" if result == VOID else f"ret {result} {zero_of(result, problem.module)}",
        "unreachable",
    ]
    anchor, indent = function.place, None
    if function.blocks:
        ends = ((b, b.items[-1].place if b.items else b.name_place) for b in function.blocks)
        block = next((b for b, end in ends if end == problem.place and not b.terminator), None)
        if block is None:
            return
        anchor = problem.place
        if following := function.blocks[function.blocks.index(block) + 1 :]:
            endings.insert(0, f"br label {following[0].name}")
    if not problem.item:
        indent = (indentation(anchor) or "") + "  "
    for text in endings:
        yield Fix(f"End the block with '{text}'", [problem.insert_after(anchor, text, indent)])


def missing_block(problem: Problem) -> Iterator[Fix]:
    branch, label = problem.instruction, problem.operand
    if not branch or not branch.syntax.is_terminator or not label or label.kind != "block":
        return
    if not is_numbered(name := canonical(label.text)):
        newline = problem.module.source.newline
        margin = indentation(branch.function.place) or ""
        body = f"{newline}{indentation(branch.place) or margin + '  '}unreachable"
        edit = problem.insert_after(branch.place, f"{name[1:]}:{body}", newline + margin)
        yield Fix(f"Add the block {name}", [edit])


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


def _has_stray_number(function: Function) -> bool:
    """As in 4, 4, 6. Inserted lines leave no such gap, and uses of 4 may well mean the first."""
    values = [each for each in function.body.definitions if is_numbered(each.name or "%_")]
    used = {use.value for use in bindings(function)}
    return any(
        function.body.values[value.name or ""] is not value
        and value in used
        and _number(following) > _number(value) + 1
        for value, following in pairwise(values)
    )


def _number(value: Definition) -> int:
    return int((value.name or "")[1:20])


def assigned_twice(problem: Problem) -> Iterator[Fix]:
    """The new name goes to this definition, and to the uses that it is sure to reach."""
    item = problem.item
    if item is None or item.name is None or problem.place != item.name_place:
        return
    function = item.function
    name = fresh_name(function, bare_name(item.name))
    places = [
        use.place
        for use in bindings(function)
        if use.value is item and _reaches(item, use.user, use.place.start - use.user.offset)
    ]
    edits = [problem.replace(place, name) for place in (item.name_place, *places)]
    yield Fix(f"Rename this {item.name} and its uses to {name}", edits)


def _reaches(value: Item, user: Item, offset: int) -> bool:
    block: Block | None = user.block
    if isinstance(user, Instruction) and user.opcode == "phi":
        label = next(each for each in user.syntax.targets if each.span.start > offset)
        block = user.function.block(label.name)
    return block is not None and dominators(user.function).dominates(value.block, block)


def alloca_in_loop(problem: Problem) -> Iterator[Fix]:
    alloca = problem.instruction
    if alloca and not is_numbered(alloca.name or "%0"):
        first = alloca.function.blocks[0].items[0].place
        edits = [problem.insert_before(first, alloca.statement.text), problem.remove(alloca.place)]
        yield Fix(f"Move {alloca.name} to the entry block", edits)
