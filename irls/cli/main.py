"""The entry point. It imports little before it starts LLVM."""

import gc
import io
import os
import sys
from contextlib import suppress

from irls.cli.status import Status, UsageError, internal_error, tell
from irls.cli.streams import require_output, reserve_closed_descriptors
from irls.llvm.worker import has_embedded_llvm, shared_worker
from irls.support.process import StartError
from irls.support.scratch import NoRoomError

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
    gc.set_threshold(50_000)  # What is loading now stays, so a collection would free nothing.
    if "--check" in words and {"--llvm", "--no-llvm"}.isdisjoint(words) and has_embedded_llvm():
        # LLVM takes longer to load than the rest of irls, so it starts first. If it turns out to
        # be needed and cannot start, the verifier says why.
        with suppress(NoRoomError, StartError):
            shared_worker()
    from irls.cli.dispatch import dispatch

    return dispatch(words)
