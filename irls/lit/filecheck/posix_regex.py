"""POSIX extended regular expressions, which FileCheck uses.

Python's `re` has another syntax, and takes the first match that its backtracking finds. POSIX takes
the longest, so `a|ab` matches all of `ab`. Both agree on where a match starts, so `re` finds that
place, and `_Matcher` goes on from there.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from irls.lit.filecheck import UnsupportedError

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x01-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_BRACKETS = re.compile(r"\[(\^?+)(\]?+(?:\[:\w+:\]|[^]])*+)\]")
_MEMBER = re.compile(r"\[:(\w+):\]|(\[[.=:])|(.)(?:-([^[]))?", re.DOTALL)
_REPEAT = re.compile(r"[*+?]|\{(?=[0-9])(?:([0-9]+)(,?)([0-9]*)\})?")
_BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_LARGEST_BOUND = 255


class Atom(NamedTuple):
    """Something that can match in only one way, in the syntax of `re`."""

    source: str


class Repeat(NamedTuple):
    body: "Sequence[Piece]"
    least: int
    most: int | None


class Choice(NamedTuple):
    branches: "Sequence[Sequence[Piece]]"


class Mark(NamedTuple):
    """The start or the end of a capture. Captures stand only outside repeats and choices."""

    group: int
    is_end: bool


class BackReference(NamedTuple):
    group: int


Piece = Atom | Repeat | Choice | Mark | BackReference


class Match(NamedTuple):
    start: int
    end: int
    groups: dict[int, str]


def literal(text: str) -> Atom:
    return Atom(re.escape(text))


def parse(text: str) -> list[Piece]:
    """Raises UnsupportedError, also for an invalid expression."""
    pieces, end = _choice(text, 0)
    if end < len(text):
        raise _unsupported(text)
    return pieces


def _unsupported(text: str) -> UnsupportedError:
    return UnsupportedError(f"the regular expression {{{{{text}}}}}")


def _choice(text: str, at: int) -> tuple[list[Piece], int]:
    branches = []
    while True:
        start, branch = at, list[Piece]()
        while at < len(text) and text[at] not in "|)":
            pieces, at = _repeated(text, at)
            branch += pieces
        if at == start:
            raise _unsupported(text)
        branches.append(branch)
        if not text.startswith("|", at):
            return [Choice(branches)] if len(branches) > 1 else branch, at
        at += 1


def _repeated(text: str, start: int) -> tuple[list[Piece], int]:
    body, at = _atom(text, start)
    if not (match := _REPEAT.match(text, at)):
        return body, at
    if match[0] == "{" or text[start] == "^":
        raise _unsupported(text)
    if match[0] in _BOUNDS:
        least, most = _BOUNDS[match[0]]
    else:
        least = int(match[1])
        most = int(match[3]) if match[3] else None if match[2] else least
    if not least <= (least if most is None else most) <= _LARGEST_BOUND:
        raise _unsupported(text)
    return [Repeat(body, least, most)], match.end()


def _atom(text: str, at: int) -> tuple[list[Piece], int]:
    character = text[at]
    if _REPEAT.match(text, at) or re.match(r"\\(?:[1-9]|$)", text[at:]):
        raise _unsupported(text)
    if text.startswith("()", at):
        return [], at + 2
    if character == "(":
        pieces, at = _choice(text, at + 1)
        if not text.startswith(")", at):
            raise _unsupported(text)
        return pieces, at + 1
    if character == "[":
        if not (match := _BRACKETS.match(text, at)):
            raise _unsupported(text)
        negation = r"^\n" if match[1] else ""
        return [Atom(f"[{negation}{_members(match[2], text)}]")], match.end()
    if character == "\\":  # There are no escapes with a meaning: `\d` is the letter.
        return [literal(text[at + 1])], at + 2
    return [Atom(character) if character in "^$." else literal(character)], at + 1


def _members(contents: str, text: str) -> str:
    members = []
    for match in _MEMBER.finditer(contents):
        name, exotic, low, high = match.groups()
        is_stray_hyphen = low == "-" and (high or 0 < match.start() < len(contents) - 1)
        if exotic or is_stray_hyphen or (name and name not in _CLASSES) or (high and high < low):
            raise _unsupported(text)
        if name:
            members.append(_CLASSES[name])
        else:
            members.append(re.escape(low) + (f"-{re.escape(high)}" if high else ""))
    return "".join(members)


def search(pieces: Sequence[Piece], text: str, ignores_case: bool) -> Match | None:
    flags = re.ASCII | re.MULTILINE | (re.IGNORECASE if ignores_case else 0)
    if not (first := re.search(_source(pieces), text, flags)):
        return None
    end, marks = _Matcher(text, flags).longest(pieces, first.start())
    groups = {
        e.group: text[marks[Mark(e.group, False)] : at] for e, at in marks.items() if e.is_end
    }
    return Match(first.start(), end, groups)


def _source(pieces: Sequence[Piece]) -> str:
    def spelt(piece: Piece) -> str:
        match piece:
            case Atom(source):
                return source
            case Repeat(body, least, most):
                return f"(?:{_source(body)}){{{least},{'' if most is None else most}}}"
            case Choice(branches):
                return f"(?:{'|'.join(map(_source, branches))})"
            case Mark(group, is_end):
                return ")" if is_end else f"(?P<g{group}>"
            case BackReference(group):
                return f"(?P=g{group})"

    return "".join(map(spelt, pieces))


class _Matcher:
    def __init__(self, text: str, flags: int) -> None:
        self._text = text
        self._compiled = cache(lambda source: re.compile(source, flags))

    def longest(self, pieces: Sequence[Piece], start: int) -> tuple[int, dict[Mark, int]]:
        """The end of the longest match. Within it, each piece in turn is as long as it can be."""
        referenced = {each.group for each in pieces if isinstance(each, BackReference)}
        # The ways to match the pieces so far, the preferred first. Each has its end and its marks.
        ways: list[tuple[int, dict[Mark, int]]] = [(start, {})]
        for piece in pieces:
            if isinstance(piece, Mark):
                ways = [(at, marks | {piece: at}) for at, marks in ways]
                continue
            distinct: dict[tuple[int, ...], tuple[int, dict[Mark, int]]] = {}
            for at, marks in ways:
                captured = [place for mark, place in marks.items() if mark.group in referenced]
                for end in sorted(self._ends(self._resolved(piece, marks), {at}), reverse=True):
                    distinct.setdefault((end, *captured), (end, marks))
            ways = list(distinct.values())
        return max(ways, key=lambda way: way[0])

    def _resolved(self, piece: Piece, marks: dict[Mark, int]) -> list[Piece]:
        if not isinstance(piece, BackReference):
            return [piece]
        start, end = (marks[Mark(piece.group, is_end)] for is_end in (False, True))
        return [literal(self._text[start:end])]

    def _ends(self, pieces: Sequence[Piece], starts: set[int]) -> set[int]:
        """Wherever those pieces can end, if they begin at one of `starts`."""
        for piece in pieces:
            match piece:
                case Atom(source):
                    found = (self._compiled(source).match(self._text, at) for at in starts)
                    starts = {each.end() for each in found if each}
                case Choice(branches):
                    starts = {end for branch in branches for end in self._ends(branch, starts)}
                case Repeat(body, least, most):
                    for _ in range(least):
                        starts = self._ends(body, starts)
                    starts, latest, count = set(starts), starts, least
                    while latest and count != most:
                        latest = self._ends(body, latest) - starts
                        starts |= latest
                        count += 1
        return starts
