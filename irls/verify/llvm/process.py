"""Starts, times and restarts the worker process."""

import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from typing import IO, Any, BinaryIO, cast

from irls.verify.llvm import worker


class LLVMError(Exception):
    """LLVM turned the request down. The message is its own."""


class LLVMDiedError(Exception):
    """LLVM gave no answer. The message says why, and completes "LLVM ..."."""


def time_limit(size: int) -> float:
    """Seconds allowed for an input of this many bytes: LLVM needs about a twentieth."""
    return 20 + size / 1e6


def describe_death(status: int, errors: str) -> str:
    cause = f"exit status {status}"
    with suppress(ValueError):
        cause = signal.Signals(-status).name
    telling = [line for line in errors.splitlines() if "Assertion" in line or "ERROR" in line]
    if telling:
        cause = telling[-1].rpartition("Assertion ")[2].strip()[:200]
    return f"crashed ({cause})"


class Worker:
    """Answers one request at a time, from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._errors: IO[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        """Call this early, and LLVM loads while the caller does something else."""
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
            self._process = subprocess.Popen(
                [sys.executable, "-P", worker.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
            )
        return self._process

    def request(self, operation: str, *arguments: object, seconds: float) -> Any:
        with self._lock:
            process = self.start()
            timer = threading.Timer(seconds, process.kill)
            timer.daemon = True
            timer.start()
            try:
                worker.send(cast(BinaryIO, process.stdin), (operation, arguments))
                succeeded, result = worker.receive(cast(BinaryIO, process.stdout))
            except (EOFError, OSError, ValueError):
                status = process.wait()
                timer.join(0.05)
                late = timer.finished.is_set()
                errors = self._stop()
                reason = (
                    f"gave no answer in {seconds:.0f} s" if late else describe_death(status, errors)
                )
                raise LLVMDiedError(reason) from None
            finally:
                timer.cancel()
        if not succeeded:
            raise LLVMError(result)
        return result

    def close(self) -> None:
        if process := self._process:
            process.kill()  # This also ends a request that holds the lock.
        with self._lock:
            self._stop()

    def _stop(self) -> str:
        """Returns the end of what the process wrote to standard error."""
        process, errors, self._process, self._errors = self._process, self._errors, None, None
        if process is None or errors is None:
            return ""
        process.kill()
        with suppress(OSError), ExitStack() as stack:
            stack.enter_context(process)
        with errors:
            errors.seek(0)
            return errors.read()[-4000:].decode(errors="replace")
