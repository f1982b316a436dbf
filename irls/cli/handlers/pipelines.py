"""What the commands that follow a function through LLVM have in common."""

import json
import sys
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.inputs.one_file import chosen_function, deliver, only_path
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, tell, tidy_up_when_terminated
from irls.explore.errors import CrashError, ExploreError, UnreadableError
from irls.ir.function import Function
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.settings.options import Settings
from irls.verify.findings import finding_of, printable


class Request(NamedTuple):
    path: str
    module: Module
    function: Function | None
    operand: str
    settings: Settings

    def deliver_json(self, **fields: object) -> None:
        deliver(json.dumps(fields, indent=2) + "\n", self.settings)


def explore(
    invocation: Invocation, verifier: Verifier | None, work: Callable[[Request], Status]
) -> Status:
    """The file is checked only if LLVM cannot read what it is given."""
    settings, flag, path = invocation.settings, invocation.command.flag, only_path(invocation)
    if settings.no_llvm and not settings.opt:
        other = ", or name an opt with --opt" if "opt" in invocation.command.options else ""
        raise UsageError(f"{flag} needs LLVM: leave out --no-llvm{other}")
    tidy_up_when_terminated()
    module = files.read(path, verifier).module
    function = chosen_function(settings, module, path)
    try:
        return work(Request(path, module, function, invocation.operand, settings))
    except (UnreadableError, CrashError) as error:
        if report_errors(module, path, verifier):
            tell(f"{path}: {flag} works only on a file with no errors")
            return Status.INPUT_HAS_ERRORS
        raise UsageError(printable(f"{path}: {error}{_offer(error)}")) from None
    except ExploreError as error:
        raise UsageError(printable(str(error))) from None


def report_errors(module: Module, path: str, verifier: Verifier | None) -> bool:
    """Returns whether there were any."""
    from irls.verify.diagnose import diagnose

    faults = [each for each in diagnose(module, verifier) if each.is_error]
    for fault in faults:
        print_finding(finding_of(fault, path, module.source), sys.stderr)
    return bool(faults)


def _offer(error: ExploreError) -> str:
    if not isinstance(error, CrashError) or error.test is None:
        return ""
    with tempfile.NamedTemporaryFile(prefix="irls-crash-", suffix=".ll", delete=False) as kept:
        kept.write(error.test.encode())
    return f". Its input is in {kept.name}"
