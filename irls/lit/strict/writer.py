"""Checks in our own format, for whatever the RUN lines print."""

import re
from collections.abc import Sequence

from irls.lit.checks.blocks import END_OF_BLOCK, GLOBALS, SECTION_RULE, TRAILER, Blocks, Slot
from irls.lit.checks.layout import Layout
from irls.lit.running import Recording
from irls.lit.strict.patterns import sections_of
from irls.lit.strict.prefixes import Run, assign, order_of


def strict_checks(recordings: Sequence[Recording], layout: Layout, kept: set[str]) -> Blocks:
    """`kept` has the prefixes whose checks stay as they are, and whose runs get no new ones."""
    with_globals = _checks_globals(layout)
    runs = [
        Run(e.prefixes, sections_of(e.output, with_globals) if kept.isdisjoint(e.prefixes) else {})
        for e in recordings
    ]
    is_inline = _can_be_inline(runs, layout)
    blocks: Blocks = {}
    for subject in order_of(runs):
        for prefix, lines in assign(subject, runs, kept).items():
            if subject in (GLOBALS, TRAILER):
                slot = Slot(subject, subject == TRAILER or not is_inline)
                blocks.setdefault(slot, [SECTION_RULE]).extend([*lines, SECTION_RULE])
            else:
                is_here = is_inline and subject in layout.definitions
                slot = Slot(subject) if is_here else Slot(subject, True, prefix)
                blocks.setdefault(slot, []).extend([*lines, END_OF_BLOCK])
    return blocks


def _checks_globals(layout: Layout) -> bool:
    if layout.note and re.search(r"--check-globals(?!.none)", layout.lines[layout.note.line]):
        return True
    return any(line.strip() == SECTION_RULE for line in layout.lines)


def _can_be_inline(runs: Sequence[Run], layout: Layout) -> bool:
    """If each run prints functions of the file in their order, each can hold its own checks."""
    places = {name: index for index, name in enumerate(layout.definitions)}
    for run in runs:
        printed = [places.get(name, -1) for name in run.sections if name.startswith("@")]
        if -1 in printed or printed != sorted(printed):
            return False
    # A body on the header's line has no room for them.
    return all(
        each.entity.text[each.place.end :].partition("\n")[0].strip()[:1] in ";"
        for each in layout.module.definitions
    )
