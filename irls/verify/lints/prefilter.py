"""What the lints' screens share: patterns for pieces of IR, and a cache."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from irls.support.cancellation import checkpoint
from irls.syntax.outline import Entity

T = TypeVar("T")


def _bracketed(depth: int) -> str:
    inner = f"|{_bracketed(depth - 1)}" if depth else ""
    return rf'[(\[{{<](?:[^()\[\]{{}}<>"]++|"[^"]*+"{inner})*+[)\]}}>]'


#: Brackets of any kind with what is in them.
BRACKETED = _bracketed(5)
LOCAL = r'%(?:[-\w$.]++|"[^"\n]*+")'
#: A type other than a function's.
TYPE = (
    r"(?:(?:i[0-9]++|ptr|void|b?float|double|half|metadata|token|label|x86_(?:fp80|amx|mmx)"
    rf"|(?:ppc_)?fp128)\b|{LOCAL}|(?:target|(?=[\[{{<])){BRACKETED})(?:\s*+addrspace\s*+\([^)]*+\))?\**+"
)
#: The rest of an operand, up to the comma or bracket that ends it.
REST = rf'(?:[^,()\[\]{{}}<>"]++|"[^"]*+"|{BRACKETED})*+'


def per_entity(screen: Callable[[Entity], T]) -> Callable[[Entity], T]:
    """Keep a result for as long as its entity lives. The result must not refer to the entity."""
    results: WeakKeyDictionary[Entity, T] = WeakKeyDictionary()

    @wraps(screen)
    def cached(entity: Entity) -> T:
        if (result := results.get(entity)) is None:
            checkpoint()
            result = results[entity] = screen(entity)
        return result

    return cached
