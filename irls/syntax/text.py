"""Spans and edits. Offsets count characters; a byte that is not UTF-8 is one lone surrogate."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from irls.support.patterns import regex

LINE_BREAK = regex(r"\r\n?|\n")


class Span(NamedTuple):
    start: int
    end: int

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one offset keep their order."""
    parts: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < done:
            raise ValueError(f"edits overlap at offset {edit.start}")
        parts += text[done : edit.start], edit.text
        done = edit.end
    parts.append(text[done:])
    return "".join(parts)


def count_line_breaks(text: str) -> int:
    breaks = text.count("\n")
    return breaks + text.count("\r") - text.count("\r\n") if "\r" in text else breaks


def split_lines(text: str) -> list[str]:
    """The lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 ends none."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def to_bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # Half of a UTF-16 pair, which an editor can send.
        return text.encode("utf-8", "replace")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def abbreviate(text: str, width: int = 60) -> str:
    """Source text, fit to quote in a message: on one line and of bounded length."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else line[: width - 3] + "..."
