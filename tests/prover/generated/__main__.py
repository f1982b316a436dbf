"""Judges the pairs of a range of seeds, and prints each disagreement and the counts."""

import sys
from argparse import ArgumentParser
from contextlib import contextmanager
from traceback import format_exc

import z3

from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT
from tests.prover.generated.judging import PAIRS_A_SEED, Judge

#: The seeds whose functions are compiled into one program.
_BATCH = 50


def main():
    parser = ArgumentParser(prog="python -m tests.prover.generated", description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--timeout", type=float, default=1, help="the solver's seconds for a pair")
    options = parser.parse_args()
    # Z3's wrapper checks the arguments of each call, which takes much of the time.
    z3.z3.Z3_DEBUG = False
    tune_interpreter(RECURSION_LIMIT)
    seeds = range(options.first_seed, options.first_seed - options.pairs // -PAIRS_A_SEED)
    judge, shown, crashes = Judge(options.timeout), 0, []
    for start in range(0, len(seeds), _BATCH):
        for seed in seeds[start : start + _BATCH]:
            with _surviving(f"Seed {seed}", crashes):
                judge.try_seed(seed)
        with _surviving(f"Compiling the batch from seed {seeds[start]}", crashes):
            judge.compile_and_run()
        for each in judge.disagreements[shown:]:
            print(each)
        shown = len(judge.disagreements)
        counts = ", ".join(f"{count} {name}" for name, count in judge.verdicts.most_common())
        print(f"; {judge.verdicts.total()} pairs: {counts}; {shown} disagreements", flush=True)
    for name, count in sorted(judge.checks.items()):
        print(f"; {count} {name}")
    print(f"; {len(crashes)} crashes")
    return bool(shown or crashes)


@contextmanager
def _surviving(step, crashes):
    """One crash should not end a run of an hour."""
    try:
        yield
    except Exception:
        crashes.append(step)
        print(f"; {step} crashed:\n{format_exc()}")


sys.exit(main())
