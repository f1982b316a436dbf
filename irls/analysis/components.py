"""Strongly connected components, by Tarjan's algorithm without recursion."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node")


def strongly_connected(
    nodes: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> Iterator[list[Node]]:
    """Each component comes after all those that it leads to."""
    index: dict[Node, int] = {}
    lowest: dict[Node, int] = {}  # Holds only the nodes that are in no component yet.
    waiting: list[Node] = []
    path: list[tuple[Node, Iterator[Node], int]] = []

    def enter(node: Node) -> None:
        index[node] = lowest[node] = len(index)
        path.append((node, iter(successors(node)), len(waiting)))
        waiting.append(node)

    for root in nodes:
        if root not in index:
            enter(root)
        while path:
            node, following, start = path[-1]
            for successor in following:
                if successor not in index:
                    enter(successor)
                    break
                if successor in lowest:
                    lowest[node] = min(lowest[node], index[successor])
            else:
                path.pop()
                if lowest[node] < index[node]:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    continue
                component, waiting[start:] = waiting[start:], []
                for member in component:
                    del lowest[member]
                yield component
