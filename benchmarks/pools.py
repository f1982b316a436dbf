"""Pooled programs beside three allocators: `python -m benchmarks.pools [PROGRAM...]`.

The programs in `heap/aside` are never used for tuning, and have a mean of their own.
"""

import os
import subprocess
import sys
import tempfile
from ctypes.util import find_library
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

CLANG = "clang-22"
IRLS = [sys.executable, "-m", "irls"]
PROGRAMS = Path(__file__).parent / "heap"
PRELOADED = ("mimalloc", "jemalloc")
ROUNDS = 9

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
    call(CLANG, "-O2", "-fcommon", "-S", "-emit-llvm", source, "-o", "plain.ll", folder=folder)
    pool = "--apply", "pool-allocate", "--whole-program"
    call(*IRLS, *pool, "plain.ll", "-o", "pooled.ll", folder=folder)
    if "@poolinit" not in (folder / "pooled.ll").read_text():
        sys.exit(f"{source.name} was not pooled")
    plain, pooled = (folder / f"{source.stem}-{kind}" for kind in ("plain", "pooled"))
    link = [CLANG, "-O2", "-pthread", "-lm"]
    if source.suffix == ".cpp":
        link.append("-lstdc++")
    call(*link, "plain.ll", "peak.o", "-o", plain, folder=folder)
    call(*link, "pooled.ll", *sorted(folder.glob("*.o")), "-o", pooled, folder=folder)
    return plain, pooled


def measure(program: Path, preload: str = "") -> Run:
    pipe, env = subprocess.PIPE, {**os.environ, "LD_PRELOAD": preload}
    with subprocess.Popen([program], stdout=pipe, stderr=pipe, text=True, env=env) as process:
        assert process.stdout
        assert process.stderr
        output, peak = process.stdout.read(), process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
    return Run(usage.ru_utime + usage.ru_stime, int(peak) / 1024, output)


def compare(source: Path, libraries: list[str], folder: Path) -> list[float]:
    """Prints a row. Returns how many times as fast pools are as glibc and as each library."""
    plain, pooled = build(source, folder)
    rounds = [
        [measure(plain), *(measure(plain, each) for each in libraries), measure(pooled)]
        for _ in range(ROUNDS)
    ]
    if len({run.output for runs in rounds for run in runs}) > 1:
        sys.exit(f"{source.name} does not always print the same")
    *peers, ours = zip(*rounds, strict=True)
    # A machine's speed drifts, so only runs of one round are compared.
    speedups = [
        median(theirs.seconds / our.seconds for theirs, our in zip(peer, ours, strict=True))
        for peer in peers
    ]
    seconds = [median(run.seconds for run in runs) for runs in (peers[0], ours)]
    peaks = [f"{max(run.megabytes for run in runs):.1f}" for runs in (peers[0], ours)]
    row(source.stem, *(f"{each:.2f}" for each in (*seconds, *speedups)), *peaks)
    return speedups


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(chosen: list[str]) -> None:
    libraries = [find_library(name) or sys.exit(f"{name} is not installed") for name in PRELOADED]
    against = [f"against {name}" for name in ("glibc", *PRELOADED)]
    row(*(titles := ["program", "glibc, s", "pooled, s", *against, "glibc, MB", "pooled, MB"]))
    row(*["---"] * len(titles))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "peak.c").write_text(PEAK_REPORTER)
        runtime = call(*IRLS, "--runtime", folder=folder).splitlines()
        call(CLANG, "-O2", "-c", "peak.c", *runtime, folder=folder)
        for title, home in (("tuned on", PROGRAMS), ("kept aside", PROGRAMS / "aside")):
            sources = [e for e in sorted(home.glob("*.c*")) if not chosen or e.stem in chosen]
            if speedups := [compare(source, libraries, folder) for source in sources]:
                means = (f"{geometric_mean(each):.2f}" for each in zip(*speedups, strict=True))
                row(f"**mean, {title}**", "", "", *means, "", "")


if __name__ == "__main__":
    main(sys.argv[1:])
