"""Move a loop into an internal function of its own.

Values from outside become parameters, and values that are used afterwards come back through slots
in the caller's entry block. With `--aggregate-args` both travel in one struct, inputs first. With
several exits the function returns a number that the caller switches on. Without `--at`, each
outermost eligible loop is taken.

The function inherits target attributes, `strictfp`, the section and the personality. An alloca that
has a lifetime marker in the loop loses all its markers.

A loop is refused in these cases:

- Its header is an exception pad, an unwind edge leaves it, or it holds only part of a funclet.
- It holds an address-taken block, an `alloca`, `va_start`, a `musttail` or `returns_twice` call, or
  assembly code that names the frame's registers.
- It calls an intrinsic that concerns the frame, a coroutine, deoptimization or `eh.typeid.for`.
- A token or a `stacksave` pair crosses its boundary, or its function has a `gc`.
- It would separate a `landingpad` from its `resume` or from the `eh.typeid.for` that tests it, or a
  `catchpad` from its variable.

Before:

    define i32 @sum(i32 %n) {
    entry:
      br label %loop

    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %i, 3
      %more = icmp slt i32 %next, %n
      br i1 %more, label %loop, label %exit

    exit:
      ret i32 %next
    }

After:

    define i32 @sum(i32 %n) {
    entry:
      %next.out = alloca i32
      br label %loop

    loop:
      call void @sum.loop(i32 %n, ptr %next.out)
      %next = load i32, ptr %next.out
      br label %exit

    exit:
      ret i32 %next
    }

    define internal void @sum.loop(i32 %n, ptr %next.out) {
    entry:
      br label %loop

    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %i, 3
      store i32 %next, ptr %next.out
      %more = icmp slt i32 %next, %n
      br i1 %more, label %loop, label %exit

    exit:
      ret void
    }
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from irls.analysis.loops import Loop
from irls.analysis.regions import Region
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.outlining.extraction.rewrite import extract
from irls.transforms.outlining.extraction.rules import require_extractable
from irls.transforms.outlining.loop_sites import (
    loops_in_focus,
    outermost,
    require_one_entrance,
)
from irls.transforms.outlining.sibling_calls import require_sibling_calls_kept


def find(query: Query) -> Iterator[Candidate]:
    for loop in loops_in_focus(query):
        title = f"Extract the loop at {loop.header.name} into a function"
        yield Candidate(loop.header.head, title, partial(_plan, loop, query))


def _plan(loop: Loop, query: Query) -> "ExtractLoop":
    region = Region(loop.blocks)
    require_one_entrance(loop)
    require_extractable(region, query.module)
    require_sibling_calls_kept(region, query)
    return ExtractLoop(loop, region, query.options.aggregate_args)


@dataclass(frozen=True)
class ExtractLoop:
    loop: Loop
    region: Region
    aggregate: bool

    def apply(self, rewriter: Rewriter) -> None:
        extract(self.region, "loop", self.aggregate, rewriter)


TRANSFORMATION = Transformation("extract-loop", __doc__, find, "refactor.extract", outermost)
