"""Keeps the FileCheck variables that cross functions consistent when only some checks change.

A metadata node or an attribute group is captured where the checks first meet it, as in
`!prof [[PROF0:![0-9]+]]`, and later functions and the trailer use that variable. Its name comes
from the node's number, which may have changed since the checks that stay were written.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from irls.lit.checks.blocks import (
    GLOBALS,
    TRAILER,
    Blocks,
    Check,
    by_subject,
    checks_in,
    parse_check,
)

#: A definition or a use. A pattern may hold one bracket expression.
_VARIABLE = re.compile(r"\[\[([A-Za-z_]\w*)(?::((?:[^][]|\[[^]]*\])*))?\]\]")
#: How the patterns of nodes, attribute groups and globals start. Those of locals are like `%.*`.
_MODULE_LEVEL = "![0-9]", "[0-9]", "[a-zA-Z0-9_"


def module_variables(lines: Iterable[str]) -> dict[str, str]:
    """The module-level variables that these lines define, with their patterns."""
    found = (match for line in lines for match in _VARIABLE.finditer(line))
    return {each[1]: each[2] for each in found if (each[2] or "").startswith(_MODULE_LEVEL)}


def names_in(line: str) -> list[str]:
    return [match[1] for match in _VARIABLE.finditer(line)]


def as_uses(line: str) -> str:
    return _VARIABLE.sub(r"[[\1]]", line)


def unused_name(name: str, taken: Collection[str]) -> str:
    """Counts up the number at its end."""
    stem = name.rstrip("0123456789")
    number = int(name[len(stem) :] or 1)
    while f"{stem}{number}" in taken:
        number += 1
    return f"{stem}{number}"


def with_old_names(
    new: Blocks, old: Blocks, staying: Sequence[str], runs: Sequence[Collection[str]]
) -> Blocks:
    """Rename the new variables to what the old checks call the same things.

    `staying` has the lines that will not be replaced, and `runs` the prefixes of each RUN line.
    """
    old_lines = [line for lines in old.values() for line in lines]
    old_names = module_variables([*old_lines, *staying])
    new_names = module_variables(line for lines in new.values() for line in lines)
    if not any(name in old_names or name in new_names for e in staying for name in names_in(e)):
        return new
    pairs = [
        (prefix, ours, theirs)
        for prefix, ours, theirs in _corresponding_names(new, old, set(staying))
        if ours in new_names
    ]
    renamings = {}
    for prefix in {prefix for run in runs for prefix in run}:
        visible = {other for run in runs if prefix in run for other in run}
        renaming: dict[str, str] = {}
        for other, ours, theirs in sorted(pairs, key=lambda pair: pair[0] != prefix):
            if other in visible and ours not in renaming and theirs not in renaming.values():
                renaming[ours] = theirs
        taken = {*old_names, *new_names}
        in_use = {
            name for e in checks_in(staying) if e.prefix in visible for name in names_in(e.pattern)
        }
        in_use &= old_names.keys()  # A use that has lost its definition may well be for ours.
        for name in new_names:
            if name not in renaming and (name in in_use or name in renaming.values()):
                renaming[name] = unused_name(name, taken)
                taken.add(renaming[name])
        renamings[prefix] = renaming
    return {slot: [_renamed(line, renamings) for line in lines] for slot, lines in new.items()}


def _corresponding_names(
    new: Blocks, old: Blocks, staying: set[str]
) -> Iterator[tuple[str, str, str]]:
    """A prefix, a new name and an old one, from lines that differ only in their variables.

    The most trustworthy come first. The lines of a trailer are much alike, so those come last.
    """
    ours, theirs = by_subject(new), by_subject(old)

    def rank(subject: str) -> tuple[bool, bool]:
        return subject in (GLOBALS, TRAILER), not staying.issuperset(theirs[subject])

    for subject in sorted((each for each in ours if each in theirs), key=rank):
        sides = checks_in(ours[subject]), checks_in(theirs[subject])
        left, right = ([_without_variables(e) for e in side] for side in sides)
        for at, old_at, size in SequenceMatcher(None, left, right, False).get_matching_blocks():
            for check, other in zip(sides[0][at : at + size], sides[1][old_at:], strict=False):
                for names in zip(names_in(check.pattern), names_in(other.pattern), strict=False):
                    yield check.prefix, *names


def _without_variables(check: Check) -> tuple[str, ...]:
    """Versions of the format differ in whether a block's variable includes its `%`."""
    return check.prefix, *_VARIABLE.sub("", check.pattern.replace("%[[", "[[")).split()


def _renamed(line: str, renamings: dict[str, dict[str, str]]) -> str:
    check = parse_check(line)
    renaming = renamings.get(check.prefix, {}) if check else {}
    return _VARIABLE.sub(lambda m: m[0].replace(m[1], renaming.get(m[1], m[1]), 1), line)


def define_before_use(
    lines: list[str],
    patterns: dict[str, str],
    runs: Sequence[Collection[str]],
    untouchable: Collection[str],
) -> list[str]:
    """Turn the first use of one of those variables into its definition, if it has lost that."""
    defined: list[set[str]] = [set() for _ in runs]

    def mended(line: str) -> str:
        check = parse_check(line)
        scopes = [defined[i] for i, run in enumerate(runs) if check and check.prefix in run]

        def visit(match: re.Match[str]) -> str:
            name = match[1]
            is_undefined = match[2] is None and any(name not in scope for scope in scopes)
            for scope in scopes:
                scope.add(name)
            return f"[[{name}:{patterns[name]}]]" if is_undefined and name in patterns else match[0]

        result = _VARIABLE.sub(visit, line)
        return line if line in untouchable else result

    return [mended(line) for line in lines] if patterns else lines
