"""Writing a test's CHECK lines from what its RUN lines print.

An update changes only what was asked for, and never checks less than before. A writer drafts checks
for the whole test, and this module decides which of them replace the old ones.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from irls.ir.module import Module
from irls.lit.checks.blocks import GLOBALS, TRAILER, Blocks, by_subject, checks_in, is_function
from irls.lit.checks.coverage import is_printed, losses
from irls.lit.checks.merging import merged, own_entries, with_entries_of
from irls.lit.checks.splicing import spliced
from irls.lit.checks.variables import define_before_use, module_variables, with_old_names
from irls.lit.drafts import Draft, Drafter
from irls.lit.results import CHECK_FAILED, Result, Status, run_test
from irls.lit.running import Case, LitError
from irls.settings.options import Settings
from irls.syntax.filecheck import read_lit_test
from irls.syntax.source import Source

NO_RUN_LINE = (
    "there is no RUN line. Add one such as ; RUN: opt -S -passes=instcombine < %s | FileCheck %s"
)
_KEEP_OUT = "NOTE: Do not autogenerate"


class HandWrittenError(LitError):
    """Nothing can be done without replacing checks that a person wrote."""


class Update(NamedTuple):
    text: str
    notes: Sequence[str]
    #: The functions whose hand-written checks have stayed, and None for those outside any.
    spared: Sequence[str | None]
    #: How the test goes with its new checks.
    result: Result
    #: The text, as the places of that result know it.
    source: Source


def update_checks(
    test: Case, module: Module, settings: Settings, function: str | None = None
) -> Update:
    """`module` is that of the test's text. Raises LitError."""
    if not read_lit_test(module.source).commands:
        raise LitError(NO_RUN_LINE)
    if _KEEP_OUT in module.source.line_text(0) and not settings.replace_checks:
        raise HandWrittenError("the first line forbids generated checks")
    drafter = Drafter(test, module, settings)
    revision = _Revision(drafter, drafter.draft(function), function, settings.replace_checks)
    text = revision.text()
    source = Source.of(text)
    result = run_test(test._replace(text=text), source, settings)
    if result.failures and text != test.text:
        before = run_test(test, module.source, settings)
        if before.status is Status.PASSED and _has_failed_check(result):
            if revision.spared:
                raise HandWrittenError("new checks would get in the way of the hand-written ones")
            cause = result.failures[-1].diagnostic.message
            raise LitError(f"the test passes, but would fail with new checks: {cause}")
        if before.status is Status.EXPECTED_FAILURE:
            raise LitError("the checks are meant to fail. To replace them, remove the XFAIL line")
    if revision.is_by_script and not _has_failed_check(result):
        # Unsaved text runs without the build's configuration, which its RUN lines may need.
        result = result._replace(failures=())
    return Update(text, revision.notes, revision.spared, result, source)


def _has_failed_check(result: Result) -> bool:
    return any(each.diagnostic.code == CHECK_FAILED for each in result.failures)


class _Revision:
    """The part of a draft that goes into the test."""

    def __init__(self, drafter: Drafter, draft: Draft, only: str | None, replaces: bool) -> None:
        self._drafter, self._draft, self._only, self._replaces = drafter, draft, only, replaces
        self._layout = layout = draft.layout
        self._old = layout.blocks
        self._dropped = [e for e in layout.hand_written if replaces and only in (None, e.owner)]
        self.notes = list(draft.remarks)
        self.is_by_script = draft.is_by_script
        #: The subjects that keep their old checks, although they were asked for.
        self._held = {each.owner for each in layout.hand_written if each not in self._dropped}
        self.spared = list(
            dict.fromkeys(e.owner for e in layout.hand_written if e not in self._dropped)
        )
        self._held |= self._passed_over()
        self._hold_back_losses()

    def _is_replaced(self, subject: str) -> bool:
        return subject not in self._held and self._only in (None, subject)

    def _passed_over(self) -> set[str]:
        """The functions that `UTC_ARGS` exempt: by `--disable`, or by naming another."""
        layout, options = self._layout, self._draft.options
        checked = by_subject(self._old)
        named = options and options.function
        return {
            name
            for name, lines in layout.definitions.items()
            if (lines.first in layout.disabled and not self._replaces)
            or (
                named
                and name not in (f"@{named}", self._only)
                and not checks_in(checked.get(name, ()))
            )
        }

    def _hold_back_losses(self) -> None:
        old = {s: checks_in(e) for s, e in by_subject(self._old).items() if self._is_replaced(s)}
        for each in self._dropped:
            if each.owner:
                old.setdefault(each.owner, []).append(each.check)
        draft = self._draft
        for subject, run in losses(old, draft.blocks, draft.runs, self._drafter.outputs_of):
            self._held.add(subject)
            self._dropped = [each for each in self._dropped if each.owner != subject]
            what = subject if is_function(subject) else f"the {subject}"
            self.notes.append(
                f"kept the old checks of {what}, since there would be no new ones for "
                f"{','.join(run)}{self._why_unchecked(subject, run)}"
            )

    def _why_unchecked(self, subject: str, run: Collection[str]) -> str:
        others = [each for each in self._draft.runs if each is not run]
        if all(any(prefix in other for other in others) for prefix in run):
            return ": the RUN lines differ on it, so give each a prefix of its own"
        if self._draft.options and is_function(subject) and '"' in subject:
            return ": LLVM's script passes over a name that needs quotes"
        return ""

    def text(self) -> str:
        """Raises LitError."""
        draft, layout, old = self._draft, self._layout, self._old
        self._require_something_to_write()
        self.notes += self._unchecked_functions()
        staying = [layout.lines[e.line] for e in layout.hand_written if e not in self._dropped]
        for subject, lines in by_subject(old).items():
            if not self._is_replaced(subject):
                staying += lines
        if self._only:
            own = set(own_entries(self._only, old))
            staying = [line for line in staying if line not in own]
        new = with_old_names(draft.blocks, old, staying, draft.runs)
        patterns = module_variables(e for blocks in (old, new) for b in blocks.values() for e in b)
        if self._only:
            new = with_entries_of(self._only, old, new)
        sections = {GLOBALS, TRAILER} - self._held
        blocks = merged(old, new, lambda e: self._is_replaced(e.subject) or e.subject in sections)
        # Without a note, LLVM's script would take hand-written checks for its own and replace them.
        adds_note = not self.spared and not layout.is_llvms
        is_llvms = draft.options is not None
        lines = spliced(layout, blocks, self._dropped, self._unused_prefixes(blocks), is_llvms)
        lines = define_before_use(lines, patterns, draft.runs)
        note = draft.note.rstrip("\r\n") + layout.module.source.newline
        if adds_note and layout.note is None:
            lines.insert(0, note)
        elif adds_note and layout.note and is_llvms:
            lines[layout.note.line] = note
        return "".join(lines)

    def _require_something_to_write(self) -> None:
        only, new = self._only, self._draft.blocks
        written = [
            e for e in new if self._is_replaced(e.subject) and e.subject not in (GLOBALS, TRAILER)
        ]
        asked = [each for each in self.spared if only in (None, each)]
        if not written and (asked or not self._draft.runs):
            raise HandWrittenError("the checks are hand-written")
        if only and not written and only not in by_subject(self._old) and only not in self._held:
            raise LitError(next(self._unchecked_functions(), f"no RUN line prints {only}"))
        if not only and not new and not self._old:
            raise LitError(
                next(self._unchecked_functions(), "the RUN lines print nothing to check")
            )
        # FileCheck takes checks in order, so all functions have theirs inside, or all at the end.
        places = {each.is_at_end for each in written if is_function(each.subject)}
        if True in places and any(map(is_function, self.spared)):
            raise HandWrittenError("the checks are hand-written")
        staying = (
            e for e in self._old if is_function(e.subject) and not self._is_replaced(e.subject)
        )
        if places and any(each.is_at_end not in places for each in staying):
            raise LitError("the checks of all functions must move, so update them all")

    def _unchecked_functions(self) -> Iterator[str]:
        """A note on each function that a RUN line prints, but that gets no checks for it."""
        new = {
            s: {e.prefix for e in checks_in(b)} for s, b in by_subject(self._draft.blocks).items()
        }
        for name in filter(self._is_replaced, self._layout.definitions):
            for run in self._draft.runs:
                why = new.get(name, set()).isdisjoint(run) and self._why_unchecked(name, run)
                if why and is_printed(name, self._drafter.outputs_of(run) or ""):
                    yield f"{name} goes unchecked for {','.join(run)}{why}"
                    break

    def _unused_prefixes(self, blocks: Blocks) -> list[str]:
        """FileCheck insists that each prefix has a check."""
        layout, options = self._layout, self._draft.options
        if options and options.omits_unused:
            return []
        # LLVM's script also lists a prefix that checks only globals.
        counted = (b for slot, b in blocks.items() if not options or is_function(slot.subject))
        used = {each.prefix for lines in counted for each in checks_in(lines)}
        used.update(
            e.check.prefix
            for e in layout.hand_written
            if e not in self._dropped and (e.owner or not options)
        )
        unused = sorted({prefix for run in self._draft.runs for prefix in run} - used)
        had = {each.prefix for lines in self._old.values() for each in checks_in(lines)}
        if self._only and had:
            return [each for each in unused if each in had or each in layout.unused]
        return unused
