"""Runs the command that a command line names. Only that command's module is imported."""

import os
from contextlib import closing
from importlib import import_module

from irls.cli.arguments import HelpWanted, parse
from irls.cli.commands import Invocation
from irls.cli.inputs.projects import settings_of
from irls.cli.status import Status, UsageError
from irls.cli.streams import require_input
from irls.llvm.verifier import EmbeddedLLVM, Verifier, open_verifier
from irls.support.tuning import collect_seldom, tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT


def dispatch(words: list[str]) -> int:
    try:
        invocation = parse(words)
    except HelpWanted as wanted:
        from irls.cli.help import help_for

        print(help_for(wanted.command))
        return Status.OK
    require_input(invocation.command.flag, invocation.paths)
    if invocation.paths:
        invocation = invocation._replace(settings=settings_of(invocation, invocation.paths[0]))
    if not invocation.command.needs_verifier:
        return _run_command(invocation)
    tune_interpreter(RECURSION_LIMIT)
    collect_seldom()
    if invocation.settings.no_llvm:
        return _run_command(invocation, None)
    try:
        verifier = open_verifier(invocation.settings.llvm, is_shared=True)
    except FileNotFoundError as error:
        raise UsageError(f"--llvm {error}") from None
    with closing(verifier):
        paths = invocation.paths if invocation.command.checks_input else []
        if isinstance(verifier, EmbeddedLLVM) and paths and os.path.isfile(paths[0]):
            verifier.anticipate(paths[0])  # It need not wait for our imports.
        return _run_command(invocation, verifier)


def _run_command(invocation: Invocation, *verifier: Verifier | None) -> int:
    status: int = import_module(invocation.command.module).run(invocation, *verifier)
    return status
