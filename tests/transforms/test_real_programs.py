"""`fold-phi` and `specialize`, applied everywhere in clang's output, keep what a program does."""

import pytest

from tests.helpers.ir import apply_counting
from tests.helpers.marks import slow
from tests.helpers.tools import SAMPLES, behaviour, clang_ir, optimized, read


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O0 -g", "-O2 -g", "mem2reg"])
@pytest.mark.parametrize("program", ["interpreter.c", *slow("containers.cpp", "images.c")])
def test_the_output_stays_the_same(program, flags):
    if flags == "mem2reg":  # The most phis: those that the optimizer has not yet folded itself.
        before = optimized(clang_ir(program, "-g", "-Xclang", "-disable-O0-optnone"), "mem2reg")
    else:
        before = clang_ir(program, *flags.split())
    folded, folds = apply_counting("fold-phi", before)
    after, clones = apply_counting("specialize", folded)
    assert folds + clones > 0
    status, output = behaviour(before)
    assert status == 0
    assert behaviour(after) == (0, output)


@pytest.mark.parametrize(
    ("name", "output"), [("fold-phi", "10 20\n15 17\n"), ("specialize", "40 625\n")]
)
def test_the_sample_runs(name, output):
    before = read(SAMPLES / f"{name}.ll")
    assert behaviour(before) == behaviour(apply_counting(name, before)[0]) == (0, output)
