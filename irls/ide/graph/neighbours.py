"""The part of a graph around one block, which stays readable however large the function is."""

from collections import defaultdict
from dataclasses import replace

from irls.ide.graph.model import KEPT_STATEMENTS, Graph, Line, lines_of
from irls.ir.function import Block
from irls.syntax.text import abbreviate

#: How many predecessors are drawn, and how many successors. A switch can have hundreds.
_MOST_NEIGHBOURS = 6
#: With more neighbours than this on one side, statements would not fit and only names show.
_MOST_WITH_STATEMENTS = 2
_NEIGHBOUR_WIDTH = 30


def neighbourhood(graph: Graph, centre: Block) -> Graph:
    """The block, its predecessors and its successors. Each notes the edges that are left out."""
    successors = {block: [e.target for e in node.edges] for block, node in graph.nodes.items()}
    predecessors = defaultdict(list)
    for block, targets in successors.items():
        for target in targets:
            predecessors[target].append(block)
    shown = {centre, *predecessors[centre][:_MOST_NEIGHBOURS]}
    shown.update(successors[centre][:_MOST_NEIGHBOURS])

    is_crowded = max(len(predecessors[centre]), len(successors[centre])) > _MOST_WITH_STATEMENTS
    nodes = {}
    for block in filter(shown.__contains__, graph.nodes):
        node = graph.nodes[block]
        if block is centre:
            lines = list(lines_of(block, graph.marks, KEPT_STATEMENTS))
        else:
            lines = [] if is_crowded else _summary(block)
        hidden = {
            "in": len(set(predecessors[block]) - shown),
            "out": len(set(successors[block]) - shown),
        }
        nodes[block] = replace(
            node,
            lines=lines,
            edges=[edge for edge in node.edges if edge.target in shown],
            note=", ".join(f"+{count} {way}" for way, count in hidden.items() if count),
        )
    # A frame around just a part of a loop would pass for the whole loop.
    return replace(graph, nodes=nodes, loops=[])


def _summary(block: Block) -> list[Line]:
    """Its first and its last statement."""
    return [Line(abbreviate(each.text, _NEIGHBOUR_WIDTH), []) for each in lines_of(block, {}, 1)]
