"""Puts blocks of checks into a test. Every other line stays as it is."""

from collections.abc import Collection, Sequence

from irls.lit.checks.blocks import GLOBALS, Blocks, Slot
from irls.lit.checks.layout import HandWritten, Layout
from irls.lit.checks.note import OWN_TAIL, UNUSED_NOTE


def spliced(
    layout: Layout,
    blocks: Blocks,
    dropped: Collection[HandWritten],
    unused: Sequence[str],
    is_llvms: bool,
) -> list[str]:
    """The lines of the test with `blocks` for its generated checks, and without `dropped`.

    `unused` has the prefixes that need a check only because FileCheck insists on one.
    """
    newline, old = layout.module.source.newline, layout.blocks
    #: For each line that goes, what remains of it.
    gone = {each.line: each.lead and each.lead + newline for each in dropped}
    added: dict[int, list[str]] = {}
    for slot in dict.fromkeys([*old, *blocks]):
        if not slot.is_at_end and (old.get(slot) != blocks.get(slot) or _is_late(slot, layout)):
            gone |= dict.fromkeys(layout.slots.get(slot, ()), "")
            if slot in blocks:
                added.setdefault(_position(slot, layout, is_llvms), []).extend(blocks[slot])

    old_tail = sorted(
        [*layout.headings, *layout.unused.values()]
        + [line for slot, lines in layout.slots.items() if slot.is_at_end for line in lines]
    )
    end = len(layout.lines)
    # FileCheck takes checks in order, so those for the end must follow a function added below them.
    is_last = bool(old_tail) and not any(map(layout.has_code, range(old_tail[0], end)))
    checks, listed = _tail(blocks, unused, is_llvms)
    if not is_last or checks + listed != [layout.lines[e].rstrip("\r\n") for e in old_tail]:
        gone |= dict.fromkeys(old_tail, "")
        added.setdefault(old_tail[0] if is_last else end, []).extend(checks)
        added.setdefault(end, []).extend(listed)

    lines: list[str] = []

    def add(texts: Sequence[str]) -> None:
        if texts and lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += newline
        lines.extend(text + newline for text in texts)

    for number, line in enumerate(layout.lines):
        add(added.get(number, ()))
        lines += filter(None, [gone.get(number, line)])
    add(added.get(end, ()))
    return lines


def _tail(blocks: Blocks, unused: Sequence[str], is_llvms: bool) -> tuple[list[str], list[str]]:
    """The checks for the end of the file, and the lines that must be the very last."""
    checks = [line for slot, lines in blocks.items() if slot.is_at_end for line in lines]
    listed = [f"; {prefix}: {{{{.*}}}}" for prefix in unused]
    if is_llvms:
        # The scripts drop whatever follows their note.
        return checks, [UNUSED_NOTE, *listed] if listed else []
    return [OWN_TAIL, *checks, *listed] if checks or listed else [], []


def _first_definition(layout: Layout) -> int:
    return min((each.first for each in layout.definitions.values()), default=len(layout.lines))


def _is_late(slot: Slot, layout: Layout) -> bool:
    """Whether a function has been added above the checks of the globals."""
    lines = layout.slots.get(slot, ())
    return slot.subject == GLOBALS and any(line > _first_definition(layout) for line in lines)


def _position(slot: Slot, layout: Layout, is_llvms: bool) -> int:
    """The line before which a block goes."""
    old = layout.slots.get(slot, ())
    if slot.subject == GLOBALS:
        return old[0] if old and not _is_late(slot, layout) else _first_definition(layout)
    function = layout.definitions[slot.subject]
    if not is_llvms:
        return function.body
    if old and function.first < old[0] <= function.code:
        return old[0]
    # LLVM's scripts write below the header's first line, and any comments that follow it.
    position = line = function.first + 1
    while line < function.last and not layout.has_code(line):
        line += 1
        if layout.is_comment(line - 1):
            position = line
    return position
