"""Hover on a loop's header: its shape, and the values that go in and out."""

from collections.abc import Iterator, Sequence

from irls.analysis.loops import IrreducibleCycle, Loop, loop_forest
from irls.analysis.regions import Region
from irls.ide.wording.markdown import Section, code
from irls.ir.function import Definition
from irls.transforms.base import Query

_MOST_NAMES = 12


def sections(query: Query) -> Iterator[Section]:
    for function in query.definitions(mentioning="label"):
        for block in function.blocks:
            if not query.is_in_focus(place := block.head):
                continue
            forest = loop_forest(function)
            if loop := forest.headed_by(block):
                yield Section(place, _describe_loop(loop))
            for cycle in (each for each in forest.irreducible if block in each.entries):
                yield Section(place, _describe_cycle(cycle))


def _describe_loop(loop: Loop) -> str:
    region = Region(loop.blocks)
    inside = f", inside {code(loop.parent.header.name)}" if loop.parent else ""
    facts = {
        "Blocks": _names(loop.blocks),
        "Preheader": code(loop.preheader.name)
        if loop.preheader
        else f"none; entered from {_names(loop.entering)}",
        "Latches": _names(loop.latches),
        "Exits": _names(loop.exits),
        "Inner loops": loop.children and _names([child.header for child in loop.children]),
        "Values in": _names(region.inputs),
        "Values out": _names(region.outputs),
    }
    lines = (f"- {label}: {value}" for label, value in facts.items() if value)
    return "\n".join([f"**Loop** {code(loop.header.name)} at depth {loop.depth}{inside}\n", *lines])


def _describe_cycle(cycle: IrreducibleCycle) -> str:
    return (
        f"**Irreducible cycle** through {_names(cycle.blocks)}\n\n"
        f"Control enters it at {_names(cycle.entries)}, so it has no header:"
        " it is not a natural loop, and no loop transformation applies to it."
    )


def _names(values: Sequence[Definition]) -> str:
    shown = ", ".join(code(each.name or "") for each in values[:_MOST_NAMES])
    more = len(values) - _MOST_NAMES
    return f"{shown} and {more} more" if more > 0 else shown or "none"
