"""What follows a directive's colon: text, `{{regular expressions}}` and `[[variables]]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irls.lit.filecheck import MalformedError, UnsupportedError
from irls.lit.filecheck.posix_regex import (
    Atom,
    BackReference,
    Choice,
    Mark,
    Match,
    Piece,
    Repeat,
    literal,
    parse,
    search,
)

#: By name. That of a numeric variable starts with `#`.
Variables = dict[str, str]

_NAME = r"\$?[A-Za-z_]\w*"
_STRING = re.compile(rf"({_NAME})(?::(.*))?", re.ASCII)
_NUMBER_DEFINITION = re.compile(rf"# *(?:({_NAME}) *: *)?", re.ASCII)
_NUMBER_USE = re.compile(rf"# *({_NAME}|@LINE) *(?:([-+]) *([1-9][0-9]*|0) *)?", re.ASCII)
_LINE_NUMBER = re.compile(r"(@LINE)(?:([-+])([1-9][0-9]*))?")
_OPENING = re.compile(r"\{\{|\[\[(?!\[)")
#: LLVM's regular expressions can refer back to no later group.
_LAST_GROUP = 9


class UndefinedError(Exception):
    """The message is the variable's name."""


class Use(NamedTuple):
    name: str
    #: What is added to a numeric variable.
    offset: int | None = None


class Pattern:
    def __init__(self, ignores_case: bool) -> None:
        self._ignores_case = ignores_case
        self._parts: list[Piece | Use] = []
        #: The group of each variable that it defines.
        self.defined: dict[str, int] = {}
        self._groups = 0

    @property
    def has_variables(self) -> bool:
        return bool(self.defined) or any(isinstance(each, Use) for each in self._parts)

    def add_text(self, text: str) -> None:
        self._parts.append(literal(text))

    def add_regex(self, text: str) -> None:
        self._parts += parse(text)

    def add(self, text: str, line: int) -> None:
        """Text in FileCheck's syntax. Raises MalformedError or UnsupportedError."""
        while opening := _OPENING.search(text):
            self.add_text(text[: opening.start()])
            text = text[opening.end() :]
            if opening[0] == "[[":
                end = _end_of_variable(text)
                self._add_variable(text[:end], line)
            elif (end := text.find("}}")) >= 0:
                self.add_regex(text[:end])
                # This may count too many groups, which at worst costs a verdict.
                self._groups += text[:end].count("(") + ("|" in text)
            else:
                raise MalformedError("found start of regex string with no end '}}'", line)
            text = text[end + 2 :]
        self.add_text(text)

    def _add_variable(self, text: str, line: int) -> None:
        if match := _STRING.fullmatch(text):
            name, regex = match.groups()
            if regex is not None:
                self._define(name, regex)
            elif name not in self.defined:
                self._parts.append(Use(name))
            elif self.defined[name] <= _LAST_GROUP and not self._has_choice():
                self._parts.append(BackReference(self.defined[name]))
            else:
                raise UnsupportedError(f"using [[{name}]] in the line that defines it")
        elif match := _NUMBER_DEFINITION.fullmatch(text):
            if match[1]:
                self._define(f"#{match[1]}", "[0-9]+")
            else:
                self.add_regex("[0-9]+")
        elif match := _NUMBER_USE.fullmatch(text) or _LINE_NUMBER.fullmatch(text):
            offset = int(match[2] + match[3]) if match[2] else 0
            if f"#{match[1]}" in self.defined:
                raise UnsupportedError(f"using [[{text}]] in the line that defines it")
            if match[1] == "@LINE":
                self._parts.append(Use("#@LINE", line + offset))
            else:
                self._parts.append(Use(f"#{match[1]}", offset))
        else:
            raise UnsupportedError(f"[[{text}]]")

    def _define(self, name: str, regex: str) -> None:
        self.defined[name] = group = self._groups + 1
        self._groups += 1 + regex.count("(")
        self._parts += [Mark(group, False), *(parse(regex) if regex else ()), Mark(group, True)]

    def _has_choice(self) -> bool:
        """With a back reference, LLVM no longer prefers the longest branch."""
        return any(
            isinstance(each, Choice) or (isinstance(each, Repeat) and len(each.body) != 1)
            for each in self._parts
        )

    def search(self, text: str, variables: Variables) -> Match | None:
        """A match defines its variables. Raises UndefinedError or UnsupportedError."""
        pieces = list(self._pieces(variables))
        match = search(pieces, text, self._ignores_case)
        if match:
            # LLVM's regular expressions have quirks where a variable stands for nothing.
            references = [match.groups[e.group] for e in pieces if isinstance(e, BackReference)]
            if not all(references) or all(each == literal("") for each in pieces):
                raise UnsupportedError("a variable that is empty")
            variables |= {name: match.groups[group] for name, group in self.defined.items()}
        return match

    def _pieces(self, variables: Variables) -> Iterator[Piece]:
        for part in self._parts:
            yield _value_of(part, variables) if isinstance(part, Use) else part


def _value_of(use: Use, variables: Variables) -> Atom:
    value = "0" if use.name == "#@LINE" else variables.get(use.name)
    if value is None:
        raise UndefinedError(use.name.removeprefix("#"))
    if use.offset is None:
        return literal(value)
    if int(value) + use.offset < 0:
        raise UnsupportedError("a negative number")
    return literal(str(int(value) + use.offset))


def _end_of_variable(text: str) -> int:
    """The first `]]` that closes no bracket expression."""
    depth = 0
    for token in re.finditer(r"\\.|[][]", text):
        if depth == 0 and text.startswith("]]", token.start()):
            return token.start()
        depth += {"[": 1, "]": -1}.get(token[0], 0)
        if depth < 0:
            break
    raise UnsupportedError(f"[[{text}")
