"""A definition together with the comments that a reader takes to be about it.

An entity ends where the next one starts, so it holds the comments above the next. Here those go
with what they stand above. Only a paragraph that touches a definition's end, and is set off from
the next one, stays with the former.
"""

import re
from typing import NamedTuple

from irls.support.patterns import regex
from irls.syntax.outline import Entity, Kind
from irls.syntax.source import Source

_NO_CODE = regex(r"[ \t\f]*+(?:;|uselistorder|[\r\n]|\Z)")
_BLANK_LINE = regex(r"(?:^|(?<=\r)(?!\n))[ \t\f]*+(?:\r\n?|\n)", re.MULTILINE)
_ABOUT_THE_FILE = regex(r"\b(?:RUN|REQUIRES|UNSUPPORTED|XFAIL|NOTE):|; ModuleID =")


class Passage(NamedTuple):
    #: Comments and blank lines.
    above: str
    #: The definition, to the end of its last line.
    code: str
    below: str

    def __str__(self) -> str:
        return "".join(self)


def passage_of(entity: Entity, source: Source) -> Passage:
    index = source.index_of(entity)
    above = _divide(source.entities[index - 1])[2] if index else ""
    code, below, rest = _divide(entity)
    return Passage(above, code, below + (rest if index + 1 == len(source.entities) else ""))


def owner_at(offset: int, source: Source) -> Entity:
    """The entity whose passage has that offset."""
    entity, start, _ = source.place_at(offset)
    following = source.index_of(entity) + 1
    is_above = start >= len(entity.text) - len(_divide(entity)[2])
    return source.entities[following] if is_above and following < len(source.entities) else entity


def passage_of_node(run: Entity, index: int, source: Source) -> Passage:
    """That of one of the definitions in a run of metadata."""
    above = divide(_node(run, index - 1))[2] if index else passage_of(run, source).above
    return Passage(above, *divide(_node(run, index))[:2])


def _node(run: Entity, index: int) -> str:
    (_, start), *following = run.definitions[index : index + 2]
    return run.text[start : following[0][1] if following else None]


def _divide(entity: Entity) -> tuple[str, str, str]:
    if entity.kind is not Kind.PREAMBLE:
        return divide(entity.text)
    code, *comments = divide(entity.text)
    *_, last = _BLANK_LINE.split(tail := "".join(comments))
    own = len(tail) if _ABOUT_THE_FILE.search(last) else len(tail) - len(last)
    return code, tail[:own], tail[own:]


def divide(text: str) -> tuple[str, str, str]:
    """The code, the comments that belong to it, and those that belong to what follows."""
    end = len(text)
    while end and _NO_CODE.match(text, start := _line_before(end, text)):
        end = start
    blank = _BLANK_LINE.search(text, end)
    own = blank.start() if blank else end
    return text[:end], text[end:own], text[own:]


def _line_before(end: int, text: str) -> int:
    end -= 2 if text.endswith("\r\n", 0, end) else 1
    start = text.rfind("\n", 0, end) + 1
    return text.rfind("\r", start, end) + 1 or start
