"""A check-heavy loop: unchecked, checked inline, and with its checks on another thread.

python -m benchmarks.checks    (needs clang-22, and two idle cores)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_name("checked_loop.c")
RUNTIME = Path(__file__).parents[1] / "irls" / "runtime"
CLANG = "clang-22", "-O2", "-w", "-fno-slp-vectorize", f"-I{RUNTIME}"
#: The chains of arithmetic in an iteration and the steps of each, and the iterations in a loop.
CASES = [((1, 0), 20_000), ((1, 16), 20_000), ((8, 8), 20_000), ((8, 8), 1000), ((8, 8), 50)]
REPEATS = 10


def run(*command, cwd=None):
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=cwd).stdout


def build(chains, steps, folder):
    """The three programs. All go through the same steps, but for the transformation."""
    programs = []
    for way in ("unchecked", "inline", "duplicated"):
        ir, program = folder / f"{way}.ll", folder / f"{way}-{chains}-{steps}"
        flags = f"-DCHAINS={chains}", f"-DSTEPS={steps}", f"-D{way.upper()}"
        run(*CLANG, *flags, "-S", "-emit-llvm", SOURCE, "-o", ir)
        if way == "duplicated":
            run(sys.executable, "-m", "irls", "--apply", "duplicate-loop-checks", "--in-place", ir)
            assert "@gather.codedup" in ir.read_text()
        run(*CLANG, ir, *folder.glob("*.o"), "-pthread", "-o", program)
        programs.append(program)
    return programs


def measure(programs, length):
    """The best time of each, from runs that take turns."""
    runs = [[run(each, str(length)).split() for each in programs] for _ in range(REPEATS)]
    assert len({result for row in runs for _, result in row}) == 1, "the results differ"
    return [min(float(time) for time, _ in column) for column in zip(*runs, strict=True)]


def main():
    print("| chains x steps | iterations a loop | unchecked | inline | duplicated | speed-up |")
    print("| ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        run(*CLANG, "-c", RUNTIME / "checks.c", RUNTIME / "worker.c", cwd=folder)
        programs = {work: build(*work, Path(folder)) for work in dict(CASES)}
        for (chains, steps), length in CASES:
            times = measure(programs[chains, steps], length)
            cells = " | ".join(f"{time:.1f} ns" for time in times)
            print(f"| {chains} x {steps} | {length:,} | {cells} | {times[1] / times[2]:.2f} |")


if __name__ == "__main__":
    main()
