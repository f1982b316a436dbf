"""Move the selected blocks into an internal function of their own.

Select some lines in the editor, or give `--at LINE-LINE`. Every block that the selection touches is
taken whole, and control must enter them at one block only. A `ret` stays in the caller, and a
`resume` stays with its `landingpad`. Values travel as they do for `extract-loop`, with or without
`--aggregate-args`, and the same things are refused. So is a region that would put code after a
sibling call that may recur. In the example, `<|>` marks the ends of the selection.

Before:

    define i32 @distance(i32 %a, i32 %b) {
    entry:
      %less = icmp slt i32 %a, %b
      br i1 %less, label %swap, label %exit

    <|>swap:
      %d = sub i32 %b, %a
      br label %exit<|>

    exit:
      %r = phi i32 [ 0, %entry ], [ %d, %swap ]
      ret i32 %r
    }

After:

    define i32 @distance(i32 %a, i32 %b) {
    entry:
      %d.out = alloca i32
      %less = icmp slt i32 %a, %b
      br i1 %less, label %swap, label %exit

    swap:
      call void @distance.swap(i32 %b, i32 %a, ptr %d.out)
      %d = load i32, ptr %d.out
      br label %exit

    exit:
      %r = phi i32 [ 0, %entry ], [ %d, %swap ]
      ret i32 %r
    }

    define internal void @distance.swap(i32 %b, i32 %a, ptr %d.out) {
    entry:
      br label %swap

    swap:
      %d = sub i32 %b, %a
      store i32 %d, ptr %d.out
      br label %exit

    exit:
      ret void
    }
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from irls.analysis.cfg import control_flow
from irls.analysis.refusal import refuse
from irls.analysis.regions import Region, entrances
from irls.ir.function import Block, Function
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Place
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.outlining.extraction.rewrite import extract
from irls.transforms.outlining.extraction.rules import require_extractable
from irls.transforms.outlining.sibling_calls import require_sibling_calls_kept


def find(query: Query) -> Iterator[Candidate]:
    if not query.is_selection:
        return
    selections = filter(None, (_selected(function, query) for function in query.definitions()))
    if blocks := next(selections, None):
        first, last = blocks[0], blocks[-1]
        what = first.name if first is last else f"{first.name} to {last.name}"
        place = _extent(first)._replace(end=_extent(last).end)
        plan = partial(_plan, blocks, next(selections, []), query)
        yield Candidate(place, f"Extract {what} into a function", plan)


def _extent(block: Block) -> Place:
    return block.head._replace(end=(block.items[-1] if block.items else block).place.end)


def _selected(function: Function, query: Query) -> list[Block]:
    """A selection that ends where a block starts does not take it."""
    assert query.focus
    start, end = query.focus
    spans = ((block, query.module.source.span_of(_extent(block))) for block in function.blocks)
    return [block for block, span in spans if span.start < end and start < span.end]


def _plan(blocks: list[Block], elsewhere: list[Block], query: Query) -> "ExtractRegion":
    for block in elsewhere:
        refuse(block.head, f"the selection runs on into {block.function.name}")
    for block in blocks:
        if not control_flow(block.function).is_reachable(block):
            refuse(block.head, f"{block.name} is unreachable")
    (header, _), *others = entrances(blocks)
    for block, source in others:
        assert source
        reason = (
            f"the selection has two entries: {header.name}, and {block.name} from {source.name}"
        )
        refuse(source.instructions[-1], reason)
    whole = Region([header, *(block for block in blocks if block is not header)])
    # A block that does nothing but return stays in the caller whole.
    staying = {each.block for each in whole.returns if each.index == len(each.block.phis)}
    if header in staying:
        refuse(header.instructions[-1], f"{header.name} does nothing but return")
    region = Region([block for block in whole.blocks if block not in staying])
    require_extractable(region, query.module)
    require_sibling_calls_kept(region, query)
    return ExtractRegion(region, query.options.aggregate_args)


@dataclass(frozen=True)
class ExtractRegion:
    region: Region
    aggregate: bool

    def apply(self, rewriter: Rewriter) -> None:
        extract(self.region, "region", self.aggregate, rewriter)


TRANSFORMATION = Transformation("extract-region", __doc__, find, "refactor.extract")
