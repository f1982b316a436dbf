"""The entry point. Commands are imported when chosen, since start-up is most of a small check."""

import gc
import io
import os
import sys
from argparse import Namespace
from contextlib import closing
from importlib import import_module

from irls import __version__
from irls.cli.arguments import build_parser
from irls.cli.status import Status, UsageError, internal_error, tell
from irls.llvm.judge import EmbeddedLLVM, Judge, open_judge
from irls.support.process import NoAnswerError
from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT

# The commands that take paths, each with the module that has its `run`.
_COMMANDS = {
    "check": "check",
    "list": "sites",
    "apply": "apply",
    "cfg": "graph",
    "passes": "passes",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports those signals.


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(build_parser().parse_intermixed_args())
        sys.stdout.flush()
    except UsageError as error:
        tell(f"irls: {error}")
        return Status.USAGE
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:  # Files report their own errors, so this is standard output.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        tell(f"irls: {error.filename or 'cannot write'}: {error.strerror}")
        return Status.USAGE
    except Exception as error:
        tell(f"irls: {internal_error(error)}")
        return Status.BUG
    gc.freeze()  # Or Python would walk the whole module once more on its way out.
    return status


def _run(arguments: Namespace) -> Status:
    if arguments.explain is not None:
        from irls.cli import explain

        return explain.run(arguments.explain)
    if arguments.runtime:
        from importlib.resources import files

        runtime = files("irls").joinpath("runtime").iterdir()
        print(*sorted(str(each) for each in runtime if each.name.endswith(".c")), sep="\n")
        return Status.OK
    named = arguments.apply, arguments.cfg, arguments.passes
    takes_paths = arguments.check or arguments.list or named != (None, None, None)
    if takes_paths and not arguments.paths:
        raise UsageError("name a file, a folder, or - for standard input")
    if arguments.paths and not takes_paths:
        raise UsageError(f"what should be done with {arguments.paths[0]}? Try --check, or --help")
    if not takes_paths and not arguments.version:
        return _serve(arguments)
    if arguments.no_llvm:
        return _run_command(arguments, None)
    try:
        judge = open_judge(arguments.llvm)
    except FileNotFoundError as error:
        raise UsageError(f"--llvm {error}") from None
    with closing(judge):
        if (
            isinstance(judge, EmbeddedLLVM)
            and arguments.paths
            and os.path.isfile(arguments.paths[0])
        ):
            judge.anticipate(arguments.paths[0])  # It need not wait for our imports.
        return _run_command(arguments, judge)


def _serve(arguments: Namespace) -> Status:
    if sys.stdin.isatty() and not arguments.stdio:
        build_parser().print_help()
        return Status.OK
    from irls.server.main import serve

    try:
        serve(arguments.llvm)
    except FileNotFoundError as error:
        raise UsageError(f"--llvm {error}") from None


def _run_command(arguments: Namespace, judge: Judge | None) -> Status:
    if arguments.version:
        print(f"irls {__version__}")
        try:
            print(f"LLVM {judge.version() if judge else 'not used'}")
        except NoAnswerError as death:
            print(f"LLVM {death}")
        return Status.OK
    if arguments.format not in ("text", "json") and not arguments.check:
        raise UsageError(f"--format {arguments.format} is only for --check")
    tune_interpreter(RECURSION_LIMIT)
    chosen = next(flag for flag in _COMMANDS if getattr(arguments, flag) not in (None, False))
    status: Status = import_module(f"irls.cli.{_COMMANDS[chosen]}").run(arguments, judge)
    return status
