"""What the prefilters share: regular expressions for pieces of IR, and a cache."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from irls.support.caches import kept
from irls.support.cancellation import checkpoint
from irls.syntax.outline import Entity

T = TypeVar("T")


def _bracketed(depth: int) -> str:
    inner = f"|{_bracketed(depth - 1)}" if depth else ""
    return rf'[(\[{{<](?:[^()\[\]{{}}<>"]++|"[^"]*+"{inner})*+[)\]}}>]'


#: A pair of brackets of any kind with its contents, which may nest five levels deep.
BRACKETED = _bracketed(5)
LOCAL = r'%(?:[-\w$.]++|"[^"\n]*+")'
#: Any type except a function type.
TYPE = (
    r"(?:(?:i[0-9]++|ptr|void|b?float|double|half|metadata|token|label|x86_(?:fp80|amx|mmx)"
    rf"|(?:ppc_)?fp128)\b|{LOCAL}|(?:target|(?=[\[{{<])){BRACKETED})(?:\s*+addrspace\s*+\([^)]*+\))?\**+"
)
#: The rest of an operand, up to the comma or bracket that ends it.
REST = rf'(?:[^,()\[\]{{}}<>"]++|"[^"]*+"|{BRACKETED})*+'


def per_entity(compute: Callable[[Entity], T]) -> Callable[[Entity], T]:
    """Keep a result with its entity, which outlives edits to the others."""

    @kept
    @wraps(compute)
    def after_checkpoint(entity: Entity) -> T:
        checkpoint()
        return compute(entity)

    return after_checkpoint
