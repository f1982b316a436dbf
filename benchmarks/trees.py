"""Copies of irls to measure. They are reached only as `python -m irls`, whatever their layout."""

import compileall
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from tests.helpers.client import FULL_CAPABILITIES, Client

ROOT = Path(__file__).parents[1]


def timed(action):
    start = perf_counter()
    action()
    return perf_counter() - start


def run(*words, stdin=None, **options):
    return subprocess.run(words, input=stdin, capture_output=True, check=True, **options).stdout


class Tree(NamedTuple):
    name: str
    folder: Path

    @classmethod
    def at(cls, name, folder):
        compileall.compile_dir(folder / "irls", quiet=1)  # As an installer does.
        return cls(name, folder)

    @property
    def _process(self):
        """So that it and its workers import this copy, and not the installed one."""
        return {"cwd": self.folder, "env": {**os.environ, "PYTHONPATH": str(self.folder)}}

    def irls(self, *arguments, stdin=None):
        return run(sys.executable, "-m", "irls", *arguments, stdin=stdin, **self._process)

    def server(self, capabilities=FULL_CAPABILITIES):
        return Client(capabilities, **self._process)


def this_tree():
    return Tree.at("this tree", ROOT)


@contextmanager
def exported(revision):
    try:
        archive = run("git", "archive", "--end-of-options", revision, "irls", cwd=ROOT)
    except subprocess.CalledProcessError as error:
        sys.exit(f"cannot export {revision}: {error.stderr.decode().strip()}")
    with tempfile.TemporaryDirectory() as folder:
        run("tar", "-x", "-C", folder, stdin=archive)
        yield Tree.at(revision, Path(folder))
