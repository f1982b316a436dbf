"""A function's code lenses: the sites in it, and what it takes to run it."""

from typing import NamedTuple

from irls.ir.function import Function
from irls.syntax.outline import Entity, Place
from irls.syntax.source import Source
from irls.syntax.text import Span
from irls.transforms.base import Query
from irls.transforms.engine import find_sites
from irls.transforms.registry import TRANSFORMATIONS

#: The sites of other transformations are too common to count.
_NOUNS = {
    "fold-phi": "foldable phi",
    "specialize": "specializable call",
    "duplicate-loop-checks": "check loop",
    "pool-allocate": "poolable structure",
}


class Lens(NamedTuple):
    title: str
    places: list[Place]


def focus_on(entity: Entity, source: Source) -> Span:
    """A focus that takes in one entity, and not the next."""
    start = source.start_of(entity)
    return Span(start, start + len(entity.text) - 1)


def parameters_to_ask_for(function: Function) -> str:
    """Such as `i32 %n, ptr %p`. Empty for `@main`, which gets a command line."""
    if function.name == "@main" or (stated := function.function_type) is None:
        return ""
    return ", ".join(
        [*(each.typed for each in function.parameters), *(["..."] if stated.vararg else [])]
    )


def lens(query: Query) -> Lens | None:
    """`query.focus` is the span of one function. None if it has no sites."""
    (entity,) = query.entities
    if any(each.is_error and each.place.entity is entity for each in query.diagnostics):
        return None
    counts, places = [], []
    for name, noun in _NOUNS.items():
        sites = find_sites([TRANSFORMATIONS[name]] if name in TRANSFORMATIONS else [], query)
        found = [site.place for site in sites if site.plan and site.place.entity is entity]
        if name == "specialize":  # The site on a header stands for calls in other functions.
            found = [place for place in found if place.start > entity.name_span.start]
        if found:
            counts.append(f"{len(found)} {noun}{'s' if len(found) > 1 else ''}")
            places += found
    places.sort(key=lambda place: place.start)
    return Lens(", ".join(counts), places) if places else None
