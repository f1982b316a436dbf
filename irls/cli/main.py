"""The entry point. Commands are imported when chosen, since start-up is most of a small check."""

import gc
import io
import os
import sys
from contextlib import closing
from importlib import import_module

from irls.cli.arguments import HelpWanted, parse
from irls.cli.commands import Invocation
from irls.cli.inputs.projects import settings_of
from irls.cli.status import Status, UsageError, internal_error, tell
from irls.cli.streams import require_input, require_output, reserve_closed_descriptors
from irls.llvm.verifier import EmbeddedLLVM, Verifier, open_verifier
from irls.support.scratch import NoRoomError
from irls.support.tuning import collect_seldom, tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports those signals.


def main() -> int:
    reserve_closed_descriptors()
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stdout.buffer, io.RawIOBase):
        # So it is with PYTHONUNBUFFERED. A raw stream drops the rest of a short write in silence.
        buffer = io.BufferedWriter(io.FileIO(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffer, sys.stdout.encoding, line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows, a pipe would get a code page that lacks most characters.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")
    try:
        require_output()
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except (UsageError, NoRoomError) as error:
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


def _run(words: list[str]) -> int:
    try:
        invocation = parse(words)
    except HelpWanted as wanted:
        from irls.cli.help import help_for

        print(help_for(wanted.command))
        return Status.OK
    require_input(invocation)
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
