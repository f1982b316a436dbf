"""An annotation binds the function that has it, even where the prover has no model of it.

In a pair, `{source|target}` is where the two differ.
"""

import pytest

from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair_of, proofs

ABOVE = """declare void @any(); declare void @take(ptr); declare void @use(i8); declare i8 @get()
declare ptr @make(); declare ptr @malloc(i64); declare void @free(ptr); declare i32 @abs(i32)
@cell = global i8 0"""
FILL = "call void @llvm.memset(ptr %p, i8 1, i64 1, i1 0)"
LIVES = "; ".join(
    f"call void @llvm.lifetime.{each})" for each in ("start(ptr %a", "end(ptr %a", "start(ptr %b")
)
POP = "call void @llvm.stackrestore(ptr %s)"
READ, DIVIDE, TRAP = "%v = load i8, ptr %p", "udiv i8 1, %x", "store volatile i8 1, ptr %p"
HIDDEN = "call i8 @get() memory(inaccessiblemem: read)"

#: Each is `header: body`, and has the verdict that it is listed under.
PAIRS = {
    "wrong": [
        f"i8 @f(ptr %p) {{null_pointer_is_valid|}}: {READ}; ret i8 %v",
        f"void @f(): %p = alloca i8; {{|tail}} {FILL}; ret void",
        f"i8 @f(ptr %p) {{|memory(write)}}: {READ}; ret i8 %v",
        f"i8 @f(ptr {{|writeonly}} %p): {READ}; ret i8 %v",
        f"i8 @f(ptr %p) memory(write): store i8 1, ptr %p; {READ}; ret i8 {{%v|2}}",
        f"i1 @f(): {{|%a = alloca i8; %b = alloca i8; {LIVES}; %c = icmp eq ptr %a, %b}}"
        "; ret i1 {0|%c}",
    ],
    "proved": [
        f"void @f(ptr dereferenceable(1) %p) memory(write): {{|{READ}}}; ret void",
        "i8 @f() {|null_pointer_is_valid}: %v = load i8, ptr null; ret i8 {%v|3}",
        f"void @f(): %p = alloca i8; tail {FILL}; {{ret void|unreachable}}",
        "void @f(): call fastcc void @any(); {ret void|unreachable}",
        "void @f(ptr %p): {store i8 1, ptr %p|}; call void @take(ptr writeonly %p)"
        " memory(argmem: readwrite) nounwind; store i8 2, ptr %p; ret void",
        "void @f() {memory(none)|memory(read)}: call void @any(); ret void",
    ],
    "unknown": [
        # These are wrong.
        "void @f(ptr %p) {|memory(read)}: call void @free(ptr %p); ret void",
        "void @f(ptr {|readonly} %p): call void @free(ptr %p); ret void",
        "ptr @f() {|memory(none)}: %p = call ptr @malloc(i64 1); ret ptr %p",
        "void @f() {|readnone}: call void @any(); ret void",
        "void @f(ptr %p): {call void @free(ptr %p)|}; ret void",
        "i8 @f(ptr %p): %v = load volatile i8, ptr %p{|, !noundef !0}; ret i8 %v",
        "i8 @f(ptr %p): %v = load volatile i8, ptr %p{|, !invariant.load !0}; ret i8 %v",
        "i8 @f(i8 %x) {|nocreateundeforpoison}: %v = add nsw i8 %x, 1; ret i8 %v",
        f"i8 @f(): %a = {HIDDEN}; call void @any(); %b = {HIDDEN}; ret i8 {{%b|%a}}",
        "void @f(): {store i8 1, ptr @cell|}; call void @any() memory(none)"
        "; store i8 2, ptr @cell; ret void",
        "void @f(ptr %p): call void @llvm.memset(ptr {|align 8} %p, i8 1, i64 1, i1 1); ret void",
        "void @f(ptr %p): call void @take(ptr byval(i8) align {1|8} %p); ret void",
        f"void @f(ptr %p): {FILL} {{|memory(none)}}; ret void",
        "i8 @f(i8 %x): %v = call i8 @llvm.umax(i8 {|returned} %x, i8 1); ret i8 %v",
        "half @f(half %x): %v = call half @llvm.sqrt(half %x){|, !fpmath !1}; ret half %v",
        "i64 @f(ptr {|captures(none)} %p): %v = ptrtoint ptr %p to i64; ret i64 %v",
        "i64 @f(ptr {|captures(none)} %p): %a = alloca i64, align 8; store ptr %p, ptr %a"
        "; %v = load i64, ptr %a; ret i64 %v",
        "void @f(i8 %x): call void @use(i8 {zeroext|signext} %x); ret void",
        "{zeroext|signext} i8 @f(i8 %x): ret i8 %x",
        f"void @f(ptr %p, i8 %x): {{{TRAP}; {DIVIDE}|{DIVIDE}; {TRAP}}}; ret void",
        "i8 @f(): %s = call ptr @llvm.stacksave(); %p = alloca i8; store i8 1, ptr %p"
        f"; {{{READ}; {POP}|{POP}; {READ}}}; ret i8 %v",
        "ptr @f(ptr %p): %a = call noalias ptr @make() memory(none); store ptr %a, ptr %p"
        "; %b = call noalias ptr @make() memory(none); ret ptr {%b|%a}",
        "void @f(ptr %p): call {|fastcc} void @free(ptr %p); ret void",
        'ptr @f(): %p = call ptr @malloc(i64 1) {|allockind("alloc,zeroed")}; ret ptr %p',
        'i32 @f() "no-builtins": %v = call i32 @abs(i32 -1); ret i32 {%v|1}',
        # These are right.
        "void @f(ptr nonnull %p) memory(none): call void @free(ptr %p); {ret void|unreachable}",
        "i8 @f(): %v = call i8 @get() {memory(read)|}; ret i8 %v",
        "void @f(): {call void @any() memory(read) nounwind mustprogress|}; ret void",
    ],
}


@pytest.mark.parametrize(
    ("verdict", "case"), [(verdict, each) for verdict, cases in PAIRS.items() for each in cases]
)
def test_a_pair(verdict, case):
    text = pair_of(case, f"{ABOVE}; !0 = !{{}}; !1 = !{{float 2.5}}")
    assert not [each.message for each in diagnostics(text) if each.is_error]
    ((found, reason, *_),) = proofs(text)
    assert found == verdict, reason
    assert "no answer" not in reason


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("swiftself", ""),
        ("swiftasync", ""),
        ("swifterror", ""),
        ("alignstack(16)", "alignstack(8)"),
        ("byref(i8)", ""),
        ("byref(i8) align 8", "byref(i8) align 4"),
    ],
)
def test_the_target_may_not_change_how_a_parameter_is_passed(source, target):
    (proof,) = proofs(
        f"define void @src(ptr {source} %p) {{\nret void\n}}\n"
        f"define void @tgt(ptr {target} %p) {{\nret void\n}}\n"
    )
    assert proof.verdict == "unknown"
    assert proof.reason == "the two functions are called in different ways"
