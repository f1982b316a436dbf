"""Fold a phi of like operations into one operation on a phi of their operands.

The inputs may be loads, getelementptrs, casts, binary operators or compares, and the phi must be
their only user. An operand that is the same everywhere needs no phi. The result keeps the flags and
metadata that all inputs share, and a load takes their least alignment.

A load must sit in its incoming block with nothing after it that may write, and may not be atomic.
A volatile load also needs a block with one successor, and no later call that might not return.

Before:

    define i32 @pick(i1 %c, ptr %a, ptr %b) {
    entry:
      br i1 %c, label %left, label %right
    left:
      %x = load i32, ptr %a, align 8
      br label %join
    right:
      %y = load i32, ptr %b, align 4
      br label %join
    join:
      %v = phi i32 [ %x, %left ], [ %y, %right ] ; either one
      ret i32 %v
    }

After:

    define i32 @pick(i1 %c, ptr %a, ptr %b) {
    entry:
      br i1 %c, label %left, label %right
    left:
      br label %join
    right:
      br label %join
    join:
      %v.in = phi ptr [ %a, %left ], [ %b, %right ] ; either one
      %v = load i32, ptr %v.in, align 4
      ret i32 %v
    }
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from irls.analysis.cfg import control_flow
from irls.analysis.effects import may_not_return, may_write
from irls.ir import gep
from irls.ir.function import Block, Instruction, Parameter
from irls.ir.layout import UnsizedError, layout_of
from irls.ir.module import Module
from irls.ir.opcodes import FAST_MATH_FLAGS, Family
from irls.ir.operation import Operand
from irls.rewrite.draft import Line, format_incoming
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import Edit
from irls.transforms.base import Candidate, Query, Refusal, Transformation

_FAMILIES = (Family.CAST, Family.INTEGER_BINARY, Family.FLOAT_BINARY, Family.COMPARE)
_IMPLIED_FLAGS = {"fast": FAST_MATH_FLAGS, "inbounds": ("nusw",)}


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="phi"):
        for block in query.blocks(function):
            for phi in block.phis:
                inputs = [function.instruction(operand) for operand in phi.operands]
                first = inputs[0] if inputs else None
                if not first or not _is_foldable(first):
                    continue
                alike = [each for each in inputs if each and each.opcode == first.opcode]
                if len(alike) == len(inputs) and control_flow(function).is_reachable(block):
                    title = f"Fold {phi.name} into one {first.opcode}"
                    yield Candidate(phi.place, title, partial(_plan, phi, alike, query.module))


def _is_foldable(instruction: Instruction) -> bool:
    return instruction.opcode in ("load", "getelementptr") or instruction.op.family in _FAMILIES


def _plan(phi: Instruction, inputs: list[Instruction], module: Module) -> "Fold":
    """`inputs` has one instruction for each entry of the phi."""
    if (pad := phi.block.pad) and pad.opcode == "catchswitch":
        raise Refusal(f"{phi.block.name} is a catchswitch block, which holds only phis", pad.place)
    for use in phi.function.uses(phi):
        if use.user is pad:
            raise Refusal(f"the {pad.opcode} uses {phi.name}, and must come first", use.place)
    for each in dict.fromkeys(inputs):
        for use in phi.function.uses(each):
            if use.user is not phi:
                raise Refusal(f"{each.name} is also used by {use.user.description}", use.place)
        _require_alike(inputs[0], each)
    alignment = None
    if inputs[0].opcode == "load":
        for load, label in zip(inputs, phi.op.targets, strict=True):
            _require_movable(load, label.name, module)
        alignment = _least_alignment(inputs, module)
    return Fold(phi, inputs, alignment)


def _require_alike(first: Instruction, other: Instruction) -> None:
    def differ(what: str, one: object, another: object) -> Refusal:
        reason = f"{first.name} and {other.name} differ in {what}: {one} and {another}"
        return Refusal(reason, other.place)

    a, b, same = first.op, other.op, first.function.types.same
    if a.predicate != b.predicate:
        raise differ("predicate", a.predicate, b.predicate)
    if a.stated_type and b.stated_type and not same(a.stated_type, b.stated_type):
        raise differ("source element type", a.stated_type, b.stated_type)
    if len(a.operands) != len(b.operands):
        raise differ("their number of indices", len(a.operands) - 1, len(b.operands) - 1)
    for mine, theirs in zip(a.operands, b.operands, strict=True):
        if not same(mine.type, theirs.type):
            what = "address space" if a.opcode == "load" else "operand type"
            raise differ(what, mine.type, theirs.type)
    if ("volatile" in a.flags) != ("volatile" in b.flags):
        raise Refusal(f"only one of {first.name} and {other.name} is volatile", other.place)
    path = gep.steps(a, first.function.types) if a.opcode == "getelementptr" else []
    for step, theirs in zip(path, b.operands[1:], strict=False):
        if step.is_field and _key(step.operand) != _key(theirs):
            raise differ("a struct index", step.operand.text, theirs.text)


def _key(operand: Operand) -> object:
    """A struct index must stay constant, whether it is spelt `0` or `zeroinitializer`."""
    return operand.key if operand.integer is None else operand.integer


def _require_movable(load: Instruction, incoming: str | None, module: Module) -> None:
    block, volatile = load.block, "volatile" in load.op.flags
    if "atomic" in load.op.flags:
        raise Refusal(f"{load.name} is atomic", load.place)
    if _is_swifterror(load):
        raise Refusal(f"{load.name} reads a swifterror slot, which no phi may take", load.place)
    if block.name != incoming:
        raise Refusal(f"{load.name} is not in its incoming block {incoming}", load.place)
    writers = _writers(block, module)
    if (after := bisect_right(writers, load.index)) < len(writers):
        writer = block.instructions[writers[after]]
        raise Refusal(f"{writer.description} may write memory after {load.name}", writer.place)
    for later in block.instructions[load.index + 1 :] if volatile else ():
        if may_not_return(later, module):
            reason = f"{load.name} is volatile, and {later.description} might not return"
            raise Refusal(reason, later.place)
    if volatile and len(set(control_flow(load.function).successors[block])) > 1:
        reason = f"{load.name} is volatile, and would be lost on the other paths out of {incoming}"
        raise Refusal(reason, block.instructions[-1].place)


def _writers(block: Block, module: Module) -> list[int]:
    """The indices of the instructions that may write, found once for all loads of the block."""
    if (_writers, block) not in module.memo:
        # Unwinding runs a personality routine, whatever an invoke's callee promises.
        module.memo[_writers, block] = [
            each.index
            for each in block.instructions
            if each.opcode == "invoke" or may_write(each, module)
        ]
    return cast(list[int], module.memo[_writers, block])


def _is_swifterror(load: Instruction) -> bool:
    match load.function.value(load.operands[0]):
        case Parameter(attributes=attributes):
            return "swifterror" in attributes
        case Instruction(opcode="alloca", op=op):
            return "swifterror" in op.flags
    return False


def _least_alignment(loads: list[Instruction], module: Module) -> int | None:
    stated = [load.op.alignment for load in loads if load.op.alignment]
    if not stated or len(stated) == len(loads):
        return min(stated, default=None)
    # A load that states none has its type's, which only the target can tell if the file does not.
    if module.triple and not module.data_layout:
        return 1
    assert loads[0].type
    try:
        return min(*stated, layout_of(module).alignment(loads[0].type))
    except UnsizedError:
        return 1


@dataclass(frozen=True)
class Fold:
    phi: Instruction
    inputs: Sequence[Instruction]
    alignment: int | None

    def apply(self, rewriter: Rewriter) -> None:
        draft = rewriter.edit(self.phi.function)
        block, old = draft.block(self.phi.block), draft.line(self.phi)
        values: list[str] = []
        phis: list[tuple[str, Sequence[Operand]]] = []
        for column in zip(*(each.operands for each in self.inputs), strict=True):
            if all(_key(operand) == _key(column[0]) for operand in column):
                values.append(column[0].text)
            else:
                values.append(draft.fresh(self.phi.name, ".in"))
                phis.append((values[-1], column))

        for each in self.inputs:
            draft.line(each).erase()
        for further in reversed(phis[1:]):
            block.insert_after(old, self._new_phi(*further))
        # The operations of one block stand in the order of their phis.
        text = f"{self.phi.name} = {self._operation(values)}"
        previous = cast(Line | None, rewriter.shared.get(block))
        folded = block.insert_after(previous, text) if previous else block.insert_first(text)
        rewriter.shared[block] = folded
        if phis:
            self._reuse_phi(old, *phis[0])
        else:  # The comment on the phi's line follows its name.
            old.erase()
            folded.trail, old.trail = old.trail, ""

    def _new_phi(self, name: str, column: Sequence[Operand]) -> str:
        op = self.phi.op
        entries = zip((each.text for each in column), (t.text for t in op.targets), strict=True)
        text = f"{name} = phi {column[0].type} {format_incoming(entries)}"
        location = op.attachments.get("!dbg")
        return f"{text}, !dbg {location.value}" if location else text

    def _reuse_phi(self, line: Line, name: str, column: Sequence[Operand]) -> None:
        """It is edited in place, to keep the line breaks and comments between its entries."""
        op = line.op
        head = line.statement.token_span(op.node.each("incoming")[0].first - 1)
        values = (Edit(*old.span, new.text) for old, new in zip(op.operands, column, strict=True))
        line.edit([Edit(0, head.end, f"{name} = phi {column[0].type}"), *values])
        line.detach(*(each for each in op.attachments if each != "!dbg"))

    def _operation(self, values: list[str]) -> str:
        op = self.inputs[0].op
        typed = [
            f"{operand.type} {value}" for operand, value in zip(op.operands, values, strict=True)
        ]
        if op.family is Family.CAST:
            rest = f"{typed[0]} to {op.stated_type}"
        elif op.stated_type:
            aligned = [f"align {self.alignment}"] if self.alignment else []
            rest = ", ".join([str(op.stated_type), *typed, *aligned])
        else:
            rest = f"{typed[0]}, {values[1]}"
        return ", ".join([" ".join([op.opcode, *self._flags(), rest]), *self._metadata()])

    def _flags(self) -> list[str]:
        """A predicate counts as a flag, and stays last."""
        each = [
            [implied for flag in one.op.flags for implied in (flag, *_IMPLIED_FLAGS.get(flag, ()))]
            for one in self.inputs
        ]
        shared = [flag for flag in dict.fromkeys(each[0]) if all(flag in flags for flags in each)]
        redundant = {implied for flag in shared for implied in _IMPLIED_FLAGS.get(flag, ())}
        return [flag for flag in shared if flag not in redundant]

    def _metadata(self) -> list[str]:
        each = [
            [f"{name} {attachment.value}" for name, attachment in one.op.attachments.items()]
            for one in self.inputs
        ]
        return [attachment for attachment in each[0] if all(attachment in rest for rest in each)]


TRANSFORMATION = Transformation("fold-phi", __doc__, find)
