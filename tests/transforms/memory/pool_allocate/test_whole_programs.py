"""Old C, and what `--whole-program` may and may not take for granted."""

import pytest

from tests.helpers.ir import ir, refusal, sites
from tests.helpers.pools import pool_and_compare
from tests.helpers.tools import compile_c

NAME = "pool-allocate"
KEEP = ir("""
    @NAME = LINKAGE global ptr null
    declare ptr @malloc(i64)
    define void @fill() {
      %p = call ptr @malloc(i64 24)
      store ptr %p, ptr @NAME
      ret void
    }
""")


@pytest.mark.parametrize(
    ("name", "linkage", "whole_program", "is_pooled"),
    [
        ("kept", "common", True, True),
        ("kept", "common", False, False),
        ("kept", "weak", True, False),
        ("optarg", "common", True, False),
    ],
)
def test_a_tentative_definition(name, linkage, whole_program, is_pooled):
    text = KEEP.replace("NAME", name).replace("LINKAGE", linkage)
    (site,) = sites(NAME, text, whole_program=whole_program)
    assert bool(site.plan) == is_pooled


def test_an_undeclared_function_is_taken_to_return_an_int():
    before = ir("""
        declare ptr @malloc(i64)
        define void @fill(ptr %out) {
          %p = call ptr @malloc(i64 24)
          store ptr %p, ptr %out
          ret void
        }
        define i32 @main() {
          %slot = alloca ptr
          %ignored = call i32 (ptr, ...) @fill(ptr %slot)
          ret i32 0
        }
    """)
    after, strict = pool_and_compare(before)
    assert "%ignored = call i32 (ptr, ptr) @fill.pooled(ptr %slot, ptr %pool)" in after
    assert strict.objects == 1


OUT_OF_SIGHT = """
    #include <stdio.h>
    #include <stdlib.h>
    void other(void);
    static int first(int *p) { return *p; }
    int (*volatile look)(int *) = first;
    static long make(void) { int *p = malloc(4); *p = 42; return (long)p | 1; }
    int main(void) { printf("%d", look((int *)(make() - 1))); ALSO; }
"""


def test_a_program_that_never_frees_may_lose_sight_of_its_nodes():
    after, strict = pool_and_compare(compile_c(OUT_OF_SIGHT, "-DALSO="), whole_program=True)
    assert strict == (0, "42", 1, 1, 1)
    assert "@poolinit(ptr @pool, i64 4, i32 16)" in after


@pytest.mark.parametrize(
    "also",
    [
        "free(0)",
        "other()",
        "look = (void *)free",
        'asm("")',
        "extern int (*hook)(int *); look = hook",
    ],
)
def test_but_not_if_it_might_free(also):
    text = compile_c(OUT_OF_SIGHT, f"-DALSO={also}")
    assert "unknown code may reach it" in refusal(NAME, text, whole_program=True)[0]


@pytest.mark.parametrize(
    ("others", "call", "reason"),
    [
        ("", "@aligned_alloc(i64 %n, i64 64)", "its alignment is not a constant power of two"),
        ("", "@aligned_alloc(i64 24, i64 48)", "its alignment is not a constant power of two"),
        ("@strlen = global i8 0", "@strdup(ptr null)", "the module has a @strlen of its own"),
        ('target datalayout = "p:32:32"', "@strdup(ptr null)", "only where sizes have 64 bits"),
    ],
)
def test_calls_that_stay_as_they_are(others, call, reason):
    declared = "declare ptr @aligned_alloc(i64, i64)\ndeclare ptr @strdup(ptr)\n"
    text = f"{others}\n{declared}define void @f(i64 %n) {{\n%p = call ptr {call}\nret void\n}}\n"
    assert reason in refusal(NAME, text)[0]
