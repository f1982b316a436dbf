"""Where a fault is certain enough for a warning.

Compilers leave undefined behaviour on paths that never run, behind conditions that only the whole
program decides. People do not write it on purpose. So in a function that LLVM has printed, only the
blocks count that no condition avoids.
"""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from irls.ir.function import Function

T = TypeVar("T")


def is_printed(function: Function) -> bool:
    """Of a function with one block this cannot be told, nor does it matter."""
    return function.spells("; preds = ")


def reached(roots: Sequence[T], successors: Mapping[T, Sequence[T]]) -> set[T]:
    reached, pending = set(roots), list(roots)
    while pending:
        for successor in successors.get(pending.pop(), ()):
            if successor not in reached:
                reached.add(successor)
                pending.append(successor)
    return reached


def inevitable(successors: Mapping[T, Sequence[T]], entry: T) -> set[T]:
    """The nodes that lie on every path from the entry to an end."""
    path = _path_to_end(successors, entry)
    position = {node: index for index, node in enumerate(path)}
    found, seen, furthest = set(), set(path), 0
    for index, node in enumerate(path):
        if furthest <= index:
            found.add(node)
        pending = list(successors[node])
        while pending:
            if (each := pending.pop()) in position:
                furthest = max(furthest, position[each])
            elif each not in seen:
                seen.add(each)
                pending += successors[each]
                furthest = furthest if successors[each] else len(path)
    return found


def _path_to_end(successors: Mapping[T, Sequence[T]], entry: T) -> list[T]:
    """Only the entry, if every path goes on for ever."""
    path, seen = [entry], {entry}
    while path and successors[path[-1]]:
        fresh = [each for each in successors[path[-1]] if each not in seen][:1]
        seen.update(fresh)
        if fresh:
            path += fresh
        else:
            path.pop()
    return path or [entry]
