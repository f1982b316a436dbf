"""Which passes change one instruction."""

import re
from typing import NamedTuple

from irls.explore.comparison import Row, aligned, without_debug_info
from irls.explore.errors import RequestError
from irls.explore.steps import Step
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.module import Module

_RESULT = re.compile(r'\s*(%(?:"[^"]*"|\S+)) = ')
_OPERATION = re.compile(r'\s*(?:%(?:"[^"]*"|\S+) = )?(?:(?:must|no)?tail )?(\w+)')


class Fate(NamedTuple):
    #: `changed`, `moved` or `removed`.
    verb: str
    #: What it has become.
    text: str | None = None

    def __str__(self) -> str:
        return f"changed it to: {self.text}" if self.verb == "changed" else f"{self.verb} it"


class Tracker:
    """Follows an instruction's line from diff to diff. Show it each step, in order."""

    def __init__(self, instruction: Instruction) -> None:
        code = _code_of(instruction.function)
        self._position, self._count = code.index(instruction), len(code)
        #: Its index among the lines of the latest version, once there is one.
        self._line: int | None = None
        self._is_gone = False

    def fate_in(self, step: Step) -> Fate | None:
        """None if the step leaves it alone."""
        if self._is_gone:
            return None
        old, new = (without_debug_info(text.splitlines()) for text in (step.before, step.after))
        line = self._first_line(old) if self._line is None else self._line
        rows = aligned(old, new)
        at = [index for index, row in enumerate(rows) if row.old is not None][line]
        successor = _successor(rows, at)
        if successor is None:
            self._is_gone = True
            return Fate("removed")
        self._line = sum(row.new is not None for row in rows[:successor])
        if (text := rows[successor].new or "") != rows[at].old:
            return Fate("changed", text.strip())
        return Fate("moved") if _has_moved(rows, at, successor) else None

    def _first_line(self, lines: list[str]) -> int:
        """LLVM's print has the same instructions as the file, unless it has upgraded some."""
        module = Module.of("\n".join(lines))
        code = _code_of(next(module.definitions))
        if len(code) != self._count:
            raise RequestError("LLVM rewrites this function as it reads it, so the line is lost")
        return module.source.position_of(code[self._position].place).line


def _code_of(function: Function) -> list[Instruction]:
    return [each for each in function.instructions if not each.is_debug]


def _successor(rows: list[Row], at: int) -> int | None:
    """The same line anywhere, else one with its name, else one of its kind that took its place."""
    if not rows[at].is_change:
        return at
    old = rows[at].old or ""
    added = [(index, row.new or "") for index, row in enumerate(rows) if row.old is None]
    added.sort(key=lambda each: abs(each[0] - at))
    result, operation = _RESULT.match(old), _OPERATION.match(old)
    taken = {name[1] for row in rows if (name := _RESULT.match(row.old or ""))}

    def replaces(index: int, new: str) -> bool:
        name, kind = _RESULT.match(new), _OPERATION.match(new)
        is_beside = all(row.is_change for row in rows[min(at, index) : max(at, index)])
        is_alike = bool(kind and operation and kind[1] == operation[1])
        return is_beside and is_alike and not (name and name[1] in taken)

    candidates = (
        (index for index, new in added if new == old),
        (index for index, new in added if result and new.lstrip().startswith(f"{result[1]} = ")),
        (index for index, new in added if replaces(index, new)),
    )
    return next((index for each in candidates for index in each), None)


def _has_moved(rows: list[Row], at: int, successor: int) -> bool:
    return at != successor and any(
        not row.is_change for row in rows[min(at, successor) : max(at, successor)]
    )
