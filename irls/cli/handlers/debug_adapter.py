"""`irls --debug-adapter`."""

import io
import os
from contextlib import suppress
from typing import NoReturn

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, tell
from irls.debugger.adapter import Adapter
from irls.debugger.wire import FramingError, RequestError
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.support.stdio import take_input, take_output
from irls.verify.diagnostic import Diagnostic
from irls.verify.findings import finding_of


class _Files:
    def __init__(self, verifier: Verifier | None) -> None:
        self.verifier = verifier

    def read(self, path: str) -> tuple[Module, bool]:
        try:
            found = files.read(path, self.verifier)
        except UsageError as error:
            raise RequestError(str(error)) from None
        return found.module, found.is_bitcode

    def report(self, diagnostic: Diagnostic, path: str, module: Module) -> str:
        text = io.StringIO()
        print_finding(finding_of(diagnostic, path, module.source), text)
        return text.getvalue()


def run(invocation: Invocation, verifier: Verifier | None) -> NoReturn:
    status = Status.OK
    try:
        with suppress(BrokenPipeError):  # The client has gone.
            Adapter(take_output(), _Files(verifier)).serve(take_input())
    except FramingError as error:
        tell(f"irls: {error}")
        status = Status.USAGE
    if verifier:
        verifier.close()
    os._exit(status)  # The program's thread may be running, or waiting deep in its stack.
