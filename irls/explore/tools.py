"""One run of `opt` or `llc`, embedded or not, and what to make of its failure."""

import os
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from irls.explore.aliases import Aliases
from irls.explore.errors import CrashError, ExploreError, UnreadableError
from irls.explore.log import Event, Message, read_events
from irls.llvm.worker import time_limit
from irls.support.process import LateError, Running, StartError, as_text, describe_death, started
from irls.support.scratch import scratch_folder

#: Optimizing takes far longer than verifying.
_SLOWDOWN = 10


class Output(NamedTuple):
    text: str


class Tool(NamedTuple):
    #: What messages call it.
    name: str
    command: Sequence[str]
    #: Whether it prints IR, in which an alias can be turned back into a name.
    prints_ir: bool = True

    def events(
        self, options: Sequence[str], text: str, is_paced: bool = False
    ) -> Generator[Event | Output, None, None]:
        """As they come, and its output last. Closing this kills the process.

        If the caller `is_paced` by slow work, the time limit is for each event and not for all.
        """
        seconds = _SLOWDOWN * time_limit(len(text))
        last_words: deque[str] = deque(maxlen=200)
        aliases = Aliases(text if self.prints_ir else "")
        command = [*self.command, *map(aliases.apply_to_option, options)]
        given = aliases.apply_to_module(text).encode()
        with scratch_folder() as folder:  # Passes such as dot-cfg write files.
            try:
                with started(command, given, seconds=seconds, folder=str(folder)) as running:
                    events = read_events(_noting(running.error_lines(), last_words))
                    paced = _each_in_time(events, running) if is_paced else events
                    yield from map(aliases.restore_event, paced)
                    status, output = running.finish()
            except LateError as late:
                raise CrashError(f"{self.name} {late}") from None
            except StartError as error:
                raise ExploreError(f"{self.name} could not be run: {error.cause}") from None
        errors = "".join(last_words)
        if status == 1 and errors.strip() and "LLVM ERROR" not in errors:
            raise UnreadableError(f"{self.name}: {self._cause(errors)}")
        if status:
            raise CrashError(f"{self.name} {describe_death(status, errors)}")
        if text and not output and "-S" in options and "-disable-output" not in options:
            raise ExploreError(f"{self.name} printed no module. Is it LLVM's opt?")
        yield Output(aliases.restore_module(as_text(output)))

    def run(self, options: Sequence[str], text: str) -> tuple[str, list[Message]]:
        events = list(self.events(options, text))
        output = events.pop()
        assert isinstance(output, Output)
        return output.text, [each for each in events if isinstance(each, Message)]

    def _cause(self, errors: str) -> str:
        lines = [line for line in errors.strip().splitlines() if not line.startswith("BISECT")]
        cause = next((line for line in lines if "error: " in line), lines[0])
        for own in (self.command[0], os.path.basename(self.command[0]), "opt", "llc"):
            cause = cause.removeprefix(f"{own}: ")
        return cause


def _each_in_time(events: Iterator[Event], running: Running) -> Iterator[Event]:
    while True:
        with running.watch.limit(running.seconds):
            event = next(events, None)
        if event is None:
            return
        yield event


def _noting(lines: Iterator[str], last: deque[str]) -> Iterator[str]:
    for line in lines:
        last.append(line)
        yield line
