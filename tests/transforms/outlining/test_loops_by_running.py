"""The transformations of loops and regions keep what a program does."""

import re
import signal
from random import Random

import pytest

from tests.helpers.ir import apply, apply_counting, sites
from tests.helpers.marks import slow
from tests.helpers.random_flow import random_program
from tests.helpers.regions import extract_random_regions
from tests.helpers.tools import (
    PROGRAMS,
    ROOT,
    SAMPLES,
    behaviour,
    build,
    clang_ir,
    irls,
    object_file,
    optimized,
    read,
    run,
)

RUNTIME = ROOT / "irls" / "runtime"
ASAN = {"check_functions": ("__asan_load*", "__asan_store*")}


def objects(*sources):
    return [object_file(source, "-O1", "-w") for source in sources]


@pytest.fixture(scope="module")
def runtime():
    return objects(*irls("--runtime").stdout.splitlines())


@pytest.fixture(scope="module")
def recorder():
    return objects(PROGRAMS / "recorded_checks.c", RUNTIME / "worker.c")


@pytest.mark.parametrize("seed", [0, *slow(1, 2, 3)])
def test_random_control_flow(seed, recorder):
    random = Random(seed)
    before = random_program(random, functions=30)
    results = {
        name: apply_counting(name, before)
        for name in ("break-self-loop", "duplicate-loop-checks", "duplicate-block-checks")
    }
    for aggregate in (False, True):
        results["loop", aggregate] = apply_counting(
            "extract-loop", before, aggregate_args=aggregate
        )
        results["region", aggregate] = extract_random_regions(
            before, random, aggregate_args=aggregate
        )
    expected = behaviour(before, *recorder)
    assert expected[0] == 0
    for name, (after, count) in results.items():
        assert count >= 5, name
        assert behaviour(after, *recorder) == expected, name


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -g"])
@pytest.mark.parametrize("program", ["interpreter.c", *slow("containers.cpp", "images.c")])
def test_extracting_every_loop_of_a_real_program(program, flags):
    before = clang_ir(program, *flags.split())
    expected = behaviour(before)
    assert expected[0] == 0
    for aggregate in (False, True):
        after = apply("extract-loop", before, aggregate_args=aggregate)
        assert behaviour(after) == expected
        if program != "images.c" or flags == "-O0":  # It is slow to optimize.
            assert behaviour(optimized(after)) == expected


@pytest.mark.parametrize("program", ["interpreter.c", "containers.cpp"])
@pytest.mark.parametrize("flags", [*slow("-O0 -g"), "-O2 -g"])
def test_extracting_regions_of_a_real_program(program, flags):
    before = clang_ir(program, *flags.split())
    after, count = extract_random_regions(before, Random(0), aggregate_args="-O2" in flags)
    assert count
    assert behaviour(after) == behaviour(before)


@pytest.mark.parametrize(
    ("name", "at", "output"),
    [
        ("break-self-loop", [], "125\n"),
        ("extract-loop", [], "3 -1\n"),
        ("extract-region", ["--at", "14-25"], "1 22 5\n"),
        ("duplicate-loop-checks", [], "31\n"),
        ("duplicate-block-checks", [], "20\n"),
    ],
)
def test_the_sample_runs(name, at, output, runtime):
    before = read(SAMPLES / f"{name}.ll")
    after = irls("--apply", name, *at, SAMPLES / f"{name}.ll").stdout
    assert after != before
    assert behaviour(before, *runtime) == behaviour(after, *runtime) == (0, output)


@pytest.mark.parametrize(
    ("name", "total", "moved", "failing"),
    [
        ("duplicate-loop-checks", 24, 24, "poolcheck.serial"),
        ("duplicate-block-checks", 3, 0, "poolcheck"),
    ],
)
def test_the_same_checks_run_and_still_catch(name, total, moved, failing, recorder, runtime):
    before = read(SAMPLES / f"{name}.ll")
    after = apply(name, before)
    inline, outlined = (run(build(text, *recorder)) for text in (before, after))
    assert f"{total} checks" in inline.stdout
    assert outlined.stdout == inline.stdout
    assert (inline.stderr, outlined.stderr) == ("0", str(moved))  # On another thread.

    caught = run(build(optimized(after), *runtime), "too far", check=False)
    assert (caught.returncode, caught.stdout) == (-signal.SIGABRT, "")
    assert caught.stderr.startswith(f"irls: {failing} failed: ")


@pytest.mark.parametrize("debug", [[], ["-g"]])
def test_address_sanitizer(debug, runtime):
    flags = "-O1", "-fsanitize=address", "-fsanitize-address-outline-instrumentation", *debug
    before = clang_ir("sanitized.c", *flags)
    assert [bool(each.plan) for each in sites("duplicate-loop-checks", before, **ASAN)] == [
        True
    ] * 3
    after = apply("duplicate-loop-checks", before, **ASAN)
    assert "__asan_load" not in re.search(r"@sum\(.*?\n}", after, re.S)[0]

    recording = objects(PROGRAMS / "recorded_sanitizer.c")
    wraps = [f"-Wl,--wrap=__asan_{kind}{size}" for kind in ("load", "store") for size in (4, 8)]
    link = "-fsanitize=address", *wraps, *recording, *runtime
    expected = run(build(before, *link), 100).stdout
    assert expected.count("__asan_") == 400
    program = build(after, *link)
    assert run(program, 100).stdout == expected

    caught = run(program, 101, check=False)
    assert caught.returncode != 0
    assert re.search(r"heap-buffer-overflow.*READ of size 4 at \w+ thread T1", caught.stderr, re.S)
