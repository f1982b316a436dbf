"""A pipeline, and the `opt` that runs it: the user's own, or the embedded LLVM."""

import os
import re
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from irls.explore.errors import CrashError, NeedsOptError, RequestError, UnreadableError
from irls.explore.tools import Tool
from irls.llvm.installed import EMBEDDED_VERSION, opt_on_path
from irls.llvm.passes import PASSES, names_in
from irls.llvm.programs import command_for
from irls.llvm.worker import has_embedded_llvm
from irls.syntax import pass_names
from irls.syntax.spelling import near_misses

_LEVEL = re.compile(r"(?<![^,])-?(O[0-3sz])(?![^,])")
#: For passes that only an `opt` has.
_NEAREST = {
    name: nearest
    for nearest, names in {
        "sroa": "mem2reg",
        "newgvn": "gvn early-cse gvn-hoist gvn-sink",
        "instcombine": "instsimplify vector-combine",
        "always-inline": "inline",
        "loop-unroll": "loop-unroll-full",
        "adce": "bdce",
        "sccp": "correlated-propagation constraint-elimination",
        "O2": "loop-vectorize slp-vectorizer licm indvars loop-idiom simple-loop-unswitch Os Oz",
    }.items()
    for name in names.split()
}


class Optimizer(NamedTuple):
    tool: Tool
    #: As the user wrote it.
    pipeline: str
    #: As the tool takes it.
    passes: str
    #: The major version of its LLVM.
    version: int
    is_embedded: bool

    @classmethod
    def of(cls, pipeline: str, opt: str | None = None) -> "Optimizer":
        """Raises RequestError."""
        pipeline = ",".join(filter(None, map(str.strip, pipeline.split(","))))
        if not pipeline:
            raise RequestError("name a pipeline, such as O2 or sroa,instcombine")
        if not opt:
            _require_embedded(names_in(pipeline))
            tool = Tool("LLVM", command_for("opt"))
            return cls(tool, pipeline, pipeline, EMBEDDED_VERSION, is_embedded=True)
        if (program := shutil.which(os.path.expanduser(opt))) is None:
            raise RequestError(f"{opt}: no such program")
        tool = Tool(os.path.basename(program), [os.path.abspath(program)])
        passes = _accepted(tool, _LEVEL.sub(r"default<\1>", pipeline))
        version = re.search(r"LLVM version (\d+)", tool.run(["--version"], "")[0])
        return cls(tool, pipeline, passes, int(version[1]) if version else 0, is_embedded=False)

    def options(self, *more: str) -> list[str]:
        return ["-S", f"-passes={self.passes}", *more]

    @property
    def naming(self) -> Sequence[str]:
        """With these it says which pass it starts."""
        return "-opt-bisect-limit=-1", *(["-print-pass-numbers"] if self.numbers_passes else [])

    @property
    def numbers_passes(self) -> bool:
        return self.version >= 18


def _require_embedded(names: list[str]) -> None:
    if not has_embedded_llvm():
        raise _needs_opt("there is no embedded LLVM here.")
    for name in names:
        if name in PASSES:
            continue
        if nearest := _NEAREST.get(name.partition("<")[0]):
            how = f"{nearest} runs it among others" if nearest == "O2" and name[0] != "O" else None
            advice = how or f"Its nearest pass is {nearest}"
            raise _needs_opt(f"'{name}' needs an opt: the embedded LLVM lacks it. {advice}.")
        if not _is_known_to_opt(name):
            if close := near_misses(name, [*PASSES, *pass_names.PASSES]):
                raise RequestError(f"there is no pass '{name}'. Did you mean '{close[0]}'?")
            listed = ", ".join(PASSES)
            raise RequestError(f"there is no pass '{name}' in the embedded LLVM. It has {listed}.")
        raise _needs_opt(f"'{name}' needs an opt: the embedded LLVM lacks it.")


def _is_known_to_opt(name: str) -> bool:
    return name in pass_names.PASSES or re.split("[<(]", name)[0] in pass_names.PASSES


def _needs_opt(reason: str) -> NeedsOptError:
    return NeedsOptError(reason, opt_on_path())


def _accepted(tool: Tool, pipeline: str) -> str:
    """`opt` wants a bare list to hold passes of one kind, so `sroa,O2` must be wrapped."""
    complaints = []
    for passes in (pipeline, f"module({pipeline})"):
        try:
            tool.run(["-S", f"-passes={passes}"], "")
        except UnreadableError as error:
            complaints.append(str(error))
            continue
        except CrashError:
            pass  # It took the pipeline, and the real run will name the pass.
        return passes
    raise RequestError(complaints[0])
