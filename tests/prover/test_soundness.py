"""Wrong pairs that a simpler model would prove, and right ones that it would refute.

In a pair, `{source|target}` is where the two differ.
"""

import re

import pytest

from irls.prover.ladder import decide
from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair_of, proofs

ABOVE = """declare void @any(); declare void @take(ptr); declare void @use(i8); declare i8 @get()
declare ptr @make(); declare ptr @malloc(i64); declare void @free(ptr); declare float @sinf(float)
declare void @fill(ptr) memory(argmem: write) nofree nounwind willreturn
declare i8 @peek({ ptr }) memory(argmem: read) nounwind willreturn
declare void @one() memory(none); declare void @two() memory(none)
declare i32 @vote(i1) convergent nounwind willreturn memory(none); declare i32 @log(ptr, ...)
declare i32 @gxx(...); declare i32 @seh(...); declare i32 @fls(i32); declare i1 @ask(i1) nounwind willreturn
declare i8 @pure() memory(none) nounwind willreturn; declare i8 @safe(i8) memory(none) speculatable
declare float @fmaxf(float, float); declare i32 @bcmp(ptr, ptr, i64); declare swiftcc void @swift()
declare void @note() memory(inaccessiblemem: readwrite) nofree nounwind willreturn
declare ptr @memmove(ptr noalias, ptr, i64); declare void @raise() memory(none) willreturn
declare range(i8 0, 2) i8 @llvm.umax.i8(i8 range(i8 0, 2), i8)
@near = addrspace(1) global i8 0; @far = addrspace(2) global i8 0; @junk = constant i16 undef
%number = type half; !6 = !{!7, !7, i64 0}; !7 = !{!"char", !8, i64 0}; !8 = !{!"root"}
@cell = global i8 0; @slot = global ptr null; @five = constant i8 5; @pair = global [2 x i32] zeroinitializer
@yes = unnamed_addr constant i8 1; @also = unnamed_addr constant i8 1
%empty = type { [0 x i8], i8 }; %then = type { i8 }; %else = type { i8 }
!0 = !{}; !1 = !{float 2.5}; !2 = distinct !{!2, !3}; !3 = !{!"llvm.loop.mustprogress"}"""
TWICE = "%r = {mul i8 %v, 2|add i8 %v, %v}; ret i8 %r"
SPIN = "br label %l; l:; br label %l"
COUNT = "br label %l; l:; %i = phi i8 [ 0, %0 ], [ %n, %l ]; %n = add i8 %i, 1; %c = icmp ult i8 %n, %k; br i1 %c, label %l, label %e; e:"
#: It goes round either not at all, or at least 64 times.
PRINTING = """%k = and i8 %j, 64; %z = icmp eq i8 %k, 0; br i1 %z, label %e, label %l
l:; %i = phi i8 [ 0, %0 ], [ %n, %l ]; call void @use(i8 WHAT) willreturn nounwind; %n = add i8 %i, 1
%c = icmp ult i8 %n, %k; br i1 %c, label %l, label %e; e:; ret void"""
MARK = "call void @llvm.lifetime"
SHARE = f"{MARK}.start(ptr %a); {MARK}.end(ptr %a); {MARK}.start(ptr %b)"
ALLOCAS = "%a = alloca i8; %b = alloca i8"
PUN = "%u = alloca i64, align 8; %i = ptrtoint ptr %p to i64; store i64 %i, ptr %u; %q = load ptr, ptr %u"

#: Each has the verdict `wrong`, with these words in its reason.
WRONG = {
    # Inputs may be undef, wholly or in part.
    f"i8 @f(ptr noundef %p): %v = load i8, ptr %p; {TWICE}": "needs `undef`, in memory",
    f"i8 @f(): %v = call i8 @get() nounwind; {TWICE}": "needs `undef`, in the result of a call",
    f"i8 @f(): call void @any() nounwind; %v = load i8, ptr @cell; {TWICE}": "needs `undef`",
    "i8 @f(ptr noundef %p): %v = load i8, ptr %p; %w = load i8, ptr %p; %r = {shl i8 %v, 1|add i8 %v, %w}; ret i8 %r": "in memory",
    f"i8 @f(i8 %v): %c = icmp ult i8 %v, 4; call void @llvm.assume(i1 %c); {TWICE}": "%v, whose uses get",
    # Other threads.
    "void @f(): {|%v = load i8, ptr @cell; store i8 %v, ptr @cell}; ret void": "other threads",
    # Objects.
    "ptr @f(): %p = call ptr @malloc(i64 {8|4}); ret ptr %p": "at the end",
    "void @f(ptr %p): {call void @fill(ptr %p); call void @free(ptr %p)|call void @free(ptr %p); call void @fill(ptr %p)}; ret void": "freed",
    "void @f(ptr %p): {|store [0 x i8] zeroinitializer, ptr %p}; ret void": "poison nor undef",
    "i8 @f(): {%p = getelementptr i8, ptr @any, i64 -1; %v = load i8, ptr %p|}; ret i8 {%v|9}": "returns 9",
    "i8 @f(ptr %p): %s = insertvalue { ptr } poison, ptr %p, 0; {store i8 1, ptr %p|}; %r = call i8 @peek({ ptr } %s); store i8 1, ptr %p; ret i8 %r": "at the call",
    f"i1 @f(): {ALLOCAS}; {{|{SHARE}}}; %c = icmp eq ptr %a, %b; ret i1 %c": "can return true",
    "ptr @f(): %p = call ptr @malloc(i64 0); {|call void @free(ptr %p)}; ret ptr %p": "freed",
    "i8 @f([1 x ptr] %s) {|memory(argmem: read)}: %p = extractvalue [1 x ptr] %s, 0; %v = load i8, ptr %p; ret i8 %v": "`memory`",
    "i32 @f(): %r = {call i32 @bcmp(ptr @five, ptr @yes, i64 1)|or i32 undef, 1}; ret i32 %r": "each use",
    "half @f(half {|nofpclass(u0x204)} %x): ret half %x": "poison",
    "i8 @f(): %r = call i8 @llvm.umax.i8(i8 5, i8 1); ret i8 {%r|0}": "returns 0",
    "i16 @f(): {%z = fneg nsz half 0.0; %b = bitcast half %z to i16|%b = load i16, ptr @junk}; %r = lshr i16 %b, 15; ret i16 %r": "",
    "ptr @f(ptr %p): {|%q = getelementptr inbounds [0 x i8], ptr %p, i64 1}; ret ptr {%p|%q}": "poison",
    "ptr @f(ptr %p): {|%q = getelementptr inbounds %empty, ptr %p, i64 0, i32 1}; ret ptr {%p|%q}": "poison",
    "void @f(ptr %p): %o = load ptr, ptr @slot; %c = icmp eq ptr %o, %p; br i1 %c, label %s, label %e; s:; {store ptr %p, ptr @slot|}; br label %e; e:; ret void": "has the same address",
    # Control.
    f"i8 @f(): {COUNT.replace('%k', '50')}; ret i8 {{%n|7}}": "returns 7 where @src returns 50",
    "i8 @f(): call cc 16 void @swift(); ret i8 {1|2}": "returns 2",
    "i8 @f(): {%f = freeze i1 undef; %y = call i1 @ask(i1 %f); %d = xor i1 %y, %f; call void @llvm.assume(i1 %d)|}; ret i8 0": "all the calls",
    "void @f(): {call void @one(); call void @two()|call void @two(); call void @one()}; ret void": "@two",
    "i8 @f(i1 %c): br i1 %c, label %then, label %else; {then|else}:; ret i8 1; {else|then}:; ret i8 2": "returns",
    f"void @f(): {{ret void|{SPIN}}}": "@tgt loops for ever",
    f"void @f(): {{{SPIN}|ret void}}": "@src loops for ever",
    f"void @f(): {SPIN}{{|, !llvm.loop !2}}": "mustprogress",
    'void @f(ptr %p): {|call void @llvm.assume(i1 true) ["align"(ptr @pair, i64 4, i64 2)]}; ret void': "is false",
}
#: These are wrong too, but the model cannot show it. The words are those of the reason.
UNKNOWN = {
    "void @f(ptr %p, ptr %q): {call void @llvm.memcpy(ptr align 2 %q, ptr align 2 %p, i64 2, i1 false)|%v = load i16, ptr %p; store i16 %v, ptr %q}; ret void": "",
    "void @f(ptr dereferenceable(1) %p): call void @free(ptr %p); {|load i8, ptr %p}; ret void": "after a `free`",
    "void @f(i64 %x): {store i64 %x|%q = getelementptr i8, ptr null, i64 %x; store ptr %q}, ptr @slot; ret void": "provenance",
    "void @f(ptr noundef %p): %i = ptrtoint ptr %p to i64; %j = ptrtoint ptr @cell to i64; %d = sub i64 %i, %j; %q = getelementptr i8, ptr @cell, i64 %d; store {i64 %i|ptr %q}, ptr @slot; ret void": "provenance",
    f"void @f(i8 noundef %j): {PRINTING.replace('WHAT', '{1|2}')}": "the calls differ",
    f"void @f(i8 noundef %j): {PRINTING.replace('WHAT', '1').replace('%n, %k', '%n, {%k|2}')}": "",
    'void @f() {|"probe-stack"="probe"}: ret void': "probe-stack",
    'void @f() {"target-features"="+avx"|}: ret void': 'drop "target-features"',
    'i1 @f(half %x) "no-nans-fp-math"="true": {%b = bitcast half %x to i16; %m = and i16 %b, 32767; %r = icmp ugt i16 %m, 31744|%r = fcmp uno half %x, %x}; ret i1 %r': "no-nans",
    "{|noalias} ptr @f(ptr %p): ret ptr %p": "noalias",
    "void @f() {|prefix i8 1}: ret void": "prefix",
    "void @f() personality ptr {@gxx|@seh}: ret void": "personality",
    "void @f() {|!kcfi_type !4}: ret void": "!kcfi_type",
    "void @f() {|naked}: unreachable": "naked",
    "i8 @f(): %v = call {|zeroext} i8 @get(); ret i8 %v": "zeroext",
    "void @f(): call void @any() {nobuiltin|}; ret void": "drop nobuiltin",
    "i8 @f(ptr %p): load i8, ptr %p, !tbaa !6; call void @any(); %v = load i8, ptr %p{|, !tbaa !6}; ret i8 %v": "!tbaa",
    "void @f(): {call void @note(); call void @raise()|call void @raise(); call void @note()}; ret void": "",
    f"i8 @f(): {{%k = freeze i8 undef; {COUNT}|}}; ret i8 {{0|1}}": "rounds depend on `freeze`",
    "i8 @f(i8 %x): {|%r = call i8 @safe(i8 returned %x)}; ret i8 {%x|%r}": "",
    "void @f(i1 %x): {|%a = freeze i1 %x; %b = freeze i1 %x; %c = xor i1 %a, %b; br i1 %c, label %t, label %e; t:; call void @any() nosync; ret void; e:}; call void @any(); ret void": "nosync",
    "void @f(ptr %p, ptr %q): call {void @llvm.memmove|ptr @memmove}(ptr %p, ptr %q, i64 2{, i1 0|}); ret void": "noalias",
    "void @f(): %p = call ptr @malloc(i64 {16|2}); store i8 0, ptr %p, align 16; call void @free(ptr %p); ret void": "",
    "void @f(): %p = call ptr @malloc(i64 {1|99999999999}); store i8 0, ptr %p; ret void": "allocation",
    "void @f(): %p = call ptr @malloc(i64 1); call void @take(ptr %p); {call void @free(ptr %p)|}; ret void": "`free`",
    "void @f(i8 noundef %n): {%a = alloca i8, i8 %n|}; %s = call ptr @llvm.stacksave(); {|%a = alloca i8, i8 %n}; call void @llvm.stackrestore(ptr %s); store i8 0, ptr %a; ret void": "",
    "i1 @f(i8 %x): {%c = call i1 @llvm.is.constant.i8(i8 %x)|}; ret i1 {%c|true}": "is.constant",
    'i1 @f() "denormal-fp-math"="preserve-sign": %c = fcmp oeq %number 0xH0001, 0.0; ret i1 {%c|false}': "%number",
    "i1 @f(i64 noundef %i): %p = inttoptr i64 %i to ptr; %q = getelementptr i8, ptr %p, i64 1; %c = icmp eq ptr %q, @cell; store i8 0, ptr %p; store i8 0, ptr %q; store i8 0, ptr @cell; ret i1 {%c|false}": "",
    "void @f(): call void @use(i8 {undef|0}) {|nosync}; ret void": "nosync",
    "void @f(): {musttail|} call void @any(); ret void": "changed attributes",
    "float @f(float %x): %v = call {|afn} float @sinf(float %x); ret float %v": "afn",
    "i32 @f(ptr %p): %v = call i32 {(ptr, ...)|} @log(ptr %p); ret i32 %v": "",
    "void @f(ptr %p): call void @take(ptr %p) memory({|errnomem: }write); ret void": "memory",
    "float @f(float %x): %a = fdiv float 1.0, %x, !fpmath !1; %b = fdiv float 1.0, %x; ret float {%b|%a}": "!fpmath",
    "i8 @f(ptr %p): %a = load i8, ptr %p, !invariant.group !0; store i8 0, ptr %p; %b = load i8, ptr %p{|, !invariant.group !0}; ret i8 %b": "!invariant.group",
    "i32 @f(): %v = load i32, ptr getelementptr {|inrange(0, 2)} (i8, ptr @pair, i64 4); ret i32 %v": "inrange",
    "i32 @f(i1 noundef %c): {%a = call i32 @vote(i1 %c)|}; br i1 %c, label %t, label %e; t:; {|%a = call i32 @vote(i1 %c)}; ret i32 %a; e:; {|%b = call i32 @vote(i1 %c)}; ret i32 {%a|%b}": "convergent",
    "void @f(): %p = call ptr @llvm.addressofreturnaddress(); {|tail} call void @take(ptr %p); ret void": "tail",
    f"i8 @f(ptr %p): {PUN}; %v = load i8, ptr %q; ret i8 {{%v|9}}": "inttoptr",
    "i8 @f(ptr noalias %p): %i = ptrtoint ptr %p to i64; %q = inttoptr i64 %i to ptr; store i8 1, ptr %p; store i8 2, ptr %q; ret i8 {0|9}": "",
    "i8 @f(ptr captures(none) %p): store ptr %p, ptr @slot; store ptr null, ptr @slot; ret i8 {0|9}": "captures",
    "ptr @f(ptr captures(none) %p): ret ptr {poison|%p}": "captures",
    "ptr @f(ptr captures(address) %p): ret ptr {poison|%p}": "captures",
    "noalias ptr @f(): ret ptr {poison|@cell}": "noalias",
    "void @f(ptr writable dereferenceable({1|2}) %p): load i16, ptr %p, align 1; ret void": "writable",
    "i8 @f(): %v = call i8 @get() nounwind, !noundef !0; %z = freeze i8 %v; ret i8 {%z|%v}": "!noundef",
    "i8 @f(ptr %p): {call void @free(ptr %p)|}; %v = call i8 @get() memory(inaccessiblemem: read) nounwind willreturn; {|call void @free(ptr %p)}; ret i8 %v": "",
    f"void @f(): {ALLOCAS}; {MARK}.start(ptr %a); call void @take(ptr %a); {{{MARK}.start(ptr %b); {MARK}.end(ptr %a)|{MARK}.end(ptr %a); {MARK}.start(ptr %b)}}; call void @take(ptr %b); ret void": "share an address",
    "ptr @f(ptr %p): {|call void @free(ptr %p)}; %q = call ptr @malloc(i64 1); {call void @free(ptr %p)|}; ret ptr %q": "share an address",
    f"i8 @f(i8 %v): {{%a = freeze i8 %v; %b = freeze i8 %v; %k = sub i8 %a, %b; {COUNT}|}}; {TWICE}": "",
    "void @f(ptr captures(none) %p): store ptr %p, ptr @slot; {store ptr poison, ptr @slot|}; ret void": "captures",
    "void @f(): {|call i8 @safe(i16 0)}; ret void": "",
    "void @f(): {notail|} call void @any(); ret void": "notail",
    "void @f(): br label %l; l:; call void @one() nounwind; br i1 false, label %l, label %e{|, !llvm.loop !2}; e:; ret void": "progress",
    "i1 @f(): %u = freeze i1 undef; %z = zext i1 %u to i8; store i8 %z, ptr @cell; {%v = call noundef i8 @get() memory(read) nounwind willreturn; %c = icmp eq i8 %v, %z; call void @llvm.assume(i1 %c)|}; store i8 0, ptr @cell; ret i1 {true|false}": "",
    "i32 @f(i16 noundef %x): %v = bitcast i16 %x to {half|bfloat}; %r = call { {half|bfloat}, i32 } @llvm.frexp({half|bfloat} %v); %e = extractvalue { {half|bfloat}, i32 } %r, 1; ret i32 %e": "frexp",
    "void @f(i32 %n): {|call <2 x i8> @llvm.vp.add(<2 x i8> poison, <2 x i8> poison, <2 x i1> poison, i32 %n)}; ret void": "vp.add",
    "void @f() {|nounwind} personality ptr @gxx: invoke void @any() to label %e unwind label %l; l:; %x = landingpad ptr catch ptr @cell; ret void; e:; ret void": "",
    "i8 @f(ptr writable %p): ret i8 {0|9}": "writable",
    "ptr @f(ptr noundef %p): %c = icmp eq ptr %p, null; %r = select i1 %c, ptr {%p|null}, ptr @cell; ret ptr %r": "null",
    "i1 @f(): %c = icmp eq ptr @yes, @also; ret i1 {%c|false}": "merge",
    "i8 @f(ptr %p): load i8, ptr %p; %q = call ptr @make(); %c = icmp eq ptr %p, %q; call void @llvm.assume(i1 %c); %v = load i8, ptr {%q|%p}; ret i8 %v": "",
    "void @f(): %a = alloca {i64|i8}, align 8; call void @take(ptr %a); ret void": "allocations",
    "i4 @f(i8 noundef %x): %a = alloca i8; store i8 %x, ptr %a; %v = {trunc i8 %x to i4|load i4, ptr %a}; ret i4 %v": "stored as i4",
    "void @f(ptr noalias %p): {|load i8, ptr @cell}; call void @fill(ptr %p); ret void": "noalias",
    "void @f(): store i8 1, ptr @cell; call void @any(); {|%v = load i8, ptr @cell; store i8 %v, ptr @cell}; ret void": "",
    "void @f() memory(none): {|%p = call ptr @malloc(i64 1); call void @free(ptr %p)}; ret void": "heap",
    "i8 @f(ptr initializes((0, 1)) %p, ptr %q): load i8, ptr %p; store i8 1, ptr {%p|%q}; store i8 1, ptr %q; ret i8 0": "initializes",
    "i8 @f(): %v = load i8, ptr {addrspace(1)|addrspace(2)} null; ret i8 %v": "null",
    "i1 @f(): %a = ptrtoint ptr addrspace(1) @near to i64; %b = ptrtoint ptr addrspace(2) @far to i64; %c = icmp ne i64 %a, %b; ret i1 {%c|true}": "",
    "ptr @f(ptr %p) null_pointer_is_valid: %c = icmp eq ptr %p, null; %r = select i1 %c, ptr {null|%p}, ptr @cell; ret ptr %r": "null",
    "nofpclass(nan) float @f(float %x): %v = call {|nnan} float @sinf(float %x); ret float %v": "nnan",
    "float @f(): %v = call float @fmaxf(float 0.0, float -1.0); ret float {%v|-0.0}": "zero",
    "i16 @f(): %v = call i16 @llvm.lround(half 0xH7E00); ret i16 {%v|0}": "out of range",
    "half @f(half noundef %x): %d = fdiv {|arcp} half %x, 3.0; %r = fmul {arcp|} half %d, 1.0; ret half %r": "arcp",
    "void @f(): {call i32 @fls(i32 1)|}; ret void": "@fls",
    "i64 @f(ptr %p): %i = {ptrtoint|ptrtoaddr} ptr %p to i64; ret i64 %i": "exposed",
    "ptr @f(i64 %i): %p = inttoptr i64 %i to ptr{|, !dereferenceable_or_null !5}; ret ptr %p": "dereferenceable",
    "i1 @f(i64 noundef %i): %p = inttoptr i64 %i to ptr; call void @free(ptr %p); call void @any(); %q = inttoptr i64 %i to ptr; store i8 0, ptr %q; ret i1 {true|false}": "",
    "void @f(ptr %p): {load i8, ptr %p|}; fence release; {|load i8, ptr %p}; ret void": "fence",
    "void @f(ptr %p): {load i8, ptr %p|}; call void @any() nofree; {|load i8, ptr %p}; ret void": "thread",
    "void @f(): %s = call ptr @llvm.stacksave(); %a = alloca i8; call void @llvm.stackrestore(ptr %s); {|store i8 1, ptr %a}; ret void": "",
    "i64 @f(): %a = alloca {i8|i32}, align 4; %r = call i64 @llvm.objectsize.i64.p0(ptr %a, i1 0, i1 0, i1 0); ret i64 %r": "",
    "i1 @f(): %a = call noundef i8 @pure(); %b = call noundef i8 @pure(); %c = icmp eq i8 %a, %b; ret i1 {true|%c}": "calls",
}
#: These are right, and must not be `wrong`.
NOT_WRONG = [
    "i1 @f(ptr %p): %q = getelementptr nuw i8, ptr %p, i64 2; store i8 0, ptr %q; %c = icmp ne ptr %p, null; ret i1 {%c|true}",
    "i8 @f(ptr %p) memory(readwrite, argmem: none): {%v = load i8, ptr %p; ret i8 %v|unreachable}",
    "ptr @f(ptr captures(none) %p): {ret ptr %p|unreachable}",
    "i64 @f(ptr captures(none) %p): {%i = ptrtoint ptr %p to i64; ret i64 %i|unreachable}",
    f"i1 @f(): {ALLOCAS}; {SHARE}; %c = icmp eq ptr %a, %b; ret i1 {{%c|true}}",
]
PROVED = [
    "void @f(): store {i64 0|ptr null}, ptr @slot, align 8; ret void",
    "void @f(ptr %p): {%v = load i64, ptr %p; store i64 %v, ptr %p|}; ret void",
    "ptr @f(ptr %p, i64 %i): %q = getelementptr inbounds [0 x i8], ptr %p, i64 %i; ret ptr {%q|%p}",
    f"i8 @f(): {COUNT.replace('%k', '50')}; ret i8 {{%n|50}}",
    f"i8 @f(ptr noundef %p): %v = load i8, ptr %p, !noundef !0; {TWICE}",
    f"i8 @f(): %v = call noundef i8 @get(); {TWICE}",
    "i8 @f(ptr %p): %v = load i8, ptr %p; %r = {add i8 %v, %v|shl i8 %v, 1}; ret i8 %r",
    "i16 @f(ptr noundef %p): {%v = load i16, ptr %p, align 1; %r = and i16 %v, 255|%v = load i8, ptr %p; %r = zext i8 %v to i16}; ret i16 %r",
    "i16 @f(i16 %x): {|%a = alloca i16; store i16 %x, ptr %a; %v = load i16, ptr %a}; ret i16 {%x|%v}",
    "i8 @f(ptr %p): %v = load i8, ptr %p; {%k = load i8, ptr @five|}; %r = add i8 %v, {%k|5}; ret i8 %r",
    "ptr @f(): %p = call ptr @malloc(i64 16); store i8 0, ptr %p, align {1|16}; ret ptr %p",
    "void @f(ptr writable dereferenceable(1) %p): {|call void @llvm.memmove(ptr %p, ptr %p, i64 1, i1 0)}; ret void",
    "void @f(ptr dead_on_return %p): {store i8 1, ptr %p|}; ret void",
    f"i8 @f(ptr %p): {PUN}; %v = load i8, ptr %q; %r = {{mul i8 %v, 2|shl i8 %v, 1}}; ret i8 %r",
    f"i1 @f(): {ALLOCAS}; {SHARE}; %c = icmp {{eq ptr %a, %b|eq ptr %b, %a}}; ret i1 %c",
    f"void @f() mustprogress: {{{SPIN}|ret void}}",
    "void @f(i8 %x): {|call i8 @safe(i8 %x)}; ret void",
    "void @f() {|nounwind} personality ptr @gxx: invoke void @any() to label %e unwind label %l; l:; %x = landingpad ptr catch ptr null; ret void; e:; ret void",
    "void @f(): {%p = call ptr @malloc(i64 4)|}; call void @any(); ret void",
    "i8 @f(): %a = call noundef i8 @pure(); {%b = call noundef i8 @pure()|}; %r = sub i8 %a, {%b|%a}; ret i8 %r",
    "i8 @f(i8 %x): %f = freeze i8 %x; call void @use(i8 %f); %q = udiv i8 8, %f; %r = {mul i8 %q, 2|shl i8 %q, 1}; ret i8 %r",
    "i8 @f(i64 %i): %p = inttoptr i64 %i to ptr; %v = load i8, ptr %p; %r = {mul i8 %v, 2|shl i8 %v, 1}; ret i8 %r",
    "i32 @f(i1 %c): %a = call i32 @vote(i1 %c); %r = {mul i32 %a, 2|shl i32 %a, 1}; ret i32 %r",
    'void @f() {|noinline "frame-pointer"="all" "no-nans-fp-math"="false"}: ret void',
]


def proof_of(case, **options):
    text = pair_of(case, f"{ABOVE}; !4 = !{{i32 7}}; !5 = !{{i64 8}}")
    assert not [each.message for each in diagnostics(text) if each.is_error]
    (proof,) = proofs(text, **options)
    return proof


@pytest.mark.parametrize(
    ("verdict", "case", "words"),
    [
        *(("wrong", *each) for each in WRONG.items()),
        *(("unknown", *each) for each in UNKNOWN.items()),
        *(("proved", each, "") for each in PROVED),
    ],
)
def test_a_pair(verdict, case, words):
    proof = proof_of(case)
    assert (proof.verdict, words in proof.reason) == (verdict, True), proof.reason
    assert "no answer" not in proof.reason


@pytest.mark.parametrize("case", NOT_WRONG)
def test_a_right_pair_is_not_refuted(case):
    assert proof_of(case).verdict in ("proved", "unknown")
    assert proof_of(case, by=decide, seconds=2).verdict in ("proved", "unknown")


def test_no_undef_proves_more_and_says_so():
    proof = proof_of(f"i8 @f(ptr noundef %p): %v = load i8, ptr %p; {TWICE}", no_undef=True)
    assert (proof.verdict, "hold no `undef`" in proof.reason) == ("proved", True)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%r = udiv i8 %x, 0; ret i8 %r", "undefined for every input"),
        ("%r = udiv i8 %x, undef; ret i8 %r", "undefined for every input"),
        ("store i8 1, ptr @five; ret i8 0", "undefined for every input"),
        ("%r = shl i8 %x, 8; ret i8 %r", "poison for every input"),
        ("%r = udiv i8 7, %x; %z = and i8 %r, 0; %s = or i8 %z, 9; ret i8 %s", None),
    ],
)
def test_a_proof_says_when_it_is_vacuous(body, words):
    proof = proof_of(f"i8 @f(i8 %x): {{{body}|ret i8 9}}")
    assert (proof.verdict, proof.is_vacuous) == ("proved", bool(words))
    assert (words or "") in proof.reason


def test_bounded_needs_a_run_within_the_bound():
    proof = proof_of(f"i8 @f(i8 range(i8 64, 99) %k): {COUNT}; ret i8 {{%n|7}}")
    assert proof[:2] == ("unknown", "there is no run on which no loop goes round more than 8 times")


def test_a_loop_that_only_undef_makes_long_is_not_taken_to_end():
    target = f"%a = freeze i8 %x; %b = freeze i8 %x; %k = sub i8 %a, %b; {COUNT}"
    case = f"void @f(i8 %x): udiv i8 1, %x; {{|{target}}}; ret void".replace("udiv", "%q = udiv")
    assert proof_of(case).verdict == "bounded"
    assert proof_of(case, no_undef=True).verdict == "proved"


@pytest.mark.parametrize(
    ("triple", "case"),
    [
        (
            "sparc64-linux",
            "i16 @f(): {|%n = fdiv half 0.0, 0.0; %b = bitcast half %n to i16; %r = and i16 %b, 1}; ret i16 {0|%r}",
        ),
        ("x86_64-pc-windows-msvc", "i32 @f(): {%r = call i32 @ffs(i32 2)|}; ret i32 {%r|2}"),
    ],
)
def test_what_holds_on_linux_for_x86_may_not_elsewhere(triple, case):
    verdicts = [
        proofs(pair_of(case, f'target triple = "{each}"; declare i32 @ffs(i32)'))[0].verdict
        for each in ("x86_64-linux", triple)
    ]
    assert verdicts == ["proved", "unknown"]


@pytest.mark.parametrize(
    "case",
    [
        f"i8 @f(i8 %v): {TWICE}",
        "i8 @f(i8 %v): %a = {mul i8 %v, 2|add i8 %v, %v}; %r = xor i8 %a, 4; ret i8 %r",
        "i8 @f(): %v = load i8, ptr @cell; " + TWICE,
    ],
)
def test_the_trace_shows_the_value_that_the_sentence_names(case):
    proof = proof_of(case)
    named = re.search(r"can return (-?\d+)", proof.reason)[1]
    assert [each.value for each in proof.counterexample.target if each.name == "%r"] == [
        f"i8 {named}"
    ]
