"""Markdown in which nothing from the user's file can act as markup."""

import re
from typing import NamedTuple

from irls.syntax.names import NAME
from irls.syntax.outline import Place

_NAME = re.compile(rf"([%@]{NAME}(?<![.]))")
_MARKUP = re.compile(
    r"[\\`*\[\]<&~|$]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|(?<=:)/|(?<=www)\.|^[#>+-]"
)


class Section(NamedTuple):
    """A part of a hover."""

    #: What it is about.
    place: Place
    markdown: str


def code(text: str) -> str:
    line = " ".join(text.splitlines())
    fence = "`" * (_longest_run(line) + 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def code_block(text: str, language: str = "llvm") -> str:
    fence = "`" * max(_longest_run(text) + 1, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def prose(text: str) -> str:
    """A sentence, with the names in it set as code."""
    parts = _NAME.split(" ".join(text.splitlines()))
    return "".join(
        code(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
