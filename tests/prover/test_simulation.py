"""The simulation by itself: what it proves, and wrong pairs that each tempt one of its rules."""

import pytest

from irls.ir.module import Module
from irls.prover.pairs import Subject
from irls.prover.proof import Limits
from tests.helpers.ir import diagnostics
from tests.helpers.proving import is_simulated, pair_of

ABOVE = """@g = global i32 0; @table = constant [2 x i32] [i32 5, i32 7]
@line = constant [4 x i8] c"hi\\0A\\00"; @word = constant [3 x i8] c"hi\\00"
declare void @use(i32); declare void @take(ptr); declare i1 @more(); declare void @use.f(float)
declare i32 @pure(i32) memory(none) nounwind willreturn; declare i32 @pers(...)
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn
declare void @idle() memory(none) nounwind willreturn
declare void @grow(ptr) memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @release(ptr) nofree memory(argmem: readwrite)
declare noalias ptr @malloc(i64) memory(inaccessiblemem: readwrite) nounwind willreturn
declare noalias ptr @realloc(ptr, i64) memory(argmem: readwrite, inaccessiblemem: readwrite)
declare i32 @printf(ptr, ...); declare i32 @fprintf(ptr, ptr, ...); declare i32 @puts(ptr)
declare float @curve(float) memory(none) nounwind willreturn
declare i32 @putchar(i32); @char = constant [3 x i8] c"%c\\00"
!0 = !{!"root"}; !1 = !{!"int", !0, i64 0}; !2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}; !4 = !{!2, !2, i64 0}; !5 = !{}
!6 = distinct !{!6, !{!"llvm.loop.mustprogress"}}
!7 = distinct !{!7}; !8 = distinct !{!8, !7}; !9 = !{!8}"""


def loop(
    body, before="", after="ret void", phis="", header="void @f(ptr %p, ptr %q, i32 noundef %n)"
):
    """`%i` counts from 0 up to `%n`, and the body runs at least once."""
    return f"""{header}: e:; {before}; br label %l; l:; %i = phi i32 [ 0, %e ], [ %j, %l ]; {phis}; {body}
    %j = add nsw i32 %i, 1; %c = icmp slt i32 %j, %n; br i1 %c, label %l, label %x; x:; {after}"""


def hoisted(line, rest):
    return loop(f"{{{line}|}}; {rest}", before=f"{{|{line}}}")


ROTATED = """void @f(i32 noundef %n): e:; {br label %h|%z = icmp slt i32 0, %n; br i1 %z, label %b, label %x}
    {h:; %i = phi i32 [ 0, %e ], [ %j, %b ]; %c = icmp slt i32 %i, %n; br i1 %c, label %b, label %x|}
    b:; {|%i = phi i32 [ 0, %e ], [ %j, %b ]}; call void @use(i32 %i); %j = add i32 %i, 1
    {br label %h|%c = icmp PREDICATE i32 %j, %n; br i1 %c, label %b, label %x}; x:; ret void"""
WIDENED = """void @f(ptr %p, i32 noundef %n): e:; {|%w = zext i32 %n to i64}; %z = icmp sgt i32 %n, GUARD
    br i1 %z, label %l, label %x; l:; %i = phi {i32|i64} [ 0, %e ], [ %j, %l ]; {%k = sext i32 %i to i64|}
    %a = getelementptr inbounds i8, ptr %p, i64 {%k|%i}; store i8 0, ptr %a; %j = add {nsw i32|nuw nsw i64} %i, 1
    %c = icmp {slt i32 %j, %n|ne i64 %j, %w}; br i1 %c, label %l, label %x; x:; ret void"""
UNROLLED = """void @f(): e:; br label %l; l:; %i = phi i32 [ 0, %e ], [ %j, %l ]; call void @use(i32 %i)
    {|%k = add i32 %i, 1; call void @use(i32 %k)}; %j = add i32 %i, {1|2}; %c = icmp ne i32 %j, END
    br i1 %c, label %l, label %x; x:; ret void"""
PROMOTED = loop(
    "{%v = load i32, ptr %p, !tbaa !3|}; %w = add i32 %v, %i; {store i32 %w, ptr %p, !tbaa !3|}; store float 0.0, ptr %q TAG",
    before="{|%first = load i32, ptr %p, !tbaa !3}",
    phis="{|%v = phi i32 [ %first, %e ], [ %w, %l ]}",
    after="{|store i32 %w, ptr %p, !tbaa !3}; ret void",
)
RELOADED = "i32 @f(ptr {0} %p, ptr %q): %a = load i32, ptr %p {1}; {2}; %b = load i32, ptr %p {1}; ret i32 {{%b|%a}}"
TWICE = "%r = {mul i32 %v, 2|add i32 %v, %v}; ret i32 %r"

DECLARE = "call void @llvm.experimental.noalias.scope.decl(metadata !9)"
SENTINEL = "inttoptr (i64 -1 to ptr)"
VOLATILE_MEMSET = "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true); ret void"
SWITCH = """; ARM:; %ARM1 = {add FLAG i8 %x, 1|call i8 @llvm.sadd.sat.i8(i8 %x, i8 1)}; %ARM2 = or i8 %ARM1, 1
    switch i8 %ARM2, label %ARM3 [ i8 127, label %ARM4 ]; ARM3:; call void @use(i32 2); ret void; ARM4:; ret void"""
RIGHT = {
    "rotation": ROTATED.replace("PREDICATE", "slt"),
    "a wider counter": WIDENED.replace("GUARD", "0"),
    "unrolling": UNROLLED.replace("END", "1000"),
    "a location in a register": PROMOTED.replace("TAG", ", !tbaa !4"),
    "a hoisted load": hoisted("%v = load i32, ptr %p, !tbaa !3", "%f = sitofp i32 %v to float; store float %f, ptr %q, !tbaa !4"),
    "a hoisted division": hoisted("%v = udiv i32 9, %n", "call void @use(i32 %v)"),
    "a hoisted pure call": hoisted("%v = call i32 @pure(i32 %n)", "call void @use(i32 %v)"),
    "a variable becomes a phi": loop("{%v = load i32, ptr %a|}; %w = xor i32 %v, %i; {store i32 %w, ptr %a|}", "{%a = alloca i32; store i32 %n, ptr %a|}", "call void @use(i32 %w); ret void", "{|%v = phi i32 [ %n, %e ], [ %w, %l ]}"),
    "a counter is not negative": loop("%k = {sext|zext nneg} i32 %i to i64; store i64 %k, ptr %p"),
    "a branch becomes a select": "i32 @f(i1 %c, i32 %a): e:; {br i1 %c, label %t, label %x; t:; br label %x; x:; %r = phi i32 [ %a, %t ], [ 0, %e ]|%r = select i1 %c, i32 %a, i32 0}; ret i32 %r",
    "types keep accesses apart": RELOADED.format("", ", !tbaa !3", "store float 0.0, ptr %q, !tbaa !4"),
    "scopes keep accesses apart": RELOADED.format("", ", !alias.scope !9", "store i32 0, ptr %q, !noalias !9"),
    "noalias keeps accesses apart": RELOADED.format("noalias", "", "store i32 0, ptr %q"),
    "stores become a memset": "void @f(ptr %p): {store i32 0, ptr %p; %q = getelementptr i8, ptr %p, i64 4; store i32 0, ptr %q|call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)}; ret void",
    "a dead store": "void @f(ptr %p): {store i32 1, ptr %p|}; store i32 2, ptr %p; ret void",
    "a constant table": "i32 @f(): {%v = load i32, ptr getelementptr (i32, ptr @table, i64 1)|}; ret i32 {%v|7}",
    "printf becomes puts": "void @f(): call {i32 (ptr, ...) @printf(ptr @line)|i32 @puts(ptr @word)}; ret void",
    "a value without undef is read twice": f"i32 @f(ptr %p): %v = load i32, ptr %p; call void @use(i32 noundef %v); {TWICE}",
    "inferred attributes": "i32 @f(ptr {|readonly captures(none)} %p) {|nofree nosync nounwind willreturn mustprogress norecurse memory(argmem: read)}: %v = load i32, ptr %p; ret i32 %v",
    "an inferred initializes": "void @f(ptr {|initializes((0, 4))} %p): store i32 0, ptr %p; ret void",
    "a sentinel": loop(f"%s = icmp {{eq|ne}} ptr %p, {SENTINEL}; %v = select i1 %s, i32 {{1, i32 %i|%i, i32 1}}; call void @use(i32 %v); call void @take(ptr {SENTINEL})"),
    "a volatile load keeps to ordinary memory": "void @f(ptr %p) {|memory(readwrite, target_mem0:none)}: load volatile i8, ptr %p; load atomic i8, ptr %p acquire, align 1; ret void",
    "a volatile memset only writes": f"void @f(ptr {{|writeonly}} %p): {VOLATILE_MEMSET}",
    "a copy from an address in another spelling": "void @f(ptr %p, ptr %q, i16 %i): {%j = zext i16 %i to i32; %k = zext i32 %j|%k = zext i16 %i} to i64; %a = getelementptr i8, ptr %q, i64 %k; call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr {|dereferenceable(48)} %a, i64 48, i1 false); ret void",
    "an address is all that leaves": "i64 @f(ptr {|readonly} %p): %i = ptrtoint ptr %p to i64; ret i64 %i",
    "a tail call": "void @f(ptr %p): {|tail} call void @take(ptr %p); ret void",
    "an invoke": "i32 @f(i32 noundef %v) personality ptr @pers: invoke void @use(i32 1) to label %a unwind label %b; a:; ret i32 0; b:; landingpad { ptr, i32 } cleanup; " + TWICE,
}  # fmt: skip
WRONG = {
    "rotation with another test": ROTATED.replace("PREDICATE", "sle"),
    "a wider counter without its guard": WIDENED.replace("GUARD", "-1"),
    "unrolling an odd count": UNROLLED.replace("END", "1001"),
    "a register that another store may miss": PROMOTED.replace("TAG", ""),
    "a fault in round 1000": loop("{|%late = icmp eq i32 %i, 1000; %v = select i1 %late, i32 0, i32 %i}; call void @use(i32 {%i|%v})"),
    "a load is hoisted past a store": hoisted("%v = load i32, ptr %p", "%w = add i32 %v, 1; store i32 %w, ptr %q"),
    "a division is hoisted past a call": loop("call void @use(i32 0); {%v = udiv i32 9, %n|}", "{|%v = udiv i32 9, %n}"),
    "a load is hoisted past growth": "void @f(ptr %p): {|load i8, ptr %p}; call void @grow(ptr %p); {load i8, ptr %p|}; ret void",
    "a load is repeated after a release": "void @f(ptr %p, ptr %q): load i8, ptr %p; call void @release(ptr %q); {|load i8, ptr %p}; ret void",
    "a choice is sunk into a loop": loop("{|%v = freeze i32 poison}; call void @use(i32 %v)", "{%v = freeze i32 poison|}"),
    "a NaN is made twice": "void @f(float noundef %x): %a = fadd float %x, %x; {|%b = fadd float %x, %x}; call void @use.f(float %a); call void @use.f(float {%a|%b}); ret void",
    "undef is read twice": f"i32 @f(i32 %v): {TWICE}",
    "a narrow address says nothing of the rest": "{|noundef} ptr @f(ptr %p): %i = ptrtoint ptr %p to i32; call void @use(i32 noundef %i); ret ptr %p",
    "an endless loop must make progress": "void @f(i1 %c): br i1 %c, label %l, label %x; l:; br label %l{|, !llvm.loop !6}; x:; ret void",
    "so must one that is made of an invoke": "void @f(i1 %c) personality ptr @pers: br i1 %c, label %l, label %x; l:; invoke void @idle() to label %{l|b} unwind label %u; {|b:; br label %l, !llvm.loop !6}; u:; landingpad { ptr, i32 } cleanup; ret void; x:; ret void",
    "a store may alias": RELOADED.format("", "", "store i32 0, ptr %q"),
    "a call may write": RELOADED.format("", ", !tbaa !3", "call void @use(i32 0)"),
    "a new instance of a scope": RELOADED.format("", ", !alias.scope !9", "call void @llvm.experimental.noalias.scope.decl(metadata !9); store i32 0, ptr %q, !noalias !9; call void @llvm.experimental.noalias.scope.decl(metadata !9)"),
    "memory may change its type": "i32 @f(ptr %p, ptr %q): load i32, ptr %p, !tbaa !3; store i32 2, ptr %q, !tbaa !4; %v = load i32, ptr %p{|, !tbaa !3}; ret i32 %v",
    "a promise about other contents": "i8 @f(ptr %p): load i8, ptr %p, !invariant.group !5; store i8 7, ptr %p; %v = load i8, ptr %p{|, !invariant.group !5}; ret i8 %v",
    "a new store of what is there": "void @f(ptr %p): %v = load i8, ptr %p; {|store i8 %v, ptr %p}; ret void",
    "a memset that is too long": "void @f(ptr %p): {store i32 0, ptr %p|call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 5, i1 false)}; ret void",
    "a pure call sees a store": "i32 @f(ptr %p): {store i8 1, ptr %p|}; %v = call i32 @peek(ptr %p); {|store i8 1, ptr %p}; ret i32 %v",
    "a new object holds old pointers": "i32 @f(ptr %p): %a = call ptr @malloc(i64 4); store ptr %a, ptr %p; %b = call ptr @realloc(ptr %p, i64 16); %q = load ptr, ptr %b; store i32 1, ptr %a; store i32 2, ptr %q; %v = load i32, ptr %a; ret i32 {%v|1}",
    "a variable is dead": "void @f(): {|%a = alloca i8; call void @llvm.lifetime.start(ptr %a); call void @llvm.lifetime.end(ptr %a); store i8 0, ptr %a}; ret void",
    "an object is never alive": "void @f(): %a = alloca i8; store i8 1, ptr %a; call void @take(ptr %a); {|br i1 false, label %n, label %x; n:; call void @llvm.lifetime.start(ptr %a); br label %x; x:}; ret void",
    "an offset wraps": "void @f(): {|%a = alloca i8; %b = getelementptr inbounds [1152921504606846976 x i8], ptr %a, i64 16; store i8 0, ptr %b}; ret void",
    "an alloca is popped": "void @f(): %s = call ptr @llvm.stacksave(); %a = alloca i8; store i8 1, ptr %a; call void @llvm.stackrestore(ptr %s); {|store i8 2, ptr %a}; ret void",
    "a tail call sees the frame": "void @f(): %a = alloca i8; {|tail} call void @take(ptr %a); ret void",
    "a returned alloca": "{|dereferenceable(1)} ptr @f(): %a = alloca i8; ret ptr %a",
    "a call may set errno": "void @f() {|memory(readwrite, errnomem: none)}: call void @use(i32 0); ret void",
    "a pointer is captured": "void @f(ptr {|captures(none)} %p): call void @take(ptr %p); ret void",
    "a volatile store initializes nothing": "void @f(ptr {|initializes((0, 4))} %p): store volatile i32 0, ptr %p; ret void",
    "printing writes the stream": "void @f(ptr %p): call i32 (ptr, ptr, ...) @fprintf(ptr {|readonly} %p, ptr @word); ret void",
    "printing returns what it likes": "void @f(): call {|noundef range(i32 0, 1)} i32 @puts(ptr @word); ret void",
    "another text is printed": "void @f(): call {i32 (ptr, ...) @printf(ptr @word)|i32 @puts(ptr @word)}; ret void",
    "another sentinel": "void @f(): call void @take(ptr inttoptr (i64 {-1|-2} to ptr)); ret void",
    "a fixed address may be anywhere": RELOADED.format("", "", "store i32 0, ptr inttoptr (i64 64 to ptr)"),
    "a volatile load reaches further": "void @f(ptr %p) {|memory(argmem: readwrite)}: load volatile i8, ptr %p; ret void",
    "a call keeps another's flag": "float @f(float noundef %x, ptr %p): %a = call nnan float @curve(float %x); store float %a, ptr %p; {%b = call float @curve(float %x)|}; ret float {%b|%a}",
    "a store is dropped across instances of a scope": f"void @f(ptr %p, ptr %q): store i32 1, ptr %p; {DECLARE}; store i32 2, ptr %q, !noalias !9; {DECLARE}; {{store i32 1, ptr %p, !alias.scope !9|}}; ret void",
    "a dead store hands on its promise": "void @f(ptr %p): {store i32 1, ptr %p, !invariant.group !5|}; store i32 2, ptr %p{|, !invariant.group !5}; ret void",
    "a store without a tag changes the type": "i32 @f(ptr %p, ptr %q, i32 %v): {store i32 1, ptr %p, !tbaa !3; store i32 %v, ptr %p|}; %r = load i32, ptr %q, !tbaa !4; {|store i32 %v, ptr %p}; ret i32 %r",
    "a store through an address": "void @f(ptr {|readonly} %p): %i = ptrtoint ptr %p to i64; %q = inttoptr i64 %i to ptr; store i8 0, ptr %q; ret void",
    "a character of another width": "void @f(): call {i32 @putchar(i32 65)|i32 (ptr, ...) @printf(ptr @char, i128 65)}; ret void",
    "a global may be errno": "void @f() {|memory(readwrite, errnomem: none)}: store i32 1, ptr @g; ret void",
    "a volatile memset captures": f"void @f(ptr {{|captures(none)}} %p): {VOLATILE_MEMSET}",
    "a volatile memset reaches further": f"void @f(ptr %p) {{|memory(argmem: write)}}: {VOLATILE_MEMSET}",
    "a store promises nothing of the old value": "void @f(ptr %p): {|load i32, ptr %p, !invariant.group !5}; store i32 1, ptr %p, !invariant.group !5; ret void",
    "a scope excludes itself": "void @f(ptr %p): {|store i8 2, ptr %p, !alias.scope !9, !noalias !9}; store i8 1, ptr %p, !alias.scope !9, !noalias !9; ret void",
    "a sized object is never alive": "void @f(i32 %n): %a = alloca i8, i32 %n; store i8 1, ptr %a; {|br i1 false, label %d, label %x; d:; call void @llvm.lifetime.start(ptr %a); br label %x; x:}; ret void",
    "an alloca loses its preferred alignment": "void @f(): %a = alloca i64{|, align 4}; call void @take(ptr %a); ret void",
    "a switch hides poison": "void @f(i1 noundef %c, i8 noundef %x): br i1 %c, label %a, label %b" + SWITCH.replace("ARM", "a").replace("FLAG", "nsw") + SWITCH.replace("ARM", "b").replace("FLAG", ""),
    "an equation reads another": loop(
        "{%u = mul i32 %b, 3|%t = add i32 %d, 1}; %d1 = add i32 %d, 7; %b1 = add nsw i32 %d1, 1; %a1 = mul i32 %b1, 3",
        "%b0 = add nsw i32 %n, 1; %a0 = mul i32 %b0, 3",
        "{%s = add i32 %d, 1; %a = mul i32 %s, 3|}; call void @use(i32 %a); ret void",
        "%d = phi i32 [ %n, %e ], [ %d1, %l ]; {%b = phi i32 [ %b0, %e ], [ %b1, %l ]|%a = phi i32 [ %a0, %e ], [ %a1, %l ]}",
    ),
    "a value is worked out from a stale one": """void @f(i1 %c): br i1 %c, label %a, label %b; a:; {|call void @use(i32 5)}; br label %h
        b:; {|call void @use(i32 5)}; br label %h; h:; %m = phi i32 {[ 0, %a ], [ 10, %b ], [ %n, %l ]|[ 2, %a ], [ 12, %b ]}
        {%k = phi i1 [ false, %a ], [ false, %b ], [ true, %l ]|}; %s = add i32 %m, 1
        {%u = select i1 %k, i32 %s, i32 5; %t = icmp ult i32 %m, 100; br i1 %t, label %l, label %x|br label %l}
        l:; {|%o = phi i32 [ %m, %h ], [ %n, %l ]}; call void @use(i32 {%u|%s}); %n = add i32 {%m|%o}, 2
        {br label %h|%t = icmp ult i32 %n, 100; br i1 %t, label %l, label %x}; x:; ret void""",
}  # fmt: skip


def simulates(case):
    text = pair_of(case, ABOVE)
    assert not [each.message for each in diagnostics(text) if each.is_error]
    module = Module.of(text)
    source, target = (Subject(module.function(each), module) for each in ("@src", "@tgt"))
    return is_simulated(source, target, Limits(0, 60))


@pytest.mark.parametrize("case", RIGHT.values(), ids=RIGHT)
def test_a_right_pair_is_proved(case):
    assert simulates(case)


@pytest.mark.parametrize("case", WRONG.values(), ids=WRONG)
def test_a_wrong_pair_is_not(case):
    assert not simulates(case)
