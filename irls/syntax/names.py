"""Names. Everywhere in irls a name has its sigil and LLVM's own spelling: `%x`, `@"a b"`, `%7`."""

import re

from irls.support.patterns import regex
from irls.syntax.lit_keywords import escape_keywords
from irls.syntax.text import from_bytes, to_bytes

#: What may follow a sigil.
NAME = r'(?:[-a-zA-Z0-9_$.]++|"[^"\n]*+")'
#: It takes the next free number.
UNNAMED = '@""'

_PLAIN = regex(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_UNPRINTABLE = re.compile(rb"[^ !#-\[\]-~]")


def unescape(contents: str) -> bytes:
    """The bytes that the text between a pair of quotes stands for."""
    return _ESCAPE.sub(
        lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), to_bytes(contents)
    )


def quote(contents: str) -> str:
    """A string of IR. If the file is a test, lit and FileCheck find no keyword in it."""
    escaped = _UNPRINTABLE.sub(lambda match: b"\\%02X" % match[0][0], to_bytes(contents))
    return f'"{escape_keywords(escaped.decode())}"'


def unquote(token: str) -> str:
    return from_bytes(unescape(token[1:-1]))


def spell(sigil: str, bare: str) -> str:
    """The name whose characters are `bare`, quoted if it must be. `42` gives `%"42"`."""
    return sigil + (bare if _PLAIN.fullmatch(bare) else quote(bare))


def bare_name(name: str) -> str:
    """A name's characters, without sigil, quotes and escapes."""
    return unquote(name[1:]) if name[-1] == '"' else name[1:]


def canonical(token: str) -> str:
    """The one spelling of the name that a token refers to: `%"x"` is `%x`, and `%07` is `%7`."""
    if token[-1] == '"':
        return spell(token[0], unquote(token[1:]))
    if token[1] == "0" and is_numbered(token):
        return token[0] + (token[1:].lstrip("0") or "0")
    return token


def label_name(token: str) -> str:
    """The name that a label such as `exit:` defines."""
    bare = token[:-1]
    return canonical("%" + bare) if bare[0] == '"' or bare.isdigit() else spell("%", bare)


def is_numbered(name: str) -> bool:
    return name[1:].isdigit()
