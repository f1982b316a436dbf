"""Writing a test's CHECK lines from what its RUN lines print."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from irls.ir.module import Module
from irls.lit.layout import NOTE, Layout
from irls.lit.results import Result, Status, result_of, run_test
from irls.lit.running import DEFAULT_SECONDS, Case, LitError, run_lit
from irls.lit.suites import build_runner, update_script
from irls.lit.toolbox import Toolbox
from irls.lit.writing import HandWrittenError, Writer
from irls.settings.options import Settings
from irls.support.process import NoAnswerError, run
from irls.syntax.filecheck import read_lit_test
from irls.syntax.names import bare_name
from irls.syntax.source import Source
from irls.syntax.text import abbreviate, from_bytes, to_bytes

NO_RUN_LINE = (
    "there is no RUN line. Add one such as ; RUN: opt -S -passes=instcombine < %s | FileCheck %s"
)
_LLC = re.compile(r"(?<![-\w])(?:llc|%llc_dwarf)\b")


class RunError(LitError):
    """The RUN lines fail even before FileCheck."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.failures[0].diagnostic.message)
        self.result = result


class Update(NamedTuple):
    text: str
    notes: Sequence[str]
    #: The functions whose hand-written checks have stayed, and None for those outside any.
    spared: Sequence[str | None] = ()
    #: How the test goes with its new checks, if irls wrote them.
    result: Result | None = None
    #: The text, as the places of that result know it.
    source: Source | None = None


def update_checks(
    test: Case, module: Module, settings: Settings, function: str | None = None
) -> Update:
    """`module` is that of the test's text. Raises LitError."""
    commands = "\n".join(read_lit_test(module.source).commands)
    if not commands:
        raise LitError(NO_RUN_LINE)
    is_llc = bool(_LLC.search(commands)) and not re.search(r"\bopt\b.* -S\b", commands)
    name = "update_llc_test_checks.py" if is_llc else "update_test_checks.py"
    if test.path and (script := update_script(test.path, name)):
        return _by_script(script, test, module, settings, function)
    if is_llc:
        raise LitError(f"checks for llc need a checkout of LLVM, with its {name}")
    try:
        log = run_lit(test, settings, records=True)
    except TimeoutError as late:
        raise LitError(str(late)) from None
    before = result_of(log, module.source, 1)
    if before.status is Status.UNSUPPORTED:
        raise LitError("the test is unsupported here, so its RUN lines were not run")
    if before.failures and "XPASS: " not in log.text:
        raise RunError(before)
    recordings = [each for each in log.recordings if log.file in each.words]
    if not recordings:
        raise LitError("no RUN line gives its output to `FileCheck %s`")
    text, notes, spared = Writer(module, recordings, function, settings.replace_checks).write()
    source = Source.of(text)
    result = run_test(test._replace(text=text), source, settings)
    if spared and result.failures and not run_test(test, module.source, settings).failures:
        raise HandWrittenError("new checks would get in the way of the hand-written ones")
    return Update(text, [*log.notes, *notes], spared, result, source)


def _by_script(
    script: Path, test: Case, module: Module, settings: Settings, function: str | None
) -> Update:
    """It changes a file in place, so it gets a copy, with links to the files beside the test."""
    assert test.path
    layout = Layout(module, read_lit_test(module.source).prefixes)
    by_hand = (e for e in layout.checks if not e.is_generated and function in (None, e.owner))
    is_the_scripts = layout.has_note and NOTE not in layout.lines[0]
    if any(by_hand) and not (is_the_scripts or settings.replace_checks):
        raise HandWrittenError("the checks are hand-written")
    runner = build_runner(test.path, settings.tools)
    path = Toolbox.of(settings.tools or (runner and runner.parent), settings.opt).path
    with tempfile.TemporaryDirectory(prefix="irls-") as folder:
        copy = Path(folder, test.path.name)
        text = test.text.replace("\r\n", "\n").removeprefix(f"{NOTE}\n")
        copy.write_bytes(to_bytes(text))
        for other in test.path.parent.iterdir() if re.search(r"%[Sp]\b", text) else ():
            if other.name != copy.name:
                Path(folder, other.name).symlink_to(other)
        only = ["--function", bare_name(function)] if function else []
        try:
            done = run(
                [sys.executable, "-B", str(script), *only, str(copy)],
                seconds=settings.timeout or DEFAULT_SECONDS,
                environment=os.environ | {"PATH": path, "TMPDIR": folder},
                own_group=True,
            )
        except NoAnswerError as error:
            raise LitError(f"{script} {error}") from None
        said = done.errors.replace(str(copy), str(test.path)).strip().splitlines()
        if done.status:
            raise LitError(f"{script.name} failed: {abbreviate(''.join(said[-1:]), 300)}")
        text = from_bytes(copy.read_bytes()).replace("\n", module.source.newline)
    return Update(text, [f"ran {script}", *said])
