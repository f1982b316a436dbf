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

from irls.analysis.cfg import control_flow
from irls.analysis.effects import may_not_return, may_write
from irls.analysis.passing import is_swifterror
from irls.analysis.refusal import refuse, require
from irls.ir.function import Block
from irls.ir.instructions import (
    Binary,
    Cast,
    CatchSwitch,
    Compare,
    Gep,
    Instruction,
    Invoke,
    Load,
    Phi,
)
from irls.ir.layout import UnsizedError
from irls.ir.module import Module, per_module
from irls.rewrite.builder import Builder
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.transforms.base import Candidate, Query, Transformation

_FOLDABLE = (Load, Gep, Cast, Binary, Compare)


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="phi"):
        for phi in (phi for block in query.blocks(function) for phi in block.phis):
            inputs = [each for each in phi.inputs if isinstance(each, _FOLDABLE)]
            are_alike = len(inputs) == len(phi.inputs) and len(set(map(type, inputs))) == 1
            if are_alike and control_flow(function).is_reachable(phi.block):
                title = f"Fold {phi} into one {inputs[0].opcode}"
                yield Candidate(phi.place, title, partial(_plan, phi, inputs, query.module))


def _plan(phi: Phi, inputs: Sequence[Instruction], module: Module) -> "Fold":
    if isinstance(pad := phi.block.pad, CatchSwitch):
        refuse(pad, f"{phi.block} is a catchswitch block, which holds only phis")
    for use in phi.uses:
        if use.user is pad:
            refuse(use, f"the {use.user.opcode} uses {phi}, and must come first")
    for each in dict.fromkeys(inputs):
        for use in each.uses:
            require(use.user is phi, use, f"{each} is also used by {use.user.description}")
        _require_alike(inputs[0], each)
    loads = [each for each in inputs if isinstance(each, Load)]
    for load, (_, source) in zip(loads, phi.incoming, strict=False):
        _require_movable(load, source, module)
    return Fold(phi, inputs, _least_alignment(loads, module))


def _require_alike(first: Instruction, other: Instruction) -> None:
    def require_same(what: str, one: object, another: object, are_same: bool) -> None:
        require(are_same, other, f"{first} and {other} differ in {what}: {one} and {another}")

    same = first.types.same
    if isinstance(first, Compare) and isinstance(other, Compare):
        predicates = first.predicate, other.predicate
        require_same("predicate", *predicates, first.predicate is other.predicate)
    if isinstance(first, Gep) and isinstance(other, Gep):
        types, counts = (
            (first.source_type, other.source_type),
            (len(first.indices), len(other.indices)),
        )
        require_same("source element type", *types, same(*types))
        require_same("their number of indices", *counts, counts[0] == counts[1])
    for mine, theirs in zip(first.operands, other.operands, strict=True):
        what = "address space" if isinstance(first, Load) else "operand type"
        require_same(what, mine.type, theirs.type, same(mine.type, theirs.type))
    match first, other:
        case Load(is_volatile=one), Load(is_volatile=another) if one != another:
            refuse(other, f"only one of {first} and {other} is volatile")
        case Gep(steps=steps), Gep(indices=indices):
            for step, index in zip(steps, indices, strict=False):
                require_same(
                    "a struct index", step.by, index, not step.is_field or step.by == index
                )


def _require_movable(load: Load, source: Block, module: Module) -> None:
    require(load.ordering is None, load, f"{load} is atomic")
    if is_swifterror(load.address):
        refuse(load, f"{load} reads a swifterror slot, which no phi may take")
    require(load.block is source, load, f"{load} is not in its incoming block {source}")
    if writer := _first_writer_after(load, module):
        refuse(writer, f"{writer.description} may write memory after {load}")
    if not load.is_volatile:
        return
    for later in source.instructions[load.index + 1 :]:
        if may_not_return(later, module):
            refuse(later, f"{load} is volatile, and {later.description} might not return")
    if len(set(control_flow(load.function).successors[source])) > 1:
        reason = f"{load} is volatile, and would be lost on the other paths out of {source}"
        refuse(source.instructions[-1], reason)


def _first_writer_after(load: Load, module: Module) -> Instruction | None:
    writers = _writers(module, load.block)
    after = bisect_right(writers, load.index, key=lambda each: each.index)
    return writers[after] if after < len(writers) else None


@per_module
def _writers(module: Module, block: Block) -> list[Instruction]:
    """Unwinding runs a personality routine, whatever an invoke's callee promises."""
    return [e for e in block.instructions if isinstance(e, Invoke) or may_write(e, module)]


def _least_alignment(loads: list[Load], module: Module) -> int | None:
    stated = [load.alignment for load in loads if load.alignment]
    if not stated or len(stated) == len(loads):
        return min(stated, default=None)
    # A load that states none has its type's, which only the target can tell if the file does not.
    if module.triple and not module.layout.is_known:
        return 1
    try:
        return min(*stated, module.layout.alignment(loads[0].type))
    except UnsizedError:
        return 1


@dataclass(frozen=True)
class Fold:
    phi: Phi
    #: One for each entry of the phi.
    inputs: Sequence[Instruction]
    alignment: int | None

    def apply(self, rewriter: Rewriter) -> None:
        phi, draft = self.phi, rewriter.edit(self.phi.function)
        line = draft.line(phi)
        rewriter.erase(*self.inputs)
        operands, is_reused = [], False
        further = draft.after(phi).located(phi.location).named(phi, ".in")
        for column in zip(*(each.operands for each in self.inputs), strict=True):
            if len(set(column)) == 1:
                operands.append(column[0])
            elif is_reused:
                operands.append(further.phi(column[0].type, zip(column, phi.labels, strict=True)))
            else:  # The old line keeps its comments and line breaks.
                operands.append(operand := draft.fresh_value(column[0].type, phi, ".in"))
                line.become_phi(operand, column)
                is_reused = True
        build = _after_phis(rewriter, phi.block).defining(phi)
        folded = build.like(self.inputs, operands, self.alignment)
        if not is_reused:  # The comment on the phi's line follows its name.
            line.erase()
            folded.line.trail, line.trail = line.trail, ""


@per_rewrite
def _after_phis(rewriter: Rewriter, block: Block) -> Builder:
    """One for all sites of a block, so that their operations stand in the order of their phis."""
    return rewriter.edit(block.function).after_phis(block)


TRANSFORMATION = Transformation("fold-phi", __doc__, find, is_local=True)
