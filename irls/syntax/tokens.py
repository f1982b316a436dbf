"""The scanner. It only cuts text into tokens; the grammar says what each token is."""

import re
import sys
from collections.abc import Iterator

from irls.support.patterns import regex

COMMENT = r";[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"

#: White space and comments. LLVM reads a NUL as white space.
TRIVIA = regex(rf"(?:[\s\0]++|{COMMENT})*+", re.ASCII)

_TOKEN = regex(
    TRIVIA.pattern.replace(r"(?:\*/|\Z)", r"\*/")  # An unclosed comment is a bad token.
    + r"""(
        [,=()\[\]{}<>*|]
      | [%@](?:[-\w$.]++|"[^"]*+")
      | [-\w$.]++:
      | c?"[^"]*+":?
      | [a-zA-Z_][\w.]*+
      | ![-\w$.\\]++
      | [-+]?0x[\w.]++(?:(?<=[pP])[-+][0-9]++)?
      | [-+]?[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?
      | [-+](?:inf|[qs]?nan(?:\(\w++\))?)
      | \$(?:[-\w$.]++|"[^"]*+")
      | [\#^]\w++
      | \.\.\.
      | /\*
      | [^\0-\x7f]++
      | \S
      | \Z
    )""".replace(" ", "").replace("\n", ""),
    re.ASCII,
)


def split_tokens(text: str) -> list[str]:
    tokens = _TOKEN.findall(text)
    while tokens and not tokens[-1]:
        tokens.pop()
    return list(map(sys.intern, tokens))  # Most recur, and statements hold on to them.


def scan(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each token from `start` on, with its offset."""
    for match in _TOKEN.finditer(text, start):
        if token := match[1]:
            yield match.start(1), token


def find_in_code(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """The matches of `pattern` that begin outside comments and strings."""
    for match in re.finditer(rf'(?P<found>{pattern})|{COMMENT}|"[^"]*+"', text, re.ASCII):
        if match["found"] is not None:
            yield match
