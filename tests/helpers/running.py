"""Running IR in the interpreter, in this process."""

import io
from typing import NamedTuple

from irls.execute.interpreter import Interpreter
from irls.execute.machine import Streams
from irls.execute.session import MAX_STEPS, run
from irls.ide.running import diagnostic_of, request_for
from irls.ir.module import Module
from irls.verify.diagnostic import Diagnostic
from tests.helpers.ir import diagnostics


class Ran(NamedTuple):
    status: int
    output: str
    result: str | None
    report: Diagnostic | None

    @property
    def behaviour(self):
        """As `tools.behaviour` gives it. A report is shown if the test fails."""
        return (self.status, self.output, *([self.report.message] if self.report else []))


def interpret(text, call=None, arguments=(), stdin="", max_steps=None, folder=None):
    module, output = Module.of(text), io.BytesIO()
    request = request_for(module, ["a.out", *arguments], call, max_steps)
    outcome = run(
        module, request, Streams(io.BytesIO(stdin.encode()), output, io.BytesIO(), folder)
    )
    report = outcome.stop and diagnostic_of(outcome.stop, request, module)
    return Ran(
        outcome.status, output.getvalue().decode(errors="surrogateescape"), outcome.result, report
    )


def interpret_valid(text, **options):
    """For IR that a test writes by hand."""
    assert [each.message for each in diagnostics(text) if each.is_error] == []
    return interpret(text, **options)


def idle_machine(text):
    return Interpreter(
        Module.of(text), Streams(io.BytesIO(), io.BytesIO(), io.BytesIO()), MAX_STEPS
    )
