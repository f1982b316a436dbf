"""Each side has its own types and globals. `{old|new}` is where the two modules differ."""

from contextlib import closing

import pytest

from irls.ir.module import Module
from irls.prover.pairs import pairs_between
from irls.prover.proof import Limits
from irls.prover.prover import Prover
from tests.helpers.ir import diagnostics
from tests.helpers.proving import sides

PASS = "declare void @take(ptr); define void @f() {; call void @take(ptr @g); ret void; }"
LOAD = "define i8 @f() {; %v = load i8, ptr @g; ret i8 %v; }"
HALF = "define internal i8 @f(i8 %x, i8 %by) {; %r = lshr i8"
CALL = "define i8 @g(i8 %x) {; %r = call i8 @f(i8 %x, i8 1); ret i8 %r; }"
EMPTY = "define void @f() {; ret void; }"
LINUX = 'target triple = "x86_64-unknown-linux-gnu"'
PRINT = "define i32 @f(ptr %p) {; %r = call i32 @puts(ptr %p); ret i32 %r; }"
SCOPED = """define void @f(ptr %p, ptr %q) {; store i8 1, ptr %p, !alias.scope !0
store i8 2, ptr %q, !noalias !1; ret void; }; !0 = !{!2}; !2 = distinct !{!2, !4}
!3 = distinct !{!3, !4}; !4 = distinct !{!4}"""

#: The verdict on `@f`, and words of its reason.
CASES = {
    f"{HALF} %x, {{%by|1}}; ret i8 %r; }}; {CALL}": ("unknown", "what its callers pass for %by"),
    f"{HALF} {{%x|1}}, %by; ret i8 %r; }}; {CALL}": ("wrong", "returns"),
    f"{HALF} %x, {{%by|1}}; ret i8 %r; }}; {CALL}; @p = global ptr @f": ("wrong", "returns"),
    f"{HALF} %x, %by; ret i8 {{%r|poison}}; }}; {CALL}": ("wrong", "poison"),
    f"{HALF} %x, %by; ret i8 {{%r|poison}}; }}; {CALL.replace('i8 %r', 'i8 0')}": ("unknown", "no call uses"),
    f"@g = constant i8 {{1|2}}; {LOAD}": ("wrong", "returns 2"),
    f"@g = constant i8 {{1|2}}; {PASS}": ("unknown", "change to @g"),
    f'@g = private unnamed_addr constant [1 x i8] c"{{a|b}}"; {PASS}': ("wrong", "@take"),
    f"@g = global i8 {{1|2}}; {LOAD}": ("unknown", "change to @g"),
    f"{LINUX}; declare i32 @puts(ptr {{|readonly captures(none)}}) {{|nofree nounwind}}; {PRINT}": ("proved", ""),
    f"{LINUX}; declare i32 @puts(ptr) {{|nosync}}; {PRINT}": ("unknown", "nosync"),
    f"@g = {{global|constant}} i8 1; {LOAD}": ("unknown", "change to @g"),
    "@g = {global|constant} i8 1; define void @f() {; store i8 2, ptr @g; ret void; }": ("unknown", "change to @g"),
    f"@g = {{|thread_local}} global i8 1; {LOAD}": ("unknown", "change to @g"),
    f"@g = {{|unnamed_addr}} constant i8 1; {PASS}": ("unknown", "change to @g"),
    f"@g = external global i8, align {{1|8}}; {PASS}": ("unknown", "change to @g"),
    f"@g = global i8 0, align {{8|1}}; {PASS}": ("unknown", "change to @g"),
    f"@g = global i8 0, align {{1|8}}; {PASS}": ("proved", ""),
    f"@g = constant ptr @h; @h = constant i8 {{1|2}}; {PASS}": ("unknown", "change to @h"),
    f"@g = constant ptr @h; declare void @h() {{|noreturn}}; {PASS}": ("unknown", "change to @h"),
    f"@g = constant i8 1; @h = constant i8 {{1|2}}; {PASS}": ("proved", ""),
    f"%T = type [{{1|2}} x i8]; @g = global %T zeroinitializer; {PASS}": ("unknown", "@g"),
    "@{a|b} = private unnamed_addr constant i8 1; " + PASS.replace("@g", "@{a|b}"): ("proved", ""),
    "%T = type { i{8|32}, i8 }; define ptr @f(ptr %p) {; %q = getelementptr %T, ptr %p, i32 0, i32 1; ret ptr %q; }": ("wrong", "returns"),
    "%T = type { i{8|32} }; define void @f(ptr byval(%T) %p) {; ret void; }": ("unknown", "called in different ways"),
    "%{A|B} = type { i8 }; define %{A|B} @f(%{A|B} %x) {; ret %{A|B} %x; }": ("proved", ""),
    "define void @f() #0 {; call void @f(); ret void; }; attributes #0 = { {noinline|norecurse} }": ("unknown", "norecurse"),
    f"{SCOPED}; !1 = !{{!{{3|2}}}}": ("wrong", "alias scopes"),
    "declare void @use(i8) {|noreturn}; define void @f() {; call void @use(i8 0); ret void; }": ("wrong", "noreturn"),
    f'target triple = "{{x86_64|aarch64}}-unknown-linux-gnu"; target datalayout = "e"; {EMPTY}': ("unknown", "triples"),
    f'module asm "{{nop|ud2}}"; {EMPTY}': ("unknown", "assembly"),
    f'!llvm.module.flags = !{{!0}}; !0 = !{{i32 1, !"wchar_size", i32 {{2|4}}}}; {EMPTY}': ("proved", ""),
    f'!llvm.module.flags = !{{!0}}; !0 = !{{i32 1, !"wchar_size", i32 {{2|4}}}}; @g = global i32 0; {PASS.replace("take", "wcslen")}': ("unknown", "wchar_size"),
    f'target triple = "{{x86_64-pc|amd64-unknown}}-linux-gnu"; target datalayout = "e"; {EMPTY}': ("proved", ""),
    f'target triple = "x86_64-pc-{{linux|windows}}-gnu"; target datalayout = "e"; {EMPTY}': ("unknown", "triples"),
    f'target datalayout = "e-i64:64{{|-i128:128-p270:32:32-n32-Fn32}}"; @g = global i8 0; {LOAD}': ("proved", ""),
    f'target datalayout = "e-i64:64{{|-i128:128}}"; %T = type {{ i8, [1 x i128] }}; @g = external global %T; {LOAD}': ("unknown", "layouts for i128"),
    f'target datalayout = "e-Fi{{32|8}}"; {EMPTY}': ("unknown", "alignment of functions"),
    f'target datalayout = "e-i8:8:{{64|8}}"; @g = global i8 0; {LOAD}': ("unknown", "layouts for i8"),
    f'target datalayout = "{{e|E}}"; {EMPTY}': ("unknown", "layouts"),
    f'target datalayout = "e{{|-p:32:32}}"; {EMPTY}': ("unknown", "layouts for ptr"),
    'target triple = "x86_64-linux"; define void @f(ptr {nocapture|captures(none)} %p) "target-features"="{|+cmov,}+sse" {; ret void; }': ("proved", ""),
    'define i8 @f(ptr %p) memory(read{|, target_mem0: none}) {; %v = load i8, ptr %p; ret i8 %v; }': ("proved", ""),
    'declare void @h() memory(read); define void @f() memory(read{|, target_mem0: none}) {; call void @h(); ret void; }': ("unknown", "target_mem0"),
    f'!llvm.module.flags = !{{!0}}; !0 = !{{i32 7, !"Dwarf Version", i32 {{4|5}}}}; {EMPTY}': ("proved", ""),
    "define {|internal} void @f() {; ret void; }": ("unknown", "change to @f"),
    "define void @f() align {16|2} {; ret void; }": ("unknown", "change to @f"),
    "@g = global i8 0; define ptr @h() {; ret ptr {poison|@g}; }; define noalias ptr @f() {; %r = call ptr @h(); ret ptr %r; }": ("unknown", "the new @h may"),
    'define void @f(ptr %p) {; store i8 0, ptr %p, !tbaa !{1|2}; ret void; }; !0 = !{!"root"}; !1 = !{!3, !3, i64 0}; !2 = !{!4, !4, i64 0}; !3 = distinct !{!"t", !0, i64 0}; !4 = distinct !{!"t", !0, i64 0}': ("unknown", "!tbaa"),
    "define ptr @h(ptr %p) {; ret ptr {poison|%p}; }; define ptr @f(ptr captures(none) %p) {; %r = call ptr @h(ptr %p); ret ptr %r; }": ("unknown", "the new @h may"),
    "define void @h(ptr captures(none) dereferenceable(1) %p) {; {|load i8, ptr %p}; ret void; }; define void @f() {; %a = alloca i8; tail call void @h(ptr %a); ret void; }": ("unknown", "the new @h may"),
    '!llvm.module.flags = !{!0}; !0 = !{i32 1, !"SemanticInterposition", i32 1}; @g = constant i8 1; define i8 @f() {; %v = load i8, ptr @g; ret i8 {%v|1}; }': ("wrong", "returns 1"),
    'target datalayout = "ni:1"; define i1 @f(ptr addrspace(1) noundef %p) {; %a = ptrtoint ptr addrspace(1) %p to i64; %b = ptrtoint ptr addrspace(1) %p to i64; %c = icmp eq i64 %a, %b; ret i1 {true|%c}; }': ("unknown", "non-integral"),
    "@g = global i8 0; define void @h() {; {|load i8, ptr @g}; ret void; }; define void @f() {; call void @h() memory(none); ret void; }": ("unknown", "the new @h may"),
    "define i8 @f(i8 %x) speculatable memory(none) {; {|call i8 @f(i8 %x)}; ret i8 %x; }": ("unknown", "@f"),
    "define i1 @f(ptr %p) {; %r = call i1 @llvm.type.test(ptr %p, metadata !{0|1}); ret i1 %r; }; !0 = distinct !{}; !1 = distinct !{}": ("unknown", "distinct metadata"),
    "@g = global i8 0; define void @h() {; {|load i8, ptr @g}; ret void; }; define void @f(ptr noalias %p) {; call void @h(); ret void; }": ("unknown", "the new @h may"),
    f"$g = comdat {{any|largest}}; @g = global i8 0, comdat; {LOAD}": ("unknown", "change to @g"),
    f"@g = constant ptr @h; define internal void @h() {{|unnamed_addr}} {{; ret void; }}; {PASS}": ("unknown", "change to @h"),
    "declare !callees !{ptr @f} void @h() {|noreturn}; define void @f() {; call void @h(); ret void; }": ("wrong", "noreturn"),
    "define i8 @g() {; ret i8 {1|2}; }; define i8 @f() {; %v = call i8 @g(); ret i8 %v; }": ("unknown", "only if @g does, which is wrong"),
    "define i8 @g(i8 %x) {; %r = {mul i8 %x, 2|shl i8 %x, 1}; ret i8 %r; }; define i8 @f() {; %v = call i8 @g(i8 1); ret i8 %v; }": ("proved", ""),
}  # fmt: skip


@pytest.fixture(scope="module")
def prover():
    with closing(Prover()) as made:
        yield made


def proofs_between(case, prover):
    texts = sides(case)
    assert not [each.message for text in texts for each in diagnostics(text) if each.is_error]
    before, after = map(Module.of, texts)
    pairs = list(pairs_between(before, after))
    proofs = prover.prove(pairs, before, after, Limits(8, 30))
    return {pair.source.name: proof for pair, proof in zip(pairs, proofs, strict=True)}


@pytest.mark.parametrize("case", CASES)
def test_a_function_is_compared_with_all_that_it_reaches(case, prover):
    proof, (verdict, words) = proofs_between(case, prover)["@f"], CASES[case]
    assert (proof.verdict, words in proof.reason) == (verdict, True), proof.reason


def test_main_depends_on_a_constructor_that_only_one_module_has(prover):
    case = """define i32 @main() {; ret i32 0; }
    {|@llvm.global_dtors = appending global [0 x %entry] zeroinitializer}"""
    case = f"%entry = type {{ i32, ptr, ptr }}; {case}"
    assert "@llvm.global_dtors" in proofs_between(case, prover)["@main"].reason


def test_main_reaches_the_constructors(prover):
    entry = "{ i32, ptr, ptr }"
    case = f"""declare void @a(); declare void @b(); define i32 @main() {{; ret i32 0; }}
    @llvm.global_ctors = appending global [1 x {entry}] [{entry} {{ i32 1, ptr @{{a|b}}, ptr null }}]"""
    assert "@llvm.global_ctors" in proofs_between(case, prover)["@main"].reason
