"""Pooled programs against the same programs on glibc's malloc: `python -m benchmarks.pools`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

CLANG = "clang-22"
IRLS = [sys.executable, "-m", "irls"]
PROGRAMS = Path(__file__).parent / "heap"
ROUNDS = 7

# A child's `ru_maxrss` starts at its parent's, so each program reports its own peak.
PEAK_REPORTER = r"""
#include <stdio.h>
__attribute__((destructor)) static void report(void) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[200];
  long peak;
  while (fgets(line, sizeof line, status))
    if (sscanf(line, "VmHWM: %ld", &peak) == 1) fprintf(stderr, "%ld", peak);
}
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def call(*command: str | Path, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def build(source: Path, folder: Path) -> tuple[Path, Path]:
    """Both programs come from the same optimized IR."""
    call(CLANG, "-O2", "-S", "-emit-llvm", source, "-o", "plain.ll", folder=folder)
    call(*IRLS, "--apply", "pool-allocate", "plain.ll", "-o", "pooled.ll", folder=folder)
    if "@poolinit" not in (folder / "pooled.ll").read_text():
        sys.exit(f"{source.name} was not pooled")
    plain, pooled = (folder / f"{source.stem}-{kind}" for kind in ("plain", "pooled"))
    call(CLANG, "-O2", "plain.ll", "peak.o", "-o", plain, folder=folder)
    call(CLANG, "-O2", "pooled.ll", *folder.glob("*.o"), "-pthread", "-o", pooled, folder=folder)
    return plain, pooled


def measure(program: Path) -> Run:
    pipe = subprocess.PIPE
    with subprocess.Popen([program], stdout=pipe, stderr=pipe, text=True) as process:
        assert process.stdout
        assert process.stderr
        output, peak = process.stdout.read(), process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
    return Run(usage.ru_utime + usage.ru_stime, int(peak) / 1024, output)


def main() -> None:
    print("| program | glibc, s | pooled, s | speed-up | glibc, MB | pooled, MB | memory |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    speedups = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "peak.c").write_text(PEAK_REPORTER)
        runtime = call(*IRLS, "--runtime", folder=folder).splitlines()
        call(CLANG, "-O2", "-c", "peak.c", *runtime, folder=folder)
        for source in sorted(PROGRAMS.glob("*.c")):
            programs = build(source, folder)
            rounds = [[measure(program) for program in programs] for _ in range(ROUNDS)]
            plain, pooled = map(min, zip(*rounds, strict=True))
            if plain.output != pooled.output:
                sys.exit(f"{source.name} prints something else when pooled")
            speedups.append(plain.seconds / pooled.seconds)
            print(
                f"| {source.stem} | {plain.seconds:.3f} | {pooled.seconds:.3f}"
                f" | {speedups[-1]:.2f} | {plain.megabytes:.1f} | {pooled.megabytes:.1f}"
                f" | {pooled.megabytes / plain.megabytes:.2f} |"
            )
    print(f"| geometric mean | | | {geometric_mean(speedups):.2f} | | | |")


if __name__ == "__main__":
    main()
