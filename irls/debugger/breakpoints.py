"""The client's breakpoints. They may come before the program is loaded."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from irls.debugger.program import Origin, Program
from irls.debugger.wire import Json, field
from irls.ide.debugging.breakpoints import Breakpoint, Wish
from irls.ide.debugging.viewing import LookError


@dataclass
class _Entry:
    number: int
    wish: Wish
    #: The file of one that is set on a line.
    path: str | None
    placed: Breakpoint | None = None
    problem: str = "the program is not loaded yet"


class Breakpoints:
    def __init__(self) -> None:
        self._program: Program | None = None
        #: Each request replaces a group: those of one file, or those on functions.
        self._groups: dict[tuple[str, str | None], list[_Entry]] = {}
        self._numbers = count(1)

    @property
    def placed(self) -> list[Breakpoint]:
        return [each.placed for group in self._groups.values() for each in group if each.placed]

    def set_on_lines(self, arguments: Json, origin: Origin) -> list[Json]:
        source = field(arguments, "source", dict)
        path = None if source.get("sourceReference") else field(source, "path", str)
        lines = [{"line": line} for line in field(arguments, "lines", list, [])]
        given = field(arguments, "breakpoints", list, lines)
        wishes = [_wish(field(each, "line", int) - origin.line, each) for each in given]
        return self._replace("lines", path, wishes)

    def set_on_functions(self, arguments: Json) -> list[Json]:
        given = field(arguments, "breakpoints", list, [])
        return self._replace("functions", None, [_wish(field(b, "name", str), b) for b in given])

    def attach(self, program: Program) -> Iterator[Json]:
        """Places those that came early."""
        self._program = program
        for group in self._groups.values():
            yield from map(self._place, group)

    def _replace(self, kind: str, path: str | None, wishes: list[Wish]) -> list[Json]:
        """One that is set again as it was keeps its count of hits."""
        old = {each.wish: each for each in self._groups.get((kind, path), ())}
        group = [
            old.pop(each) if each in old else _Entry(next(self._numbers), each, path)
            for each in wishes
        ]
        self._groups[kind, path] = group
        return [*map(self._place, group)]

    def _place(self, entry: _Entry) -> Json:
        if (program := self._program) is None:
            return _unverified(entry, "pending")
        try:
            if isinstance(entry.wish.where, int) and not program.is_source(entry.path):
                raise LookError("this is not the file that is being debugged")
            entry.placed = entry.placed or Breakpoint(
                entry.number, entry.wish, program.module, program.judge
            )
        except LookError as error:
            entry.problem = str(error)
            return _unverified(entry, "failed")
        # With a column, VS Code would mark the place a second time inside the line.
        found = program.locate(entry.placed.instruction.place)
        return {"id": entry.number, "verified": True} | {k: found[k] for k in ("source", "line")}


def _unverified(entry: _Entry, reason: str) -> Json:
    return {"id": entry.number, "verified": False, "message": entry.problem, "reason": reason}


def _wish(where: int | str, given: Json) -> Wish:
    names = "condition", "hitCondition", "logMessage"
    return Wish(where, *(field(given, name, str, "") for name in names))
