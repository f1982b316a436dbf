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
from irls.support.family import Family, Role
from irls.support.scratch import require_room, temporary_space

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
) -> Finished:
    """Run a program to its end, with `data` as its input. Nothing that it starts outlives it.

    Raises StartError, LateError or NoRoomError.
    """
    with started(
        command, data, seconds=seconds, folder=folder, environment=environment, pipes_errors=False
    ) as running:
        return Finished(*running.finish(), running.child.errors())


@contextmanager
def started(
    command: Sequence[str],
    data: bytes = b"",
    *,
    seconds: float,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
    pipes_errors: bool = True,
) -> Iterator["Running"]:
    """Like `run`, for a program whose standard error is read as it comes. Leaving kills it."""
    stop_if_cancelled()
    # Unlike a pipe, a file cannot keep us waiting for something that the program has started.
    with temporary_space(), tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(data)
        given.seek(0)
        child = Child(command, given, output, pipes_errors, folder=folder, environment=environment)
        with closing(child), Watch(child) as watch, watch.limit(seconds):
            yield Running(child, watch, output, seconds)


class Running(NamedTuple):
    child: "Child"
    watch: "Watch"
    output: IO[bytes]
    seconds: float

    def error_lines(self) -> Iterator[str]:
        return map(as_text, self.child.error_pipe)

    def finish(self) -> tuple[int, bytes]:
        """Its status and its output, once the errors have been read. Raises LateError."""
        status = self.child.wait()
        stop_if_cancelled()
        if self.watch.is_late:
            raise LateError(self.seconds)
        if status:
            require_room()
        self.output.seek(0)
        return status, self.output.read()


def run_attached(command: Sequence[str]) -> int:
    """For a program of the user's, who is there to end it: it has our streams, and no limit."""
    family = Family(command, Role.FOREGROUND)
    try:
        return family.wait()
    except BaseException:
        family.kill()
        raise
    finally:
        family.release()


def as_text(printed: bytes) -> str:
    """On Windows, programs end their lines in two characters."""
    return printed.decode(errors="replace").replace("\r\n", "\n")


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
        role: Role = Role.TOOL,
        folder: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        with temporary_space():
            self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        errors = subprocess.PIPE if pipes_errors else self._errors
        try:
            self._family = Family(
                command,
                role,
                stdin=input,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env=environment,
            )
        except OSError as error:
            self._errors.close()
            raise StartError(command[0], error.strerror) from None
        self.input = cast(IO[bytes], self._family.leader.stdin)
        self.output = cast(IO[bytes], self._family.leader.stdout)
        self.error_pipe = cast(IO[bytes], self._family.leader.stderr)

    @property
    def is_alive(self) -> bool:
        return not self._family.is_killed and self._family.leader.poll() is None

    def wait(self) -> int:
        return self._family.wait()

    def errors(self) -> str:
        """All that it wrote to standard error. Ask only once it has ended."""
        self._errors.seek(0)
        return as_text(self._errors.read())

    def kill(self) -> None:
        """From any thread."""
        self._family.kill()

    def close(self) -> None:
        self.kill()
        self._family.release()
        self._errors.close()
        with suppress(OSError), self._family.leader:  # That closes the pipes and waits.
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
