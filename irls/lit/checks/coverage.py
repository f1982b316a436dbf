"""An update never checks less than before. This finds what one would stop checking."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from irls.lit.checks.blocks import (
    TEXT,
    Blocks,
    Check,
    by_subject,
    checks_in,
    entry_kind,
    is_function,
)
from irls.lit.checks.variables import module_variables
from irls.syntax.names import bare_name

_ENTRY = {
    "global": re.compile(r"^@\S.* = ", re.MULTILINE),
    "attributes": re.compile(r"^attributes #", re.MULTILINE),
    "metadata": re.compile(r"^!\d+ = ", re.MULTILINE),
}


def losses(
    old: dict[str, list[Check]],
    new: Blocks,
    runs: Sequence[Collection[str]],
    output_of: Callable[[Collection[str]], str | None],
) -> Iterator[tuple[str, Collection[str]]]:
    """Each subject that a run still prints but would no longer check, with that run's prefixes.

    `old` has the checks of each subject that is to be replaced. `output_of` says what the run with
    those prefixes prints, or None if that cannot be known.
    """
    after = {subject: checks_in(lines) for subject, lines in by_subject(new).items()}
    for subject, before in old.items():
        for run in runs:
            if _kinds(TEXT, after.get(TEXT, []), run):
                continue  # All that it prints is checked, as for assembly.
            had = _kinds(subject, before, run) - _kinds(subject, after.get(subject, []), run)
            if "metadata" in had and not _names_metadata(after, run) and _names_metadata(old, run):
                had.remove("metadata")  # It was checked for instructions that no longer have it.
            if any(is_printed(kind, output_of(run)) for kind in had):
                yield subject, run
                break


def _kinds(subject: str, checks: Sequence[Check], run: Collection[str]) -> set[str]:
    patterns = [each.pattern for each in checks if each.prefix in run]
    if is_function(subject) or subject == TEXT:
        return {subject} if patterns else set()
    return set(map(entry_kind, patterns))


def _names_metadata(checks: dict[str, list[Check]], run: Collection[str]) -> bool:
    lines = (e.pattern for s in filter(is_function, checks) for e in checks[s] if e.prefix in run)
    return any(pattern.startswith("!") for pattern in module_variables(lines).values())


def is_printed(what: str, output: str | None) -> bool:
    """`what` is a function or a kind of entry. An output that is not known may hold anything."""
    if output is None:
        return True
    if what == TEXT:
        return bool(output.strip())
    if not is_function(what):
        return bool(_ENTRY[what].search(output))
    name = re.escape(bare_name(what))
    in_ir = rf'^define [^@\n]*(?:{re.escape(what)}|@"?{name}"?)\('
    return bool(re.search(rf"{in_ir}|'{name}'|^\W?{name}:|^name: +{name}$", output, re.MULTILINE))
