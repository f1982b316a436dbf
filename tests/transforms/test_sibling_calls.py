"""A program that recurs by sibling calls runs in constant stack, also after a transformation."""

import pytest

from tests.helpers.ir import CURSOR, apply, ir, refusal, sites
from tests.helpers.pools import runtime
from tests.helpers.tools import behaviour, c_object, compile_c

POOL = "pool-allocate"
LIBC = "declare ptr @malloc(i64)\ndeclare void @free(ptr)\n"
PRELUDE = """
    #include <stdlib.h>
    #define STATE __attribute__((noinline)) int
    #define WORK(n) { volatile int *p = malloc(24); *p = n; free((void *)p); }
    static volatile int answer = 42;
    int ping(int), pong(int);
    int main(void) { return ping(DEPTH) % 100; }
"""
PING = "STATE ping(int n) { if (!n) return answer; WORK(n); return pong(n - 1); }"
#: The rest of the program, and another module.
MACHINES = {
    "direct": (f"{PING} STATE pong(int n) {{ return ping(n); }}", ""),
    "indirect": (
        f"{PING} static int (*volatile f)(int) = ping; STATE pong(int n) {{ return f(n); }}",
        "",
    ),
    "another module": (
        PING,
        "int ping(int); int pong(int n) { [[clang::musttail]] return ping(n); }",
    ),
    "accumulator": (
        "STATE ping(int n) { if (!n) return answer; WORK(n); return 1 + ping(n - 1); }",
        "",
    ),
    "out of a scope": (
        "STATE ping(int n) { for (;;) { int m = n - 1; if (m < 0) break; WORK(m);"
        " if (m % 2) return pong(m); n = m; } return answer; }"
        " STATE pong(int n) { return ping(n); }",
        "",
    ),
    "inlined owner": (
        "static void work(int n) WORK(n)"
        " STATE ping(int n) { if (!n) return answer; work(n); return pong(n - 1); }"
        " STATE pong(int n) { return ping(n); }",
        "",
    ),
}
UNMARKED = "-O2 -Xclang -disable-llvm-passes"


@pytest.mark.parametrize(("flags", "level"), [("-O2", "-O0"), ("-O2", "-O2"), (UNMARKED, "-O2")])
@pytest.mark.parametrize("case", MACHINES)
def test_a_pooled_state_machine_needs_no_more_stack(case, flags, level):
    source, other = MACHINES[case]
    # At -O0 only a call that stands right before a `ret` is a jump, and clang leaves few so.
    depth = 3000000 if level == "-O2" else 100
    before = compile_c(PRELUDE + source, f"-DDEPTH={depth}", *flags.split())
    link = c_object(other), level
    after = apply(POOL, before)
    assert " @poolalloc(" in after
    assert behaviour(before, *link) == behaviour(after, *link, *runtime()) == (42, "")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_marked_call_right_before_its_ret_stays_a_jump(level):
    before = LIBC + ir("""
        @next = internal global ptr @step
        define internal i32 @step(i32 %n) {
          %cell = call ptr @malloc(i64 4)
          store volatile i32 %n, ptr %cell
          call void @free(ptr %cell)
          %done = icmp eq i32 %n, 42
          br i1 %done, label %out, label %more
        more:
          %m = sub i32 %n, 1
          %f = load volatile ptr, ptr @next
          %r = tail call i32 %f(i32 %m)
          ret i32 %r
        out:
          ret i32 %n
        }
        define i32 @main() {
          %r = call i32 @step(i32 3000000)
          ret i32 %r
        }
    """)
    assert behaviour(before, level) == behaviour(apply(POOL, before), level, *runtime()) == (42, "")


def owner(ending, linkage=""):
    return LIBC + ir(f"""
        declare void @other()
        declare i32 @putchar(i32)
        @seen = global i32 0
        define {linkage} void @f() {{
          %p = call ptr @malloc(i64 8)
          call void @free(ptr %p)
          {ending}
          ret void
        }}
    """)


def test_the_pool_is_global_and_the_call_stays_last():
    before = owner("tail call void @f()")
    after = apply(POOL, before)
    assert "  call void @poolfree(ptr @pool, ptr %p)\n  tail call void @f()\n  ret void\n" in after
    assert "pooldestroy" not in after
    (site,) = sites(POOL, before)
    why = "No function can own it: @f ends with the call of @f, a sibling call that may recur"
    assert why in site.details()


@pytest.mark.parametrize(
    ("ending", "linkage"),
    [
        ("call void @f()\nstore i32 1, ptr @seen", ""),
        ("notail call void @f()", ""),
        ("tail call i32 @putchar(i32 10)", ""),
        ("tail call void @other()", "internal"),
    ],
)
def test_a_call_that_cannot_recur_as_a_jump_leaves_the_pool_in_its_owner(ending, linkage):
    assert "call void @pooldestroy(ptr %pool)" in apply(POOL, owner(ending, linkage))


def test_it_is_refused_if_a_global_pool_may_not_be_ready():
    early = '@early = global ptr @other, section ".preinit_array"\n'
    assert refusal(POOL, early + owner("tail call void @f()"))[0] == (
        "@f ends with the call of @f, a sibling call that may recur, so it needs a global pool,"
        " but @early may run code before that is initialized"
    )


@pytest.mark.parametrize("extra", [3, 4])
def test_the_pool_must_fit_in_a_register(extra):
    listed = "".join(f", long a{n}" for n in range(extra))
    passed = "".join(f", a{n} + 1" for n in range(extra))
    source = f"""
        #include <stdlib.h>
        #define STATE __attribute__((noinline)) long
        long pong(long n, long *p{listed});
        STATE ping(long n, long *p{listed}) {{
          if (!n) return *p;
          free(p), p = malloc(8), *p = 42;
          return pong(n - 1, p{passed});
        }}
        STATE pong(long n, long *p{listed}) {{ return ping(n, p{passed}); }}
        int main(void) {{ return ping(3000000, 0{", 0" * extra}); }}
    """
    before = compile_c(source, "-O2")
    if extra == 4:
        reason = "is a sibling call that may recur, and it may have no register left for the pool"
        assert refusal(POOL, before)[0].endswith(reason)
    else:
        assert behaviour(apply(POOL, before), "-O2", *runtime()) == (42, "")


def selected(call):
    return ir(f"""
        define internal i32 @f(i32 %n) {{
          %done = icmp eq i32 %n, 0
          br i1 %done, label %out, label %more
        {CURSOR}more:
          %m = sub i32 %n, 1
          %r = {call}(i32 %m)
          br label %out{CURSOR}
        out:
          %result = phi i32 [ 42, %0 ], [ %r, %more ]
          ret i32 %result
        }}
        define i32 @leaf(i32 %n) {{
          ret i32 %n
        }}
        define i32 @main() {{
          %r = call i32 @f(i32 3000000)
          ret i32 %r
        }}
    """)


def test_a_region_with_a_recurring_sibling_call_is_refused():
    reason, text = refusal("extract-region", selected("tail call i32 @f"))
    assert reason.startswith("the call of @f is a sibling call that may recur")
    assert text == "%r = tail call i32 @f(i32 %m)"
    assert "define internal void @f." in apply("extract-region", selected("tail call i32 @leaf"))


def test_an_unmarked_call_becomes_a_jump_once_its_region_is_inlined_again():
    assert behaviour(apply("extract-region", selected("call i32 @f")), "-O2") == (42, "")


def test_a_loop_whose_checks_move_does_not_keep_a_later_call_from_jumping():
    runtime_ = c_object("""
        void check(int i) {}
        void __sc_par_enqueue_code_dup(void (*job)(void *), void *arguments) { job(arguments); }
        void __sc_par_wait_for_completion(void) {}
    """)
    before = ir("""
        declare void @check(i32)
        define i32 @f(i32 %n) noinline {
        entry:
          br label %loop
        loop:
          %i = phi i32 [ %n, %entry ], [ %next, %loop ]
          call void @check(i32 %i)
          %next = add i32 %i, 1
          %again = icmp ule i32 %next, %n
          br i1 %again, label %loop, label %after
        after:
          %r = call i32 @g(i32 %n)
          ret i32 %r
        }
        define i32 @g(i32 %n) noinline {
          %m = sub i32 %n, 1
          %done = icmp ule i32 %m, 42
          br i1 %done, label %out, label %more
        more:
          %r = call i32 @f(i32 %m)
          ret i32 %r
        out:
          ret i32 %m
        }
        define i32 @main() {
          %r = call i32 @f(i32 3000000)
          ret i32 %r
        }
    """)
    after = apply("duplicate-loop-checks", before, check_functions=("check",))
    assert "%r = tail call i32 @g(i32 %n)" in after
    assert behaviour(before, runtime_, "-O2") == behaviour(after, runtime_, "-O2") == (42, "")
