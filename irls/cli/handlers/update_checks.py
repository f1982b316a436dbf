"""`irls --update-checks`."""

import sys

from irls.cli.commands import Invocation
from irls.cli.handlers.test import case_of
from irls.cli.inputs import files
from irls.cli.inputs.one_file import chosen_function
from irls.cli.inputs.projects import settings_of
from irls.cli.output.delivery import deliver_change, paths_to_change
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, tell, tidy_up_when_terminated
from irls.lit import results
from irls.lit.drafts import RunError
from irls.lit.revision import HandWrittenError
from irls.lit.running import LitError
from irls.lit.updating import update_checks
from irls.settings.options import Settings
from irls.syntax.source import Source
from irls.verify.findings import finding_of, printable


def run(invocation: Invocation) -> Status:
    tidy_up_when_terminated()
    status = Status.OK
    for path in paths_to_change(invocation):
        try:
            outcome = _update(path, settings_of(invocation, path))
        except HandWrittenError as error:
            tell(f"{path}: nothing was written: {error}. --replace-checks replaces them.")
            outcome = Status.INPUT_HAS_ERRORS
        except LitError as error:
            tell(printable(f"irls: {path}: {error}"))
            outcome = Status.USAGE
        except UsageError as error:
            tell(f"irls: {error}")
            outcome = Status.USAGE
        status = max(status, outcome)
    return status


def _update(path: str, settings: Settings) -> Status:
    given = files.read(path, None)
    function = chosen_function(settings, given.module, path)
    try:
        update = update_checks(
            case_of(given), given.module, settings, function.name if function else None
        )
    except RunError as error:
        _report(error.result, path, given.module.source)
        tell(f"{path}: nothing was written")
        is_missing = error.result.status is results.Status.NOT_RUN
        return Status.USAGE if is_missing else Status.INPUT_HAS_ERRORS
    deliver_change(given, update.text, settings)
    for note in update.notes:
        tell(printable(f"{path}: {note}"))
    if update.spared:
        where = ", ".join(each or "the file" for each in update.spared)
        tell(printable(f"{path}: kept the hand-written checks of {where}; see --replace-checks"))
    if update.result.failures:
        _report(update.result, path, update.source)
        rest = ", perhaps in another function" if function else ""
        tell(f"{path}: the test fails with its new checks{rest}")
        return Status.INPUT_HAS_ERRORS
    return Status.OK


def _report(result: results.Result, path: str, source: Source) -> None:
    for failure in result.failures:
        print_finding(finding_of(failure.diagnostic, path, source), sys.stderr)
