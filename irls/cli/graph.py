"""`irls --cfg`."""

import difflib
import sys

from irls.cli import files
from irls.cli.commands import Invocation
from irls.cli.report import printable
from irls.cli.sites import query_for
from irls.cli.status import Status, UsageError, plural, tell
from irls.ide.graph.dot import to_dot
from irls.ide.graph.model import graph_of
from irls.ir.function import Function
from irls.ir.module import Module
from irls.llvm.judge import Judge
from irls.settings.options import Settings
from irls.syntax.names import canonical, spell
from irls.verify.diagnose import diagnose

_NAMES_SHOWN = 10


def run(invocation: Invocation, judge: Judge | None) -> Status:
    settings = invocation.settings
    path = only_path(invocation)
    module = files.read(path, judge).module
    function = _definition(invocation.operand, module, path)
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


def _definition(typed: str, module: Module, path: str) -> Function:
    """A name may come with or without its sigil and quotes."""
    bare = typed.removeprefix("@")
    name = canonical(f"@{bare}") if bare.isdigit() or bare.endswith('"') else spell("@", bare)
    function = module.function(name) or module.function(spell("@", bare))
    if function and function.is_definition:
        return function
    if function:
        raise UsageError(printable(f"{path}: {name} is only declared, so it has no graph"))
    defined = [each.entity.name for each in module.definitions if each.entity.name]
    mangled = [each for each in defined if bare in each]
    if close := difflib.get_close_matches(name, defined, n=1) or mangled:
        advice = f"Did you mean {close[0]}?"
    else:
        more = ", ..." * (len(defined) > _NAMES_SHOWN)
        advice = f"It defines {', '.join(defined[:_NAMES_SHOWN]) or 'none'}{more}."
    raise UsageError(printable(f"{path}: there is no function {name}. {advice}"))
