"""How a test has gone, with each failure on its own line."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import NamedTuple

from irls.lit.running import Case, LitError, Log, run_lit
from irls.lit.toolbox import Toolbox
from irls.settings.options import Settings
from irls.syntax.outline import Place
from irls.syntax.source import Source
from irls.syntax.text import abbreviate
from irls.verify.diagnostic import Diagnostic, error

CHECK_FAILED, RUN_FAILED = "check-failed", "run-failed"

_CODE = re.compile(
    r"^(PASS|FLAKYPASS|XFAIL|UNSUPPORTED|XPASS|FAIL|TIMEOUT|UNRESOLVED): ", re.MULTILINE
)
_FRAME = re.compile(r"^# \|[ ]?", re.MULTILINE)
_RUN_LINE = re.compile(r"RUN: at line (\d+)")
_DUMP = re.compile(r"^<<<<<<\n(.*?)^>>>>>>", re.MULTILINE | re.DOTALL)
_DUMPED = re.compile(r"^ *\d+: ?(.*?) ?$", re.MULTILINE)
#: What FileCheck says of its input, the most telling first.
_POINTERS = (
    r":(\d+):\d+: note: possible intended match here",
    r":(\d+):\d+: note: (?:found here|'next' match was here|match was here)",
    r":(\d+):\d+: note: scanning from here",
)
_NOT_FOUND = re.compile(r"""'?([^\s':]+)'?: (?:command )?not found""")
_EXECUTED = re.compile(r"^# executed command: (.*)", re.MULTILINE)
_FAILED_COMMAND = re.compile(
    r"^# executed command: (?P<command>.*)\n(?P<said>(?:(?!# executed command).*\n)*?)"
    r"# error: command failed with exit status: (?P<status>-?\w+)",
    re.MULTILINE,
)


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    EXPECTED_FAILURE = "failed as expected"
    UNSUPPORTED = "unsupported"
    #: Such as for want of a tool.
    NOT_RUN = "could not run"


_STATUSES = {
    "PASS": Status.PASSED,
    "FLAKYPASS": Status.PASSED,
    "XFAIL": Status.EXPECTED_FAILURE,
    "UNSUPPORTED": Status.UNSUPPORTED,
}


class Failure(NamedTuple):
    diagnostic: Diagnostic
    #: The line of the output that is nearest to a failed check, from 1.
    output_line: int | None = None


class Result(NamedTuple):
    status: Status
    failures: Sequence[Failure] = ()
    #: What the FileCheck that failed was given, or else what lit said.
    output: str = ""
    notes: Sequence[str] = ()
    #: The RUN line at which lit stopped, from 1.
    run_line: int | None = None


def run_test(test: Case, source: Source, settings: Settings, line: int | None = None) -> Result:
    """`source` is that of the test's text. `line` picks one RUN line, from 1."""
    first = line or test.text.count("\n", 0, test.text.find("RUN:")) + 1
    try:
        return result_of(run_lit(test, settings, line), source, first)
    except (LitError, TimeoutError) as trouble:
        status = Status.NOT_RUN if isinstance(trouble, LitError) else Status.FAILED
        return Result(status, [Failure(error(_line(first, source), RUN_FAILED, str(trouble)))])


def result_of(log: Log, source: Source, first_line: int) -> Result:
    code = match[1] if (match := _CODE.search(log.text)) else None
    if status := _STATUSES.get(code or ""):
        return Result(status, notes=log.notes)
    text = _FRAME.sub("", log.text)
    reached = [int(each) for each in _RUN_LINE.findall(text)]
    at = _line(reached[-1] if reached else first_line, source)
    dump = _DUMP.search(text)
    output = "".join(f"{line}\n" for line in _DUMPED.findall(dump[1])) if dump else ""
    text = _DUMP.sub("", text)
    status, failures = Status.FAILED, list(_failed_checks(text, log.file, output, source))
    reason: str | None
    if missing := _NOT_FOUND.search(text) if "Exit Code: 127" in text else None:
        status, reason = (
            Status.NOT_RUN,
            f"{missing[1]} is not installed; name its folder with --tools",
        )
    elif code == "XPASS":
        reason = "the test passes, though XFAIL expects it to fail"
    elif code in (None, "UNRESOLVED"):
        status, reason = Status.FAILED if code else Status.NOT_RUN, f"lit: {_last_words(text)}"
    else:
        reason = _failed_command(text, log.toolbox, has_cause=bool(failures))
    if reason:
        failures.insert(0, Failure(error(at, RUN_FAILED, reason)))
    run_line = reached[-1] if reached and code != "XPASS" else None
    notes = [*log.notes, *([] if reason else _programs_used(text, log.toolbox))]
    return Result(status, failures, output or text, notes, run_line)


def _programs_used(text: str, toolbox: Toolbox) -> Iterator[str]:
    """A check often fails only because the tools are of another version than its author's."""
    for name in dict.fromkeys(map(_program_of, _EXECUTED.findall(text))):
        if name not in toolbox.stand_ins and (program := toolbox.describe(name)):
            yield f"{name} is {program}"


def _program_of(command: str) -> str:
    words = [word for word in command.split() if word not in ("not", "--crash")]
    return PureWindowsPath(words[0].strip("'\"")).name.removesuffix(".exe") if words else "not"


def _failed_checks(text: str, file: str, output: str, source: Source) -> Iterator[Failure]:
    lines = output.splitlines()
    name = re.escape(PureWindowsPath(file).name)
    heading = rf"^(?:{re.escape(file)}|\S*[/\\]{name}):(\d+):(?:\d+:)? error: (.*)"
    parts = re.split(heading, text, flags=re.MULTILINE)
    for number, message, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        pointer = next(filter(None, (re.search(each, rest) for each in _POINTERS)), None)
        nearest = int(pointer[1]) if pointer else None
        if pointer and nearest and "scanning" in pointer[0] and "-NEXT" in message:
            nearest += 1  # It scans from the end of the line before.
        if nearest and nearest <= len(lines):
            message += f". Line {nearest} of the output is: {abbreviate(lines[nearest - 1], 200)}"
        yield Failure(error(_line(int(number), source), CHECK_FAILED, message), nearest)


def _failed_command(text: str, toolbox: Toolbox, has_cause: bool) -> str | None:
    """The first of a pipeline that failed, unless that is FileCheck and it has said why."""
    for match in _FAILED_COMMAND.finditer(text):
        program = _program_of(match["command"])
        if program == "FileCheck" and has_cause:
            return None
        which = f" ({described})" if (described := toolbox.describe(program)) else ""
        if match["command"].startswith("not "):
            return f"{program} did not fail as `not` expects{which}"
        said = [each for each in match["said"].splitlines() if each.strip() and each[0] != "#"]
        cause = next(
            (each for each in said if re.search("error|ERROR|Assertion", each)),
            said[0] if said else "",
        )
        failure = f"{program} failed with exit status {match['status']}"
        return f"{failure}: {abbreviate(cause, 300)}{which}" if cause else failure + which
    return None if has_cause else f"the RUN line failed: {_last_words(text)}"


def _last_words(text: str) -> str:
    said = re.split(r"^\*{20}$", text, flags=re.MULTILINE)[0]
    lines = [each for each in said.splitlines() if each.strip("-* ") and not each.startswith("**")]
    return abbreviate(lines[-1], 300) if lines else "it printed nothing"


def _line(number: int, source: Source) -> Place:
    """Its words, without the comment's mark."""
    text, start = source.line_text(number - 1), source.line_start(number - 1)
    return source.place_at(start + len(text) - len(text.lstrip("; \t")), start + len(text.rstrip()))
