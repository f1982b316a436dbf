"""The limits on input. Past them irls refuses, rather than run out of memory or stack."""

import re
from itertools import accumulate

from irls.syntax.outline import Entity, Place
from irls.syntax.tokens import COMMENT

MAX_SIZE = 1 << 30
#: Of brackets, and of the stars of a typed pointer. LLVM's own stack ends at a few times this.
MAX_NESTING = 2000
#: What reading and printing a type or constant of that depth takes.
RECURSION_LIMIT = 20 * MAX_NESTING

TOO_DEEP = f"this is nested more than {MAX_NESTING} levels deep, which is irls's limit"

_STEPS = dict.fromkeys(b"([{<", 1) | dict.fromkeys(b")]}>", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)
_STARS = "*" * (MAX_NESTING + 1)


def too_deep(entity: Entity) -> Place | None:
    """Where an entity goes past the limit on nesting."""
    text = entity.text
    if len(text) <= MAX_NESTING or not (_STARS in text or _may_be_deep(text)):
        return None
    depth = 0
    for match in re.finditer(rf'{COMMENT}|"[^"]*+"|[()\[\]{{}}<>]|\*++', text):
        depth = max(depth + _STEPS.get(ord(match[0][0]), 0), 0)
        if depth > MAX_NESTING or match[0].startswith(_STARS):
            return Place(entity, match.start(), match.start() + 1)
    return None


def _may_be_deep(text: str) -> bool:
    """A fast guess that does not know comments and strings."""
    brackets = text.encode(errors="replace").translate(None, _NOT_BRACKETS)
    if len(brackets) <= MAX_NESTING:
        return False
    for pair in (b"()", b"[]", b"{}", b"<>"):
        brackets = brackets.replace(pair, b"")
    depths = list(accumulate(map(_STEPS.__getitem__, brackets), initial=0))
    return max(depths) - min(depths) > MAX_NESTING - 4
