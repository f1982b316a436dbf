"""Which prefix gets which checks, when several RUN lines share a file."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from irls.lit.strict.patterns import Check


class Run(NamedTuple):
    prefixes: Sequence[str]
    sections: dict[str, list[Check]]


def order_of(runs: Sequence[Run]) -> list[str]:
    """All sections, so that those of each run are in the order in which it prints them."""
    order: list[str] = []
    for run in runs:
        at = 0
        for name in run.sections:
            if name not in order:
                order.insert(at, name)
            at = order.index(name) + 1
    return order


def assign(name: str, runs: Sequence[Run], kept: Container[str]) -> dict[str, list[str]]:
    """The lines for one section, by prefix. The prefixes in `kept` get none.

    A run takes the first of its prefixes on which all the runs that have it agree.
    """
    blocks, served = {}, set[int]()
    for index, run in enumerate(runs):
        if index in served or (checks := run.sections.get(name)) is None:
            continue
        for prefix in run.prefixes:
            sharing = {i for i, other in enumerate(runs) if prefix in other.prefixes}
            agree = all(runs[i].sections.get(name) == checks for i in sharing)
            if agree and prefix not in kept and served.isdisjoint(sharing):
                blocks[prefix] = [check.written(prefix) for check in checks]
                served |= sharing
                break
    return blocks
