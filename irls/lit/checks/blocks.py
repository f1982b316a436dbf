"""Generated checks, apart from the file: blocks of lines, each about one subject."""

import re
from collections.abc import Iterable
from typing import NamedTuple

#: The subjects that are no function. A function's subject is its name, such as `@f`.
GLOBALS = "globals"
#: The attribute groups and metadata that follow the last function.
TRAILER = "attributes and metadata"
#: An output that is not IR, taken as a whole.
TEXT = "text"

#: The separators that follow a function's checks, and that frame those of globals.
END_OF_BLOCK, SECTION_RULE = ";", ";."

_CHECK = re.compile(r"\s*;\s*([-\w]+?)(?:-(NEXT|SAME|LABEL|EMPTY|NOT|DAG|COUNT-\d+))?:\s*(.*)")


class Slot(NamedTuple):
    """Where a block belongs."""

    subject: str
    #: Whether it is at the end of the file, rather than beside its subject.
    is_at_end: bool = False
    #: At the end of the file, a function has a block for each prefix. Elsewhere this is empty.
    prefix: str = ""


#: The lines have no line ends. The blocks at the end of the file are in their order.
Blocks = dict[Slot, list[str]]


class Check(NamedTuple):
    prefix: str
    #: Such as `NEXT`, or empty.
    suffix: str
    pattern: str


def is_function(subject: str | None) -> bool:
    return subject is not None and subject.startswith("@")


def parse_check(line: str) -> Check | None:
    match = _CHECK.match(line)
    return Check(match[1], match[2] or "", match[3].rstrip()) if match else None


def checks_in(lines: Iterable[str]) -> list[Check]:
    return [check for check in map(parse_check, lines) if check]


def lines_about(subject: str, blocks: Blocks) -> list[str]:
    return [line for slot, lines in blocks.items() if slot.subject == subject for line in lines]


def by_subject(blocks: Blocks) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for slot, lines in blocks.items():
        grouped.setdefault(slot.subject, []).extend(lines)
    return grouped


def entry_kind(pattern: str) -> str:
    """What a line between two `;.` checks: `global`, `attributes` or `metadata`."""
    if pattern.startswith("attributes "):
        return "attributes"
    return "global" if pattern.startswith(("@", "$", "%", "[[GLOB")) else "metadata"
