"""`irls --test`."""

import sys
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.inputs.batch import each_file
from irls.cli.inputs.jobs import Failure
from irls.cli.output.formats import as_json
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, tell, tell_counts, tidy_up_when_terminated
from irls.lit import results
from irls.lit.running import Case
from irls.settings.options import Settings
from irls.verify.findings import Finding, finding_of, printable
from irls.verify.inputs import Input

_STATUSES = {results.Status.FAILED: Status.INPUT_HAS_ERRORS, results.Status.NOT_RUN: Status.USAGE}

Outcome = tuple[results.Result, list[Finding]]


def run(invocation: Invocation) -> Status:
    settings, status = invocation.settings, Status.OK
    tidy_up_when_terminated()
    paths, work = list(files.expand(invocation.paths)), partial(_test, invocation.paths)
    findings, tests, notes = list[Finding](), list[dict[str, object]](), dict[str, None]()
    counts = Counter[str]()
    with closing(each_file(invocation, paths, work, None, starts_programs=True)) as outcomes:
        for path, outcome in zip(paths, outcomes, strict=True):
            if isinstance(outcome, Failure):
                tell(f"irls: {outcome}")
                status = max(status, outcome.status)
            elif outcome:
                result, found = outcome
                status = max(status, _STATUSES.get(result.status, Status.OK))
                counts[result.status] += 1
                findings += found
                notes |= dict.fromkeys(result.notes)
                tests.append({"file": path, "status": result.status, "output": result.output})
                for finding in found if settings.format == "text" else ():
                    print_finding(finding, sys.stdout)
    if settings.format == "json":
        sys.stdout.write(as_json(findings, tests=tests))
    sys.stdout.flush()
    for note in notes:
        tell(printable(f"irls: {note}"))
    if counts:
        tell_counts("test", {each: counts[each] for each in results.Status})
    elif status is Status.OK:
        raise UsageError("no file has a RUN line")
    return status


def case_of(given: Input) -> Case:
    return Case(None if given.path == "-" else Path(given.path).resolve(), given.module.source.text)


def _test(named: list[str], settings: Settings, path: str, _: object) -> Outcome | None:
    """In a folder, a file without a RUN line is an input of other tests."""
    if path.endswith(".bc") and path not in named:
        return None
    given = files.read(path, None)
    test, source = case_of(given), given.module.source
    if "RUN:" not in test.text:
        if path in named:
            raise UsageError(f"{path}: there is no RUN line")
        return None
    result = results.run_test(test, source, settings)
    return result, [finding_of(each.diagnostic, path, source) for each in result.failures]
