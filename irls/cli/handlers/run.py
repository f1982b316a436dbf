"""`irls --run`."""

import io
import os
import sys

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.inputs.one_file import only_path
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, tell
from irls.execute.machine import Streams
from irls.execute.session import Outcome, Request
from irls.execute.session import run as run_module
from irls.execute.tracer import Tracer
from irls.execute.written_call import CallError
from irls.ide.running import diagnostic_of, notes_of, request_for
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.verify.diagnose import diagnose
from irls.verify.findings import finding_of, locate, printable


def run(invocation: Invocation, verifier: Verifier | None) -> int:
    settings, path = invocation.settings, only_path(invocation)
    if settings.native and (settings.trace or settings.max_steps or settings.files):
        raise UsageError("--native has no --trace, --max-steps or --files, for it checks nothing")
    if settings.files is not None and not os.path.isdir(settings.files):
        raise UsageError(printable(f"--files: {settings.files} is not a folder"))
    module = files.read(path, verifier).module
    if faults := [each for each in diagnose(module, verifier, lints=False) if each.is_error]:
        for fault in faults:
            print_finding(finding_of(fault, path, module.source), sys.stderr)
        tell(f"{path}: only a file with no errors can be run")
        return Status.INPUT_HAS_ERRORS
    if verifier:
        verifier.close()
    try:
        request = request_for(
            module, [path, *invocation.arguments], settings.call, settings.max_steps
        )
    except CallError as error:
        raise UsageError(printable(f"{path}: {error}")) from None
    if settings.native:
        from irls.cli.handlers import native

        return native.run(module, request, path)
    tracer = Tracer(_trace) if settings.trace else None
    given = sys.stdin.buffer if sys.stdin else io.BytesIO()  # It is None if it was closed.
    streams = Streams(given, sys.stdout.buffer, sys.stderr.buffer, settings.files)
    outcome = run_module(module, request, streams, tracer)
    if tracer:
        tracer.flush()
    _report(outcome, request, path, module)
    return outcome.status


def _trace(line: str) -> None:
    sys.stdout.flush()
    tell(printable(line))


def _report(outcome: Outcome, request: Request, path: str, module: Module) -> None:
    if outcome.result:
        print(printable(outcome.result), flush=True)
    for note in notes_of(outcome.origins, module):
        tell(printable(f"{locate(note.place, path, module.source)}: note: {note.message}"))
    if outcome.stop:
        diagnostic = diagnostic_of(outcome.stop, request, module)
        print_finding(finding_of(diagnostic, path, module.source), sys.stderr)
