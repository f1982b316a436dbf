"""Trying many fixes on one copy of the module, and telling which of them have failed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irls.ide.fixes.base import Fix, Problem
from irls.ide.fixes.trial import AS_BAD_AS_ERRORS, Shift, unexpected
from irls.ir.module import Module
from irls.syntax.names import NAME, canonical
from irls.syntax.text import Span, apply_edits
from irls.verify.diagnostic import Diagnostic

_NAME = re.compile(f"[%@]{NAME}")


class Checked(NamedTuple):
    module: Module
    diagnostics: list[Diagnostic]


@dataclass(frozen=True, eq=False)
class Attempt:
    fix: Fix
    fault: Diagnostic
    #: The text that no other fix of the same batch may change.
    span: Span


class Outcome(NamedTuple):
    result: Checked
    cured: list[Attempt]
    #: Those that share the blame for an error. All others have failed.
    unclear: list[Attempt]


def into_batches(attempts: Iterable[Attempt]) -> list[list[Attempt]]:
    """No two attempts of a batch overlap, or are for the same fault."""
    batches: list[dict[Diagnostic, Attempt]] = []
    for attempt in sorted(attempts, key=lambda each: each.span):
        for batch in batches:
            last = next(reversed(batch.values()))
            if attempt.fault not in batch and last.span.end <= attempt.span.start:
                batch[attempt.fault] = attempt
                break
        else:
            batches.append({attempt.fault: attempt})
    return [list(batch.values()) for batch in batches]


def try_batch(
    batch: Sequence[Attempt], before: Checked, check: Callable[[str], Checked]
) -> Outcome:
    shift = Shift(edit for each in batch for edit in each.fix.edits)
    after = check(apply_edits(before.module.source.text, shift.edits))
    fixed = {each.fault for each in batch}
    left = unexpected(
        after.diagnostics, after.module, fixed, before.diagnostics, before.module, shift
    )
    if not left:
        return Outcome(after, list(batch), [])
    blame = _Blame(batch, before.module, after.module, shift)
    groups = {id(group): group for group in map(blame.suspects, left)}.values()
    failed = {group[0] for group in groups if len(group) == 1}
    suspected = {each for group in groups for each in group}
    cured = [each for each in batch if each not in suspected]
    return Outcome(after, cured, [e for e in batch if e in suspected and e not in failed])


class _Blame:
    """Which attempts may have caused a diagnostic of the copy."""

    def __init__(self, batch: Sequence[Attempt], old: Module, new: Module, shift: Shift) -> None:
        self._batch, self._source = batch, new.source
        self._on_line: dict[int, list[Attempt]] = defaultdict(list)
        self._in_entity: dict[str | None, list[Attempt]] = defaultdict(list)
        #: By the name that a fix gives a type to, and for a local by its function too.
        self._defining: dict[tuple[str | None, str], list[Attempt]] = defaultdict(list)
        for each in batch:
            place = each.fault.place
            offsets = [old.source.span_of(place).start, *(e.start for e in each.fix.edits)]
            for line in {new.source.position(shift(offset)).line for offset in offsets}:
                self._on_line[line].append(each)
            self._in_entity[place.entity.name].append(each)
            if place.text.startswith("@") and each.fault.code == "undefined":
                self._defining[None, canonical(place.text)].append(each)
            elif (item := Problem(each.fault, old).item) and item.name:
                self._defining[place.entity.name, item.name].append(each)

    def suspects(self, found: Diagnostic) -> Sequence[Attempt]:
        """Those on its line or that define what the line uses; else all in its entity; else all."""
        line, entity = self._source.position_of(found.place).line, found.place.entity.name
        near = list(self._on_line.get(line, ()))
        if not (found.is_error or found.code in AS_BAD_AS_ERRORS):
            # Any fix may uncover a warning. It speaks only against a fix that was meant to cure it.
            return [each for each in near if each.fault.code == found.code]
        for name in map(canonical, _NAME.findall(self._source.line_text(line))):
            near += self._defining.get((entity if name[0] == "%" else None, name), ())
        return list(dict.fromkeys(near)) or self._in_entity.get(entity) or self._batch
