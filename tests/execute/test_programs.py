"""Correct programs print what they print when compiled, and draw no report."""

import pytest

from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.ir import apply
from tests.helpers.marks import slow
from tests.helpers.pools import runtime
from tests.helpers.running import interpret
from tests.helpers.tools import (
    PROGRAMS,
    SAMPLES,
    behaviour,
    clang_ir,
    compile_c,
    need,
    need_header,
    read,
    run,
)

OWN = sorted(f"run/{path.name}" for path in (PROGRAMS / "run").glob("*.c*"))
REAL = ["aggregates.c", "interpreter.c", "images.c", "pool/stb_ds.c", "pool/uthash.c"]


@pytest.mark.parametrize("flags", ["-O0", *slow("-O1", "-O2 -g", "-O3")])
@pytest.mark.parametrize("name", OWN)
def test_a_program_for_each_feature(name, flags):
    text = clang_ir(name, *flags.split())
    assert interpret(text).behaviour == behaviour(text)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", slow(*REAL))
def test_real_code(name, level):
    text = clang_ir(name, level)
    assert interpret(text).behaviour == behaviour(text)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "target",
    ["aarch64-linux-gnu", *slow("arm64-apple-macos", "i686-linux-gnu", "riscv64-linux-gnu")],
)
def test_variable_arguments_on_other_targets(target, level):
    text = clang_ir("run/varargs.c", level, f"--target={target}")
    assert interpret(text).behaviour == behaviour(clang_ir("run/varargs.c"))


def test_masked_vectors():
    text = clang_ir("run/vectors.c", "-O3", "-march=x86-64-v4")
    assert "@llvm.masked.store" in text
    assert interpret(text).behaviour == behaviour(clang_ir("run/vectors.c"))


@pytest.mark.parametrize("version", slow(16, 19))
def test_older_compilers(version):
    text = clang_ir("run/records.c", "-O1", version=version)
    assert interpret(text).behaviour == behaviour(clang_ir("run/records.c"))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("seed", [1, *slow(2, 3, 4, 5, 6, 10, 11)])
def test_csmith(seed, level, tmp_path):
    need_header("csmith/csmith.h", "libcsmith-dev")
    source = run(need("csmith"), "--seed", seed, "--max-funcs", 4, cwd=tmp_path).stdout
    text = compile_c(source, level, "-I/usr/include/csmith")
    assert interpret(text).behaviour == behaviour(text)


@pytest.mark.parametrize(
    "name", [n for n in TRANSFORMATIONS if "@main(" in read(SAMPLES / f"{n}.ll")]
)
def test_a_sample_before_and_after_its_transformation(name):
    before = read(SAMPLES / f"{name}.ll")
    after = apply(name, before)
    assert interpret(after).behaviour == behaviour(after, *runtime())
    assert name == "upgrade" or interpret(before).behaviour == interpret(after).behaviour


@pytest.mark.parametrize("name", ["list", "tree", "two-lists", "hash-table"])
def test_pooled_programs(name):
    before = read(SAMPLES / "pool" / f"{name}.ll")
    assert interpret(apply("pool-allocate", before)).behaviour == behaviour(before)


def test_a_check_of_the_runtime_fails_in_a_job():
    text = apply("duplicate-loop-checks", read(SAMPLES / "duplicate-loop-checks.ll"))
    ran = interpret(text, arguments=["too-far"])
    assert ran.status == 134
    assert ran.report.message.startswith("a run-time check fails")


def test_atomics_that_need_the_library():
    text = compile_c("""
        struct large { long a, b, c; };
        int main() {
          static _Atomic struct large shared;
          struct large old = {0}, new = {1, 2, 3};
          shared = new;
          int missed = !__c11_atomic_compare_exchange_strong(&shared, &old, new, 5, 5);
          old = __c11_atomic_exchange(&shared, ((struct large){old.c, 0, 0}), 5);
          new = shared;
          return 100 * missed + 10 * old.b + new.a;
        }""")
    assert interpret(text).behaviour == (123, "")
