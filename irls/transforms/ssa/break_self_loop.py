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

from irls.analysis.refusal import refuse, require
from irls.ir.instructions import CallBr, IndirectBr, Terminator
from irls.rewrite.edges import split_edges
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Transformation


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="label"):
        for block in function.blocks:
            branch = block.terminator
            if (
                branch
                and block.name in branch.labels
                and (place := query.first_in_focus(block.head, branch.place))
            ):
                yield Candidate(place, f"Break the self loop of {block}", partial(_plan, branch))


def _plan(branch: Terminator) -> "Break":
    require(not branch.block.pad, branch, f"{branch.block} reaches itself by an unwind edge")
    if isinstance(branch, IndirectBr | CallBr):
        refuse(branch, f"the edges of the {branch.opcode} cannot be redirected")
    return Break(branch)


@dataclass(frozen=True)
class Break:
    branch: Terminator

    def apply(self, rewriter: Rewriter) -> None:
        draft = rewriter.edit(self.branch.function)
        block = draft.block(self.branch.block)
        latch = draft.add_block(draft.fresh(block.name, ".self_loop_edge"), after=block)
        split_edges(draft, [block], block, latch)
        for name in ("!dbg", "!llvm.loop"):
            if node := self.branch.attachments.get(name):
                latch.terminator.attach(name, node)
        block.terminator.detach("!llvm.loop")


TRANSFORMATION = Transformation("break-self-loop", __doc__, find, is_local=True)
