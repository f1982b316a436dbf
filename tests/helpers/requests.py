"""A host and requests for testing workers, which import this module by its name."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from irls.support.serving import RequestError, when_idle


class Notebook:
    def __init__(self):
        self.notes = []
        if gate := os.environ.get("LOAD_AFTER"):
            wait_for(gate)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not Path(path).exists():
        assert time.monotonic() < deadline, f"{path} did not appear"
        time.sleep(0.005)


class Pid(NamedTuple):
    def serve(self, _):
        yield os.getpid()


class Note(NamedTuple):
    note: object

    def serve(self, notebook):
        print("noise", flush=True)
        notebook.notes.append(self.note)
        yield notebook.notes


class Script(NamedTuple):
    """Each step is the name of an action and its argument."""

    steps: list

    def serve(self, _):
        for action, argument in self.steps:
            match action:
                case "reply":
                    yield argument
                case "touch":
                    Path(argument).touch()
                case "touch when idle":
                    when_idle(Path(argument).touch)
                case "wait for":
                    wait_for(argument)
                case "refuse":
                    raise RequestError(argument)
                case "signal":
                    os.kill(os.getpid(), argument)
