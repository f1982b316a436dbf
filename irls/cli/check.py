"""`irls --check`."""

import sys
from collections import Counter
from functools import partial

from irls.cli import files
from irls.cli.batch import Failure, each_file
from irls.cli.commands import Invocation
from irls.cli.formats import FORMATS
from irls.cli.report import Finding, finding_of, print_finding
from irls.cli.status import Status, plural, tell
from irls.llvm.judge import Judge
from irls.verify.diagnose import diagnose


def run(invocation: Invocation, judge: Judge | None) -> Status:
    settings = invocation.settings
    status = Status.OK
    checked = 0
    found: list[Finding] = []
    paths = list(files.expand(invocation.paths))
    for result in each_file(paths, partial(_check, settings.ignore), settings, judge):
        if isinstance(result, Failure):
            tell(f"irls: {result}")
            status = max(status, result.status)
            continue
        checked += 1
        found += result
        for finding in result if settings.format == "text" else ():
            print_finding(finding, sys.stdout)
    if settings.format != "text":
        sys.stdout.write(FORMATS[settings.format](found))

    counts = Counter(finding.severity for finding in found)
    totals = f"{plural(counts['error'], 'error')}, {plural(counts['warning'], 'warning')}"
    sys.stdout.flush()
    tell(f"Checked {plural(checked, 'file')}: {totals}.")
    if any(finding.code == "limit" for finding in found):
        status = max(status, Status.USAGE)
    failed = counts["error"] or (settings.strict and counts["warning"])
    return max(status, Status.INPUT_HAS_ERRORS if failed else Status.OK)


def _check(ignored: tuple[str, ...], path: str, judge: Judge | None) -> list[Finding]:
    given = files.read(path, judge)
    found = [*given.warnings, *diagnose(given.module, judge)]
    return [
        finding_of(each, path, given.module.source) for each in found if each.code not in ignored
    ]
