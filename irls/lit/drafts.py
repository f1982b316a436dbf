"""New checks for a whole test, from the writer that suits it."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from irls.ir.module import Module
from irls.lit.checks.blocks import Blocks, by_subject, checks_in, is_function
from irls.lit.checks.escaping import without_lit_keywords
from irls.lit.checks.layout import Layout
from irls.lit.checks.note import (
    ANALYSIS_SCRIPT,
    IR_SCRIPT,
    LLC_SCRIPT,
    OWN_NOTE,
    Note,
    find_note,
)
from irls.lit.results import Result, Status, result_of
from irls.lit.running import Case, LitError, Log, Recording, run_lit
from irls.lit.strict.patterns import has_functions
from irls.lit.strict.writer import strict_checks
from irls.lit.suites import update_script
from irls.lit.utc.options import Options, read_options
from irls.lit.utc.runs import conditional_prefixes, prefixes_by_run, taken_recordings
from irls.lit.utc.script import run_script
from irls.lit.utc.writer import analysis_checks, ir_checks
from irls.settings.options import Settings
from irls.support.caches import cached_property
from irls.syntax.filecheck import read_lit_test
from irls.syntax.text import split_lines

_LLC = re.compile(r"(?<![-\w])(?:llc|%llc_dwarf)\b")
_PRINTS_IR = re.compile(r"\bopt\b.* -S\b")
_PRINTS_AN_ANALYSIS = re.compile(r"\bopt\b.*(?:print<|-analyze\b|-debug-only)")


class RunError(LitError):
    """The RUN lines fail even before FileCheck."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.failures[0].diagnostic.message)
        self.result = result


class Draft(NamedTuple):
    #: The test as it is, seen through the prefixes that the writer deals with.
    layout: Layout
    blocks: Blocks
    #: The prefixes of each RUN line that the checks are for.
    runs: Sequence[Sequence[str]]
    #: The first line of a test in this format.
    note: str
    #: None for our own format.
    options: Options | None = None
    remarks: Sequence[str] = ()
    is_by_script: bool = False


class Drafter:
    def __init__(self, test: Case, module: Module, settings: Settings) -> None:
        self._test, self._module, self._settings = test, module, settings
        self._commands = read_lit_test(module.source).commands
        self._lines = split_lines(test.text)
        self._note = find_note(self._lines)

    def draft(self, function: str | None) -> Draft:
        """`function` is the one that the user has asked for, if any. Raises LitError."""
        draft = self._by_best_writer(function)
        if not draft.is_by_script:
            self._require_the_runs_of(draft.layout.blocks)
        return draft._replace(blocks=without_lit_keywords(draft.blocks))

    def _require_the_runs_of(self, old: Blocks) -> None:
        """Without the output of a RUN line, an update would drop or break that line's checks."""
        checked = {each.prefix for lines in old.values() for each in checks_in(lines)}
        ran = {prefix for each in self._log.recordings for prefix in each.prefixes}
        for run in conditional_prefixes(self._commands):
            if not ran.issuperset(run) and not checked.isdisjoint(run):
                raise LitError(
                    f"a %if skips the RUN line for {','.join(run)} here, "
                    "so its checks cannot be written"
                )

    def _by_best_writer(self, function: str | None) -> Draft:
        note, path = self._note, self._test.path
        name = (note and note.script) or self._script_for_a_new_test()
        script = update_script(path, name) if path else None
        if note and note.script:
            return self._in_llvms_format(note, name, script, function)
        # Our checks are stricter than the script's, so a test that has them keeps them.
        if script and (note is None or (self._settings.replace_checks and function is None)):
            draft = self._by_script(script, Options(tool=_tool_of(name)))
            if draft.blocks or name == LLC_SCRIPT:
                return draft
        if name == LLC_SCRIPT:
            raise LitError(f"checks for llc need a checkout of LLVM, with its {name}")
        return self._in_our_format(function)

    def outputs_of(self, run: Collection[str]) -> str | None:
        """What the RUN lines with just these prefixes print, if that can be found out."""
        try:
            found = [each.output for each in self._recordings if set(each.prefixes) == set(run)]
        except LitError:
            return None
        return "\n".join(found) if found else None

    def _script_for_a_new_test(self) -> str:
        commands = "\n".join(self._commands)
        if _PRINTS_IR.search(commands):
            return IR_SCRIPT
        if _LLC.search(commands):
            return LLC_SCRIPT
        return ANALYSIS_SCRIPT if _PRINTS_AN_ANALYSIS.search(commands) else IR_SCRIPT

    def _in_llvms_format(
        self, note: Note, name: str, script: Path | None, function: str | None
    ) -> Draft:
        flags = f"--tool {_tool_of(name)} {note.flags}"
        options = read_options(flags, "".join(self._lines[note.line + 1 :]))
        runs = prefixes_by_run(self._commands, options.tool)
        layout = self._layout(runs)
        old = {subject: checks_in(lines) for subject, lines in by_subject(layout.blocks).items()}
        # The script would go by the flags alone, even where the checks ask for more.
        suits_the_flags = name != IR_SCRIPT or all(
            options.covering(old[subject]) == options for subject in filter(is_function, old)
        )
        if script and runs and suits_the_flags:
            return self._by_script(script, options)
        if name not in (IR_SCRIPT, ANALYSIS_SCRIPT):
            raise LitError(f"{name} wrote these checks, so they need a checkout of LLVM with it")
        if options.unsupported:
            raise LitError(
                f"UTC_ARGS has {options.unsupported[0]}, which only LLVM's {name} can follow"
            )
        if runs:
            recordings = taken_recordings(self._log.recordings, self._commands, options.tool)
            recordings = [each for each in recordings if each in self._recordings]
        else:
            recordings = self._recordings
            layout = self._layout([each.prefixes for each in recordings])
        names = [
            each
            for each, lines in layout.definitions.items()
            if (self._settings.replace_checks or lines.first not in layout.disabled)
            and (options.function in (None, each[1:]) or each in old or each == function)
        ]
        if name == ANALYSIS_SCRIPT:
            blocks = analysis_checks(recordings, options, names)
        else:
            blocks = ir_checks(recordings, options, names, old)
        runs = [each.prefixes for each in recordings]
        return Draft(layout, blocks, runs, self._lines[note.line], options, self._log.notes)

    def _by_script(self, script: Path, options: Options) -> Draft:
        runs = prefixes_by_run(self._commands, options.tool)
        layout = self._layout(runs)
        prefixes = {prefix for run in runs for prefix in run}
        written, warnings = run_script(script, self._test, layout, prefixes, self._settings)
        blocks = {slot: lines for slot, lines in written.blocks.items() if checks_in(lines)}
        remarks = [f"ran {script}", *warnings]
        return Draft(layout, blocks, runs, written.lines[0], options, remarks, True)

    def _in_our_format(self, function: str | None) -> Draft:
        recordings = self._recordings
        runs = [each.prefixes for each in recordings]
        layout = self._layout(runs)
        # Checks of an output that is no IR belong to no one function, so they stay or go together.
        of_ir = {prefix for e in recordings if has_functions(e.output) for prefix in e.prefixes}
        beside_code = (lines for slot, lines in layout.blocks.items() if not slot.is_at_end)
        written = {each.check.prefix for each in layout.hand_written}
        written.update(each.prefix for lines in beside_code for each in checks_in(lines))
        kept = set() if self._settings.replace_checks and not function else written - of_ir
        if kept:
            layout = self._layout(
                [[prefix for prefix in run if prefix not in kept] for run in runs]
            )
        blocks = strict_checks(recordings, layout, kept)
        runs = [run for run in runs if kept.isdisjoint(run)]
        return Draft(layout, blocks, runs, OWN_NOTE, None, self._log.notes)

    def _layout(self, runs: Sequence[Sequence[str]]) -> Layout:
        return Layout(self._module, {prefix for run in runs for prefix in run})

    @cached_property
    def _log(self) -> Log:
        try:
            return run_lit(self._test, self._settings, records=True)
        except TimeoutError as late:
            raise LitError(str(late)) from None

    @cached_property
    def _recordings(self) -> list[Recording]:
        """What each RUN line gives to a FileCheck that takes its checks from this test."""
        log = self._log
        result = result_of(log, self._module.source, 1)
        if result.status is Status.UNSUPPORTED:
            raise LitError("the test is unsupported here, so its RUN lines were not run")
        if result.failures and "XPASS: " not in log.text:
            raise RunError(result)
        recordings = [each for each in log.recordings if log.file in each.words]
        if not recordings:
            raise LitError("no RUN line gives its output to `FileCheck %s`")
        return recordings


def _tool_of(script: str) -> str:
    return "opt" if script in (IR_SCRIPT, ANALYSIS_SCRIPT) else "llc"
