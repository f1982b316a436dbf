"""`irls --check`."""

import sys
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.inputs.batch import each_file
from irls.cli.inputs.jobs import Failure
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, plural, tell
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.settings.options import Settings
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic
from irls.verify.findings import Finding, finding_of
from irls.verify.inputs import Input
from irls.verify.silencing import expects_errors, not_silenced


class _Checked(NamedTuple):
    findings: list[Finding]
    #: With `--fix`: the input, its new text, and the number of fixes.
    fixed: tuple[Input, str, int] | None


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    settings = invocation.settings
    status = Status.OK
    checked = 0
    found: list[Finding] = []
    paths = list(files.expand(invocation.paths))
    # Then standard output has the fixed text, or a patch.
    report = sys.stderr if settings.fix and (settings.diff or "-" in paths) else sys.stdout
    for result in each_file(invocation, paths, _check, verifier, can_be_sent=not settings.fix):
        if isinstance(result, Failure):
            tell(f"irls: {result}")
            status = max(status, result.status)
            continue
        checked += 1
        found += result.findings
        if result.fixed:
            status = max(status, _deliver(*result.fixed, settings))
        for finding in result.findings if settings.format == "text" else ():
            print_finding(finding, report)
    if settings.format != "text":
        from irls.cli.output.formats import FORMATS

        report.write(FORMATS[settings.format](found))

    counts = Counter(finding.severity for finding in found)
    totals = f"{plural(counts['error'], 'error')}, {plural(counts['warning'], 'warning')}"
    sys.stdout.flush()
    tell(f"Checked {plural(checked, 'file')}: {totals}.")
    if any(finding.code == "limit" for finding in found):
        status = max(status, Status.USAGE)
    failed = counts["error"] or (settings.strict and counts["warning"])
    return max(status, Status.INPUT_HAS_ERRORS if failed else Status.OK)


def _check(settings: Settings, path: str, verifier: Verifier | None) -> _Checked:
    def wanted(found: list[Diagnostic], module: Module) -> list[Diagnostic]:
        if found and settings.expect_failures and expects_errors(module.source):
            found = [each for each in found if not each.is_error]
        return not_silenced(found, module.source, settings.ignore)

    given = result = files.read(path, verifier)
    fixed = None
    if settings.fix and not given.is_bitcode:
        from irls.ide.fixes.everything import fix_everything

        (module, diagnostics), count = fix_everything(given.module, verifier, wanted)
        result, fixed = given._replace(module=module), (given, module.source.text, count)
    else:
        diagnostics = diagnose(given.module, verifier)
    found = wanted([*result.warnings, *diagnostics], result.module)
    return _Checked([finding_of(each, path, result.module.source) for each in found], fixed)


def _deliver(given: Input, text: str, count: int, settings: Settings) -> Status:
    from irls.cli.output.delivery import deliver_change

    try:
        deliver_change(given, text, replace(settings, in_place=given.path != "-"))
    except UsageError as error:
        tell(f"irls: {error}")
        return Status.USAGE
    if count:
        tell(f"{given.path}: {count} {'to fix' if settings.diff else 'fixed'}")
    return Status.OK
