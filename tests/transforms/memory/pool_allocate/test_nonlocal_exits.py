"""No pool is lost when `longjmp`, an exception or the end of a thread passes by its owner."""

import pytest

from tests.helpers.ir import apply, ir, refusal, sites
from tests.helpers.pools import pool_and_compare, runtime
from tests.helpers.tools import behaviour, c_object, compile_c

NAME = "pool-allocate"
PRELUDE = """
    #include <pthread.h>
    #include <setjmp.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #define F __attribute__((noinline))
    #define WORK { volatile int *p = malloc(8); *p = 1; free((void *)p); }
    #define REPEAT for (volatile int i = 0; i < 50; i++)
    static sigjmp_buf back;
"""
MAIN = "int main(void) { REPEAT if (!setjmp(back)) work(); }"
#: The program, and another module.
EXITS = {
    "longjmp": (f"F static void work(void) {{ WORK longjmp(back, 1); }} {MAIN}", ""),
    "in a callee": (
        "F static void fail(void) { longjmp(back, 1); }"
        f"F static void work(void) {{ WORK fail(); }} {MAIN}",
        "",
    ),
    "in a comparator": (
        "static int fail(const void *a, const void *b) { longjmp(back, 1); }"
        f"F static void work(void) {{ static int a[2]; WORK qsort(a, 2, 4, fail); }} {MAIN}",
        "",
    ),
    "in another module": (
        'void fail(void); void work(void) { WORK fail(); puts("no"); }',
        f"void work(void); void fail(void) {{ longjmp(back, 1); }} {MAIN}",
    ),
    "in a signal handler": (
        "static void fail(int n) { siglongjmp(back, 1); } static int *volatile nowhere;"
        "F static void work(void) { WORK *nowhere = 1; }"
        "int main(void) { signal(SIGSEGV, fail); REPEAT if (!sigsetjmp(back, 1)) work(); }",
        "",
    ),
    "pthread_exit": (
        "static void *work(void *x) { WORK pthread_exit(0); }"
        "pthread_t t; int main(void) {"
        " REPEAT pthread_create(&t, 0, work, 0), pthread_join(t, 0); }",
        "",
    ),
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("case", EXITS)
def test_fifty_exits_leave_only_one_pool(case, level):
    source, other = EXITS[case]
    link = c_object(PRELUDE + other), level
    after, strict = pool_and_compare(compile_c(PRELUDE + source, level), *link)
    assert strict == (0, "", 1, 1, 50)
    assert behaviour(after, *link, *runtime()) == (0, "")


@pytest.mark.parametrize(
    "source",
    [
        f'F static void work(void) {{ WORK puts("x"); }} {MAIN}',
        "void other(void); F static void work(void) { other(); WORK } int main(void) { work(); }",
    ],
    ids=["nothing jumps", "nothing catches"],
)
def test_an_owner_that_always_ends_keeps_its_pool(source):
    assert "call void @pooldestroy(ptr %pool)" in apply(NAME, compile_c(PRELUDE + source, "-O1"))


THROWING = ir("""
    declare ptr @malloc(i64)
    declare void @free(ptr)
    declare void @_ZSt17__throw_bad_allocv()
    define void @work() {
      %p = call ptr @malloc(i64 8)
      store volatile i32 1, ptr %p
      call void @free(ptr %p)
      call void @_ZSt17__throw_bad_allocv()
      unreachable
    }
""")
CATCHING = ir("""
    declare i32 @__gxx_personality_v0(...)
    declare ptr @__cxa_begin_catch(ptr)
    declare void @__cxa_end_catch()
    define i32 @main() personality ptr @__gxx_personality_v0 {
      br label %try
    try:
      %i = phi i32 [ 0, %0 ], [ %next, %catch ]
      invoke void @work() to label %done unwind label %catch
    catch:
      %pad = landingpad { ptr, i32 } catch ptr null
      %exception = extractvalue { ptr, i32 } %pad, 0
      call ptr @__cxa_begin_catch(ptr %exception)
      call void @__cxa_end_catch()
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, 50
      br i1 %again, label %try, label %done
    done:
      ret i32 0
    }
""")
C_PERSONALITY = "declare i32 @__gcc_personality_v0(...)\n" + THROWING.replace(
    "@work()", "@work() personality ptr @__gcc_personality_v0"
)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("work", "pools", "live"), [(THROWING, 50, 0), (C_PERSONALITY, 1, 1)])
def test_an_exception_runs_a_clean_up_or_finds_a_global_pool(work, pools, live, level):
    assert pool_and_compare(work + CATCHING, level)[1] == (0, "", pools, live, 50)


def test_an_exception_may_be_caught_in_another_module():
    (site,) = sites(NAME, THROWING)
    why = "the call of @_ZSt17__throw_bad_allocv may throw past @work, which cannot be given a"
    assert f"No function can own it: {why} clean-up" in site.details()
    early = 'module asm ".section .init_array"\n'
    assert refusal(NAME, early + THROWING)[0].startswith(f"{why} clean-up, so it needs a global")
