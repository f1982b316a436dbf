"""The annotations that constrain what happens during a call."""

import pytest

from tests.helpers.marks import slow
from tests.helpers.run_cases import HEAP, TESTED, check_case
from tests.helpers.running import interpret, interpret_valid
from tests.helpers.tools import behaviour, clang_ir, compile_c

BROKEN = "broken-promise"
SLOT = "@slot = global ptr null"
PAIR = (
    "%a = alloca [2 x i32] / store i64 0, ptr %a, align 4 / %b = getelementptr i32, ptr %a, i64 1"
)
SCOPES = "!0 = !{!1} / !1 = distinct !{!1, !2} / !2 = distinct !{!2} / !3 = !{!1, !4} / !4 = distinct !{!4, !2}"
DECLARE = "call void @llvm.experimental.noalias.scope.decl(metadata !0)"
SET = "define void @set(ptr %p) { / store i8 0, ptr %p ; stop / ret void / }"


def f(parameters, body, attributes="", result="void"):
    """Define `@f`, whose header a report must name."""
    end = " / ret void" if result == "void" else ""
    return f"define {result} @f({parameters}) {attributes} {{ ; note / {body}{end} / }}"


def twice(before, body):
    """A loop in which `%p` is `%a` and then `%b`, and `%q` is the other of the two."""
    return (
        f"{PAIR} / br label %pre / pre: / {before} / br label %loop / loop:"
        " / %p = phi ptr [%a, %pre], [%b, %loop] / %q = phi ptr [%b, %pre], [%a, %loop]"
        f" / {body} / %c = icmp eq ptr %p, %a / br i1 %c, label %loop, label %n"
    )


NOALIAS = [
    *(
        (BROKEN, f"{PAIR} / call void @f(ptr %a, ptr {{%a|%b}})", f("ptr noalias %p, ptr %q", body))
        for body in [
            "store i32 1, ptr %p ; note / load i32, ptr %q ; stop",
            "load i32, ptr %p ; note / store i32 1, ptr %q ; stop",
            "store i32 1, ptr %q ; note / %r = getelementptr i8, ptr %p, i64 3 / load i8, ptr %r ; stop",
            "load i32, ptr %q / call void @llvm.memset(ptr %p, i8 0, i64 4, i1 0) ; stop",
            "atomicrmw add ptr %p, i32 1 monotonic / load <2 x i16>, ptr %q ; stop",
        ]
    ),
    (
        BROKEN,
        "call void @f(ptr @open)",
        f("ptr noalias %p", "load i32, ptr %p / {store i32 1,|load i32,} ptr @open ; stop"),
    ),
    *(
        (
            BROKEN,
            "store ptr @open, ptr @slot / call void @f(ptr @open)",
            SLOT,
            "@spare = global ptr null",
            f(
                "ptr noalias %p",
                f"store i32 1, ptr %p / {keep.replace('@slot', '{@spare|@slot}')} / call void @g()",
            ),
            "define void @g() { / %q = load ptr, ptr @slot / load i32, ptr %q ; stop / ret void / }",
        )
        for keep in [
            "store ptr %p, ptr @slot",
            "%i = ptrtoint ptr %p to i64 / store i64 %i, ptr @slot",
            "%a = alloca ptr / store ptr %p, ptr %a / %i = load i64, ptr %a / store i64 %i, ptr @slot",
            "%a = alloca ptr / store ptr %p, ptr %a / call void @llvm.memcpy(ptr @slot, ptr %a, i64 8, i1 0)",
            "%x = getelementptr i8, ptr %p, i64 -9 / %y = getelementptr i8, ptr %x, i64 9 / store ptr %y, ptr @slot",
            "%x = getelementptr i8, ptr %p, <1 x i64> zeroinitializer / store <1 x ptr> %x, ptr @slot",
        ]
    ),
    (
        BROKEN,
        f"{PAIR} / call void @f(ptr %a, ptr %a)",
        f(
            "ptr noalias %p, ptr %q",
            "%r = getelementptr i8, ptr %p, i64 {0|1} / store i8 0, ptr %r / call i32 @puts(ptr %q) ; stop",
        ),
    ),
    (
        BROKEN,
        "call void @g(ptr {noalias|} @open, ptr @open) ; note",
        "define void @g(ptr %p, ptr %q) { / store i8 0, ptr %q / call void @set(ptr %p) / ret void / }",
        SET,
    ),
    (
        BROKEN,
        "call void @f(ptr @open, ptr @open)",
        f(
            "ptr noalias %p, ptr %q",
            "call void @g(ptr %p) / %r = select i1 {0|1}, ptr %p, ptr %q / call void @set(ptr %r)",
        ),
        "define void @g(ptr noalias %p) { / store i8 0, ptr %p / call i32 @puts(ptr %p) / ret void / }",
        SET,
    ),
]

SCOPED = [
    (
        BROKEN,
        f"{PAIR} / load i32, ptr %a, !alias.scope !0 ; note / store i32 1, ptr {{%a|%b}}, !noalias !0 ; stop",
        SCOPES,
    ),
    (
        BROKEN,
        "%a = alloca i8 / store i8 0, ptr %a, !noalias !0 / load i8, ptr %a, !alias.scope {!0|!3} ; stop",
        SCOPES,
    ),
    (
        BROKEN,
        "load i32, ptr @open, !alias.scope !0 / {store i32 1,|load i32,} ptr @open, !noalias !3 ; stop",
        SCOPES,
    ),
    (
        BROKEN,
        twice(
            f"{{{DECLARE}|}}",
            f"{{|{DECLARE}}} / load i32, ptr %p, !alias.scope !0 ; stop / store i32 1, ptr %q, !noalias !0",
        )
        + " / n:",
        SCOPES,
    ),
    (
        BROKEN,
        f"{{{DECLARE}|}} / load i32, ptr @open, !alias.scope !0 / {{|{DECLARE}}} / store i32 1, ptr @open, !noalias !0 ; stop",
        SCOPES,
    ),
    (
        BROKEN,
        f"{PAIR} / load i32, ptr %a, !alias.scope !0 ; note / call void @set(ptr {{%a|%b}}), !noalias !0 ; note",
        SET,
        SCOPES,
    ),
    (
        BROKEN,
        f"{PAIR} / call void @llvm.memset(ptr %a, i8 0, i64 {{5|4}}, i1 0), !alias.scope !0 ; note / load i32, ptr %b, !noalias !0 ; stop",
        SCOPES,
    ),
    (
        BROKEN,
        f"{PAIR} / call void @g(ptr %a, ptr %b) / call void @g(ptr %b, ptr {{%b|%a}})",
        "define void @g(ptr %p, ptr %q) { / load i8, ptr %p, !alias.scope !0 / store i8 0, ptr %q, !noalias !0 ; stop / ret void / }",
        SCOPES,
    ),
    # The vectorizer's scopes hold for one execution of its loop: two iterations here, or one.
    (
        BROKEN,
        f"{PAIR} / br label %outer / outer: / %x = phi ptr [%a, %0], [%b, %next] / %y = phi ptr [%b, %0], [%a, %next]"
        " / br label %loop / loop: / %p = phi ptr [%x, %outer], [%y, %loop] / %q = phi ptr [%y, %outer], [%x, %loop]"
        " / %again = phi i1 [{true|false}, %outer], [false, %loop]"
        " / load i32, ptr %p, !alias.scope !0 ; stop / store i32 1, ptr %q, !noalias !0"
        " / br i1 %again, label %loop, label %next, !llvm.loop !5"
        " / next: / %c = icmp eq ptr %x, %a / br i1 %c, label %outer, label %n / n:",
        SCOPES.replace("!{!2}", '!{!2, !"LVerDomain"}'),
        '!5 = distinct !{!5, !6} / !6 = !{!"llvm.loop.isvectorized", i32 1}',
    ),
]

CAPTURES = [
    *(
        (
            BROKEN,
            "call void @f(ptr @open)",
            SLOT,
            f"define void @f(ptr captures(none) %p) {{ ; note / {body} / ret void ; stop / }}",
            *more,
        )
        for body, *more in [
            ["store ptr %p, ptr @slot ; note / {|store ptr null, ptr @slot}"],
            ["store ptr %p, ptr @slot / {|call void @llvm.memset(ptr @slot, i8 0, i64 8, i1 0)}"],
            [
                "%i = ptrtoint ptr %p to i64 / %j = {freeze i64 %i|sub i64 %i, %i} / store i64 %j, ptr @slot"
            ],
            [f"{HEAP} / store ptr %p, ptr %h ; note / store ptr {{%h|null}}, ptr @slot"],
            [
                "%a = alloca ptr / call void @g(ptr {@slot|%a}, ptr %p)",
                "define void @g(ptr %to, ptr %p) { / %q = getelementptr i8, ptr %p, i64 1 / store ptr %q, ptr %to ; note / ret void / }",
            ],
        ]
    ),
    (
        BROKEN,
        "%r = call ptr @f(ptr @open) / load i8, ptr %r",
        f("ptr captures({none|ret: address, provenance}) %p", "ret ptr %p ; stop", result="ptr"),
    ),
    (
        BROKEN,
        "call ptr @f(ptr @open)",
        f(
            "ptr captures(none) %p",
            "%r = select i1 {1|0}, ptr %p, ptr @open / ret ptr %r ; stop",
            result="ptr",
        ),
    ),
    (
        BROKEN,
        "call ptr @g(ptr {captures(none)|} @open) ; stop",
        "define ptr @g(ptr %p) { / ret ptr %p / }",
    ),
    *(
        (
            BROKEN,
            f"call void @f(ptr @open) / %q = load ptr, ptr @slot / %r = getelementptr i8, ptr %q, i64 1 / {use} ; stop",
            SLOT,
            f(f"ptr captures({components}) %p", "store ptr %p, ptr @slot ; note"),
        )
        for components, use in [
            ("address", "load i8, ptr {%r|@open}"),
            ("address, read_provenance", "{store i8 0,|load i8,} ptr %r"),
        ]
    ),
]

PERMISSIONS = [
    (
        BROKEN,
        "call void @f(ptr @open)",
        f("ptr readonly %p", "call void @set(ptr {%p|@open})"),
        SET,
    ),
    (BROKEN, "call void @set(ptr {readonly|writeonly} @open) ; note", SET),
    (BROKEN, "call void @llvm.memset(ptr {readonly|} @open, i8 0, i64 1, i1 0) ; stop"),
    (
        BROKEN,
        f"{HEAP} / call void @f(ptr %h)",
        f("ptr {readonly|} %p", "call void @free(ptr %p) ; stop"),
    ),
    (
        BROKEN,
        "call void @f(ptr @open)",
        f("ptr %p", "call void @set(ptr {%p|@open})", "memory(readwrite, argmem: read)"),
        SET,
    ),
    *(
        (
            "poison",
            f"%v = call i32 @f(ptr @open) / {TESTED}",
            f(parameter, f"{body} / ret i32 %v", attributes, "i32"),
        )
        for parameter, attributes in [
            ("ptr writeonly %p", ""),
            ("ptr %p", "memory(write)"),
            ("ptr %p", "memory(argmem: write)"),
        ]
        for body in [
            "store {i16|i32} 0, ptr %p / %v = load i32, ptr %p ; note",
            "%w = load i32, ptr %p ; note / %v = select i1 {1|0}, i32 %w, i32 0",
            "%a = alloca i32 / {|store i32 0, ptr %p} / call void @llvm.memcpy(ptr %a, ptr %p, i64 4, i1 0) ; note / %v = load i32, ptr %a",
        ]
    ),
    (
        "poison",
        f"%v = call i32 @f(ptr @open) / {TESTED}",
        f("ptr writeonly %p", "%v = load i32, ptr {%p|@open} / ret i32 %v", result="i32"),
    ),
    (
        "poison",
        f"%v = call i32 @f() / {TESTED}",
        f("", "%v = load i32, ptr {@open|@fixed} / ret i32 %v", "memory(write)", "i32"),
    ),
]

EFFECTS = [
    (
        BROKEN,
        f"{HEAP} / call void @f(ptr %h)",
        f(
            "ptr %p",
            "call void @free(ptr %p) ; stop",
            "memory({read|argmem: readwrite}, inaccessiblemem: readwrite)",
        ),
    ),
    (
        BROKEN,
        f"{HEAP} / call void @f(ptr %h)",
        f(
            "ptr %p",
            "call ptr @realloc(ptr %p, i64 99) ; stop",
            "memory({read|argmem: readwrite}, inaccessiblemem: readwrite)",
        ),
    ),
    (
        BROKEN,
        "call void @f()",
        f(
            "",
            f"{HEAP} ; stop / store i8 0, ptr %h / call void @free(ptr %h)",
            "memory({none|inaccessiblemem: readwrite})",
        ),
    ),
    (
        BROKEN,
        "call void @f()",
        f("", "call i32 @puts(ptr @percent) ; stop", "memory(read{|, inaccessiblemem: readwrite})"),
    ),
    (
        BROKEN,
        "call void @f()",
        f("", "call i32 @getchar() ; stop", "memory(read{|write})"),
        "declare i32 @getchar()",
    ),
    (
        BROKEN,
        "call void @f()",
        f(
            "",
            "%a = alloca i32 / call i32 (ptr, ...) @{scanf(|sscanf(ptr @percent,} ptr @percent, ptr %a) ; stop",
            "memory(read)",
        ),
        "declare i32 @scanf(ptr, ...) / declare i32 @sscanf(ptr, ...)",
    ),
    (BROKEN, "call i32 @puts(ptr @percent) memory(read{|write}) ; stop"),
    (BROKEN, "call i32 @putchar(i32 0) ; stop", "declare i32 @putchar(i32) {memory(none)|} ; note"),
    (
        BROKEN,
        f"{HEAP} / call void @free(ptr %h) memory({{read|argmem: readwrite}}, inaccessiblemem: readwrite) ; stop",
    ),
    (BROKEN, "%g = freeze ptr @set / call void %g(ptr @open) memory({read|write}) ; note", SET),
]

TAIL_CALLS = [
    (BROKEN, "%a = alloca i8 / {tail|} call void @set(ptr %a) ; note", SET),
    (BROKEN, "%a = alloca i8 / tail call void @llvm.memset(ptr %a, i8 0, i64 {1|0}, i1 0) ; stop"),
    (
        BROKEN,
        "%a = alloca i8 / store ptr %a, ptr @slot / {|store ptr @open, ptr @slot} / br label %n / n: / tail call void @g() ; note",
        "define void @g() { / %p = load ptr, ptr @slot / call void @set(ptr %p) / ret void / }",
        SLOT,
        SET,
    ),
    (
        BROKEN,
        "call void @g(ptr {byval(i8)|} @open)",
        "define void @g(ptr {byval(i8)|} %p) { / tail call void @set(ptr %p) ; note / ret void / }",
        SET,
    ),
    (
        BROKEN,
        "%a = alloca i8 / store ptr %a, ptr @slot / tail call void @set(ptr {|byval(i8)} %a)",
        SET.replace("ptr %p)", "ptr {|byval(i8)} %p)"),
        SLOT,
    ),
]

KINDS = {
    "noalias": NOALIAS,
    "scopes": SCOPED,
    "captures": CAPTURES,
    "permissions": PERMISSIONS,
    "effects": EFFECTS,
    "tail": TAIL_CALLS,
}


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=kind) for kind, cases in KINDS.items() for case in cases]
)
@pytest.mark.parametrize("max_steps", [None, 1000], ids=["quick", "watched"])
def test_it_stops_there_and_only_then(case, max_steps):
    check_case(case, max_steps)


ROWS = """
    __attribute__((noinline)) void add(int *restrict to, int *restrict from, int n) {
      for (int i = 0; i < n; i++) to[i] += from[i];
    }
    int one[2][64], other[64];
    int main() {
      for (int i = 0; i < 1000; i++) add(one[0], FROM, 64);
      add(one[0], one[0] + SHIFT, 64);
    }"""


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O3"])
def test_calls_on_separate_objects_cost_nothing_so_a_late_overlap_is_found(level):
    ran = interpret(compile_c(ROWS, level, "-DFROM=other", "-DSHIFT=63"))
    assert "which is `noalias`" in ran.report.message


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O3"])
def test_a_monitor_that_runs_out_of_budget_invents_nothing(level):
    assert interpret(compile_c(ROWS, level, "-DFROM=one[1]", "-DSHIFT=64")).behaviour == (0, "")


def test_another_function_has_its_turn_once_the_budget_is_spent():
    late = "int late(int *restrict p, int *q) { *p = 1; return *q; }"
    source = late + ROWS.replace("add(one[0], one[0] + SHIFT, 64);", "late(other, other);")
    ran = interpret(compile_c(source, "-O0", "-DFROM=one[1]"))
    assert "based on %0 of @late" in ran.report.message


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
def test_vectorized_and_inlined_loops_whose_buffers_swap(level):
    text = compile_c(
        """
        #include <stdlib.h>
        static void step(int *to, int *from, int n) { for (int i = 0; i < n; i++) to[i] = from[i] + i; }
        static void move(int *restrict to, int *restrict from) { *to += *from; }
        static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        __attribute__((noinline)) void sort(int *restrict a, int n) { *a = 9; qsort(a, n, 4, order); }
        int main(int n, char **argv) {
          int *volatile first = calloc(64, 4), *volatile second = calloc(64, 4);
          int *a = first, *b = second;
          for (int round = 0; round < 5 * n; round++) {
            step(a, b, 50 * n), move(a, b);
            int *old = a; a = b; b = old;
          }
          sort(b, 50);
          return b[20];
        }""",
        level,
    )
    assert interpret(text).behaviour == behaviour(text)


def test_a_deep_recursion_under_monitors():
    text = """
        define i32 @down(ptr noalias %p, ptr %q, i32 %n) {
          %v = load i32, ptr %q
          store i32 %n, ptr %p
          %done = icmp eq i32 %n, 0
          br i1 %done, label %end, label %more
        more:
          %m = sub i32 %n, 1
          %r = call i32 @down(ptr %p, ptr %q, i32 %m)
          ret i32 %r
        end:
          ret i32 %v
        }
        @pair = global [2 x i32] [i32 0, i32 7]
        define i32 @main() {
          %r = call i32 @down(ptr @pair, ptr getelementptr (i32, ptr @pair, i64 1), i32 150000)
          ret i32 %r
        }"""
    assert interpret_valid(text).behaviour == (7, "")


@pytest.mark.parametrize("level", slow("-O0", "-O2"))
def test_objects_that_point_into_themselves_and_calls_through_member_pointers(level):
    text = clang_ir("moved_objects.cpp", level, "-std=c++20")
    assert interpret(text).behaviour == behaviour(text)
