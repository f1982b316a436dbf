"""`irls --check`."""

import json
import sys
from argparse import Namespace
from collections import Counter

from irls.cli import files
from irls.cli.report import Finding, finding_of, print_finding
from irls.cli.status import Status, UsageError, plural, tell
from irls.verify.diagnose import diagnose
from irls.verify.llvm.judge import Judge


def run(arguments: Namespace, judge: Judge | None) -> Status:
    status = Status.OK
    checked = 0
    found: list[Finding] = []
    for path in files.expand(arguments.paths):
        try:
            findings = _check(path, judge, arguments.ignore)
        except UsageError as error:
            tell(f"irls: {error}")
            status = Status.USAGE
            continue
        checked += 1
        found += findings
        for finding in findings if arguments.format == "text" else ():
            print_finding(finding, sys.stdout)
    if arguments.format == "json":
        print(json.dumps({"diagnostics": [each.as_json() for each in found]}, indent=2))

    counts = Counter(finding.severity for finding in found)
    totals = f"{plural(counts['error'], 'error')}, {plural(counts['warning'], 'warning')}"
    sys.stdout.flush()
    tell(f"Checked {plural(checked, 'file')}: {totals}.")
    failed = counts["error"] or (arguments.strict and counts["warning"])
    return max(status, Status.INPUT_HAS_ERRORS if failed else Status.OK)


def _check(path: str, judge: Judge | None, ignored: list[str]) -> list[Finding]:
    module = files.read(path, judge).module
    found = diagnose(module, judge)
    return [finding_of(each, path, module.source) for each in found if each.code not in ignored]
