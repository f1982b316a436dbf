"""For the commands that show something about one file: which file, which function, and where to."""

import difflib
import sys

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.status import UsageError
from irls.ir.function import Function
from irls.ir.module import Module
from irls.settings.options import Settings
from irls.syntax.names import canonical, spell
from irls.syntax.passages import owner_at
from irls.verify.findings import printable

_NAMES_SHOWN = 10


def only_path(invocation: Invocation) -> str:
    """The input of a command whose result is a report or an excerpt, and so cannot replace it."""
    flag, output = invocation.command.flag, invocation.settings.output
    paths = list(files.expand(invocation.paths))
    if len(paths) != 1:
        raise UsageError(f"{flag} takes one file")
    if files.is_overwritten_by(output, paths[0]):
        raise UsageError(f"-o {output} is the input, which {flag} would destroy: name another file")
    return paths[0]


def deliver(text: str, settings: Settings) -> None:
    if settings.output in (None, "-"):
        sys.stdout.buffer.write(text.encode())
    else:
        files.write(settings.output, text.encode())


def chosen_function(settings: Settings, module: Module, path: str) -> Function | None:
    """That of `--function` or `--at`. None if neither is given."""
    if settings.function is not None:
        if settings.at:
            raise UsageError("--function and --at cannot be used together")
        return definition(settings.function, module, path)
    if settings.at is None:
        return None
    source, line = module.source, settings.at.line
    function = module.function_of(owner_at(source.line_start(line - 1), source))
    if line > source.line_count or not (function and function.is_definition):
        raise UsageError(f"{path}: line {line} is not in the definition of a function")
    return function


def definition(typed: str, module: Module, path: str) -> Function:
    """A name may come with or without its sigil and quotes."""
    bare = typed.removeprefix("@")
    name = canonical(f"@{bare}") if bare.isdigit() or bare.endswith('"') else spell("@", bare)
    function = module.function(name) or module.function(spell("@", bare))
    if function and function.is_definition:
        return function
    if function:
        raise UsageError(printable(f"{path}: {name} is only declared, so it has no body"))
    defined = [each.entity.name for each in module.definitions if each.entity.name]
    mangled = [each for each in defined if bare in each]
    if close := difflib.get_close_matches(name, defined, n=1) or mangled:
        advice = f"Did you mean {close[0]}?"
    else:
        more = ", ..." if len(defined) > _NAMES_SHOWN else ""
        advice = f"It defines {', '.join(defined[:_NAMES_SHOWN]) or 'none'}{more}."
    raise UsageError(printable(f"{path}: there is no function {name}. {advice}"))
