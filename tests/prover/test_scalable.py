"""A proof must hold for every `vscale`. `{source|target}` is where the two functions differ."""

import re

import pytest

from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair_of, proofs

ABOVE = "declare void @use(V); declare i8 @sum(V) memory(none) speculatable"
#: Short names for the types, and for the prefix of SVE's intrinsics.
WORDS = {
    "V": "<vscale x 2 x i64>",
    "P": "<vscale x 2 x i1>",
    "F": "<vscale x 2 x double>",
    "M": "<vscale x 2 x i32>",
    "SVE": "llvm.aarch64.sve",
}
SPLAT = "%i = insertelement V poison, i64 %x, i32 0; %s = shufflevector V %i, V poison, M zeroinitializer"
REVERSED = "%r = call V @llvm.vector.reverse(V %a)"
#: Only a vector of more than eight lanes has a ninth.
NINTH = "%e = extractelement V %a, i32 8; ret i64 {%e|poison}"

#: The verdict, and words of its reason.
CASES = {
    "V @f(V %a): %r = {mul V %a, splat (i64 4)|shl V %a, splat (i64 2)}; ret V %r": ("proved", ""),
    "V @f(V %a): %r = {mul V %a, splat (i64 4)|shl V %a, splat (i64 3)}; ret V %r": ("wrong", "vscale of 1"),
    "V @f(V %a) vscale_range(4, 16): ret V {%a|zeroinitializer}": ("wrong", "vscale of 4"),
    f"V @f(V %a, i64 %x): {SPLAT}; %r = add V {{%a, %s|%s, %a}}; call void @use(V %r); ret V %r": ("proved", ""),
    f"i64 @f(i64 %x): {SPLAT}; %e = extractelement V %s, i32 1; ret i64 {{%e|%x}}": ("proved", ""),
    f"V @f(V %a): {REVERSED}; %b = call V @llvm.vector.reverse(V %r); ret V {{%b|%a}}": ("proved", ""),
    f"i64 @f(V %a): {REVERSED}; %e = extractelement V {{%r, i32 0|%a, i32 1}}; ret i64 %e": ("wrong", "vscale of 2"),
    "V @f(V %a): %b = insertelement V %a, i64 0, i32 0; %c = insertelement V %b, i64 0, i32 1; ret V {%c|zeroinitializer}": ("wrong", "vscale of 2"),
    f"i64 @f(V %a): {NINTH}": ("unknown", "depends on vscale"),
    f"i64 @f(V %a) vscale_range(1, 4): {NINTH}": ("proved", "poison for every input"),
    f"i64 @f(V %a) vscale_range(1, 8): {NINTH}": ("wrong", "vscale of 8"),
    "i1 @f(V %a): %n = call i64 @llvm.vscale(); %c = icmp ult i64 %n, 9; ret i1 {%c|true}": ("unknown", "vscale"),
    "V @f(): %s = call V @llvm.stepvector(); %r = and V %s, splat (i64 63); ret V {%s|%r}": ("unknown", "vscale"),
    "ptr @f(ptr %p): %q = getelementptr {V, ptr %p, i64 1|i8, ptr %p, i64 16}; ret ptr %q": ("wrong", "vscale of 2"),
    "V @f(ptr %p, V %a) vscale_range(1, 2): store V %a, ptr %p; {%v = load V, ptr %p|}; ret V {%v|%a}": ("proved", ""),
    "i64 @f(V %a): %b = and V %a, splat (i64 1); %r = call i64 @llvm.vector.reduce.add(V %b); %m = and i64 %r, 15; ret i64 {%r|%m}": ("unknown", "vscale"),
    # Whichever value the source freezes, a long enough vector has it.
    f"P @f(V noundef %a): %x = freeze i64 poison; {SPLAT}; %c = icmp eq V %a, %s; ret P {{%c|zeroinitializer}}": ("unknown", ""),
    "P @f(V noundef %a): %x = freeze V poison; %s = shufflevector V %x, V poison, <vscale x 2 x i32> zeroinitializer; %c = icmp eq V %a, %s; ret P {%c|zeroinitializer}": ("unknown", ""),
    "V @f(V %a, V %b): {%r = call V @SVE.add.nxv2i64(P splat (i1 true), V %a, V %b)|%r = add V %a, %b}; ret V %r": ("proved", ""),
    "V @f(P %p, V noundef %a, V %b): %r = call V @SVE.sabd{.u|}.nxv2i64(P %p, V %a, V %b); ret V %r": ("proved", ""),
    "V @f(P %p, V %a, V %b): %r = call V @SVE.sabd{|.u}.nxv2i64(P %p, V %a, V %b); ret V %r": ("unknown", "sabd"),
    "V @f(P %p, V %a, V %b): %r = call V @SVE.{s|u}abd.nxv2i64(P %p, V %a, V %b); ret V %r": ("unknown", "abd"),
    "F @f(F %a, F %b): {%r = call F @SVE.fmul.nxv2f64(P zeroinitializer, F %a, F %b)|}; ret F {%r|%a}": ("proved", ""),
    "F @f(F %a, V %b): %r = call F @SVE.scvtf.nxv2f64.nxv2i64(F {%a|undef}, P splat (i1 true), V %b); ret F %r": ("proved", ""),
    "V @f(ptr %p): {%r = call V @SVE.ld1.nxv2i64(P zeroinitializer, ptr %p)|}; ret V {%r|zeroinitializer}": ("proved", ""),
    "i64 @f(V %a): {%r = call i64 @SVE.andv.nxv2i64(P zeroinitializer, V %a)|}; ret i64 {%r|0}": ("unknown", "andv"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_a_pair(case):
    text = re.sub(r"\b[A-Z]+\b", lambda match: WORDS[match[0]], pair_of(case, ABOVE))
    assert not [each.message for each in diagnostics(text) if each.is_error]
    (proof,), (verdict, words) = proofs(text), CASES[case]
    assert (proof.verdict, words in proof.reason) == (verdict, True), proof.reason
