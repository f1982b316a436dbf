"""A seed's C program, and the IR that a chain starts from."""

import re
from pathlib import Path
from random import Random
from typing import NamedTuple

from tools.differential.generator import Program, generate
from tools.differential.toolchain import CLANG, CSMITH, CSMITH_HEADERS, OLD_CLANG, OPT, call

_CSMITH_FLAGS = [
    *("--concise", "--no-argc", "--max-funcs", "3", "--max-block-depth", "3"),
    *("--max-block-size", "3", "--max-expr-complexity", "5"),
    *("--max-array-dim", "2", "--max-array-len-per-dim", "5"),
    # With these it can take a misaligned address, or read bytes that were never written.
    *("--no-packed-struct", "--no-unions"),
]
#: In characters. A smaller program does next to nothing, and a larger one takes seconds.
_CSMITH_SIZES = range(2_500, 10_000)

_WITHOUT_OPTNONE = "-O0 -Xclang -disable-O0-optnone"
#: Clang's flags, and the passes that follow.
_LEVELS = [
    ("-O0", ""),
    (_WITHOUT_OPTNONE, ""),
    ("-O2 -Xclang -disable-llvm-passes", ""),
    *[(_WITHOUT_OPTNONE, "mem2reg"), ("-O1", ""), ("-O2", "")] * 2,
]


class Original(NamedTuple):
    path: Path
    #: What made it, and so can build it.
    compiler: str
    #: The transformations that it was made for.
    aims: list[str]
    description: str


def make_original(chance: Random, folder: Path) -> Original:
    """Writes `program.c` and `0-original.ll`. Raises ToolError."""
    by_csmith = chance.random() < 0.3
    program = csmith_program(chance, folder) if by_csmith else generate(chance)
    (folder / "program.c").write_text(program.text)

    level, passes = chance.choice(_LEVELS)
    # opt would upgrade old IR itself.
    compiler = OLD_CLANG if not passes and chance.random() < 0.15 else CLANG
    flags = level.split()
    if chance.random() < 0.3:
        flags.append("-g")
    if chance.random() < 0.3:
        flags.append("-fno-discard-value-names")
    if by_csmith:  # Some of its loops never end, which C11 leaves undefined.
        flags.append("-fno-finite-loops")
    path = folder / "0-original.ll"
    arguments = "-w", f"-I{CSMITH_HEADERS}", "-S", "-emit-llvm", "program.c", "-o", path.name
    call(folder, compiler, *flags, *arguments)
    story = [CSMITH if by_csmith else "the generator", " ".join([compiler, *flags])]
    aims = list(program.aims)
    if "-g" in flags and chance.random() < 0.3:
        aims.append("strip-debug-info")
    if chance.random() < 0.1:
        aims.append("strip-noise")
    if passes:
        call(folder, OPT, "-S", f"-passes={passes}", path.name, "-o", path.name)
        story.append(passes)
    if compiler == CLANG and chance.random() < 0.15:
        path.write_text(with_gaps(path.read_text()))
        story.append("gaps in the numbers")
        aims.append("renumber")
    return Original(path, compiler, aims, ", ".join(story))


def csmith_program(chance: Random, folder: Path) -> Program:
    while True:
        text = call(folder, CSMITH, "--seed", str(chance.getrandbits(31)), *_CSMITH_FLAGS)
        if len(text) in _CSMITH_SIZES:
            (folder / "platform.info").unlink(missing_ok=True)
            return Program(text, ["split-global", "expand-constexpr"])


def with_gaps(text: str) -> str:
    """Spread out the numbers in each of clang's functions, as deleting lines would."""

    def spread(function: re.Match[str]) -> str:
        header, body = function.groups()
        # The parameters and the entry block, whose number is implicit, keep theirs.
        fixed = len(re.findall(r"%\d+\b", header))
        number = r"(?<=%)\d+\b|^\d+(?=:)"
        return header + re.sub(
            number, lambda at: str(max(int(at[0]), 2 * int(at[0]) - fixed)), body, flags=re.M
        )

    return re.sub(r"^(define [^\n]*\n)(.*?^})", spread, text, flags=re.M | re.S)
