"""The one way to run another process: within a time limit, and killed when nobody waits for it."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, NamedTuple, Self, cast

from irls.support.cancellation import cancellation, stop_if_cancelled

#: Seconds between two looks at whether the work has been cancelled.
POLL = 0.02


class NoAnswerError(Exception):
    """A process gave no answer. The message says why, and reads on from the program's name."""


class LateError(NoAnswerError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"gave no answer in {seconds:.0f} s")


class StartError(NoAnswerError):
    def __init__(self, program: str, cause: str | None) -> None:
        super().__init__(f"could not be run ({program}: {cause})")
        self.cause = cause


class Finished(NamedTuple):
    #: The exit status, or minus the signal that ended it.
    status: int
    output: bytes
    errors: str


def run(
    command: Sequence[str],
    data: bytes = b"",
    *,
    seconds: float,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
    own_group: bool = False,
) -> Finished:
    """Run a program to its end, with `data` as its input. Raises StartError or LateError.

    With `own_group`, nothing that it has started outlives it.
    """
    stop_if_cancelled()
    # Unlike a pipe, a file cannot keep us waiting for something that the program has started.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(data)
        given.seek(0)
        # Work that nothing can cancel stays in our group, where Ctrl-C reaches it.
        own_group = own_group or cancellation() is not None
        child = Child(
            command, given, output, folder=folder, environment=environment, own_group=own_group
        )
        with closing(child), Watch(child) as watch, watch.limit(seconds):
            status, errors = child.wait(), child.errors()
        stop_if_cancelled()
        if watch.is_late:
            raise LateError(seconds)
        output.seek(0)
        return Finished(status, output.read(), errors)


@contextmanager
def started(
    command: Sequence[str],
    data: bytes = b"",
    *,
    seconds: float,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator["Running"]:
    """Like `run`, for a program whose standard error is read as it comes. Leaving kills it."""
    stop_if_cancelled()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(data)
        given.seek(0)
        child = Child(
            command, given, output, True, own_group=True, folder=folder, environment=environment
        )
        with closing(child), Watch(child) as watch, watch.limit(seconds):
            yield Running(child, watch, output, seconds)


class Running(NamedTuple):
    child: "Child"
    watch: "Watch"
    output: IO[bytes]
    seconds: float

    def error_lines(self) -> Iterator[str]:
        return (line.decode(errors="replace") for line in self.child.error_pipe)

    def finish(self) -> tuple[int, bytes]:
        """Its status and its output, once the errors have been read. Raises LateError."""
        status = self.child.wait()
        stop_if_cancelled()
        if self.watch.is_late:
            raise LateError(self.seconds)
        self.output.seek(0)
        return status, self.output.read()


def run_attached(command: Sequence[str]) -> int:
    """For a program of the user's, who is there to end it: it has our streams, and no limit."""
    return subprocess.call(command)


def python_command(statement: str, *arguments: str) -> list[str]:
    """It runs this very copy of irls, and nothing else from the folder that holds it."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    start = "import gc, sys; gc.disable(); sys.path.insert(0, sys.argv.pop(1)); import irls"
    return [sys.executable, "-P", "-c", f"{start}; del sys.path[0]; {statement}", root, *arguments]


def describe_death(status: int, errors: str) -> str:
    cause = f"exit status {status}"
    with suppress(ValueError):
        cause = signal.Signals(-status).name
    telling = [line for line in errors.splitlines() if "Assertion" in line or "ERROR" in line]
    if telling:
        cause = telling[-1].rpartition("Assertion ")[2].strip()[:200]
    return f"crashed ({cause})"


class Child:
    """A running program. `input` and `output` are pipes, unless files were given for them."""

    def __init__(
        self,
        command: Sequence[str],
        input: IO[bytes] | int = subprocess.PIPE,
        output: IO[bytes] | int = subprocess.PIPE,
        pipes_errors: bool = False,
        *,
        own_group: bool,
        folder: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """In a group of its own, it is killed together with whatever it starts."""
        self._has_group = own_group and sys.platform != "win32"
        self._is_killed = False
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            self._popen = subprocess.Popen(
                command,
                stdin=input,
                stdout=output,
                stderr=subprocess.PIPE if pipes_errors else self._errors,
                cwd=folder,
                env=environment,
                process_group=0 if self._has_group else None,
            )
        except OSError as error:
            self._errors.close()
            raise StartError(command[0], error.strerror) from None
        self.input = cast(IO[bytes], self._popen.stdin)
        self.output = cast(IO[bytes], self._popen.stdout)
        self.error_pipe = cast(IO[bytes], self._popen.stderr)

    @property
    def is_alive(self) -> bool:
        return not self._is_killed and self._popen.poll() is None

    def wait(self) -> int:
        return self._popen.wait()

    def errors(self) -> str:
        """All that it wrote to standard error. Ask only once it has ended."""
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace")

    def kill(self) -> None:
        """From any thread."""
        was_killed, self._is_killed = self._is_killed, True
        if self._has_group and not was_killed:  # The group may have outlived its leader.
            with suppress(OSError):
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.kill()

    def close(self) -> None:
        self.kill()
        self._errors.close()
        with suppress(OSError), self._popen:  # That closes the pipes and waits.
            pass


class Watch:
    """Kills a child that overruns a limit, or `grace` seconds after this thread is cancelled.

    Whoever is blocked on the child then sees it end, so no read or write needs a timeout.
    """

    def __init__(self, child: Child, grace: float = 0) -> None:
        self.is_late = False
        self._deadline = math.inf
        self._is_over = threading.Event()
        self._thread = threading.Thread(
            target=self._watch, args=(child, cancellation(), grace), daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._thread.join()

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = math.inf

    def _watch(self, child: Child, cancelled: threading.Event | None, grace: float) -> None:
        spared_until = math.inf
        while not self._is_over.wait(POLL):
            now = time.monotonic()
            if cancelled and cancelled.is_set():
                spared_until = min(spared_until, now + grace)
            self.is_late = now >= self._deadline
            if self.is_late or now >= spared_until:
                child.kill()
                return
