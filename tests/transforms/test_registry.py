"""What holds for every transformation."""

import re
from textwrap import dedent

import pytest

from irls.analysis.refusal import Refusal
from irls.transforms.engine import apply_sites, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.ir import CURSOR, apply, embedded_llvm, query
from tests.helpers.marks import slow
from tests.helpers.tools import SAMPLES, clang_ir, corpus, read

each_transformation = pytest.mark.parametrize("name", TRANSFORMATIONS)


def example(name):
    parts = re.split(r"^(?:Before|After):\n\n", TRANSFORMATIONS[name].documentation, flags=re.M)
    return [dedent(part).rstrip() + "\n" for part in parts[1:]]


@each_transformation
def test_the_documented_example_is_true(name):
    before, after = example(name)
    assert apply(name, before) == after


@each_transformation
def test_line_ends_are_kept(name):
    before, after = (text.replace("\n", "\r\n") for text in example(name))
    assert apply(name, before) == after


@each_transformation
def test_it_has_a_sample_that_it_changes(name):
    sample = read(SAMPLES / f"{name}.ll")
    assert apply(name, sample) != sample


def compiled(program, flags, version=22):
    return lambda: clang_ir(program, *flags.split(), version=version)


def with_a_loop_selected():
    """From the header of the loop in `@classify` to its latch."""
    text = clang_ir("interpreter.c", "-O0", "-fno-discard-value-names")
    start = text.index("\nfor.cond:", re.search(r"^define .*@classify\(", text, re.M).end()) + 1
    end = text.index("\n\nfor.end:", start)
    return CURSOR.join([text[:start], text[start:end], text[end:]])


def with_loads_repeated():
    return re.sub(r"  %\d+ = load .*\n", r"\g<0>\g<0>", clang_ir("interpreter.c", "-O0"))


SANITIZED = compiled(
    "sanitized.c", "-O1 -fsanitize=address -fsanitize-address-outline-instrumentation"
)
# For each, clang's output and some functions or globals that it must rewrite there. It may do more.
TARGETS = {
    "fold-phi": (compiled("interpreter.c", "-O0 -g"), "@pick @evaluate"),
    "specialize": (compiled("interpreter.c", "-O2"), "@main"),
    "break-self-loop": (compiled("interpreter.c", "-O2"), "@iterate @alternate"),
    "extract-loop": (compiled("interpreter.c", "-O2"), "@sort @total @classify"),
    "extract-region": (with_a_loop_selected, "@classify"),
    "duplicate-loop-checks": (SANITIZED, "@scatter @sum"),
    "duplicate-block-checks": (SANITIZED, "@scatter @sum"),
    "pool-allocate": (compiled("aggregates.c", "-O0"), "@create @connect @reserve"),
    "split-global": (compiled("aggregates.c", "-O0"), "@cache @corners @stats"),
    "split-heap": (compiled("aggregates.c", "-O0"), "@particles @edges @table"),
    "split-gep": (compiled("aggregates.c", "-O0"), "@smooth @weigh"),
    "expand-constexpr": (compiled("aggregates.c", "-O0"), "@record @main"),
    "upgrade": (compiled("interpreter.c", "-O0", version=14), "@sort @main"),
    "renumber": (with_loads_repeated, "@sort @main"),
    "name-values": (compiled("interpreter.c", "-O0"), "@sort @main"),
    "strip-debug-info": (compiled("interpreter.c", "-O0 -g"), "@calls @sort @main"),
    "strip-noise": (compiled("interpreter.c", "-O2 -g"), "@calls @sort @main"),
    "replace-undef": (compiled("interpreter.c", "-O2", version=16), "@classify"),
}


@each_transformation
def test_it_fires_on_clangs_output(name):
    make, targets = TARGETS[name]
    asked = query(make(), check_functions=("__asan_load*", "__asan_store*"))
    transformation = TRANSFORMATIONS[name]
    eligible = [site for site in find_sites([transformation], asked) if site.plan]
    assert eligible
    chosen = transformation.choose(eligible)
    after = apply_sites(chosen, asked, embedded_llvm()).module.source.text
    rewritten = {each.name for each in asked.module.entities if each.text.strip() not in after}
    assert set(targets.split()) <= rewritten
    if transformation.category != "source":
        assert set(targets.split()) <= {site.place.entity.name for site in chosen}


#: It starts a solver for each file, so it gets one share to itself.
PROVING = ("replace-undef",)
PLAIN = tuple(name for name in TRANSFORMATIONS if name not in PROVING)


@pytest.mark.parametrize(
    ("share", "names"), [*slow(*((n, PLAIN) for n in range(7)), (0, PROVING)), (7, PLAIN)]
)
def test_nothing_in_the_corpus_trips_the_gate(share, names):
    applied = 0
    for path in corpus("valid", "bad-debug-info")[share::8]:
        asked = query(read(path))
        for transformation in map(TRANSFORMATIONS.get, names):
            try:
                eligible = [site for site in find_sites([transformation], asked) if site.plan]
                if chosen := transformation.choose(eligible):
                    applied += bool(apply_sites(chosen, asked, embedded_llvm()).edits)
            except Refusal:
                assert transformation.mends
            except Exception as error:
                error.add_note(f"{transformation.name} on {path}")
                raise
    assert applied
