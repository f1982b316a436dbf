"""One test through LLVM's own lit: a build's `llvm-lit`, or else the package."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from irls.lit.builds import Build
from irls.lit.programs import BEYOND, RECORDS
from irls.lit.suites import build_runner, configuration_of
from irls.lit.toolbox import STAND_INS, Toolbox, own_program
from irls.settings.options import Settings
from irls.support.process import LateError, StartError, as_text, describe_death, run
from irls.support.scratch import scratch_folder
from irls.syntax.text import split_lines, to_bytes

DEFAULT_SECONDS = 60.0
#: Then a failed FileCheck prints all that it was given.
_VARIABLES = {"FILECHECK_OPTS": "--dump-input-filter=all", "PYTHONIOENCODING": "utf-8"}
_LIT = own_program("runner")
_CONDITION = re.compile("REQUIRES:|UNSUPPORTED:|XFAIL:|%if")
#: What lit's shell would take for more than a part of a path.
_NEEDS_QUOTES = re.compile(rf"[^-\w./+@=,~:{re.escape(os.sep)}]")
_RUN = re.compile(r"RUN:")
#: A RUN line that later ones may depend on.
_PREPARES = re.compile(r"%\{?/?[tT]|\b(?:cd|export|mkdir|split-file)\b")


class LitError(Exception):
    """The test could not be run. The message is for the user."""


class Case(NamedTuple):
    #: Where it is saved, if anywhere.
    path: Path | None
    text: str

    @property
    def is_saved(self) -> bool:
        """Line endings aside."""
        if self.path is None or not self.path.is_file():
            return False
        return self.path.read_bytes().splitlines() == to_bytes(self.text).splitlines()


class Recording(NamedTuple):
    """What one call of FileCheck was given."""

    prefixes: list[str]
    words: list[str]
    output: str


class Log(NamedTuple):
    """What lit has printed. `file` is the name that the test has there."""

    text: str
    file: str
    toolbox: Toolbox
    #: Which programs ran it, where that is not plain.
    notes: Sequence[str] = ()
    recordings: Sequence[Recording] = ()


def toolbox_for(test: Case, settings: Settings) -> Toolbox:
    runner = _runner_for(test, settings)
    return Toolbox.of(settings.tools or (runner and runner.parent), settings.opt, test.text)


def _runner_for(test: Case, settings: Settings) -> Path | None:
    """A build's `llvm-lit`, if the test belongs to one."""
    tools = settings.tools and os.path.expanduser(settings.tools)
    if tools and not os.path.isdir(tools):
        raise LitError(f"{tools}: no such folder of tools")
    return test.path and build_runner(test.path, tools)


def run_lit(test: Case, settings: Settings, line: int | None = None, records: bool = False) -> Log:
    """`line` picks one RUN line, from 1. With `records`, no FileCheck runs. Raises LitError."""
    runner, toolbox = _runner_for(test, settings), toolbox_for(test, settings)
    if runner and test.is_saved and not records:
        is_program = os.access(runner, os.X_OK) and runner.suffix != ".py"
        command = [str(runner)] if is_program else [sys.executable, str(runner)]
        with scratch_folder() as scratch:
            variables = _VARIABLES | {"TMPDIR": str(scratch)}
            text = _run([*command, "-v", str(test.path)], settings, os.environ | variables)
        return Log(text, str(test.path), toolbox, [f"ran with {runner}"])
    test = test._replace(text=_only(line, test.text)) if line else test
    own = None if runner or test.path is None else configuration_of(test.path)
    log = _run_package(test, own, toolbox, settings, records)
    if own and re.search(r"unable to parse config file|: fatal: ", log.text):
        log = _run_package(test, None, toolbox, settings, records)
        return log._replace(notes=[f"ran without {own}, which needs a build", *log.notes])
    return log


def _run_package(
    test: Case, own: Path | None, toolbox: Toolbox, settings: Settings, records: bool
) -> Log:
    with scratch_folder() as scratch:
        kept, suite, temporary = (scratch / each for each in ("records", "suite", "tmp"))
        for folder in (kept, suite, temporary):
            folder.mkdir()
        file, beside = _placed(test, scratch)
        source = own.parent if own and file == test.path else file.parent
        recorder = {"FileCheck": own_program("recorder")} if records else {}
        path = toolbox.with_scripts(scratch / "bin", recorder)
        variables = _VARIABLES | {RECORDS: str(kept), "TMPDIR": str(temporary)}
        has_conditions = _CONDITION.search(test.text) or (beside / "lit.local.cfg").exists()
        given = {
            "own": own and str(own),
            "source": str(source),
            "folder": str(beside),
            "scratch": str(scratch / "out"),
            "quotes_folder": bool(_NEEDS_QUOTES.search(str(beside))),
            "quotes_scratch": bool(_NEEDS_QUOTES.search(str(scratch))),
            "suffix": file.suffix,
            "path": path,
            "first": path.split(os.pathsep)[: 2 if settings.tools else int(records)],
            "tools": os.path.dirname((toolbox.command("opt") or [""])[0]),
            "variables": variables,
            "build": tuple(toolbox.build if has_conditions else Build()),
        }
        (suite / "lit.cfg").write_text(
            "from irls.lit.programs.configuration import configure\n"
            f"configure(config, lit_config, {given!a})\n"
        )
        # lit reads a path below a configuration as a path below that suite's sources.
        named = suite / file.relative_to(source)
        text = _run([*_LIT, "-v", "-j1", str(named)], settings, os.environ | variables)
        if (kept / BEYOND).exists():
            raise LitError((kept / BEYOND).read_text("utf-8"))
        recordings = [Recording(**json.loads(each.read_text())) for each in sorted(kept.iterdir())]
    notes = [
        f"{reason}, so {STAND_INS[name]} stood in"
        for name, reason in toolbox.stand_ins.items()
        if re.search(rf"RUN:.*\b{name}\b", test.text)
    ]
    return Log(text, str(file), toolbox, notes, recordings)


def _placed(test: Case, scratch: Path) -> tuple[Path, Path]:
    """What `%s` and `%S` stand for. lit does not quote them, so a space would cut one in two."""
    # lit takes no lone CR for the end of a line.
    text = test.text if "\n" in test.text else test.text.replace("\r", "\n")
    if (
        test.path
        and test.is_saved
        and text == test.text
        and not _NEEDS_QUOTES.search(str(test.path))
    ):
        return test.path, test.path.parent
    copy = scratch / "copy" / _NEEDS_QUOTES.sub("_", test.path.name if test.path else "test.ll")
    copy.parent.mkdir()
    copy.write_bytes(to_bytes(text))
    beside = test.path.parent if test.path else Path.cwd()
    if sys.platform == "win32":  # There, links need a privilege.
        return copy, beside
    (scratch / "beside").symlink_to(beside)
    return copy, scratch / "beside"


def _run(command: list[str], settings: Settings, environment: dict[str, str]) -> str:
    seconds = settings.timeout or DEFAULT_SECONDS
    try:
        done = run(command, seconds=seconds, environment=environment)
    except LateError:
        raise TimeoutError(
            f"the test took more than {seconds:g} s; --timeout allows more"
        ) from None
    except StartError as error:
        raise LitError(f"lit {error}") from None
    if done.status < 0:
        raise LitError(
            f"lit {describe_death(done.status, '')} before the test had ended. "
            "If the machine ran out of memory, close other programs; then run the test again"
        )
    return as_text(done.output) + done.errors


def _only(chosen: int, text: str) -> str:
    """The other RUN lines become comments, except for earlier ones that set things up."""
    lines, commands, is_continued = split_lines(text), list[list[int]](), False
    for index, line in enumerate(lines):
        if _RUN.search(line):
            if not is_continued:
                commands.append([])
            commands[-1].append(index)
            is_continued = line.rstrip().endswith("\\")
    for command in commands:
        prepares = command[0] < chosen and _PREPARES.search("".join(lines[i] for i in command))
        for index in () if chosen - 1 in command or prepares else command:
            lines[index] = _RUN.sub("COM:", lines[index])
    return "".join(lines)
