"""Phi entries, terminators, missing blocks, and allocas in loops."""

from collections import Counter
from collections.abc import Iterator

from irls.analysis.cfg import control_flow
from irls.ide.fixes.base import Fix, Problem, indentation, zero_of
from irls.ir.instructions import Instruction
from irls.ir.types import VOID
from irls.rewrite.line import format_incoming
from irls.syntax.names import canonical, is_numbered
from irls.syntax.text import Span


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
        edit = problem.replace(phi.at(Span(end, end)), f"{',' if given else ''} {entries}")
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


def alloca_in_loop(problem: Problem) -> Iterator[Fix]:
    alloca = problem.instruction
    if alloca and not is_numbered(alloca.name or "%0"):
        first = alloca.function.blocks[0].items[0].place
        edits = [problem.insert_before(first, alloca.statement.text), problem.remove(alloca.place)]
        yield Fix(f"Move {alloca.name} to the entry block", edits)
