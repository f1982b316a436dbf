"""Terminators, phi entries and dominance."""

from collections import Counter
from collections.abc import Iterator

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators, normal_successor
from irls.ir.function import Block, Function
from irls.ir.instructions import Instruction, Item, Phi
from irls.ir.operation import Operand
from irls.verify.checks.names import repeated_names
from irls.verify.diagnostic import Diagnostic, Note, error

_PATH_LENGTH = 8


def check_flow(function: Function) -> Iterator[Diagnostic]:
    body = function.body
    if not body.blocks:
        if body.close is not None and not function.statement.fault:
            yield error(function.name_place, "terminator", f"{function.name} has an empty body")
        return
    unterminated = [block for block in body.blocks if not block.terminator]
    for block in unterminated:
        if not _may_end_in_terminator(block) and (body.close or block is not body.blocks[-1]):
            yield _missing_terminator(block)
    # Without every edge, what is missing from a phi or a path would be a guess.
    if not unterminated and _edges_are_known(function):
        yield from _check_entry(function)
        for block in body.blocks:
            yield from _check_phis(block)
        yield from _check_dominance(function)


def _may_end_in_terminator(block: Block) -> bool:
    return bool(block.items) and block.items[-1].statement.fault is not None


def _missing_terminator(block: Block) -> Diagnostic:
    place = block.items[-1].place if block.items else block.name_place
    message = f"the block {block.name} must end in a terminator such as 'br' or 'ret'"
    return error(place, "terminator", message)


def _edges_are_known(function: Function) -> bool:
    repeated = repeated_names(function)
    if any(block.name in repeated for block in function.blocks):
        return False
    for item in function.body.broken:
        # It may be a terminator, or a label that lacks its colon.
        if "label" in item.statement.tokens or item.name is None:
            return False
    terminators = (block.instructions[-1] for block in function.blocks)
    return all(
        function.block(target.name) for each in terminators for target in each.syntax.targets
    )


def _check_entry(function: Function) -> Iterator[Diagnostic]:
    entry = function.blocks[0]
    for block in dict.fromkeys(control_flow(function).predecessors[entry]):
        branch = block.instructions[-1]
        for target in branch.syntax.targets:
            if target.name == entry.name:
                message = f"{entry.name} is the entry block, which nothing may branch to"
                yield error(branch.at(target.span), "terminator", message)


def _check_phis(block: Block) -> Iterator[Diagnostic]:
    if not (phis := block.phis):
        return
    edges = Counter(control_flow(block.function).predecessors[block])
    for position, phi in enumerate(phis):
        if phi.index != position:
            message = f"{phi.name} must come before the other instructions of {block.name}"
            yield error(phi.name_place, "phi", message)
        else:
            yield from _check_entries(phi, edges)


def _check_entries(phi: Instruction, edges: Counter[Block]) -> Iterator[Diagnostic]:
    values: dict[Block, list[Operand]] = {}
    complete = True
    for value, label in phi.syntax.incoming:
        if (source := phi.function.block(label.name)) is None:
            complete = False
            continue
        given = values.setdefault(source, [])
        given.append(value)
        if source not in edges:
            complete = False  # It may be the very entry that is missing.
            message = f"{source.name} does not branch to {phi.block.name}"
            yield error(phi.at(label.span), "phi", message)
        elif len(given) > edges[source]:
            message = f"{phi.name} has more entries for {source.name} than there are edges from it"
            yield error(phi.at(label.span), "phi", message)
        elif value.key != given[0].key and _certainly_differ(value, given[0]):
            message = f"the entries for {source.name} disagree: {given[0].text} and {value.text}"
            yield error(phi.at(value.span), "phi", message)
    missing = [source for source in edges if len(values.get(source, ())) < edges[source]]
    if missing and complete:
        names = ", ".join(source.name for source in missing[:_PATH_LENGTH])
        message = f"{phi.name} has no entry for {names}"
        if missing[0] in values:
            message = f"{phi.name} needs an entry for each of the {edges[missing[0]]} edges from "
            message += missing[0].name
        branch = missing[0].instructions[-1]
        note = Note(branch.name_place, f"{missing[0].name} branches to {phi.block.name} here")
        yield error(phi.name_place, "phi", message, note)


def _certainly_differ(one: Operand, other: Operand) -> bool:
    """A constant has many spellings; those that we cannot compare are left to LLVM."""
    if one.is_local or other.is_local:
        return True
    if one.kind == other.kind == "integer":
        bits = getattr(one.type, "bits", 0)
        return ((one.integer or 0) - (other.integer or 0)) % (1 << bits) != 0
    return one.kind == other.kind == "global"


def _check_dominance(function: Function) -> Iterator[Diagnostic]:
    tree, values, repeated = dominators(function), function.body.values, repeated_names(function)
    predecessors = control_flow(function).predecessors
    for user in function.instructions:
        if isinstance(user, Phi):
            sources = set(predecessors[user.block])
            for operand, label in user.syntax.incoming:
                value, source = (
                    function.body.values.get(operand.name or ""),
                    function.block(label.name),
                )
                if not isinstance(value, Item) or value.name in repeated or source not in sources:
                    continue
                if not tree.is_available_on_edge(value, source, user.block):
                    yield _not_dominated(user, operand, value, source)
            continue
        for operand in user.syntax.operands:
            value = values.get(operand.name) if operand.name else None
            if not isinstance(value, Item) or value.name in repeated:
                continue
            if not tree.is_available(value, user):
                yield _not_dominated(user, operand, value, user.block)


def _not_dominated(user: Instruction, operand: Operand, value: Item, goal: Block) -> Diagnostic:
    if value is user:
        message = f"{value.name} uses itself, which only a phi may do"
    elif value.block is user.block and not isinstance(user, Phi):
        message = f"{value.name} is used before it is defined"
    else:
        path = control_flow(user.function).path_to(goal, (value.block, normal_successor(value)))
        names = [
            block.name[1:] for block in (*path, *([user.block] if isinstance(user, Phi) else []))
        ]
        if len(names) > _PATH_LENGTH:
            names[_PATH_LENGTH // 2 : -_PATH_LENGTH // 2] = ["..."]
        message = f"{value.name} is not defined on the path {' -> '.join(names)}"
    note = Note(value.name_place, f"{value.name} is defined here")
    return error(user.at(operand.span), "dominance", message, note)
