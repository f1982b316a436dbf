"""Each check stops on the right line, and lets a correct look-alike run on."""

import pytest

from irls.execute.faults import Code
from tests.helpers.run_cases import BRANCH, HEAP, TESTED, check_case

CASES = [
    (
        "out-of-bounds",
        "%a = alloca [4 x i32] / %p = getelementptr i32, ptr %a, i64 {4|3} / store i32 0, ptr %p ; stop",
    ),
    (
        "out-of-bounds",
        f"{HEAP} / %p = getelementptr i8, ptr %h, i64 {{-1|0}} / store i8 0, ptr %p ; stop",
    ),
    ("out-of-bounds", "%v = load {i64|i32}, ptr @open, align 4 ; stop"),
    ("out-of-bounds", f"{HEAP} / call void @llvm.memset(ptr %h, i8 0, i64 {{9|8}}, i1 0) ; stop"),
    ("out-of-bounds", "%a = alloca i8 / store i8 {65|0}, ptr %a / call i32 @puts(ptr %a) ; stop"),
    (
        "out-of-bounds",
        "%a = alloca i32 / %b = alloca i32 / %i = ptrtoint ptr %a to i64 / %j = ptrtoint ptr %b to i64"
        " / %d = sub i64 %j, %i / %p = {getelementptr i8, ptr %a, i64 %d|inttoptr i64 %j to ptr}"
        " / store i32 0, ptr %p ; stop",
    ),
    ("dead-object", f"{HEAP} / call void @free(ptr {{%h|null}}) / store i8 0, ptr %h ; stop"),
    (
        "dead-object",
        f"{HEAP} / %r = call ptr @realloc(ptr %h, i64 8) / store i8 0, ptr {{%h|%r}} ; stop",
    ),
    (
        "dead-object",
        "%p = call ptr @f() / store i8 0, ptr %p ; stop",
        "define ptr @f() { / %a = alloca i8 / ret ptr {%a|@open} / }",
    ),
    (
        "dead-object",
        "%a = alloca i8 / call void @llvm.lifetime.start(ptr %a) / call void @llvm.lifetime.end(ptr %a)"
        " / {|call void @llvm.lifetime.start(ptr %a)} / store i8 0, ptr %a ; stop",
    ),
    (
        "dead-object",
        "%s = call ptr @llvm.stacksave() / %a = alloca i8, i32 4"
        " / {call void @llvm.stackrestore(ptr %s)|} / store i8 0, ptr %a ; stop",
    ),
    (
        "dead-object",
        "%b = alloca [25 x i64] / %r = call i32 @{fill|setjmp}(ptr %b) / %c = icmp eq i32 %r, 0"
        " / br i1 %c, label %go, label %n / go: / call void @longjmp(ptr %b, i32 1) ; stop / br label %n / n:",
        "define i32 @fill(ptr %b) { / %r = call i32 @setjmp(ptr %b) / ret i32 %r / }",
    ),
    (
        "poison",
        "%a = alloca i32 / call void @llvm.lifetime.start(ptr %a) / store i32 0, ptr %a / {call void @llvm.lifetime.end(ptr %a)|}"
        f" / %v = load i32, ptr %a / {TESTED}",
    ),
    (
        "cannot-run",
        'invoke void asm unwind "{nop|}", ""() to label %n unwind label %pad ; stop / pad: / landingpad i32 cleanup / br label %n / n:',
    ),
    ("misaligned", "%a = alloca [8 x i8], align {2|4} / store i32 0, ptr %a, align 4 ; stop"),
    ("misaligned", f"{HEAP} / store i32 0, ptr %h / store i32 0, ptr %h, align {{32|16}} ; stop"),
    ("invalid-pointer", "%v = load i32, ptr {null|@open} ; stop"),
    ("invalid-pointer", "%v = load i8, ptr {@main|@open} ; stop"),
    (
        "invalid-pointer",
        "%i = {ptrtoaddr|ptrtoint} ptr @open to i64 / %p = inttoptr i64 %i to ptr / store i8 0, ptr %p ; stop",
    ),
    ("bad-free", f"{HEAP} / call void @free(ptr %h) / call void @free(ptr {{%h|null}}) ; stop"),
    ("bad-free", f"{HEAP} / call void @free(ptr {{@open|%h}}) ; stop"),
    (
        "bad-free",
        f"{HEAP} / %p = getelementptr i8, ptr %h, i64 {{4|0}} / call void @free(ptr %p) ; stop",
    ),
    ("constant-write", "store i32 2, ptr {@fixed|@open} ; stop"),
    (
        "uninitialized",
        f"%a = alloca i32 / {{|store i32 0, ptr %a}} / %v = load i32, ptr %a / {TESTED}",
    ),
    (
        "uninitialized",
        f"{HEAP} / %w = load i32, ptr %h / %x = and i32 %w, -4 / %y = or i32 %x, 1 / store i32 %y, ptr %h"
        f" / %z = load i32, ptr %h / %v = and i32 %z, {{7|3}} / %c = icmp eq i32 %v, 1 / {BRANCH}",
    ),
    (
        "uninitialized",
        f"{HEAP} / store i16 0, ptr %h / %a = alloca i64 / call void @llvm.memcpy(ptr %a, ptr %h, i64 8, i1 0)"
        f" / %w = load i64, ptr %a / %t = trunc i64 %w to {{i24|i16}} / %v = zext {{i24|i16}} %t to i32 / {TESTED}",
    ),
    ("uninitialized", f"%c = {{or i1 false,|freeze i1}} undef / {BRANCH}"),
    ("uninitialized", "%d = or i32 undef, {0|1} / %q = udiv i32 1, %d ; stop"),
    ("uninitialized", "call i32 (ptr, ...) @printf(ptr @percent, i32 {undef|0}) ; stop"),
    ("uninitialized", f"{HEAP} / %v = load i32, ptr %h{{, !noundef !0|}} ; stop", "!0 = !{}"),
    ("uninitialized", "switch i8 {undef|0}, label %n [] ; stop / n:"),
    ("poison", f"%v = add {{nsw|nuw}} i32 2147483647, 1 / {TESTED}"),
    ("poison", f"%w = shl i32 1, 32 / %v = select i1 {{true|false}}, i32 %w, i32 0 / {TESTED}"),
    (
        "poison",
        f"%w = and i32 {{poison|undef}}, 0 / %v = sext i32 %w to i64 / %c = icmp eq i64 %v, 0 / {BRANCH}",
    ),
    ("poison", f"%v = fptosi double {{3.0e9|2.0e9}} to i32 / {TESTED}"),
    (
        "poison",
        f"%x = fdiv {{ninf|nnan}} double 1.0, 0.0 / %c = fcmp olt double %x, 0.0 / {BRANCH}",
    ),
    (
        "poison",
        f"%w = add nuw <2 x i32> <i32 -1, i32 1>, splat (i32 1) / %v = extractelement <2 x i32> %w, i32 {{0|1}} / {TESTED}",
    ),
    ("poison", f"%v = extractelement <2 x i32> zeroinitializer, i32 {{2|1}} / {TESTED}"),
    (
        "poison",
        "%p = getelementptr {inbounds|} i8, ptr @open, i64 5 / %q = getelementptr i8, ptr %p, i64 -5"
        " / store i8 0, ptr %q ; stop",
    ),
    ("poison", f"%v = load i32, ptr @open, !range !0 / {TESTED}", "!0 = !{i32 {2|1}, i32 5}"),
    (
        "poison",
        "call void @f(i8 {poison|0}) ; stop",
        "define void @f(i8 noundef %x) { / ret void / }",
    ),
    ("division", "%q = urem i32 1, {0|1} ; stop"),
    ("division", "%q = {s|u}div i8 poison, -1 ; stop"),
    ("division", "%q = urem i8 poison, {0|1} ; stop"),
    ("division", "%q = sdiv i8 {-128|-127}, -1 ; stop"),
    ("division", "%q = sdiv <2 x i8> splat (i8 1), <i8 1, i8 {0|2}> ; stop"),
    ("bad-call", "call void @f({i64|i32} 0) ; stop", "define void @f(i32 %x) { / ret void / }"),
    ("bad-call", "call void (...) @f({|i32 0}) ; stop", "define void @f(i32 %x) { / ret void / }"),
    ("bad-call", "call {|fastcc} void @f() ; stop", "define fastcc void @f() { / ret void / }"),
    ("bad-call", "call void {@open|@f}() ; stop", "define void @f() { / ret void / }"),
    ("bad-call", "call i32 (ptr, ...) @printf(ptr @percent, {double 1.0|i32 1}) ; stop"),
    ("bad-call", "call void @free({i32|i64} 0) ; stop"),
    ("bad-call", "call void @free({double 0.0|ptr null}) ; stop"),
    ("broken-promise", "call void @llvm.assume(i1 {false|true}) ; stop"),
    ("broken-promise", 'call void @llvm.assume(i1 true) ["align"(ptr @open, i64 {8|4})] ; stop'),
    ("broken-promise", "call void @free(ptr noundef {nonnull|} null) ; stop"),
    (
        "broken-promise",
        "call void @f(ptr @open) ; stop",
        "define void @f(ptr dereferenceable({8|4}) %p) { / ret void / }",
    ),
    (
        "broken-promise",
        "call i8 @f()",
        "define noundef range(i8 0, 5) i8 @f() { / ret i8 {5|4} ; stop / }",
    ),
    (
        "broken-promise",
        "call void @f(float {0.0|1.0}) ; stop",
        "define void @f(float noundef nofpclass(zero nan) %x) { / ret void / }",
    ),
    ("broken-promise", "call void @f()", "define void @f() {noreturn|} { / ret void ; stop / }"),
    (
        "broken-promise",
        "call void @f(ptr @open)",
        "define void @f(ptr %p) memory({read|argmem: write}) { / call void @g(ptr %p) / ret void / }",
        "define void @g(ptr %p) { / store i8 0, ptr %p ; stop / ret void / }",
    ),
    (
        "broken-promise",
        "call void @f(ptr @open)",
        "define void @f(ptr {readonly|} %p) { / store i8 0, ptr %p ; stop / ret void / }",
    ),
    (
        "broken-promise",
        "invoke void @f() to label %n unwind label %pad / pad: / landingpad i32 catch ptr null / br label %n / n:",
        "define void @f() {nounwind|} personality ptr @main { / resume i32 0 ; stop / }",
    ),
    (
        "broken-promise",
        f"{HEAP} / %p = getelementptr i8, ptr %h, i64 2"
        " / call void @llvm.{memcpy|memmove}(ptr %h, ptr %p, i64 4, i1 0) ; stop",
    ),
    (
        "broken-promise",
        '%a = alloca [64 x i8], align 32 / call void @llvm.assume(i1 true) ["align"(ptr %a, i64 32, i64 {8|-32})] ; stop',
    ),
    (
        "broken-promise",
        '%n = add i64 {8|4}, 0 / call void @llvm.assume(i1 true) ["cold"(), "align"(ptr @open, i64 %n)] ; stop',
    ),
    ("broken-promise", 'call void @llvm.assume(i1 true) ["align"(ptr {@open|null}, i64 3)] ; stop'),
    ("broken-promise", 'call void @llvm.assume(i1 true) ["{nonnull|ignore}"(ptr null)] ; stop'),
    ("uninitialized", 'call void @llvm.assume(i1 true) ["noundef"(i8 {undef|0})] ; stop'),
    (
        "broken-promise",
        '%n = add i64 {5|4}, 0 / call void @llvm.assume(i1 true) ["dereferenceable"(ptr @open, i64 %n)] ; stop',
    ),
    (
        "broken-promise",
        'call void @llvm.assume(i1 true) ["dereferenceable_or_null"(ptr {@open|null}, i64 5)] ; stop',
    ),
    (
        "broken-promise",
        "%p = getelementptr i8, ptr {@open|@fixed}, i64 2"
        ' / call void @llvm.assume(i1 true) ["separate_storage"(ptr @open, ptr %p)] ; stop',
    ),
    ("poison", f"%v = call i32 @llvm.smin(i32 range(i32 0, 9) {{9|8}}, i32 1) / {TESTED}"),
    ("uninitialized", "call i8 @llvm.ctpop(i8 {noundef|} undef) ; stop"),
    ("broken-promise", "call float @llvm.fabs(float noundef nofpclass({zero|nan}) 0.0) ; stop"),
    (
        "broken-promise",
        "call void @llvm.memset(ptr {noundef|} align 8 @open, i8 0, i64 0, i1 0) ; stop",
    ),
    (
        "poison",
        "call <2 x i16> @llvm.masked.load(ptr align {8|4} @open, <2 x i1> splat (i1 1), <2 x i16> poison) ; stop",
    ),
    (
        "broken-promise",
        "call i8 @f(i8 {1|2})",
        "define i8 @f(i8 returned %x) { / ret i8 2 ; stop / }",
    ),
    (
        "broken-promise",
        "call double @f(double {-0.0|0.0})",
        "define double @f(double returned %x) { / ret double 0.0 ; stop / }",
    ),
    (
        "broken-promise",
        "call ptr @f(ptr returned @open, i64 {1|0}) ; stop",
        "define ptr @f(ptr %p, i64 %n) { / %q = getelementptr i8, ptr %p, i64 %n / ret ptr %q / }",
    ),
    (
        "broken-promise",
        "call i32 @abs(i32 {-1|1}) ; stop",
        "declare i32 @abs(i32 returned)",
    ),
    *(
        (
            "bad-call",
            f"call void @f(ptr {passed} @open) ; stop",
            f"define void @f(ptr {taken} %p) {{ / ret void / }}",
        )
        for passed, taken in [
            ("{|byval(i32)}", "byval(i32)"),
            ("byval(i32)", "{|byval(i32)}"),
            ("byval({i16|i32})", "byval(i32)"),
            ("byval(i32) align {2|4}", "byval(i32) align 4"),
        ]
    ),
    (
        "misaligned",
        "%a = alloca i64, align {4|8} / call void @f(ptr byval(i64) align 8 %a) ; stop",
        "define void @f(ptr byval(i64) align 8 %p) { / ret void / }",
    ),
    (
        "dead-object",
        "%a = alloca i8 / store i8 0, ptr %a / call i8 @f(ptr {|byval(i8)} %a)",
        "define i8 @f(ptr {|byval(i8)} %p) { / %b = alloca i8 / %r = musttail call i8 @g(ptr {|byval(i8)} %b) / ret i8 %r / }",
        "define i8 @g(ptr {|byval(i8)} %p) { / %v = load i8, ptr %p ; stop / ret i8 %v / }",
    ),
    *(
        (
            "bad-free",
            f"%h = call ptr @{new}(i64 8) / call void @{delete}(ptr %h, i64 {{4|8}}) ; stop",
            f"declare ptr @{new}(i64) / declare void @{delete}(ptr, i64)",
        )
        for new, delete in [("_Znwm", "_ZdlPvm"), ("_Znam", "_ZdaPvm")]
    ),
    (
        "poison",
        "%a = alloca i32 / %b = alloca i32 / call void @llvm.lifetime.start(ptr %a) / store i32 0, ptr %a"
        " / {call void @llvm.lifetime.end(ptr %a)|} / call void @llvm.memcpy(ptr %b, ptr %a, i64 4, i1 0)"
        f" / %v = load i32, ptr %b / {TESTED}",
    ),
    *(
        (
            "broken-promise",
            f"%a = alloca [{size} x i64] / %p = getelementptr i64, ptr %a, i64 {index}"
            f" / %f = freeze ptr @{callee} / call void %f(ptr dereferenceable(16) %p) ; stop",
            "define void @_ZN1A1fEv(ptr %this) { / ret void / } / define void @_Z1fP1A(ptr %p) { / ret void / }",
        )
        for size, index, callee in [(2, 1, "{_Z1fP1A|_ZN1A1fEv}"), ("{1|2}", "{0|1}", "_ZN1A1fEv")]
    ),
    ("unreachable", "br i1 {true|false}, label %u, label %n / u: / unreachable ; stop / n:"),
    ("cannot-run", "call void @{unknown|free}(ptr null) ; stop", "declare void @unknown(ptr)"),
    ("cannot-run", 'call void asm sideeffect "{nop|}", ""() ; stop'),
    ("cannot-run", "%v = load i32, ptr {@far|@open} ; stop", "@far = external global i32"),
    ("run-limit", "%h = call ptr @malloc(i64 {1000000000000|1000}) ; stop"),
    ("run-limit", "%a = alloca i64, i64 {-1|1} ; stop / store i8 0, ptr %a"),
]


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
@pytest.mark.parametrize("max_steps", [None, 1000], ids=["quick", "watched"])
def test_it_stops_there_and_only_then(case, max_steps):
    check_case(case, max_steps)


def test_every_code_has_a_case():
    assert {case[0] for case in CASES} == set(Code)
