"""Results that are kept with the thing that they describe, and so go when it goes."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, Generic, Protocol, TypeVar, TypeVarTuple


class Cache:
    """Only the decorators below look inside, so each entry has the type of its function."""

    __slots__ = ("_entries",)

    def __init__(self) -> None:
        self._entries: dict[Hashable, Any] = {}


class Owner(Protocol):
    cache: Cache


O = TypeVar("O", bound=Owner)  # noqa: E741
Keys = TypeVarTuple("Keys")
T = TypeVar("T")


def kept(compute: Callable[[O, *Keys], T]) -> Callable[[O, *Keys], T]:
    """Keep results with the first argument, by the others. Threads may race, and the first wins."""

    @wraps(compute)
    def look_up(owner: O, *keys: *Keys) -> T:
        entries, key = owner.cache._entries, (compute, keys) if keys else compute
        result: T = (
            entries[key] if key in entries else entries.setdefault(key, compute(owner, *keys))
        )
        return result

    return look_up


def kept_once(compute: Callable[[O, *Keys], T]) -> Callable[[O, *Keys], T]:
    """For long work: a second thread waits for the first, and does not repeat it."""
    look_up = kept(compute)

    @wraps(compute)
    def in_turn(owner: O, *keys: *Keys) -> T:
        with owner.cache._entries.setdefault(in_turn, Lock()):
            return look_up(owner, *keys)

    return in_turn


class cached_property(Generic[T]):
    """Threads may race, and the first wins.

    In Python 3.11, that of `functools` has one lock for all instances, so work that pauses in it
    holds up the request for which it makes way. In later ones, each racer gets its own result.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        result: T = instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))
        return result
