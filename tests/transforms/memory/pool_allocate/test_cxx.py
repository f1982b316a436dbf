"""`new` and `delete`, the standard containers, and exceptions."""

import re

import pytest

from tests.helpers.ir import apply, ir, refusal, sites
from tests.helpers.marks import slow
from tests.helpers.pools import pool_and_compare, runtime
from tests.helpers.running import interpret
from tests.helpers.tools import behaviour, c_object, clang_ir, need, run

NAME = "pool-allocate"
CASES = ("map", "list", "nested", "others", "bare", "picky")
OPERATORS = "declare ptr @_Znwm(i64)\ndeclare void @_ZdlPv(ptr)\n"
MAIN = "define i32 @main() {\n  %p = call ptr @_Znwm(i64 8)\n  ret i32 0\n}\n"


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O1 -g"])
@pytest.mark.parametrize("case", CASES)
def test_a_container_is_pooled_and_its_pool_ends_when_an_exception_passes(case, flags):
    before = clang_ir("pool/containers.cpp", f"-DCASE={case}", *flags.split())
    after, strict = pool_and_compare(before)
    assert strict.output.endswith("seventy\n")
    assert strict.objects >= (2 if case in ("bare", "picky") else 120)
    assert strict.live_pools == 0
    assert behaviour(after, "-O2", *runtime()) == strict[:2]


@pytest.mark.parametrize("level", slow("-O0", "-O2"))
def test_a_static_container_is_destroyed_into_its_global_pool(level):
    before = clang_ir("pool/containers.cpp", "-DCASE=lasting", level)
    assert all("--whole-program" in site.refusal.reason for site in sites(NAME, before))
    after, strict = pool_and_compare(before, whole_program=True)
    assert strict == (0, "50\nseventy\n", 1, 1, 115)
    assert behaviour(after, "-O2", *runtime()) == strict[:2]


@pytest.mark.parametrize("level", slow("-O0", "-O2"))
def test_each_form_of_new_and_its_failure(level):
    before = clang_ir("pool/operators.cpp", level)
    assert all(site.plan for site in sites(NAME, before))
    after, strict = pool_and_compare(before)
    failures = " thrown after 0-1 after 0 thrown after 3-1 after 3 thrown after 0-1 after 0"
    assert (strict.output, strict.objects) == ("1" * 10 + failures, 10)
    assert interpret(after).behaviour == strict[:2]
    assert behaviour(after, "-O2", *runtime()) == strict[:2]


@pytest.mark.slow
def test_a_caller_without_a_pool_gets_the_operators_themselves(tmp_path):
    (source := tmp_path / "both.cpp").write_text("""
        #include <cstdio>
        struct alignas(256) cell { int n; };
        static void both(cell *&a, cell *&b) { a = new cell{1}, b = new cell{2}; }
        static void drop(cell *a, cell *b) { delete a, delete b; }
        static int (*volatile unknown)(cell *) = [](cell *c) { return (long)c % 256 ? 0 : 7; };
        int main() { cell *a, *b; both(a, b); printf("%d", a->n + unknown(b)); drop(a, b); }
    """)
    after, strict = pool_and_compare(clang_ir(source, "-O0"))
    assert strict == (0, "8", 1, 0, 1)
    assert behaviour(after, "-fsanitize=address", *runtime()) == (0, "8")


def test_a_module_that_replaces_an_operator_keeps_them_all():
    replaced = "define void @_ZdaPv(ptr %p) {\n  ret void\n}\n"
    assert refusal(NAME, OPERATORS + replaced + MAIN)[0] == "the module replaces @_ZdaPv"


def test_the_library_may_call_a_replaced_operator_in_a_whole_program():
    text = ir("""
        @last = internal global ptr null
        declare ptr @malloc(i64)
        declare void @free(ptr)
        define ptr @_Znwm(i64 %n) {
          %p = call ptr @malloc(i64 %n)
          store ptr %p, ptr @last
          ret ptr %p
        }
    """)
    (site,) = sites(NAME, text, whole_program=True)
    assert "the C++ library calls @_Znwm" in site.refusal.reason


def test_another_form_of_delete_may_hand_a_node_to_the_replaced_one():
    text = ir("""
        declare ptr @malloc(i64)
        declare void @free(ptr)
        declare void @_ZdlPvm(ptr, i64)
        define void @_ZdlPv(ptr %object) {
          %record = load ptr, ptr %object
          call void @free(ptr %record)
          ret void
        }
        define void @f() {
          %object = alloca ptr
          %record = call ptr @malloc(i64 8)
          store ptr %record, ptr %object
          call void @_ZdlPvm(ptr %object, i64 8)
          ret void
        }
    """)
    assert "it is passed to the call of @_ZdlPvm" in refusal(NAME, text)[0]


def test_delete_may_not_get_memory_of_another_allocator():
    text = OPERATORS + ir("""
        declare ptr @getenv(ptr)
        define void @f(i1 %c) {
          %ours = call ptr @_Znwm(i64 8)
          %theirs = call ptr @getenv(ptr null)
          %p = select i1 %c, ptr %ours, ptr %theirs
          call void @_ZdlPv(ptr %p)
          ret void
        }
    """)
    assert "may get either it or memory from the call of @getenv" in refusal(NAME, text)[0]


def test_a_redirected_stream_may_keep_what_it_prints():
    insert = "@_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l"
    text = ir(f"""
        @_ZSt4cout = external global i8
        declare ptr @calloc(i64, i64)
        declare ptr {insert}(ptr, ptr, i64)
        define void @f() {{
          %text = call ptr @calloc(i64 8, i64 1)
          call ptr {insert}(ptr @_ZSt4cout, ptr %text, i64 8)
          ret void
        }}
    """)
    assert "@poolcalloc" in apply(NAME, text)
    rdbuf = "@_ZNSt9basic_iosIcSt11char_traitsIcEE5rdbufEPSt15basic_streambufIcS1_E"
    assert "it is passed to" in refusal(NAME, f"{text}declare ptr {rdbuf}(ptr, ptr)\n")[0]


def test_a_call_that_may_throw_becomes_an_invoke():
    before = OPERATORS + ir("""
        declare i32 @__gxx_personality_v0(...)
        declare float @risky() willreturn
        define float @f() !note !0 {
        entry:
          br label %loop
        loop:
          %old = phi float [ 0.0, %entry ], [ %x, %loop ]
          %p = call ptr @_Znwm(i64 8) nounwind
          %x = tail call fast float @risky(), !fpmath !1, !note !0
          %again = fcmp olt float %x, %old
          br i1 %again, label %loop, label %done
        done:
          ret float %x
        }
        !0 = !{}
        !1 = !{float 2.5}
    """)
    after = apply(NAME, before)
    for part in (
        "define float @f() personality ptr @__gxx_personality_v0",
        "[ 0.0, %entry ], [ %x, %returned ]",
        "%x = invoke float @risky() to label %returned unwind label %unwinding, !note !0\n",
        "call void @pooldestroy(ptr %pool)\n  resume { ptr, i32 } %exception\n",
    ):
        assert part in after
    assert apply(NAME, before.replace("\n", "\r\n")) == after.replace("\n", "\r\n")


#: Another module's operators. They fill what they give out, and count.
REPLACEMENTS = {
    "new": "void *_Znwm(size_t n) { calls += 1; return memset(malloc(n), 5, n); }",
    "delete": "void _ZdlPv(void *p) { calls += 10; free(p); }",
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("builtin", ["", "builtin"])
@pytest.mark.parametrize(
    ("replaced", "status"), [((), 0), (("new",), 1), (("delete",), 10), (("new", "delete"), 11)]
)
def test_operators_of_another_module_are_still_called(replaced, status, builtin, level):
    """The library's `new[]` and sized `delete[]` call the replaced forms."""
    before = ir(f"""
        @calls = external global i32
        declare ptr @_Znam(i64) nobuiltin
        declare void @_ZdaPvm(ptr, i64) nobuiltin
        define internal void @work() noinline {{
          %p = call ptr @_Znam(i64 4) {builtin}
          store volatile i32 1, ptr %p
          call void @_ZdaPvm(ptr %p, i64 4) {builtin}
          ret void
        }}
        define i32 @main() {{
          call void @work()
          %calls = load volatile i32, ptr @calls
          ret i32 %calls
        }}
    """)
    prelude = "#include <stdlib.h>\n#include <string.h>\nint calls;"
    other = c_object(prelude + "".join(REPLACEMENTS[each] for each in replaced))
    after, strict = pool_and_compare(before, other, level)
    assert (strict.status, strict.objects) == (status, 0 if replaced else 1)
    assert behaviour(after, other, level, *runtime()) == (status, "")
    listed = re.search(r"store \[6 x ptr\] \[(.*)\], ptr %operators", after)[1]
    assert listed == "ptr @_ZdaPv, ptr @_ZdaPvm, ptr @_ZdlPv, ptr @_ZdlPvm, ptr @_Znam, ptr @_Znwm"


@pytest.mark.parametrize("level", ["-O0", *slow("-O2")])
def test_a_program_with_its_own_operators_links_without_the_cxx_library(tmp_path, level):
    text = OPERATORS + ir("""
        define i32 @main() {
          %p = call ptr @_Znwm(i64 4)
          %value = load volatile i32, ptr %p
          call void @_ZdlPv(ptr %p)
          ret i32 %value
        }
    """)
    (tmp_path / "pooled.ll").write_text(apply(NAME, text))
    other = c_object(
        "void *_Znwm(unsigned long n) { static int one = 9; return &one; } void _ZdlPv(void *p) {}"
    )
    run(need("clang-22"), "-w", level, "pooled.ll", other, *runtime(), "-pthread", cwd=tmp_path)
    assert run(tmp_path / "a.out", check=False).returncode == 9


def test_a_module_with_its_own_dladdr_cannot_check_the_operators():
    own = "define i32 @dladdr() {\n  ret i32 0\n}\n"
    assert refusal(NAME, OPERATORS + own + MAIN)[0] == "the module has a @dladdr of its own"
