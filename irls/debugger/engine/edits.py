"""Matches the lines of a file that is being edited with those of the module that is running."""

from difflib import SequenceMatcher

from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.text import LINE_BREAK


def is_same_text(one: str, other: str) -> bool:
    """An editor may change line ends and the byte order mark, which moves no line."""
    return _lines(one.removeprefix("\ufeff")) == _lines(other.removeprefix("\ufeff"))


def function_at(line: int, module: Module) -> Function | None:
    source = module.source
    if not 0 <= line < source.line_count:
        return None
    indent = len(text := source.line_text(line)) - len(text.lstrip())
    return module.function_of(source.place_at(source.line_start(line) + indent).entity)


def matching_line(line: int, module: Module, other: Module) -> int | None:
    """The line of `other` with the same text in the same function. None if it is new or changed."""
    ours = function_at(line, module)
    theirs = ours and other.function(ours.name)
    if not (ours and theirs):
        return None
    within = line - _first_line(ours, module)
    matcher = SequenceMatcher(None, _lines(ours.entity.text), _lines(theirs.entity.text))
    for start, their_start, length in matcher.get_matching_blocks():
        if start <= within < start + length:
            return _first_line(theirs, other) + their_start + within - start
    return None


def _first_line(function: Function, module: Module) -> int:
    return module.source.position(module.source.start_of(function.entity)).line


def _lines(text: str) -> list[str]:
    return LINE_BREAK.split(text.rstrip())
