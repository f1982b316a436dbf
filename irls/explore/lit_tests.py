"""Writes a module as a lit test. Nothing that the module or an option says becomes a command."""

import re
import shlex
from collections.abc import Sequence

from irls.syntax.lit_keywords import KEYWORD, escape_keywords
from irls.syntax.tokens import COMMENT

_COMMENT_STRING_OR_LABEL = re.compile(
    rf'(?P<comment>{COMMENT})|(?P<string>"[^"]*+")|(?P<label>[-\w$.]++):?', re.ASCII
)


def lit_test(command: Sequence[str], module: str, *, has_checks: bool = False) -> str:
    """A test whose only RUN line gives `module` to `command`."""
    line = " ".join(map(_shell_word, command)) + " < %s"
    if has_checks:
        line += " | FileCheck %s"
    if KEYWORD.search(module):
        module = _COMMENT_STRING_OR_LABEL.sub(_without_keywords, module)
    return f"; RUN: {line}\n\n{module}"


def _shell_word(word: str) -> str:
    """lit substitutes for `%` even between quotes, and a line end would end the command."""
    word = "".join(each if each.isprintable() else "?" for each in word).replace("%", "%%")
    flag, equals, value = word.partition("=")
    return shlex.quote(flag) + equals + shlex.quote(value) if value else shlex.quote(word)


def _without_keywords(match: re.Match[str]) -> str:
    """Each token is respelt in a way that means the same to LLVM."""
    if match["label"] and KEYWORD.search(match[0]):
        return f'"{match["label"]}":'
    return escape_keywords(match[0])
