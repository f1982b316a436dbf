"""What a build of LLVM says of itself, and what it can read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from irls.llvm.worker import time_limit
from irls.support.process import NoAnswerError, run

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
    """What `--version` tells, and `REQUIRES` may ask about."""

    version: str = ""
    triple: str = ""
    back_ends: Sequence[str] = ()
    has_assertions: bool = False


@lru_cache(16)
def build_of(command: tuple[str, ...]) -> Build:
    said = ""
    with suppress(NoAnswerError):
        said = run([*command, "--version"], seconds=time_limit(0)).output.decode(errors="replace")
    version = re.search(r"LLVM version (\S+)", said)
    triple = re.search(r"Default target: (\S+)", said)
    targets = re.findall(r"^\s+(\S+)\s+- ", said, re.MULTILINE)
    return Build(
        version[1] if version else "",
        triple[1] if triple else "",
        [name for name, target in _BACK_ENDS.items() if target in targets],
        "with assertions" in said,
    )


def accepts(opt: Sequence[str], text: bytes, *options: str) -> bool:
    try:
        command = [*opt, "-disable-output", *options]
        return run(command, text, seconds=time_limit(len(text))).status == 0
    except NoAnswerError:
        return False
