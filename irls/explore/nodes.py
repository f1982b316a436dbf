"""Metadata by name, found without listing all of a file's million nodes."""

import re

from irls.ir.module import Module, per_module
from irls.syntax.outline import Entity, Kind
from irls.syntax.passages import Passage, passage_of_node

_LIST = re.compile(r"\n[ \t]*+![^0-9]")


class Nodes:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._runs = {each.name: each for each in module.entities if each.kind is Kind.METADATA}
        self._indices: dict[Entity, dict[str, int]] = {}
        self._lists = {name: run for run in self._runs.values() for name in _lists_in(run)}

    @property
    def lists(self) -> list[str]:
        """Such as `!llvm.module.flags`."""
        return list(self._lists)

    def find(self, name: str) -> tuple[Entity, int] | None:
        """Its run, and its index there. A run starts at each hundredth number, if that exists."""
        likely = self._lists.get(name) or self._runs.get(f"{name[:-2]}00")
        for run in (likely, next(iter(self._runs.values()), None)):
            if run and name in self._indices_in(run):
                return run, self._indices_in(run)[name]
        run = self._module.entity(name)
        return (run, self._indices_in(run)[name]) if run else None

    def passage(self, name: str) -> Passage:
        """Empty if there is no such node."""
        found = self.find(name)
        return passage_of_node(*found, self._module.source) if found else Passage("", "", "")

    def _indices_in(self, run: Entity) -> dict[str, int]:
        if run not in self._indices:
            self._indices[run] = {name: index for index, (name, _) in enumerate(run.definitions)}
        return self._indices[run]


@per_module
def nodes_of(module: Module) -> Nodes:
    return Nodes(module)


def _lists_in(run: Entity) -> list[str]:
    if (run.name or "!")[1:].isdigit() and not _LIST.search(run.text):
        return []
    return [name for name in run.names if not name[1].isdigit()]
