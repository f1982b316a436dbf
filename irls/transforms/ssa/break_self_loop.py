"""Put a new block on the edge from a block to itself.

All of the block's `br` or `switch` edges to itself go to the new latch, `name.self_loop_edge`. Each
phi's entries for them become one, and `!llvm.loop` moves to the latch. An `indirectbr`, `callbr` or
unwind edge cannot be redirected, and is refused.

Before:

    define void @count(i32 %n) {
    entry:
      br label %loop

    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, %n
      br i1 %more, label %loop, label %exit

    exit:
      ret void
    }

After:

    define void @count(i32 %n) {
    entry:
      br label %loop

    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop.self_loop_edge ]
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, %n
      br i1 %more, label %loop.self_loop_edge, label %exit

    loop.self_loop_edge:
      br label %loop

    exit:
      ret void
    }
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from irls.ir.function import Instruction
from irls.rewrite.edges import split_edges
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Refusal, Transformation
from irls.transforms.loop_sites import place_in_focus


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="label"):
        for block in function.blocks:
            branch = block.terminator
            loops = branch and any(target.name == block.name for target in branch.op.targets)
            if branch and loops and (place := place_in_focus(block, [branch], query)):
                yield Candidate(
                    place, f"Break the self loop of {block.name}", partial(_plan, branch)
                )


def _plan(branch: Instruction) -> "Break":
    block = branch.block
    if block.pad:
        raise Refusal(f"{block.name} reaches itself by an unwind edge", branch.place)
    if branch.opcode in ("indirectbr", "callbr"):
        raise Refusal(f"the edges of the {branch.opcode} cannot be redirected", branch.place)
    return Break(branch)


@dataclass(frozen=True)
class Break:
    branch: Instruction

    def apply(self, rewriter: Rewriter) -> None:
        draft = rewriter.edit(self.branch.function)
        block = draft.block(self.branch.block)
        latch = draft.add_block(draft.fresh(block.name, ".self_loop_edge"), after=block)
        split_edges(draft, [block], block, latch)
        for name in ("!dbg", "!llvm.loop"):
            if attachment := self.branch.op.attachments.get(name):
                latch.terminator.attach(name, attachment.value)
        block.terminator.detach("!llvm.loop")


TRANSFORMATION = Transformation("break-self-loop", __doc__, find)
