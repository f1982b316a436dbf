"""On generated pairs, the verdicts agree with the interpreter, with LLVM and with enumeration."""

import pytest
import z3

from tests.helpers.marks import slow
from tests.prover.generated.judging import Judge

SEEDS_A_PART = 12


@pytest.mark.parametrize("part", [0, *slow(1, 2, 3, 4)])
def test_no_oracle_disagrees(part, monkeypatch):
    # Z3's wrapper checks the arguments of each call, which takes much of the time.
    monkeypatch.setattr(z3.z3, "Z3_DEBUG", False)
    judge = Judge(seconds=0.5)
    for seed in range(part * SEEDS_A_PART, (part + 1) * SEEDS_A_PART):
        judge.try_seed(seed)
    judge.compile_and_run()
    assert not judge.disagreements, "\n".join(map(str, judge.disagreements))
    # A prover that always says `unknown`, or sources that never run, would agree too.
    assert judge.verdicts["wrong"]
    assert judge.checks["proved pairs with runs"] >= 5
    assert judge.checks["compiled runs"]
    assert judge.checks["of which are mostly a loop"]
    assert judge.checks["inputs put to the encoding"]
