"""Cuts a file into top-level entities, with regular expressions alone.

An entity runs from its first line to the start of the next one, so every character belongs to
exactly one. What starts an entity can stand nowhere inside another, so there are no braces to
match, and an unclosed function ends where the next definition begins.
"""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from irls.support.caches import Cache, cached_property
from irls.support.patterns import regex
from irls.syntax.names import NAME, canonical
from irls.syntax.text import LINE_BREAK, Span, count_line_breaks
from irls.syntax.tokens import COMMENT, find_in_code


class Kind(Enum):
    PREAMBLE = "preamble"  # Whatever precedes the first definition.
    DEFINE = "define"
    DECLARE = "declare"
    GLOBAL = "global"  # A variable, alias or ifunc.
    TYPE = "type"
    COMDAT = "comdat"
    ATTRIBUTES = "attributes"
    METADATA = "metadata"  # A run of nodes: a file can have a million.
    PROPERTY = "property"  # Target, source file name or module assembly.
    SUMMARY = "summary"


_WORD_END = r"(?![-\w$.:])"
_METADATA_NAME = r"![-\w$.\\]++"


def _starts(metadata: str) -> str:
    return (
        rf"(?P<define>define{_WORD_END})|(?P<declare>declare{_WORD_END})"
        rf"|(?P<global>@{NAME})\s*+=|(?P<type>%{NAME})\s*+=\s*+type{_WORD_END}"
        rf"|(?P<comdat>\${NAME})\s*+=|attributes\s*+(?P<attributes>#[0-9]++)"
        rf"|(?P<metadata>{metadata})\s*+=|(?P<summary>\^[0-9]++)\s*+="
        r"|(?P<property>target\s++(?:datalayout|triple)|source_filename\s*+=|module\s++asm)"
    )


_START = _starts(_METADATA_NAME)
_AT_START = regex(rf"[ \t]*+(?:{_START})", re.ASCII)
_NEXT_LINE_START = regex(rf"\n[ \t]*+(?:{_START})", re.ASCII)
# A run of metadata ends before each hundredth number. That depends on the text alone, so cutting
# a part of the file again gives the same runs.
_RUN_START = regex(r"![0-9]*00")
_NEXT_AFTER_RUN = regex(rf"\n[ \t]*+(?:{_starts(_RUN_START.pattern)})", re.ASCII)
_ANYWHERE = regex(rf'(?<![-\w$.%@!#])(?:{_START})|{COMMENT}|"[^"\n]*+"?', re.ASCII)
# A header that has no name yet must not take one from its body.
_IN_BODY = (
    rf"[ \t]*+(?:{NAME}:|%{NAME}\s*+=|#dbg_"
    rf"|(?:store|call|\w*tail|invoke|br|ret|switch|unreachable){_WORD_END})"
)
#: A global in the metadata that may stand before a declaration's name.
_IN_A_NODE = rf"(?>@{NAME})(?=[ \t]*+[,}}])"
_FUNCTION_NAME = regex(
    rf'(?:[^@;"/\n]++|\n(?!{_IN_BODY})|{COMMENT}|"[^"]*+"|{_IN_A_NODE})*+(@{NAME})', re.ASCII
)
_BODY_END = regex(r"\n[ \t]*\}(?:\s++|;[^\r\n]*+)*+\Z")
_NODE_DEFINITION = regex(rf"\n[ \t]*+({_METADATA_NAME})\s*+=", re.ASCII)
# One pattern for each closing bracket, since a search for a single character is far faster.
_AFTER_NODE = [
    regex(rf"\{closer}[ \t]*+(?:[@%$^!]|define|declare|attributes|target|source_|module)")
    for closer in ")}"
]
_GLOBAL_NAME = regex(rf"@{NAME}")


class Entity:
    """A top-level piece of the file. It is immutable, and outlives edits to other entities."""

    def __init__(self, kind: Kind, text: str, name: str | None, name_span: Span) -> None:
        self.kind = kind
        self.text = text
        #: What it defines. A run of metadata has its first node's name, and `definitions`.
        self.name = name
        self.name_span = name_span
        self.line_breaks = count_line_breaks(text)
        #: Its index in the last `Source` that looked; only a hint.
        self.index_hint = 0
        self.cache = Cache()

    def __repr__(self) -> str:
        return f"<{self.kind.value} {self.name}>"

    @property
    def names(self) -> list[str]:
        """What it defines. For a run of metadata this is far cheaper than `definitions`."""
        if self.kind is Kind.METADATA and self._is_plain_run:
            return _NODE_DEFINITION.findall("\n" + self.text)
        return [name for name, _ in self.definitions]

    @cached_property
    def _is_plain_run(self) -> bool:
        return _has_one_node_to_a_line(self.text) and not re.search("!0[0-9]", self.text)

    @cached_property
    def definitions(self) -> list[tuple[str, int]]:
        """Each name that it defines, with its offset."""
        if self.kind is not Kind.METADATA:
            return [(self.name, self.name_span.start)] if self.name else []
        if self._is_plain_run:
            matches = _NODE_DEFINITION.finditer("\n" + self.text)
            return [(match[1], match.start(1) - 1) for match in matches]
        matches = find_in_code(rf"{_METADATA_NAME}(?=\s*=)", self.text)
        return [(canonical(match[0]), match.start()) for match in matches]

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset that follows each line break."""
        return [match.end() for match in LINE_BREAK.finditer(self.text)]

    @cached_property
    def mentioned_globals(self) -> frozenset[str]:
        """A superset of the globals that it uses: names in comments and strings count."""
        return frozenset(map(canonical, _GLOBAL_NAME.findall(self.text)))

    @cached_property
    def typed_pointer(self) -> Span | None:
        """The first `*` in its code."""
        if "*" not in self.text:
            return None
        # Stars are common in the strings of debug info. Without comments, quotes simply pair up.
        if not re.search("[*;]", "".join(self.text.split('"')[::2])):
            return None
        return next((Span(*star.span()) for star in find_in_code(r"\*", self.text)), None)

    def place(self, span: Span) -> "Place":
        return Place(self, *span)


class Place(NamedTuple):
    """A span that counts from the start of its entity, and so survives edits to other ones."""

    entity: Entity
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.entity.text[self.start : self.end]


def cut(text: str) -> Iterator[Entity]:
    """The entities of a text. Even an empty text has one."""
    position = 0
    while True:
        head = _AT_START.match(text, position)
        in_run = head is not None and head.lastgroup == "metadata"
        boundary = (_NEXT_AFTER_RUN if in_run else _NEXT_LINE_START).search(
            text, head.end() if head else position
        )
        end = boundary.start() + 1 if boundary else len(text)
        if head and _holds_one_entity(head, text[position:end]):
            yield _entity(text, position, end, head)
            position = end
        else:
            for entity in _cut_carefully(text, position, head):
                yield entity
                position += len(entity.text)
        if position >= len(text):
            return


def _holds_one_entity(head: re.Match[str], piece: str) -> bool:
    """Whether a piece looks so much like LLVM's own output that nothing starts in mid-line."""
    if head.lastgroup == "metadata":
        return _has_one_node_to_a_line(piece)
    if "/*" in piece:
        return False
    if head.lastgroup == "define":
        last_line = piece.rfind("\n", 0, max(piece.rfind("}"), 0))
        return piece.count("define") == 1 and bool(_BODY_END.match(piece, max(last_line, 0)))
    if "define" in piece or piece.count("declare") > (head.lastgroup == "declare"):
        return False
    return piece.count("=") == head[0].count("=") and "module" not in piece


def _has_one_node_to_a_line(run: str) -> bool:
    if "/*" in run or ("\r" in run and run.count("\r") != run.count("\r\n")):
        return False
    return not any(pattern.search(run) for pattern in _AFTER_NODE)


def _cut_carefully(text: str, position: int, head: re.Match[str] | None) -> Iterator[Entity]:
    """Cut while minding comments and strings, up to the next entity that begins a line."""
    for match in _ANYWHERE.finditer(text, head.end() if head else position):
        if match.lastgroup is None:
            continue
        in_run = head is not None and head.lastgroup == match.lastgroup == "metadata"
        if in_run and not _RUN_START.fullmatch(match["metadata"]):
            continue
        start = match.start()
        while start > position and text[start - 1] in " \t":
            start -= 1
        yield _entity(text, position, start, head)
        if text[start - 1] == "\n":
            return
        position, head = start, match
    yield _entity(text, position, len(text), head)


def _entity(text: str, start: int, end: int, head: re.Match[str] | None) -> Entity:
    piece = text[start:end]
    if head is None:
        return Entity(Kind.PREAMBLE, piece, None, Span(0, 0))
    assert head.lastgroup
    kind = Kind(head.lastgroup)
    span = Span(*head.span(head.lastgroup)).shifted(-start)
    if kind in (Kind.DEFINE, Kind.DECLARE):
        if named := _FUNCTION_NAME.match(piece):
            return Entity(kind, piece, canonical(named[1]), Span(*named.span(1)))
        return Entity(kind, piece, None, span)
    name = None if kind is Kind.PROPERTY else canonical(head[head.lastgroup])
    return Entity(kind, piece, name, span)
