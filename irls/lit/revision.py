"""Decides which blocks of a draft replace the test's old checks."""

from collections.abc import Callable, Collection, Iterator

from irls.lit.checks.blocks import GLOBALS, TRAILER, Blocks, by_subject, checks_in, is_function
from irls.lit.checks.coverage import is_printed, losses
from irls.lit.checks.layout import HandWritten
from irls.lit.checks.merging import merged, own_entries, with_entries_of
from irls.lit.checks.splicing import spliced
from irls.lit.checks.variables import define_before_use, module_variables, with_old_names
from irls.lit.drafts import Draft
from irls.lit.running import LitError

_SECTIONS = frozenset({GLOBALS, TRAILER})


class HandWrittenError(LitError):
    """Nothing can be done without replacing checks that a person wrote."""


class Revision:
    def __init__(
        self,
        draft: Draft,
        output_of: Callable[[Collection[str]], str | None],
        only: str | None,
        replaces: bool,
    ) -> None:
        """`only` is the one function to update. With `replaces`, hand-written checks go too."""
        self._draft, self._output_of, self._only = draft, output_of, only
        self._layout = draft.layout
        self._old = draft.layout.blocks
        self._dropped = {
            each for each in self._layout.hand_written if replaces and only in (None, each.owner)
        }
        #: The functions whose hand-written checks stay, and None for those outside any.
        self.spared = list(dict.fromkeys(each.owner for each in self._hand_written()))
        #: The subjects that keep their old checks, even if they were asked for.
        self._held = {*self.spared, *self._exempt_functions(replaces)}
        self.notes = list(draft.remarks)
        self._hold_back_losses()
        self.notes += self._unchecked_functions()

    def text(self) -> str:
        """The test with its new checks. Raises LitError."""
        draft, layout = self._draft, self._layout
        self._require_something_to_write()
        new = with_old_names(draft.blocks, self._old, self._staying_lines(), draft.runs)
        all_lines = (line for each in (self._old, new) for lines in each.values() for line in lines)
        patterns = module_variables(all_lines)
        if self._only:
            new = with_entries_of(self._only, self._old, new)
        sections = _SECTIONS - self._held
        blocks = merged(
            self._old, new, lambda slot: self._is_replaced(slot.subject) or slot.subject in sections
        )
        unused = self._unused_prefixes(blocks)
        lines = spliced(layout, blocks, self._dropped, unused, is_llvms=draft.options is not None)
        # A person's check must fail, and not match just anything, if its variable has gone.
        by_hand = {layout.lines[each.line] for each in self._hand_written()}
        return "".join(self._with_note(define_before_use(lines, patterns, draft.runs, by_hand)))

    def _hand_written(self) -> list[HandWritten]:
        """Those that stay."""
        return [each for each in self._layout.hand_written if each not in self._dropped]

    def _is_replaced(self, subject: str) -> bool:
        return subject not in self._held and self._only in (None, subject)

    def _exempt_functions(self, replaces: bool) -> Iterator[str]:
        """Those that `UTC_ARGS` leave out: by `--disable`, or by `--function` with another name."""
        options, old = self._draft.options, by_subject(self._old)
        for name, lines in self._layout.definitions.items():
            is_disabled = lines.first in self._layout.disabled and not replaces
            is_named = not options or options.function in (None, name[1:]) or name == self._only
            if is_disabled or not (is_named or checks_in(old.get(name, ()))):
                yield name

    def _hold_back_losses(self) -> None:
        old = {
            subject: checks_in(lines)
            for subject, lines in by_subject(self._old).items()
            if self._is_replaced(subject)
        }
        for each in sorted(self._dropped):
            if each.owner:
                old.setdefault(each.owner, []).append(each.check)
        for subject, run in losses(old, self._draft.blocks, self._draft.runs, self._output_of):
            self._held.add(subject)
            self._dropped = {each for each in self._dropped if each.owner != subject}
            what = subject if is_function(subject) else f"the {subject}"
            self.notes.append(
                f"kept the old checks of {what}, since there would be no new ones for "
                f"{','.join(run)}{self._why_unchecked(subject, run)}"
            )

    def _unchecked_functions(self) -> Iterator[str]:
        """A note on each function that a RUN line prints, but that gets no checks for it."""
        new = by_subject(self._draft.blocks)
        for name in filter(self._is_replaced, self._layout.definitions):
            prefixes = {each.prefix for each in checks_in(new.get(name, ()))}
            for run in filter(prefixes.isdisjoint, self._draft.runs):
                why = self._why_unchecked(name, run)
                if why and is_printed(name, self._output_of(run) or ""):
                    yield f"{name} goes unchecked for {','.join(run)}{why}"
                    break

    def _why_unchecked(self, subject: str, run: Collection[str]) -> str:
        """The end of a note, or nothing if we cannot tell."""
        others = [each for each in self._draft.runs if each is not run]
        if all(any(prefix in other for other in others) for prefix in run):
            return ": the RUN lines differ on it, so give each a prefix of its own"
        if self._draft.options and is_function(subject) and '"' in subject:
            return ": LLVM's script passes over a name that needs quotes"
        return ""

    def _require_something_to_write(self) -> None:
        only, new = self._only, self._draft.blocks
        written = [e for e in new if self._is_replaced(e.subject) and e.subject not in _SECTIONS]
        is_spared = only in self.spared if only else bool(self.spared)
        if not written and (is_spared or not self._draft.runs):
            raise HandWrittenError("the checks are hand-written")
        if only and not written and only not in by_subject(self._old) and only not in self._held:
            raise LitError(next(self._unchecked_functions(), f"no RUN line prints {only}"))
        if not only and not new and not self._old:
            raise LitError(next(self._unchecked_functions(), "the RUN lines print no function"))
        # FileCheck takes checks in order, so all functions have theirs inside, or all at the end.
        places = {slot.is_at_end for slot in written if is_function(slot.subject)}
        if True in places and any(map(is_function, self.spared)):
            raise HandWrittenError("the checks are hand-written")
        for slot in self._old if places else ():
            stays = is_function(slot.subject) and not self._is_replaced(slot.subject)
            if stays and slot.is_at_end not in places:
                raise LitError("the checks of all functions must move, so update them all")

    def _staying_lines(self) -> list[str]:
        lines = [self._layout.lines[each.line] for each in self._hand_written()]
        own = set(own_entries(self._only, self._old)) if self._only else set()
        for subject, block in by_subject(self._old).items():
            if not self._is_replaced(subject):
                lines += (line for line in block if line not in own)
        return lines

    def _unused_prefixes(self, blocks: Blocks) -> list[str]:
        """FileCheck insists that each prefix has a check."""
        options = self._draft.options
        if options and options.omits_unused:
            return []
        checks = [(each.owner, each.check) for each in self._hand_written()]
        checks += ((slot.subject, e) for slot, lines in blocks.items() for e in checks_in(lines))
        # LLVM's script also lists a prefix that checks only globals.
        used = {check.prefix for subject, check in checks if not options or is_function(subject)}
        unused = sorted({prefix for run in self._draft.runs for prefix in run} - used)
        had = {each.prefix for lines in self._old.values() for each in checks_in(lines)}
        if self._only and had:
            return [each for each in unused if each in had or each in self._layout.unused]
        return unused

    def _with_note(self, lines: list[str]) -> list[str]:
        """Under a note, LLVM's script would take hand-written checks for its own."""
        layout = self._layout
        if self.spared or layout.is_llvms:
            return lines
        note = self._draft.note.rstrip("\r\n") + layout.module.source.newline
        if layout.note is None:
            return [note, *lines]
        if self._draft.options:  # A script has taken over from us.
            lines[layout.note.line] = note
        return lines
