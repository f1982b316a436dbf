"""`irls --run` beside LLVM's own interpreter: `python -m benchmarks.running [NAME...]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.trees import run, this_tree, timed

PROGRAMS = Path(__file__).parent / "programs" / "run"
ROUNDS = 5


def measure(source, folder):
    """The best time of each, from runs in turns. Both must print the same."""
    module, printed = Path(folder, f"{source.stem}.ll"), set()
    run("clang-22", "-S", "-emit-llvm", "-O0", source, "-o", module)
    contestants = (
        lambda: printed.add(this_tree().irls("--run", module)),
        lambda: printed.add(run("lli-22", "-force-interpreter", module)),
    )
    rounds = [[timed(each) for each in contestants] for _ in range(ROUNDS)]
    if len(printed) != 1:
        sys.exit(f"{source.name} prints {printed}")
    return [min(times) for times in zip(*rounds, strict=True)]


def main():
    print("| program | irls | `lli -force-interpreter` | ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(PROGRAMS.glob("*.c")):
            if source.stem in sys.argv[1:] or len(sys.argv) == 1:
                ours, theirs = measure(source, folder)
                print(
                    f"| {source.stem} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
