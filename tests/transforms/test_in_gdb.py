"""A breakpoint on a source line fires in each kind of new function, and shows true values."""

from random import Random

import pytest

from tests.helpers.debugger import dwarf_errors, marked, stops
from tests.helpers.ir import apply, apply_counting
from tests.helpers.marks import slow
from tests.helpers.pools import runtime
from tests.helpers.regions import extract_random_regions
from tests.helpers.tools import PROGRAMS, ROOT, behaviour, build, clang_ir, object_file

LISTS, METHODS, CHECKS = "debugged/lists.c", "debugged/methods.cpp", "debugged/checks.c"
LOST = "<optimized out>"
#: Only code generation optimizes, so that the new functions are not inlined again.
CODE_ONLY = "-Xclang", "-disable-llvm-passes"

each_level = pytest.mark.parametrize("level", ["-O0", "-O2"])


def transformed(source, level, names="", version=22, **options):
    text = clang_ir(source, level, "-g", "-fno-unroll-loops", "-fno-vectorize", version=version)
    for name in names.split():
        text = apply(name, text, **options)
    return text


def linked(text, level):
    return build(text, level, *CODE_ONLY, *runtime())


def table(found, names):
    return [tuple(int(stop.values[name]) for name in names.split()) for stop in found]


def places(found):
    """gdb writes the symbol `f.loop` as `f[loop]`."""
    return {(stop.symbol.replace("[", ".").replace("]", ""), stop.function) for stop in found}


@each_level
@pytest.mark.parametrize(
    ("names", "options", "symbol", "function"),
    [
        ("specialize", {}, "fold_SPEC", "fold"),
        ("extract-loop", {}, "fold.loop", "fold.loop"),
        *slow(
            ("extract-loop", {"aggregate_args": True}, "fold.loop", "fold.loop"),
            ("extract-loop extract-loop", {}, "fold.loop.loop", "fold.loop.loop"),
            ("specialize extract-loop", {}, "fold_SPEC.loop", "fold_SPEC.loop"),
            ("specialize extract-loop", {"version": 16}, "fold_SPEC.loop", "fold_SPEC.loop"),
        ),
    ],
)
def test_locals_arguments_and_statics(level, names, options, symbol, function):
    program = linked(transformed(LISTS, level, names, **options), level)
    found = stops(program, marked(LISTS, "fold"))
    assert places(found) == {(symbol, function)}
    assert table(found, "i term total count calls") == [
        (0, 6, 100, 3, 41),
        (1, 14, 106, 3, 42),
        (2, 24, 120, 3, 43),
    ]


@pytest.mark.parametrize(
    ("name", "symbol"), [("specialize", "fold_SPEC"), ("extract-loop", "fold.loop")]
)
def test_inlined_code_has_its_own_frame(name, symbol):
    program, line = linked(transformed(LISTS, "-O2", name), "-O2"), marked(LISTS, "inlined")
    found = stops(program, line)
    assert places(found) == {(symbol, "squared")}
    assert table(found, "side area") == [(2, 4), (3, 9), (4, 16)]
    assert table(stops(program, line, up=1), "i total") == [(0, 100), (1, 106), (2, 120)]


@each_level
def test_a_pooled_function(level):
    program = linked(transformed(LISTS, level, "pool-allocate"), level)
    found = stops(program, marked(LISTS, "push"), "made->value")
    assert places(found) == {("push.pooled", "push")}
    assert table(found, "value made->value") == [(10, 10), (11, 11), (12, 12)]
    assert [stop.values["rest"] for stop in found[1:]] == [e.values["made"] for e in found[:-1]]


def test_a_breakpoint_by_name_stops_in_a_clone():
    program = linked(transformed(LISTS, "-O0", "specialize"), "-O0")
    assert places(stops(program, "fold")) == {("fold_SPEC", "fold")}


def test_an_array_of_variable_length_in_a_clone_of_a_clone():
    text = transformed(LISTS, "-O0", "specialize pool-allocate")
    found = stops(linked(text, "-O0"), marked(LISTS, "spread"))
    assert places(found) == {("spread_SPEC.pooled", "spread")}
    assert [stop.values["steps"] for stop in found] == ["{0, 2, 4}"]


def test_the_elements_of_an_array_whose_length_stays_behind():
    program = linked(transformed(LISTS, "-O0", "extract-loop"), "-O0")
    last = stops(program, marked(LISTS, "grid"), "cells[0]@3")[-1]
    assert (last.function, last.values["cells[0]@3"]) == ("grid.loop", "{6, 6, 6}")


@each_level
def test_a_struct_in_the_callers_frame(level):
    program = linked(transformed(LISTS, level, "extract-loop"), level)
    found = stops(program, marked(LISTS, "grid"))
    assert places(found) == {("grid.loop", "grid.loop")}
    assert table(found, "row column") == [(row, column) for row in range(3) for column in range(3)]
    assert found[-1].values["span"] == "{low = 2, high = 41, seen = 9}"
    (after,) = stops(program, marked(LISTS, "filled"))
    assert after.values["span"] == "{low = 4, high = 41, seen = 9}"


@each_level
@pytest.mark.parametrize(("name", "suffix"), [("specialize", "_SPEC"), ("extract-loop", ".loop]")])
def test_a_method_template(level, name, suffix):
    program = linked(transformed(METHODS, level, name), level)
    found = stops(program, marked(METHODS, "add"), "entry.amount", "tax", "dozen")
    assert all(e.symbol.endswith(suffix) and "shop::Till::add<int>" in e.function for e in found)
    assert table(found, "item sum entry.amount tax dozen") == [
        (0, 12, 57, 7, 12),
        (1, 69, 59, 7, 12),
        (2, 128, 61, 7, 12),
    ]


@pytest.mark.parametrize(
    ("name", "level", "function"),
    [
        ("duplicate-loop-checks", "-O2", "fill.codedup"),
        ("duplicate-block-checks", "-O2", "fill.dup"),
        ("duplicate-block-checks", "-O0", "fill.dup"),
    ],
)
def test_moved_checks(name, level, function):
    sources = PROGRAMS / "recorded_checks.c", ROOT / "irls" / "runtime" / "worker.c"
    text = transformed(CHECKS, level, name)
    objects = [object_file(each, "-O1", "-w") for each in sources]
    # Strength reduction would take the loop's counter away.
    program = build(text, level, *CODE_ONLY, "-mllvm", "-disable-lsr", *objects)
    found = [each for each in stops(program, marked(CHECKS, "check")) if each.function == function]
    assert table(found, "i") == [(0,), (1,), (2,)]
    assert all(stop.values["cells"].endswith("<numbers>") for stop in found)
    assert dwarf_errors(text, level) == ""


@each_level
@pytest.mark.parametrize("seed", [0, *slow(1, 2, 3, 4, 5)])
def test_no_region_makes_a_variable_show_another_value(level, seed):
    before = after = transformed(LISTS, level)
    random = Random(seed)
    for aggregate in (False, True):
        after, count = extract_random_regions(after, random, aggregate_args=aggregate)
        assert count
    compared = 0
    for mark in ("fold", "folded", "grid", "filled"):
        old, new = (stops(linked(text, level), marked(LISTS, mark)) for text in (before, after))
        # A call that stands for a region which starts on the line is one more stop.
        new = [each for each in new if each.symbol == new[-1].symbol]
        for ours, theirs in zip(new, old, strict=True):
            for name, value in ours.values.items():
                both = value + theirs.values.get(name, LOST)
                # Addresses differ, and so does what `cells` holds before it is written.
                if LOST not in both and "0x" not in both and name != "cells":
                    assert value == theirs.values[name], (mark, name)
                    compared += 1
    assert compared > 20


@each_level
@pytest.mark.parametrize(
    ("program", "version"),
    [
        (LISTS, 22),
        *slow((METHODS, 22), (LISTS, 16), ("interpreter.c", 22), ("aggregates.c", 22)),
        *slow(("containers.cpp", 22)),
    ],
)
def test_the_dwarf_is_sound_after_a_chain(level, program, version):
    before = text = clang_ir(program, level, "-g", version=version)
    for name in ("specialize", "pool-allocate", "extract-loop", "specialize"):
        text, _ = apply_counting(name, text)
    text, _ = extract_random_regions(text, Random(0))
    text, _ = apply_counting("duplicate-block-checks", text, check_functions=("show", "printf"))
    assert text.count("distinct !DISubprogram") > before.count("distinct !DISubprogram")
    assert dwarf_errors(text, level) == ""
    assert behaviour(text, *runtime()) == behaviour(before)
