"""Which blocks of a function the lints report on.

Compilers leave dead blocks behind, and also undefined behaviour behind conditions that are never
true when the whole program runs. In hand-written code, both are usually mistakes. So in compiler
output, the lints report undefined behaviour only in the blocks that every path runs through.
"""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from irls.ir.module import Module, per_module
from irls.syntax.outline import Kind
from irls.syntax.tokens import scan

T = TypeVar("T")


@per_module
def is_compiler_output(module: Module) -> bool:
    """Whether the module has a `source_filename`, which LLVM prints and people seldom write."""
    properties = (each for each in module.entities if each.kind is Kind.PROPERTY)
    return any(token == "source_filename" for each in properties for _, token in scan(each.text))


def reached(roots: Sequence[T], successors: Mapping[T, Sequence[T]]) -> set[T]:
    """The roots, and every node to which a path leads from one of them."""
    reached, pending = set(roots), list(roots)
    while pending:
        for successor in successors.get(pending.pop(), ()):
            if successor not in reached:
                reached.add(successor)
                pending.append(successor)
    return reached


def on_every_path(successors: Mapping[T, Sequence[T]], entry: T) -> set[T]:
    """The nodes that lie on every path from the entry to a node without successors.

    They all lie on any one such path. A node of that path qualifies unless a detour from an
    earlier node rejoins the path beyond it, or reaches an end of its own.
    """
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
    """Some path to a node without successors, or just the entry if there is no such path."""
    path, seen = [entry], {entry}
    while path and successors[path[-1]]:
        fresh = [each for each in successors[path[-1]] if each not in seen][:1]
        seen.update(fresh)
        if fresh:
            path += fresh
        else:
            path.pop()
    return path or [entry]
