"""Combines a test's old blocks with those of its new blocks that were asked for."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from irls.lit.checks.blocks import (
    GLOBALS,
    SECTION_RULE,
    TRAILER,
    Blocks,
    Slot,
    checks_in,
    entry_kind,
    is_function,
    lines_about,
    parse_check,
)
from irls.lit.checks.variables import as_uses, module_variables, names_in
from irls.support.graphs import closure

Key = TypeVar("Key")
Value = TypeVar("Value")
#: A check's prefix, and what stands left of its `=`.
_EntryKey = tuple[str, str]
_Entries = dict[_EntryKey, str]


def merged(
    old: dict[Key, Value], new: dict[Key, Value], is_replaced: Callable[[Key], bool]
) -> dict[Key, Value]:
    """In the order of `new`, which is that of the output. The others follow what they followed."""
    following: dict[Key | None, dict[Key, Value]] = {}
    anchor = None
    for key, value in old.items():
        if key in new:
            anchor = key
        elif not is_replaced(key):
            following.setdefault(anchor, {})[key] = value
    result = following.get(None, {})
    for key, value in new.items():
        if is_replaced(key):
            result[key] = value
        elif key in old:
            result[key] = old[key]
        result |= following.get(key, {})
    return result


def with_entries_of(function: str, old: Blocks, new: Blocks) -> Blocks:
    """`new`, whose sections differ from the old ones only in what that function's checks name.

    A function's checks are incomplete without those of its metadata and attribute groups. The other
    lines of a section belong to other functions, and stay as they are.
    """
    result = {slot: lines for slot, lines in new.items() if slot.subject not in (GLOBALS, TRAILER)}
    for subject in GLOBALS, TRAILER:
        before, after = _entries(lines_about(subject, old)), _entries(lines_about(subject, new))
        was_ours = _owned_by(function, old, before)
        is_ours = _reached(lines_about(function, new), after)
        entries = merged(before, after, (was_ours | is_ours).__contains__)
        slot = next((each for each in (*old, *new) if each.subject == subject), Slot(subject))
        if _as_uses(entries) == _as_uses(before):
            lines = lines_about(subject, old)
        else:
            lines = _section(entries.values())
        if lines:
            result[slot] = lines
    return dict(sorted(result.items(), key=lambda item: _rank(item[0])))


def own_entries(function: str, blocks: Blocks) -> list[str]:
    """The lines of the sections that are there for that function alone."""
    entries = _entries([*lines_about(GLOBALS, blocks), *lines_about(TRAILER, blocks)])
    return [entries[key] for key in _owned_by(function, blocks, entries)]


def _owned_by(function: str, blocks: Blocks, entries: _Entries) -> set[_EntryKey]:
    others = [
        line
        for slot, lines in blocks.items()
        if is_function(slot.subject) and slot.subject != function
        for line in lines
    ]
    # If its checks have been deleted, its entries are those whose variable has no definition.
    defined = module_variables(line for lines in blocks.values() for line in lines)
    orphans = [left for _, left in entries if any(name not in defined for name in names_in(left))]
    return _reached([*lines_about(function, blocks), *orphans], entries) - _reached(others, entries)


def _rank(slot: Slot) -> int:
    return {GLOBALS: 0, TRAILER: 2}.get(slot.subject, 1)


def _entries(lines: Sequence[str]) -> _Entries:
    checks = ((parse_check(line), line) for line in lines)
    return {(e.prefix, as_uses(e.pattern).partition(" = ")[0]): line for e, line in checks if e}


def _as_uses(entries: _Entries) -> list[str]:
    return [as_uses(line) for line in entries.values()]


def _reached(lines: Sequence[str], entries: _Entries) -> set[_EntryKey]:
    """The entries whose variables those lines name, directly or through other entries."""
    defining: dict[str, list[_EntryKey]] = {}
    for key in entries:
        for name in names_in(key[1]):
            defining.setdefault(name, []).append(key)

    def named_by(line: str) -> list[_EntryKey]:
        return [key for name in names_in(line) for key in defining.get(name, ())]

    starts = (key for line in lines for key in named_by(line))
    return set(closure(starts, lambda key: named_by(entries[key])))


def _section(lines: Iterable[str]) -> list[str]:
    def group_of(line: str) -> tuple[str, str]:
        (check,) = checks_in([line])
        return check.prefix, entry_kind(check.pattern)

    section = [line for _, group in groupby(lines, group_of) for line in (SECTION_RULE, *group)]
    return [*section, SECTION_RULE] if section else []
