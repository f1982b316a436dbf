"""`irls --extract`."""

import re
import sys

from irls.cli.commands import Invocation
from irls.cli.handlers.pipelines import report_errors
from irls.cli.inputs import files
from irls.cli.inputs.one_file import definition, only_path
from irls.cli.status import Status, UsageError, tell
from irls.explore.extraction import extract
from irls.explore.subject import for_llvm
from irls.llvm.verifier import Verifier
from irls.syntax.text import to_bytes


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    """An extract with errors is written too: that is how one cuts a faulty file down."""
    path, output = only_path(invocation), invocation.settings.output
    if not (names := re.findall(r'(?:"[^"]*"|[^,])+', invocation.operand)):
        raise UsageError("--extract takes the names of functions")
    module = files.read(path, verifier).module
    text = extract(module, [definition(name.strip(), module, path) for name in names])
    if output in (None, "-"):
        sys.stdout.buffer.write(to_bytes(text))
    else:
        files.write(output, to_bytes(text))
    if (
        verifier
        and not verifier.verify(for_llvm(text)).accepts
        and report_errors(module, path, verifier)
    ):
        tell(f"{path} has errors, and so has the extract")
        return Status.INPUT_HAS_ERRORS
    return Status.OK
