"""`irls --passes`."""

import difflib
import sys

from irls.cli import files
from irls.cli.commands import Invocation
from irls.cli.graph import deliver, only_path
from irls.cli.report import finding_of, print_finding, printable
from irls.cli.status import Status, UsageError, tell
from irls.ide.passes import PassError, PipelineError, preview_passes
from irls.llvm.judge import Judge
from irls.syntax.text import split_lines
from irls.verify.diagnose import diagnose


def run(invocation: Invocation, judge: Judge | None) -> Status:
    settings = invocation.settings
    path, pipeline = only_path(invocation), invocation.operand
    if settings.no_llvm and not settings.opt:
        raise UsageError("--passes needs LLVM: leave out --no-llvm, or name an opt with --opt")
    module = files.read(path, judge).module
    try:
        preview = preview_passes(module, pipeline, settings.opt, in_stages=settings.validate)
    except PipelineError as error:
        raise UsageError(printable(str(error))) from None
    except PassError as error:
        faults = [each for each in diagnose(module, judge) if each.is_error]
        if not faults:
            raise UsageError(printable(f"{path}: {error}")) from None
        for fault in faults:
            print_finding(finding_of(fault, path, module.source), sys.stderr)
        tell(f"{path}: LLVM runs passes only on a file with no errors")
        return Status.INPUT_HAS_ERRORS

    before, after = split_lines(preview.before), split_lines(preview.after)
    diff = "".join(difflib.unified_diff(before, after, path, f"{path} after {pipeline}"))
    deliver(diff, settings)
    if not diff:
        tell(f"{path}: {pipeline} changes nothing")
    if preview.note:
        tell(preview.note)
    if settings.validate and preview.stages:
        from irls.cli.validate import validate_stages

        return validate_stages(preview, path, settings)
    return Status.OK
