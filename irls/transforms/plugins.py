"""The transformations that other packages add, through the entry-point group `irls.transforms`.

A faulty package must not take the rest of irls down with it, least of all in an editor.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import NamedTuple

from irls.analysis.refusal import Refusal, refuse
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Place
from irls.transforms.base import Candidate, Plan, Query, Transformation
from irls.transforms.own_options import defaults_of

GROUP = "irls.transforms"

_log = logging.getLogger(__name__)


@cache
def installed_transformations(reserved: frozenset[str]) -> dict[str, Transformation]:
    found: dict[str, Transformation] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda each: each.name):
        try:
            transformation = _load(entry)
            if transformation.name in reserved or transformation.name in found:
                raise ValueError(f"the name {transformation.name} is taken")
        except Exception as error:
            _log.error("irls: the transformation %s is left out: %r", entry.value, error)
        else:
            find = partial(_guarded_candidates, transformation)
            found[transformation.name] = replace(transformation, find=find)
    return found


def _load(entry: EntryPoint) -> Transformation:
    transformation = entry.load()
    if not isinstance(transformation, Transformation):
        raise TypeError("it is not an irls.Transformation")
    if not re.fullmatch(r"[-\w]+", transformation.name):
        raise ValueError("its name may have only letters, digits, - and _")
    defaults_of(transformation)  # This fails if an option has no default.
    return transformation


def _guarded_candidates(transformation: Transformation, query: Query) -> Iterator[Candidate]:
    """A bug in the search or in a plan becomes a refusal, which says what went wrong."""
    try:
        for each in transformation.find(query):
            yield replace(each, plan=partial(_guarded_plan, each.plan, each.place))
    except Exception as error:
        place = query.module.source.place_at(*(query.focus or (0, 0)))
        yield Candidate(place, transformation.name, partial(refuse, place, _bug(error)))


class _GuardedPlan(NamedTuple):
    plan: Plan
    place: Place

    def apply(self, rewriter: Rewriter) -> None:
        try:
            self.plan.apply(rewriter)
        except Exception as error:
            refuse(self.place, _bug(error))


def _guarded_plan(plan: Callable[[], Plan], place: Place) -> Plan:
    try:
        return _GuardedPlan(plan(), place)
    except Refusal:
        raise
    except Exception as error:
        refuse(place, _bug(error))


def _bug(error: Exception) -> str:
    from traceback import extract_tb

    # The last frame that is not ours is where the package went wrong.
    frames, ours = extract_tb(error.__traceback__), str(Path(__file__).parents[1]) + os.sep
    frame = next((e for e in reversed(frames) if not e.filename.startswith(ours)), frames[-1])
    return f"the transformation has a bug: {error!r} at {frame.filename}:{frame.lineno}"
