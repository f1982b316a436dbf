"""The checks between two `;.`: of globals, attribute groups and metadata."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from irls.lit.checks.blocks import SECTION_RULE
from irls.lit.running import Recording
from irls.lit.utc.captures import GLOBAL, GLOBAL_NAME, NODE, Captures, Variables
from irls.lit.utc.options import Options
from irls.support.graphs import closure

_FILE_NAMES = re.compile(r"\A(?:; ModuleID = .*\n|source_filename = .*\n)+")
_COMMENT = re.compile(r"\s*;.*")
_PRODUCER = re.compile(r'(?<=")(?:.+ )?(\w+ version )[\d.]+[^" ]*(?: \([^)]+\))?')
_SOURCE_FILE = re.compile(r'(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )".+"')


class Entries(NamedTuple):
    """One kind of top-level line."""

    #: It captures the name.
    line: re.Pattern[str]
    #: For `--check-globals smart`: where the names live that checks may have captured, and how
    #: one entry names another.
    namespace: str | None = None
    reference: str = ""
    #: Whether they are mixed with those of the kind before, in the order of the output.
    continues: bool = False


def _entries(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^{pattern}$", re.MULTILINE)


BEFORE_FUNCTIONS = (
    Entries(_entries("@([0-9]+) = .+"), GLOBAL, "[0-9]+"),
    Entries(_entries(f"@({GLOBAL_NAME}) = .+"), GLOBAL, GLOBAL_NAME, continues=True),
)
AFTER_FUNCTIONS = (
    Entries(_entries("attributes #([0-9]+) = {[^}\n]*}")),
    Entries(_entries("(![0-9]+) = (?:distinct )?!.*"), NODE, "![0-9]+"),
)


class Entry(NamedTuple):
    offset: int
    name: str
    text: str


def section(
    kinds: Sequence[Entries],
    runs: Sequence[Recording],
    options: Options,
    variables: dict[str, Variables],
    captures_for: Callable[[str, Variables], Captures],
) -> list[str]:
    """`variables` has the module-level variables that each prefix has defined, and gets more."""
    groups: list[list[tuple[int, str]]] = []
    #: For each prefix, the group that may still grow.
    open_groups: dict[str, list[tuple[int, str]]] = {}
    for kind in kinds if options.globals != "none" else ():
        agreed, done = _agreed_entries(kind, runs), set[str]()
        for run in runs:
            visible: Variables = {}
            for prefix in run.prefixes:
                visible |= variables[prefix]
                if prefix in done:
                    break
                if not (chosen := _chosen(agreed[prefix], kind, visible, options)):
                    continue
                known, captures = set(visible), captures_for(prefix, visible)
                if prefix in open_groups and not kind.continues:
                    groups.append(open_groups.pop(prefix))
                open_groups.setdefault(prefix, []).extend(
                    (each.offset, f"; {prefix}: {_pattern(each.text, captures)}") for each in chosen
                )
                variables[prefix] |= {key: visible[key] for key in visible if key not in known}
                done.add(prefix)
                break
    groups += _last_groups(open_groups, runs)
    lines = [line for group in groups for line in (SECTION_RULE, *(e for _, e in sorted(group)))]
    return [*lines, SECTION_RULE] if lines else []


def _last_groups(
    open_groups: dict[str, list[tuple[int, str]]], runs: Sequence[Recording]
) -> Iterator[list[tuple[int, str]]]:
    """Each run contributes that of its first prefix that has one."""
    firsts = (next((e for e in run.prefixes if e in open_groups), None) for run in runs)
    return (open_groups[prefix] for prefix in dict.fromkeys(firsts) if prefix)


def _agreed_entries(kind: Entries, runs: Sequence[Recording]) -> dict[str, list[Entry]]:
    """By prefix. Runs agree only if the entries also lie at the same offsets of their outputs."""
    agreed: dict[str, list[Entry]] = {}
    for run in runs:
        output = _FILE_NAMES.sub("", run.output)
        entries = [Entry(each.start(), each[1], each[0]) for each in kind.line.finditer(output)]
        for prefix in run.prefixes:
            # A run's last prefix is taken to be its own.
            is_kept = agreed.get(prefix, entries) == entries or prefix == run.prefixes[-1]
            agreed[prefix] = entries if is_kept else []
    return agreed


def _chosen(
    entries: list[Entry], kind: Entries, visible: Variables, options: Options
) -> list[Entry]:
    if options.globals == "smart":
        right_sides = {each.name: each.text.partition(" = ")[2] for each in entries}
        named = (name for namespace, name in visible if namespace == kind.namespace)
        reached = set(closure(named, lambda e: re.findall(kind.reference, right_sides.get(e, ""))))
        entries = [each for each in entries if each.name in reached]
    patterns = options.global_patterns
    return [e for e in entries if not patterns or any(each.match(e.text) for each in patterns)]


def _pattern(line: str, captures: Captures) -> str:
    """The compiler's version and the source's folder differ from machine to machine."""
    pattern = captures.in_section(_COMMENT.sub("", line))
    return _SOURCE_FILE.sub(r"\1{{.*}}\2{{.*}}", _PRODUCER.sub(r"{{.*}}\1{{.*}}", pattern))
