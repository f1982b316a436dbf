"""What the transformations of loops share in finding their sites."""

from collections.abc import Iterator
from typing import Protocol, cast

from irls.analysis.loops import Loop, loop_forest
from irls.analysis.refusal import refuse
from irls.analysis.regions import entrances
from irls.transforms.base import Query, Site


class LoopPlan(Protocol):
    @property
    def loop(self) -> Loop: ...


def loops_in_focus(query: Query) -> Iterator[Loop]:
    for function in query.definitions(mentioning="label"):
        # Most hovers are not on the head of a block, and so need no dominators.
        if headers := [each for each in function.blocks if query.is_in_focus(each.head)]:
            yield from filter(None, map(loop_forest(function).headed_by, headers))


def outermost(sites: list[Site]) -> list[Site]:
    """Of eligible loops, those that are inside no other."""
    by_loop = {cast(LoopPlan, site.plan).loop: site for site in sites}
    chosen = set()
    for function in dict.fromkeys(loop.header.function for loop in by_loop):
        pending = loop_forest(function).outermost.copy()
        while pending:
            if (loop := pending.pop()) in by_loop:
                chosen.add(loop)
            else:
                pending += loop.children
    return [site for loop, site in by_loop.items() if loop in chosen]


def require_one_entrance(loop: Loop) -> None:
    for block, source in entrances(loop.blocks)[1:]:
        assert source
        reason = f"the unreachable block {source.name} branches into the loop, to {block.name}"
        refuse(source.instructions[-1], reason)
