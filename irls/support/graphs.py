"""Walks over a graph that is given by a function."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def closure(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that they reach, breadth first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for member in found:
        for each in neighbours(member):
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found
