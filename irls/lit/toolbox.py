"""The programs that RUN lines find, with stand-ins for an `opt` or a FileCheck that is missing."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from irls.llvm.installed import opt_on_path
from irls.llvm.worker import has_embedded_llvm, time_limit
from irls.support.process import NoAnswerError, python_command, run

#: What a stand-in is said to be.
STAND_INS = {"opt": "the embedded LLVM", "FileCheck": "the filecheck package"}
#: For each back end of LLVM, a target by which `llc --version` shows it.
_BACK_ENDS = {
    "AArch64": "aarch64",
    "AMDGPU": "amdgcn",
    "ARM": "arm",
    "AVR": "avr",
    "BPF": "bpf",
    "Hexagon": "hexagon",
    "Lanai": "lanai",
    "LoongArch": "loongarch64",
    "M68k": "m68k",
    "Mips": "mips",
    "MSP430": "msp430",
    "NVPTX": "nvptx",
    "PowerPC": "ppc64",
    "RISCV": "riscv64",
    "Sparc": "sparc",
    "SPIRV": "spirv",
    "SystemZ": "systemz",
    "VE": "ve",
    "WebAssembly": "wasm32",
    "X86": "x86-64",
    "XCore": "xcore",
    "Xtensa": "xtensa",
}


class Build(NamedTuple):
    """What `REQUIRES` may ask about."""

    triple: str = ""
    back_ends: Sequence[str] = ()
    has_assertions: bool = False


class Toolbox(NamedTuple):
    path: str
    #: The programs that the path lacks, and that we stand in for.
    missing: Sequence[str]

    @classmethod
    def of(cls, tools: str | Path | None, opt: str | None = None) -> "Toolbox":
        """Debian's PATH has just `opt-22`, or `opt` without FileCheck. Both lead to the rest."""
        first = [os.path.abspath(os.path.expanduser(tools))] if tools else []
        if opt and not tools:
            first += _home_of(os.path.expanduser(opt), None)
        folders = [*first, *map(os.path.abspath, os.get_exec_path())]
        path = os.pathsep.join(folders)
        folders += _home_of("opt", path) or _home_of(opt_on_path() or "opt", path)
        path = os.pathsep.join(folders)
        missing = [name for name in STAND_INS if not _which(name, path)]
        return cls(path, [name for name in missing if name != "opt" or has_embedded_llvm()])

    def find(self, name: str) -> str | None:
        return _which(name, self.path)

    def with_stand_ins(self, folder: Path, programs: dict[str, str]) -> str:
        """The path, led by a folder of scripts. Each runs that module of `irls.lit.programs`."""
        folder.mkdir()
        for name, module in ({name: name.lower() for name in self.missing} | programs).items():
            command = python_command(f"from irls.lit.programs.{module} import main; main()")
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (folder / name).chmod(0o755)
        return os.pathsep.join([str(folder), self.path])

    @property
    def build(self) -> Build:
        if "opt" in self.missing:
            return _build_of((*python_command("from irls.lit.programs.opt import main; main()"),))
        opt = self.find("opt")
        llc = opt and shutil.which("llc", path=os.path.dirname(os.path.realpath(opt)))
        return _build_of((program,)) if (program := llc or opt or self.find("llc")) else Build()


def _which(name: str, path: str | None) -> str | None:
    """Where file names ignore case, the package's `filecheck` would pass for LLVM's."""
    found = shutil.which(name, path=path)
    return (
        found
        if found and os.path.basename(found) in os.listdir(os.path.dirname(found) or ".")
        else None
    )


def _home_of(program: str, path: str | None) -> list[str]:
    found = shutil.which(program, path=path)
    return [os.path.dirname(os.path.realpath(found))] if found else []


@lru_cache(8)
def _build_of(command: tuple[str, ...]) -> Build:
    said = ""
    with suppress(NoAnswerError):
        said = run([*command, "--version"], seconds=time_limit(0)).output.decode(errors="replace")
    triple = re.search(r"Default target: (\S+)", said)
    targets = re.findall(r"^\s+(\S+)\s+- ", said, re.MULTILINE)
    back_ends = [name for name, target in _BACK_ENDS.items() if target in targets]
    return Build(triple[1] if triple else "", back_ends, "with assertions" in said)
