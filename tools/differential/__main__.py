"""Run random C programs before and after random chains of transformations, and compare."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from tqdm import tqdm

from tools.differential.sweep import summary, sweep
from tools.differential.toolchain import missing


def _seeds(text: str) -> range:
    match = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", text)
    seeds = match and range(int(match[1]), int(match[2] or int(match[1]) + 1))
    if not seeds:
        raise ArgumentTypeError(f"{text!r} is not SEED, or START-END with END above START")
    return seeds


def main() -> int:
    parser = ArgumentParser(prog="python -m tools.differential", description=__doc__)
    parser.add_argument(
        "--seeds", type=_seeds, default=range(100), help="SEED, or START-END without END (0-100)"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes (1)")
    parser.add_argument(
        "--findings",
        type=Path,
        default=Path(__file__).parents[2] / "build" / "differential",
        help="the folder for the files of findings (build/differential)",
    )
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    if absent := missing():
        parser.error(f"not installed: {', '.join(absent)}")

    verdicts = []
    results = sweep(arguments.seeds, arguments.jobs, arguments.findings)
    try:
        for verdict in tqdm(results, total=len(arguments.seeds), leave=False, disable=None):
            verdicts.append(verdict)
            if verdict.finding:
                tqdm.write(verdict.finding + "\n")
                sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    finally:
        print(summary(verdicts))
    return int(any(each.finding for each in verdicts))


if __name__ == "__main__":
    sys.exit(main())
