"""A function's control-flow graph, with its loops and candidate sites, ready to be drawn."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.loops import Loop, loop_forest
from irls.ide.annotations.lenses import focus_on
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Br,
    CatchSwitch,
    CleanupRet,
    Invoke,
    Item,
    Switch,
    Terminator,
)
from irls.syntax.outline import Place
from irls.syntax.text import abbreviate
from irls.transforms.base import Query
from irls.transforms.engine import find_sites
from irls.transforms.registry import TRANSFORMATIONS

_LINE_WIDTH = 64
_EDGE_WIDTH = 24
#: How many statements show at each end of a long block.
KEPT_STATEMENTS = 8
#: In a function with more blocks than this nobody can read the statements, and only sites show.
_DETAILED_BLOCKS = 200
_ATTACHMENT = re.compile(r", *![\w.]+ +!\d+")

Marks = dict[Item | Block, list[str]]


class Line(NamedTuple):
    text: str
    #: The transformations that apply here.
    sites: list[str]


class Edge(NamedTuple):
    target: Block
    #: When it is taken: `true`, `unwind`, or the cases of a switch.
    label: str
    is_back: bool


@dataclass(frozen=True)
class Node:
    block: Block
    heading: Line
    lines: list[Line]
    edges: list[Edge]
    #: The innermost loop around it.
    loop: Loop | None
    is_reachable: bool
    #: What is left out around it, in a graph that shows only part of the function.
    note: str = ""

    @property
    def is_loop_header(self) -> bool:
        return self.loop is not None and self.loop.header is self.block

    @property
    def sites(self) -> list[str]:
        lines = self.heading, *self.lines
        return list(dict.fromkeys(name for line in lines for name in line.sites))

    @property
    def place(self) -> Place:
        """From its label to the end of its last statement."""
        last = self.block.items[-1] if self.block.items else self.block
        return self.block.place._replace(end=last.place.end)


@dataclass(frozen=True)
class Graph:
    function: Function
    name: str
    nodes: dict[Block, Node]
    #: Each loop comes before those inside it.
    loops: list[Loop]
    marks: Marks


def graph_of(function: Function, query: Query) -> Graph:
    cfg, forest = control_flow(function), loop_forest(function)
    marks = _marks(function, query)
    kept = KEPT_STATEMENTS if len(function.blocks) <= _DETAILED_BLOCKS else 0
    nodes = {
        block: Node(
            block,
            Line(_name_as_written(block), marks.get(block, [])),
            list(lines_of(block, marks, kept)),
            list(_edges(block)),
            forest.innermost(block),
            cfg.is_reachable(block),
        )
        for block in function.blocks
    }
    return Graph(function, function.entity.name or "@", nodes, forest.loops, marks)


def _marks(function: Function, query: Query) -> Marks:
    """The eligible sites, by the statement or label on which each starts.

    Extraction is left out: it applies to nearly every loop, so its mark would say nothing.
    """
    entity = function.entity
    whole = focus_on(entity, query.module.source)
    local = (each for each in TRANSFORMATIONS.values() if each.category == "refactor.rewrite")
    parts: list[Item | Block] = []
    for block in function.blocks:
        parts += block, *block.items
    marks: Marks = {}
    for site in find_sites(local, replace(query, focus=whole, is_selection=False)):
        after = bisect_right(parts, site.place.start, key=lambda part: part.offset)
        if site.plan and site.place.entity is entity and after:
            names = marks.setdefault(parts[after - 1], [])
            if site.transformation.name not in names:
                names.append(site.transformation.name)
    return marks


def _name_as_written(block: Block) -> str:
    return abbreviate(f"%{block.label.text[:-1]}" if block.label else block.name, _LINE_WIDTH)


def lines_of(block: Block, marks: Marks, kept: int) -> Iterator[Line]:
    """Debug info is left out, and so is the middle of a long block, but for its sites."""
    items = [item for item in block.items if not item.is_debug]
    hidden = 0
    for index, item in enumerate(items):
        if item not in marks and kept <= index < len(items) - kept and len(items) != 2 * kept + 1:
            hidden += 1
            continue
        if hidden:
            yield Line(f"... {hidden} more", [])
            hidden = 0
        text = abbreviate(_ATTACHMENT.sub("", item.statement.text), _LINE_WIDTH)
        yield Line(text, marks.get(item, []))


def _edges(block: Block) -> Iterator[Edge]:
    """One for each successor, however many cases lead there."""
    if (terminator := block.terminator) is None:
        return
    labels: dict[Block, list[str]] = {}
    for name, label in zip(terminator.labels, _conditions(terminator), strict=True):
        if target := block.function.block(name):
            labels.setdefault(target, []).append(label)
    for target, names in labels.items():
        loop = loop_forest(block.function).headed_by(target)
        label = abbreviate(", ".join(filter(None, names)), _EDGE_WIDTH)
        yield Edge(target, label, is_back=loop is not None and block in loop)


def _conditions(terminator: Terminator) -> list[str]:
    count = len(terminator.labels)
    match terminator:
        case Br() if terminator.condition:
            return ["true", "false"]
        case Switch():
            return ["default", *map(str, terminator.operands[1:])]
        case Invoke():
            return ["", "unwind"]
        case CatchSwitch() | CleanupRet() if "caller" not in terminator.statement.tokens:
            return [""] * (count - 1) + ["unwind"]
    return [""] * count
