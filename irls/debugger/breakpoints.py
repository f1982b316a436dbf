"""The client's breakpoints. They may come before the program is loaded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from irls.debugger.engine.breakpoints import BadOptionError, Breakpoint, Wish
from irls.debugger.engine.variables import LookError
from irls.debugger.paths import normalized
from irls.debugger.program import Program
from irls.debugger.source_file import Conventions, name_in
from irls.debugger.wire import Json, field

_EDITED = "this line was edited after the program started. Restart it to stop here"


@dataclass
class _Entry:
    number: int
    #: Its line is one of the text that the client showed when it set the breakpoint.
    wish: Wish
    #: The client's name for the file of one that is set on a line.
    file: str | None
    placed: Breakpoint | None = None


class Breakpoints:
    def __init__(self, rejected: Callable[[str, BadOptionError], None]) -> None:
        """`rejected` is told where a breakpoint is, and what is wrong with its condition."""
        self._rejected = rejected
        self._program: Program | None = None
        self._first_line = 1
        #: Each request replaces a group: those of one file, or those on functions.
        self._groups: dict[tuple[str, str | None], list[_Entry]] = {}
        self._numbers = count(1)

    @property
    def placed(self) -> list[Breakpoint]:
        return [each.placed for group in self._groups.values() for each in group if each.placed]

    def set_on_lines(self, arguments: Json, conventions: Conventions) -> list[Json]:
        self._first_line = conventions.first_line
        file = name_in(field(arguments, "source", dict))
        lines = [{"line": line} for line in field(arguments, "lines", list, [])]
        given = field(arguments, "breakpoints", list, lines)
        wishes = [_wish(field(each, "line", int) - self._first_line, each) for each in given]
        return self._replace("lines", file, wishes)

    def set_on_functions(self, arguments: Json) -> list[Json]:
        given = field(arguments, "breakpoints", list, [])
        return self._replace("functions", None, [_wish(field(b, "name", str), b) for b in given])

    def attach(self, program: Program) -> Iterator[Json]:
        """Places those that came early."""
        self._program = program
        for group in self._groups.values():
            yield from (self._place(each, []) for each in group)

    def _replace(self, kind: str, file: str | None, wishes: list[Wish]) -> list[Json]:
        key = kind, file and normalized(file)
        old = self._groups.get(key, [])
        self._groups[key] = [_Entry(next(self._numbers), each, file) for each in wishes]
        return [self._place(each, old) for each in self._groups[key]]

    def _place(self, entry: _Entry, old: list[_Entry]) -> Json:
        """`old` is the group that this one replaces."""
        if (program := self._program) is None:
            return self._unverified(entry, "pending", "the program is not loaded yet")
        try:
            entry.placed = _breakpoint_for(entry, program, old)
        except BadOptionError as error:
            # A client sends all of a file's breakpoints again when one of them changes.
            if all(each.wish != entry.wish for each in old):
                where = entry.wish.where
                self._rejected(f"line {where + 1}" if isinstance(where, int) else where, error)
            return self._unverified(entry, "failed", str(error))
        except LookError as error:
            return self._unverified(entry, "failed", str(error))
        entry.number = entry.placed.number
        return {"id": entry.number, "verified": True} | _location(entry, entry.placed, program)

    def _unverified(self, entry: _Entry, reason: str, message: str) -> Json:
        answer = {"id": entry.number, "verified": False, "message": message, "reason": reason}
        if isinstance(entry.wish.where, int):
            # Without a line, nvim-dap marks every breakpoint of the file as rejected.
            answer["line"] = entry.wish.where + self._first_line
        return answer


def _breakpoint_for(entry: _Entry, program: Program, old: list[_Entry]) -> Breakpoint:
    """One that is set again as it was keeps its count of hits. Raises LookError."""
    wish = entry.wish
    if isinstance(wish.where, int):
        if (line := program.file.running_line(entry.file, wish.where)) is None:
            raise LookError(_EDITED)
        wish = wish._replace(where=line)
    for each in old:
        if each.placed and each.placed.wish == wish:
            old.remove(each)
            return each.placed
    return Breakpoint(entry.number, wish, program.module, program.verifier)


def _location(entry: _Entry, placed: Breakpoint, program: Program) -> Json:
    """It has no column, with which VS Code would mark the place a second time inside the line."""
    file, place = program.file, placed.instruction.place
    if isinstance(entry.wish.where, str):
        return {key: value for key, value in file.locate(place).items() if key != "column"}
    line = file.shown_line(entry.file, program.module.source.position_of(place).line)
    line = entry.wish.where if line is None else line
    return {"source": file.source_named(entry.file), "line": line + file.conventions.first_line}


def _wish(where: int | str, given: Json) -> Wish:
    names = "condition", "hitCondition", "logMessage"
    return Wish(where, *(field(given, name, str, "") for name in names))
