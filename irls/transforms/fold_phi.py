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

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from irls.analysis.cfg import control_flow
from irls.analysis.effects import may_not_return, may_write
from irls.ir import gep
from irls.ir.function import Instruction, Parameter
from irls.ir.layout import UnsizedError, layout_of
from irls.ir.module import Module
from irls.ir.opcodes import FAST_MATH_FLAGS, Family
from irls.rewrite.draft import format_incoming
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Refusal, Transformation

_FAMILIES = (Family.CAST, Family.INTEGER_BINARY, Family.FLOAT_BINARY, Family.COMPARE)
_IMPLIED_FLAGS = {"fast": FAST_MATH_FLAGS, "inbounds": ("nusw",)}


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="phi"):
        for block in function.blocks:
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
        for load, label in dict.fromkeys(
            zip(inputs, (t.name for t in phi.op.targets), strict=True)
        ):
            _require_movable(load, label, module)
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
        if step.is_field and step.operand.key != theirs.key:
            raise differ("a struct index", step.operand.text, theirs.text)


def _require_movable(load: Instruction, incoming: str | None, module: Module) -> None:
    block, volatile = load.block, "volatile" in load.op.flags
    if "atomic" in load.op.flags:
        raise Refusal(f"{load.name} is atomic", load.place)
    if _is_swifterror(load):
        raise Refusal(f"{load.name} reads a swifterror slot, which no phi may take", load.place)
    if block.name != incoming:
        raise Refusal(f"{load.name} is not in its incoming block {incoming}", load.place)
    for later in block.instructions[load.index + 1 :]:
        # Unwinding runs a personality routine, whatever the callee promises.
        if later.opcode == "invoke" or may_write(later, module):
            raise Refusal(f"{later.description} may write memory after {load.name}", later.place)
        if volatile and may_not_return(later, module):
            reason = f"{load.name} is volatile, and {later.description} might not return"
            raise Refusal(reason, later.place)
    if volatile and len(set(control_flow(load.function).successors[block])) > 1:
        reason = f"{load.name} is volatile, and would be lost on the other paths out of {incoming}"
        raise Refusal(reason, block.instructions[-1].place)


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
        labels = [target.text for target in self.phi.op.targets]
        location = self.phi.op.attachments.get("!dbg")
        values: list[str] = []
        phis: list[str] = []
        for column in zip(*(each.operands for each in self.inputs), strict=True):
            if all(operand.key == column[0].key for operand in column):
                values.append(column[0].text)
                continue
            values.append(draft.fresh(self.phi.name, ".in"))
            entries = format_incoming(zip((each.text for each in column), labels, strict=True))
            phis.append(f"{values[-1]} = phi {column[0].type} {entries}")
            phis[-1] += f", !dbg {location.value}" if location else ""

        for each in self.inputs:
            draft.line(each).erase()
        if phis:
            old.replace(phis[0])
        else:
            old.erase()
        for text in phis[1:]:
            block.insert_after(old, text)
        folded = block.insert_first(f"{self.phi.name} = {self._operation(values)}")
        if not phis:  # The comment on the phi's line follows its name.
            folded.trail, old.trail = old.trail, ""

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
