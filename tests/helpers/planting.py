"""Plants one bug in a function, for testing that the prover finds it or at least proves nothing.

    for bug in planted(text, "@f", Random(1)):
        bug.kind, bug.line, bug.text

Each `text` is the whole module. It is valid, but nothing says that the bug can change a run.
"""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from irls.analysis.dominators import dominators
from irls.ir.function import Function
from irls.ir.instructions import Alloca, Br, CallBase, Gep, ICmp, Instruction, Phi, Store, Switch
from irls.ir.instructions.arithmetic import Binary
from irls.ir.module import Module
from irls.ir.types import IntegerType

#: A late bug strikes in one of these rounds of a loop.
LATE_ROUNDS = 20, 100, 1000
_OPCODES = (
    "add sub mul",
    "and or xor",
    "shl lshr ashr",
    "sdiv udiv srem urem",
    "fadd fsub fmul fdiv",
)
_PREDICATES = "eq ne", "slt sle sgt sge ult", "ult ule ugt uge slt"
_BOUNDS = {"lt": "le", "le": "lt", "gt": "ge", "ge": "gt"}

#: Each replaces the text from one offset in the function to another.
Edits = list[tuple[int, int, str]]


class Bug(NamedTuple):
    kind: str
    #: The instruction as it was, and what has become of it.
    line: str
    text: str


def planted(text: str, name: str, random: Random) -> Iterator[Bug]:
    """Yield one bug of each kind for each place, in random order. The kinds take turns."""
    function = Module.of(text).function(name)
    ops = [each for each in function.instructions if not each.is_debug]

    def of_kind(kind: str) -> Iterator[Bug]:
        for op in random.sample(ops, len(ops)):
            if edits := KINDS[kind](op, random):
                body = function.entity.text
                for start, end, new in sorted(edits, reverse=True):
                    body = body[:start] + new + body[end:]
                line = f"{op.statement.text} => {' | '.join(each[2].strip() for each in edits)}"
                yield Bug(kind, line, text.replace(function.entity.text, body, 1))

    for turn in zip_longest(*map(of_kind, random.sample(sorted(KINDS), len(KINDS)))):
        yield from filter(None, turn)


def _whole(op: Instruction, new: str) -> Edits:
    return [(op.place.start, op.place.end, new)]


def _with_operand(op: Instruction, position: int, new: object) -> Edits:
    place = op.use(position).place
    return [(place.start, place.end, str(new))]


def _free_positions(op: Instruction) -> list[int]:
    """The operands that may be any value of their type."""
    if isinstance(op, Alloca | Switch):
        return []
    if isinstance(op, Gep):
        return [0, *(1 + n for n, step in enumerate(op.steps) if not step.is_field)]
    if isinstance(op, CallBase):
        is_bulk = op.intrinsic.startswith("mem")
        return list(range(1, 4 if is_bulk else 1 if op.intrinsic else 1 + len(op.arguments)))
    if isinstance(op, Phi) and len({*op.labels}) < len(op.labels):
        return []
    return [] if op.opcode == "shufflevector" else list(range(len(op.operands)))


def _constant(op: Instruction, random: Random) -> Edits:
    for position in random.sample(free := _free_positions(op), len(free)):
        value = op.operands[position]
        if isinstance(value.type, IntegerType) and value.unsigned is not None:
            number = value.unsigned + random.choice((1, -1))
            return _with_operand(op, position, number % (1 << value.type.bits))
        if splat := re.fullmatch(r"splat \((i\d\d+) (-?\d+)\)", str(value)):
            return _with_operand(op, position, f"splat ({splat[1]} {int(splat[2]) + 1})")
    return []


def _predicate(op: Instruction, random: Random) -> Edits:
    if not isinstance(op, ICmp):
        return []
    group = next(each.split() for each in _PREDICATES if op.predicate in each.split()[:4])
    return _with_predicate(op, random.choice([each for each in group if each != op.predicate]))


def _with_predicate(op: ICmp, new: str) -> Edits:
    return _whole(op, re.sub(r"icmp (samesign )?\w+", f"icmp {new}", op.statement.text))


def _opcode(op: Instruction, random: Random) -> Edits:
    group = next((each.split() for each in _OPCODES if op.opcode in each.split()), None)
    if not group:
        return []
    new = random.choice([each for each in group if each != op.opcode])
    flags = "( (nuw|nsw|exact|disjoint))*"
    return _whole(op, re.sub(rf"= {op.opcode}{flags}", f"= {new}", op.statement.text))


def _operand(op: Instruction, random: Random) -> Edits:
    positions = [each for each in _free_positions(op) if op.operands[each].is_local]
    if isinstance(op, Phi) or not positions:
        return []
    old, tree = op.operands[position := random.choice(positions)], dominators(op.function)
    earlier = [
        each
        for each in op.function.instructions
        if each.name and each is not each.block.terminator
        if (
            each.index < op.index
            if each.block is op.block
            else tree.dominates(each.block, op.block)
        )
    ]
    others = [e for e in (*op.function.parameters, *earlier) if e.type == old.type and e != old]
    return _with_operand(op, position, random.choice(others[-6:]).name) if others else []


def _dropped_store(op: Instruction, random: Random) -> Edits:
    return _whole(op, "") if isinstance(op, Store) else []


def _swapped_branch(op: Instruction, random: Random) -> Edits:
    if not (isinstance(op, Br) and op.condition and op.if_true is not op.if_false):
        return []
    return _whole(op, f"br i1 {op.condition}, label {op.if_false.name}, label {op.if_true.name}")


def _header_of(op: Instruction) -> object:
    """The header of the innermost loop that the instruction is in."""
    function: Function = op.function
    tree, found = dominators(function), None
    for latch in function.blocks:
        for header in latch.terminator.successors:
            if tree.dominates(header, latch) and op.block in _loop(header, latch):
                found = header if found is None or tree.dominates(found, header) else found
    return found


def _predecessors(block):
    return [e for e in block.function.blocks for to in e.terminator.successors if to is block]


def _loop(header, latch):
    body, pending = {header}, [latch]
    for block in pending:
        if block not in body:
            body.add(block)
            pending += _predecessors(block)
    return body


def _loop_bound(op: Instruction, random: Random) -> Edits:
    is_test = isinstance(op, ICmp) and any(isinstance(each.user, Br) for each in op.uses)
    if not (is_test and _header_of(op)):
        return []
    if (other := _BOUNDS.get(op.predicate[1:])) is not None:
        return _with_predicate(op, op.predicate[0] + other)
    if not isinstance(op.rhs.type, IntegerType):
        return []
    earlier = f"%planted.bound = add {op.rhs.type} {op.rhs}, -1\n  "
    return [(op.place.start, op.place.start, earlier), *_with_operand(op, 1, "%planted.bound")]


def _late(op: Instruction, random: Random) -> Edits:
    """Flip a bit of an integer operand, but only from some round of the loop on."""
    position = 0 if isinstance(op, Store | Binary) else 1
    if not isinstance(op, Store | Binary | CallBase) or position not in _free_positions(op):
        return []
    value = op.operands[position]
    if not isinstance(value.type, IntegerType) or not (header := _header_of(op)):
        return []
    if value.type.bits == 1 or header.pad:
        return []
    tree, rounds = dominators(op.function), random.choice(LATE_ROUNDS)
    inputs = ", ".join(
        f"[ {'%planted.next' if tree.dominates(header, each) else 0}, {each.name} ]"
        for each in _predecessors(header)
    )
    first, body = header.instructions[0], header.instructions[len(header.phis)]
    counter = f"%planted.round = phi i32 {inputs}\n  "
    step = "%planted.next = add i32 %planted.round, 1\n  "
    flip = (
        f"%planted.late = icmp uge i32 %planted.round, {rounds}\n"
        f"  %planted.bit = zext i1 %planted.late to {value.type}\n"
        f"  %planted.value = xor {value.type} {value}, %planted.bit\n  "
    )
    inserted: dict[int, str] = {}
    for before, new in ((first, counter), (body, step), (op, flip)):
        inserted[before.place.start] = inserted.get(before.place.start, "") + new
    edits = [(start, start, new) for start, new in inserted.items()]
    return [*edits, *_with_operand(op, position, "%planted.value")]


KINDS: dict[str, Callable[[Instruction, Random], Edits]] = {
    "constant": _constant,
    "predicate": _predicate,
    "opcode": _opcode,
    "operand": _operand,
    "dropped store": _dropped_store,
    "swapped branch": _swapped_branch,
    "loop bound": _loop_bound,
    "late": _late,
}
