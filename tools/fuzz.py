"""Fuzzes the parser, our checks, the search for sites, and the edit path.

    pip install '.[fuzz]'
    python -m tools.fuzz -max_total_time=1200

The samples seed it, and what it finds is saved under build/fuzz. Other arguments go to libFuzzer.
"""

import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["irls"]):
    from irls.support.tuning import tune_interpreter
    from irls.syntax.limits import RECURSION_LIMIT
    from irls.syntax.text import from_bytes, to_bytes
    from tests.helpers.fuzzing import exercise, mutate

ROOT = Path(__file__).parents[1]


def mutator(data: bytes, max_size: int, seed: int) -> bytes:
    chance = random.Random(seed)
    if chance.random() < 0.3:
        return atheris.Mutate(data, max_size)
    return to_bytes(mutate(from_bytes(data), chance))[:max_size]


if __name__ == "__main__":
    found = ROOT / "build" / "fuzz"
    (found / "corpus").mkdir(parents=True, exist_ok=True)
    tune_interpreter(RECURSION_LIMIT)
    defaults = [f"-artifact_prefix={found}/", "-max_len=3000", "-timeout=20"]
    folders = [str(found / "corpus"), str(ROOT / "samples")]
    atheris.Setup(
        [sys.argv[0], *defaults, *folders, *sys.argv[1:]], exercise, custom_mutator=mutator
    )
    atheris.Fuzz()
