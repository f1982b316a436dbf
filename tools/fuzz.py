"""Fuzzes the parser, our checks, the search for sites, and the edit path.

    pip install '.[fuzz]'
    python -m tools.fuzz -max_total_time=1200

The samples seed it, and what it finds is saved under build/fuzz. Other arguments go to libFuzzer.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["irls"]):
    from irls.interpreter import tune_interpreter
    from tests.support.fuzzing import exercise

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    found = ROOT / "build" / "fuzz"
    (found / "corpus").mkdir(parents=True, exist_ok=True)
    tune_interpreter()
    defaults = [f"-artifact_prefix={found}/", "-max_len=3000", "-timeout=20"]
    folders = [str(found / "corpus"), str(ROOT / "samples")]
    atheris.Setup([sys.argv[0], *defaults, *folders, *sys.argv[1:]], exercise)
    atheris.Fuzz()
