"""Starts, times and restarts the worker process."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any, BinaryIO, cast

from irls.verify.llvm import worker

# LLVM allocates in many small steps. Growing the heap in large ones makes it a tenth faster.
_MALLOC_TUNING = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216"}


class LLVMError(Exception):
    """LLVM turned the request down. The message is its own."""


class LLVMDiedError(Exception):
    """LLVM gave no answer. The message says why, and completes "LLVM ..."."""


class LLVMLateError(LLVMDiedError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"gave no answer in {seconds:.0f} s")


def time_limit(size: int) -> float:
    """Seconds allowed for an input of this many bytes: LLVM needs about a twentieth."""
    with suppress(KeyError, ValueError):
        return float(os.environ["IRLS_LLVM_TIMEOUT"])
    return 20 + size / 1e6


def describe_death(status: int, errors: str) -> str:
    cause = f"exit status {status}"
    with suppress(ValueError):
        cause = signal.Signals(-status).name
    telling = [line for line in errors.splitlines() if "Assertion" in line or "ERROR" in line]
    if telling:
        cause = telling[-1].rpartition("Assertion ")[2].strip()[:200]
    return f"crashed ({cause})"


class _Process:
    """One life of the worker."""

    def __init__(self) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self.popen = subprocess.Popen(
            [sys.executable, "-P", worker.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=_MALLOC_TUNING | dict(os.environ),
            # In a group of its own, even a stopped worker is ended by the system when we die.
            process_group=None if sys.platform == "win32" else 0,
        )
        #: Whether it may be at work on something that nobody has asked for yet.
        self.is_guessing = False
        self.is_late = False

    def send(self, operation: str, *arguments: object) -> None:
        worker.send(cast(BinaryIO, self.popen.stdin), (operation, arguments))

    def ask(self, operation: str, arguments: tuple[object, ...], seconds: float) -> Any:
        timer = threading.Timer(seconds, self._give_up)
        timer.daemon = True
        timer.start()
        try:
            self.send(operation, *arguments)
            succeeded, result = worker.receive(cast(BinaryIO, self.popen.stdout))
        except (EOFError, OSError, ValueError):
            status = self.popen.wait()
            self._errors.seek(0)
            errors = self._errors.read()[-4000:].decode(errors="replace")
            if self.is_late:
                raise LLVMLateError(seconds) from None
            raise LLVMDiedError(describe_death(status, errors)) from None
        finally:
            timer.cancel()
        self.is_guessing = False
        if not succeeded:
            raise LLVMError(result)
        return result

    def _give_up(self) -> None:
        self.is_late = True
        self.popen.kill()

    def end(self) -> None:
        self.popen.kill()
        with suppress(OSError), self._errors, self.popen:
            pass


class Worker:
    """Answers one request at a time, from any thread. LLVM starts to load at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process = _Process()
        self._is_closed = False

    def anticipate(self, path: str) -> None:
        """Have LLVM start on a file, in case the next request is to verify that very text."""
        with self._lock, suppress(OSError):
            self._process.is_guessing = True
            self._process.send("anticipate", path)

    def request(self, operation: str, *arguments: object, seconds: float) -> Any:
        with self._lock:
            process = self._living()
            try:
                return process.ask(operation, arguments, seconds)
            except LLVMDiedError:
                killed = process.popen.returncode in (-9, -15)
                if process.is_late or not (killed or process.is_guessing):
                    raise
            # This request was not what it died of.
            return self._living().ask(operation, arguments, seconds)

    def _living(self) -> _Process:
        if self._is_closed:
            raise LLVMDiedError("has been shut down")
        if self._process.popen.poll() is not None:
            self._process.end()
            self._process = _Process()
        return self._process

    def close(self) -> None:
        self._is_closed = True
        self._process.popen.kill()  # This also ends a request that holds the lock.
        with self._lock:
            self._process.end()
