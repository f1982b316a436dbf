"""The outside programs: csmith, the compilers, and what they build."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from irls.support.process import LateError, describe_death, run

CSMITH, CLANG, OPT = "csmith", "clang-22", "opt-22"
#: It writes typed pointers, which give `upgrade` its input.
OLD_CLANG = "clang-14"
CSMITH_HEADERS = Path("/usr/include/csmith")

_TOOL_SECONDS = 120
_TWINNED = ["funccheck"] + [
    name + kind for name in ("poolcheck", "poolcheckalign", "boundscheck") for kind in ("", "ui")
]
_RECORDED = ["poolregister", "exactcheck", *_TWINNED, *(f"{name}.serial" for name in _TWINNED)]


class ToolError(Exception):
    """An outside program has failed."""


class Behaviour(NamedTuple):
    #: The exit status, minus the signal that ended it, or None if it ran out of time.
    status: int | None
    output: str

    def __str__(self) -> str:
        if self.status is None:
            return "ran out of time"
        ending = describe_death(self.status, "") if self.status < 0 else f"gave {self.status}"
        return f"{ending} and printed {self.output[-300:]!r}"


def missing() -> list[str]:
    absent = [name for name in (CSMITH, CLANG, OLD_CLANG, OPT) if not shutil.which(name)]
    return absent if (CSMITH_HEADERS / "csmith.h").exists() else [*absent, "libcsmith-dev"]


def call(folder: Path, *command: str) -> str:
    """Returns the program's output. Raises ToolError."""
    try:
        done = run(command, seconds=_TOOL_SECONDS, folder=str(folder))
    except LateError as late:
        raise ToolError(f"{command[0]} {late}") from None
    if done.status:
        raise ToolError(f"{' '.join(command)} failed:\n{done.errors[:2000]}")
    return done.output.decode()


def build_runtime(folder: Path) -> list[str]:
    """Compile irls's runtime and the recorder, once. Returns the arguments that link them."""
    sources = [str(each) for each in files("irls").joinpath("runtime").iterdir()]
    sources = sorted(each for each in sources if each.endswith(".c"))
    call(folder, CLANG, "-O2", "-c", *sources, str(Path(__file__).with_name("recorder.c")))
    objects = sorted(map(str, folder.glob("*.o")))
    return [*objects, "-pthread", "-Wl," + ",".join(f"--wrap={name}" for name in _RECORDED)]


def behaviour(path: Path, compiler: str, level: str, link: list[str], seconds: float) -> Behaviour:
    """Build a file, and run it. Raises ToolError if it cannot be built."""
    program = path.with_name("a.out")
    call(path.parent, compiler, "-w", level, path.name, *link, "-o", program.name)
    try:
        done = run([str(program)], seconds=seconds, folder=str(path.parent))
    except LateError:
        return Behaviour(None, "")
    finally:
        program.unlink()
    return Behaviour(done.status, done.output.decode(errors="replace"))
