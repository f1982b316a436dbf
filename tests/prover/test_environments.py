"""Denormal modes, exceptions, and what a callee can tell. `{source|target}` is the difference."""

import pytest

from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair_of, proofs

ABOVE = """declare void @any(); declare void @take(ptr); declare void @keep(ptr captures(none))
declare i32 @gxx(...); @kind = external constant i8; %pad = type { ptr, i32 }"""
FLUSHING, DYNAMIC = (f'"denormal-fp-math"="{each}"' for each in ("preserve-sign", "dynamic"))
IS_ZERO = """{%d = bitcast i16 %b to half; %r = fcmp oeq half %d, 0.0|%m = and i16 %b, MASK
%r = icmp eq i16 %m, 0}; ret i1 %r"""
EXPONENT, MAGNITUDE = (IS_ZERO.replace("MASK", each) for each in ("31744", "32767"))
THROWING = "i8 @f() personality ptr @gxx"
INVOKE = "invoke void @any() to label %e unwind label %l; l:; %x = landingpad %pad"
RETURN = "e:; ret i8 0"
CALL = "call void @any(); br label %e"
OUT = "void @f(ptr noalias writable noundef dereferenceable(4) %p)"
SLOT = """{%t = alloca i32|}; call void @take(ptr {%t|%p})
{call void @llvm.memcpy(ptr %p, ptr %t, i64 4, i1 0)|}; ret void"""

#: The verdict, and words of its reason.
CASES = {
    f"i1 @f(i16 %b) {FLUSHING}: {EXPONENT}": ("proved", ""),
    f"i1 @f(i16 %b) {FLUSHING}: {MAGNITUDE}": ("wrong", "returns false"),
    f'i1 @f(i16 %b) "denormal-fp-math"="preserve-sign,ieee": {MAGNITUDE}': ("proved", ""),
    f'i1 @f(i16 %b) "denormal-fp-math-f32"="preserve-sign": {MAGNITUDE}': ("proved", ""),
    f"i1 @f(i16 %b) {DYNAMIC}: {EXPONENT}": ("wrong", "returns true"),
    f"i1 @f(i16 %b) {DYNAMIC}: {MAGNITUDE}": ("unknown", ""),
    f"i1 @f(half %x) {DYNAMIC}: %r = fcmp {{olt half %x, 0.0|ogt half 0.0, %x}}; ret i1 %r": ("proved", ""),
    f"half @f() {FLUSHING}: {{%r = fmul half 0xH0400, 0.5|}}; ret half {{%r|0.0}}": ("proved", ""),
    f"half @f() {FLUSHING}: {{%r = fmul half 0xH0400, 0.5|}}; ret half {{%r|0xH0200}}": ("proved", ""),
    f"half @f() {FLUSHING}: {{%r = fmul half 0xH8400, 0.5|}}; ret half {{%r|0.0}}": ("wrong", "0.0"),
    f"half @f(half %x) {FLUSHING}: {{%r = fmul half %x, 1.0|}}; ret half {{%r|%x}}": ("unknown", "flushes"),
    f"{THROWING}: {{{INVOKE} catch ptr null; ret i8 1|{CALL}}}; {RETURN}": ("wrong", "exception leaves @tgt"),
    f"{THROWING}: {INVOKE} catch ptr @kind; ret i8 {{1|2}}; {RETURN}": ("wrong", "returns 2"),
    f"{THROWING}: {{{INVOKE} cleanup; resume %pad %x|{CALL}}}; {RETURN}": ("proved", ""),
    f"{THROWING}: {INVOKE} cleanup; {{call void @take(ptr null)|}}; resume %pad %x; {RETURN}": ("wrong", ""),
    f"{THROWING}: {INVOKE} cleanup; resume %pad {{%x|zeroinitializer}}; {RETURN}": ("wrong", "resume"),
    f"{THROWING}: {INVOKE} {{catch ptr null|cleanup}}; ret i8 1; {RETURN}": ("unknown", "landingpad"),
    f"{THROWING}: {INVOKE} catch ptr @kind {{catch ptr @kind|}}; ret i8 1; {RETURN}": ("unknown", "landingpad"),
    f"{OUT}: {SLOT}": ("wrong", "@take"),
    f"{OUT}: {SLOT.replace('@take', '@keep')}": ("unknown", ""),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_a_pair(case):
    text, (verdict, words) = pair_of(case, ABOVE), CASES[case]
    assert not [each.message for each in diagnostics(text) if each.is_error]
    (proof,) = proofs(text)
    assert (proof.verdict, words in proof.reason) == (verdict, True), proof.reason
