"""Keeps the names of a function's variables across an update, so that the diff stays small.

If a pass now makes one more unnamed value, `%2` becomes `%3`, yet its variable can remain `TMP2`.
Old and new lines are matched with their variables left out. The matches that agree on a renaming
settle those names, and the lines between them are matched again with what is then known.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Hashable, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from irls.lit.checks.variables import unused_name

_VARIABLE = r"\[\[([A-Z0-9_]+)(?::[^]]+)?\]\]"
_IN_A_CHECK = re.compile(rf"label %{_VARIABLE}|^{_VARIABLE}:|{_VARIABLE}")


class Shape(NamedTuple):
    #: The line, with a mark in place of each variable.
    text: str
    names: Sequence[str]

    @classmethod
    def of(cls, texts: Sequence[str], names: Sequence[str]) -> "Shape":
        return cls("\0".join(texts).strip(), names)


class _Chain(NamedTuple):
    last: tuple[int, int]
    rest: "_Chain | None"


class _Renaming(NamedTuple):
    """From new names to old ones, with the pairs of lines that call for it."""

    names: dict[str, str]
    old_names: set[str]
    pairs: list[tuple[int, int]]

    def admits(self, names: dict[str, str]) -> bool:
        return all(
            self.names[new] == old if new in self.names else old not in self.old_names
            for new, old in names.items()
        )


def shape_of_check(pattern: str) -> Shape:
    names = ["".join(groups) for groups in _IN_A_CHECK.findall(pattern)]
    return Shape.of(_IN_A_CHECK.split(pattern)[::4], names)


def stable_names(
    old: Sequence[Shape], new: Sequence[Shape], fixed: Collection[str]
) -> dict[str, str]:
    """What to call each variable of the new lines. Those in `fixed` keep their names."""
    settled = {name: name for name in fixed}
    taken = set(fixed)
    pending = [(range(len(old)), range(len(new)))]
    while pending:
        olds, news = pending.pop()
        left = [(old[i].text, *(e if e in taken else "" for e in old[i].names)) for i in olds]
        right = [(new[i].text, *(settled.get(e, "") for e in new[i].names)) for i in news]
        pairs = [(olds[i], news[j]) for i, j in _matching_lines(left, right)]
        if best := _best_renaming(pairs, old, new, settled):
            settled |= best.names
            taken |= best.old_names
            bounds = [(olds.start - 1, news.start - 1), *best.pairs, (olds.stop, news.stop)]
            gaps = [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in pairwise(bounds)]
            pending += reversed([gap for gap in gaps if all(gap)])

    rest = dict.fromkeys(name for line in new for name in line.names if name not in settled)
    displaced = [name for name in rest if name in taken]
    taken.update(rest)
    for name in displaced:
        settled[name] = unused_name(name, taken)
        taken.add(settled[name])
    return settled


def _matching_lines(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest chain of pairs that ascends on both sides, by Hunt and Szymanski's method.

    A library's diff would do as well, but would break ties otherwise than the scripts do.
    """
    #: For each length, the chain that ends lowest on the right, as a list linked backwards.
    chains: list[_Chain] = []
    for pair in sorted(_equal_pairs(left, right), key=lambda pair: (pair[0], -pair[1])):
        length = bisect_left(chains, pair[1], key=lambda chain: chain.last[1])
        chains[length : length + 1] = [_Chain(pair, chains[length - 1] if length else None)]
    pairs, chain = [], chains[-1] if chains else None
    while chain:
        pairs.append(chain.last)
        chain = chain.rest
    return pairs[::-1]


def _equal_pairs(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The rarest lines first, and only so many that the work stays linear."""
    places: dict[Hashable, tuple[list[int], list[int]]] = {}
    for side, lines in enumerate((left, right)):
        for index, line in enumerate(lines):
            places.setdefault(line, ([], []))[side].append(index)
    pairs: list[tuple[int, int]] = []
    for lefts, rights in sorted(places.values(), key=lambda each: len(each[0]) * len(each[1])):
        if len(pairs) + len(lefts) * len(rights) > 2 * (len(left) + len(right)):
            break
        pairs += product(lefts, rights)
    return pairs


def _best_renaming(
    pairs: Sequence[tuple[int, int]],
    old: Sequence[Shape],
    new: Sequence[Shape],
    settled: dict[str, str],
) -> _Renaming | None:
    """Sort the pairs into groups that do not contradict each other, and take the largest."""
    groups: list[_Renaming] = []
    for pair in pairs:
        wanted = zip(new[pair[1]].names, old[pair[0]].names, strict=True)
        unsettled = {(ours, theirs) for ours, theirs in wanted if ours not in settled}
        names = dict(unsettled)
        if not len(unsettled) == len(names) == len(set(names.values())):
            continue  # As when `add %a, %a` has become `add %a, %b`.
        group = max((e for e in groups if e.admits(names)), key=_size, default=None)
        if group is None:
            groups.append(group := _Renaming({}, set(), []))
        group.names.update(names)
        group.old_names.update(names.values())
        group.pairs.append(pair)
    return max(groups, key=_size, default=None)


def _size(group: _Renaming) -> int:
    return len(group.pairs)
