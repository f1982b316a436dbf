"""The splits and `expand-constexpr`, applied everywhere, keep what a program does."""

import pytest

from tests.helpers.ir import apply, apply_counting
from tests.helpers.marks import slow
from tests.helpers.tools import SAMPLES, behaviour, clang_ir, optimized, read

NAMES = ("split-heap", "split-gep", "expand-constexpr", "split-global")


def apply_all(text):
    counts = {}
    for name in NAMES:
        text, counts[name] = apply_counting(name, text)
    return text, counts


@pytest.mark.parametrize("flags", ["-O0", *slow("-O1", "-O0 -g"), "-O2 -g"])
def test_all_four_fire_on_natural_c(flags):
    before = clang_ir("aggregates.c", *flags.split())
    after, counts = apply_all(before)
    assert counts["split-heap"] == 3
    assert counts["split-global"] >= 2
    assert min(counts.values()) > 0
    status, output = behaviour(before)
    assert status == 0
    assert behaviour(after) == behaviour(optimized(after.replace(" optnone", ""))) == (0, output)


@pytest.mark.parametrize("flags", ["-O0", "-O1", *slow("-O2 -g", "-O2 -fno-strict-overflow")])
def test_splits_that_rest_on_bounds_keep_the_output(flags):
    before = clang_ir("counters.c", *flags.split(), "-Xclang", "-disable-O0-optnone")
    after, count = apply_counting("split-global", before)
    assert count >= 13
    if "-fno-strict-overflow" not in flags:  # With it, nothing keeps `cells[n]` from wrapping.
        after = apply("split-heap", after)
    assert behaviour(after) == behaviour(optimized(after)) == (0, behaviour(before)[1])


@pytest.mark.parametrize(
    ("program", "flags"),
    [("interpreter.c", "-O0"), *slow(("containers.cpp", "-O1 -g"), ("images.c", "-O1"))],
)
def test_the_output_stays_the_same(program, flags):
    before = clang_ir(program, *flags.split(), "-Xclang", "-disable-O0-optnone")
    after, counts = apply_all(before)
    assert sum(counts.values())
    assert behaviour(after) == behaviour(optimized(after)) == (0, behaviour(before)[1])


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("split-global", "1 106 7\n"),
        ("split-heap", "x 42\n"),
        ("split-gep", "11\n"),
        ("expand-constexpr", "5 16\n"),
    ],
)
def test_the_sample_runs(name, output):
    before = read(SAMPLES / f"{name}.ll")
    assert behaviour(before) == behaviour(apply(name, before)) == (0, output)
