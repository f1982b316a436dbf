"""`irls --cfg`."""

import sys

from irls.cli import files
from irls.cli.commands import Invocation
from irls.cli.naming import definition
from irls.cli.sites import query_for
from irls.cli.status import Status, UsageError, plural, tell
from irls.ide.graph.dot import to_dot
from irls.ide.graph.model import graph_of
from irls.llvm.judge import Judge
from irls.settings.options import Settings
from irls.verify.diagnose import diagnose


def run(invocation: Invocation, judge: Judge | None) -> Status:
    settings = invocation.settings
    path = only_path(invocation)
    module = files.read(path, judge).module
    function = definition(invocation.operand, module, path)
    query = query_for(module, diagnose(module, judge), settings)
    deliver(to_dot(graph_of(function, query)), settings)
    if errors := sum(each.is_error for each in query.diagnostics):
        tell(f"{path} has {plural(errors, 'error')}; see irls --check.")
        return Status.INPUT_HAS_ERRORS
    return Status.OK


def only_path(invocation: Invocation) -> str:
    """For the commands that show something about one file."""
    paths = list(files.expand(invocation.paths))
    if len(paths) != 1:
        raise UsageError(f"{invocation.command.flag} takes one file")
    return paths[0]


def deliver(text: str, settings: Settings) -> None:
    if settings.output in (None, "-"):
        sys.stdout.buffer.write(text.encode())
    else:
        files.write(settings.output, text.encode())
