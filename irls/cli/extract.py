"""`irls --extract`."""

import re
import sys

from irls.cli import files
from irls.cli.commands import Invocation
from irls.cli.exploring import report_errors
from irls.cli.one_file import definition, only_path
from irls.cli.status import Status, UsageError, tell
from irls.explore.extraction import extract
from irls.explore.subject import for_llvm
from irls.llvm.judge import Judge
from irls.syntax.text import to_bytes


def run(invocation: Invocation, judge: Judge | None) -> Status:
    """An extract with errors is written too: that is how one cuts a faulty file down."""
    path, output = only_path(invocation), invocation.settings.output
    if not (names := re.findall(r'(?:"[^"]*"|[^,])+', invocation.operand)):
        raise UsageError("--extract takes the names of functions")
    module = files.read(path, judge).module
    text = extract(module, [definition(name.strip(), module, path) for name in names])
    if output in (None, "-"):
        sys.stdout.buffer.write(to_bytes(text))
    else:
        files.write(output, to_bytes(text))
    if judge and not judge.judge(for_llvm(text)).accepts and report_errors(module, path, judge):
        tell(f"{path} has errors, and so has the extract")
        return Status.INPUT_HAS_ERRORS
    return Status.OK
