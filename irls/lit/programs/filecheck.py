"""The command line of our FileCheck. It reports as LLVM's does, so that one reader serves both."""

import re
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path

from irls.lit.filecheck import MalformedError, UnsupportedError
from irls.lit.filecheck.directives import (
    canonical,
    implicit_directives,
    read_directives,
)
from irls.lit.filecheck.matching import CheckFailedError, Matcher
from irls.lit.filecheck.options import read_options
from irls.lit.programs import give_up

PASSED, FAILED, MALFORMED = range(3)


def main() -> None:
    try:
        status, report = file_check(sys.argv[1:], sys.stdin.buffer.read)
    except UnsupportedError as what:
        give_up(f"{what} needs LLVM's FileCheck: the stand-in cannot judge it")
    sys.stderr.buffer.write(report.encode("latin-1", "replace"))
    sys.exit(status)


def file_check(words: list[str], read_input: Callable[[], bytes]) -> tuple[int, str]:
    """The exit status and what goes to standard error. Raises UnsupportedError."""
    options, unknown = read_options(words)
    if unknown or options.file in (None, "-"):
        raise UnsupportedError(unknown[0].partition("=")[0] if unknown else "this command line")
    try:
        variables = dict(map(_definition, options.definitions))
        directives = read_directives(canonical(Path(options.file).read_bytes(), options), options)
        implicit = implicit_directives(options)
        data = read_input() if options.input_file == "-" else Path(options.input_file).read_bytes()
    except MalformedError as error:
        place = f"{options.file}:{error.line}:1: " if error.line else ""
        return MALFORMED, f"{place}error: {error}\n"
    except OSError as error:
        return MALFORMED, f"error: could not open '{error.filename}': {error.strerror}\n"
    if not data and not options.allow_empty:
        return MALFORMED, "FileCheck error: '<stdin>' is empty.\n"
    text = canonical(data, options)
    matcher = Matcher(text, variables, options.enable_var_scope)
    reports = [_report(e, text, options.file) for e in matcher.failures(directives, implicit)]
    if not reports:
        return PASSED, ""
    lines = (f"{number}: {line} " for number, line in enumerate(text.split("\n"), 1))
    return FAILED, "\n".join([*reports, "<<<<<<", *lines, ">>>>>>", ""])


def _definition(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(\$?[A-Za-z_]\w*)=(.*)", text, re.ASCII)):
        raise UnsupportedError(f"-D{text}")
    return match[1], match[2].encode().decode("latin-1")


def _report(failure: CheckFailedError, text: str, file: str) -> str:
    directive, (start, end) = failure.directive, failure.span
    line, searched = text.count("\n", 0, start) + 1, text[start:end].split("\n")
    if directive.kind == "NEXT" and not failure.is_match and not searched[0]:
        line += 1
    elif directive.kind not in ("NEXT", "SAME") and not failure.is_match:
        wanted = re.sub(r"\[\[.*?\]\]|\{\{.*?\}\}", "", directive.text)
        line += searched.index(get_close_matches(wanted, searched, n=1, cutoff=0)[0])
    place = f"{file}:{directive.line}:1" if directive.line else "command line:1:1"
    note = "found here" if failure.is_match else "possible intended match here"
    return f"{place}: error: {failure}\n<stdin>:{line}:1: note: {note}"
