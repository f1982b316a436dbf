"""A whole run with its output captured. The interpreter gets a process of its own to take over."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from irls.execute.machine import Streams
from irls.execute.session import run
from irls.execute.written_call import CallError
from irls.ide.running import diagnostic_of, request_for
from irls.ir.module import Module
from irls.support.serving import RequestError
from irls.support.tuning import tune_interpreter
from irls.support.worker import Worker
from irls.syntax.limits import RECURSION_LIMIT
from irls.verify.findings import Finding, finding_of


class Run(NamedTuple):
    #: As `irls --run` exits: the program's own status, or 124 to 126 if irls has stopped it.
    status: int
    stdout: bytes
    stderr: bytes
    #: What the call has returned, such as `i8 -128`. None for a run of `@main`.
    result: str | None
    #: Where and why the program was stopped, if it was.
    fault: Finding | None


class RunRequest(NamedTuple):
    text: str
    #: All of `argv`. The first also names the file in a fault.
    arguments: Sequence[str]
    stdin: bytes
    call: str | None
    max_steps: int | None
    folder: str | None

    def carry_out(self) -> Run:
        """The module must be valid. Raises RequestError or NoAnswerError."""
        worker: Worker[object] = Worker("builtins:object")
        with closing(worker):
            return worker.ask(self, seconds=math.inf)

    def serve(self, _: object) -> Iterator[Run]:
        tune_interpreter(RECURSION_LIMIT)
        module, stdout, stderr = Module.of(self.text), io.BytesIO(), io.BytesIO()
        try:
            request = request_for(module, self.arguments, self.call, self.max_steps)
        except CallError as error:
            raise RequestError(str(error)) from None
        outcome = run(module, request, Streams(io.BytesIO(self.stdin), stdout, stderr, self.folder))
        fault = None
        if outcome.stop:
            diagnostic = diagnostic_of(outcome.stop, request, module)
            fault = finding_of(diagnostic, self.arguments[0], module.source)
        yield Run(outcome.status, stdout.getvalue(), stderr.getvalue(), outcome.result, fault)
