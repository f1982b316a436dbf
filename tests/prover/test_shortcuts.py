"""Each identity that spares the solver, with a look-alike that it must not prove.

In a target, `{right|wrong}` is where the two differ.
"""

import pytest

from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair, proofs, sides

ABOVE = """target datalayout = "p1:16:16"; declare double @pow(double, double)
declare double @atan2(double, double); declare ptr @__memset_chk(ptr, i32, i64, i64)"""
DOUBLE, FLOATS = "double @f(double noundef %x)", "float @f(float noundef %x, float noundef %y)"
WORDS = "i64 @f(i64 noundef %a, i64 noundef %b)"
WIDENED = "%a = fpext float %x to double; %b = fpext float %y to double"
NARROWED = "%r = fptrunc double %w to float; ret float %r"
EXTENDED = "%x = sext i32 %a to i64; %y = sext i32 %b to i64"
NEAR = "ptr addrspace(1)"

#: The header, the source and the target.
CASES = [
    (DOUBLE, "%r = call double @llvm.fma(double 1.0, double %x, double 3.0); ret double %r", "%r = fadd double %x, {3.0|2.0}; ret double %r"),
    (DOUBLE, "%r = call double @llvm.fma(double %x, double 0.0, double -0.0); ret double %r", "%r = {fmul double %x, 0.0|call double @llvm.fma(double %x, double 0.0, double 0.0)}; ret double %r"),
    (DOUBLE, "%r = call double @llvm.pow(double %x, double -0.0); ret double %r", "ret double {1.0|0.0}"),
    (DOUBLE, "%r = call double @pow(double %x, double 1.0) memory(none); ret double %r", "ret double {%x|1.0}"),
    (DOUBLE, "%n = fneg double %x; %r = call double @llvm.cos(double %n); ret double %r", "%r = call double @llvm.{cos|sin}(double %x); ret double %r"),
    (DOUBLE, "%r = call double @atan2(double %x, double 1.0) memory(none); ret double %r", "%y = fadd double 0.5, {0.5|1.5}; %r = call double @atan2(double %x, double %y) memory(none); ret double %r"),
    (DOUBLE, "%r = call double @llvm.pow(double %x, double 7.0); ret double %r", "%y = fadd double 3.0, 4.0; %r = call double @{llvm.|}pow(double %x, double %y) memory(none); ret double %r"),
    (FLOATS, f"{WIDENED}; %w = call double @llvm.ceil(double %a); {NARROWED}", "%r = call float @llvm.{ceil|floor}(float %x); ret float %r"),
    (FLOATS, "%r = call reassoc float @llvm.fabs(float %x); ret float %r", "%r = call float @llvm.copysign(float %x, float {1.0|%y}); ret float %r"),
    (WORDS, "%x = call i64 @llvm.umax(i64 %a, i64 %b); %y = call i64 @llvm.umin(i64 %a, i64 %b); %r = mul i64 %x, %y; ret i64 %r", "%r = mul i64 %a, {%b|%a}; ret i64 %r"),
    ("i64 @f(i32 %a, i32 %b)", f"{EXTENDED}; %r = mul i64 %x, %y; ret i64 %r", f"{EXTENDED}; %r = mul {{nsw|nuw}} i64 %x, %y; ret i64 %r"),
    ("i8 @f(ptr %p)", "%r = atomicrmw add ptr %p, i8 0 seq_cst; ret i8 %r", "%r = atomicrmw {or|and} ptr %p, i8 0 seq_cst; ret i8 %r"),
    ("i8 @f(ptr %p)", "%r = atomicrmw umax ptr %p, i8 -1 acquire; ret i8 %r", "%r = atomicrmw xchg ptr %p, i8 -1 {acquire|monotonic}; ret i8 %r"),
    (f"{NEAR} @f({NEAR} %p)", f"%q = getelementptr i16, {NEAR} %p, i32 32769; ret {NEAR} %q", f"%q = getelementptr i8, {NEAR} %p, i16 {{2|1}}; ret {NEAR} %q"),
    ("void @f(ptr %p)", "call void @llvm.memset(ptr %p, i8 1, i64 4, i1 0); ret void", "call ptr @__memset_chk(ptr %p, i32 1, i64 4, i64 {4|3}); ret void"),
    ("<2 x i8> @f(<4 x i8> %v)", "%r = call <2 x i8> @llvm.vector.extract(<4 x i8> %v, i64 2); ret <2 x i8> %r", "%r = shufflevector <4 x i8> %v, <4 x i8> poison, <2 x i32> <i32 {2|0}, i32 3>; ret <2 x i8> %r"),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=[str(n) for n in range(len(CASES))])
def test_a_right_and_a_wrong_rewrite(case):
    header, source, target = case
    right, wrong = (pair(header, source, each, ABOVE) for each in sides(target))
    assert not [e.message for text in (right, wrong) for e in diagnostics(text) if e.is_error]
    assert proofs(right) == [("proved", "", None, False)]
    assert proofs(wrong, seconds=2)[0].verdict != "proved"


def test_a_narrow_pointer_does_not_limit_the_size_of_other_objects():
    source = "%a = alloca i8, i32 %n; %c = icmp ult i32 %n, 40000; ret i1 %c"
    text = pair(f"i1 @f({NEAR} %p, i32 %n)", source, "ret i1 true", ABOVE)
    assert "several widths" in proofs(text)[0].reason


def test_a_sum_is_not_narrowed_if_its_constant_needs_the_wider_type():
    source = """%a = fpext float %x to double; %w = fadd double %a, 0x3E70000000000001
    %r = fptrunc double %w to float; ret float %r"""
    target = "%r = fadd float %x, 0x3E70000000000000; ret float %r"
    assert proofs(pair(FLOATS, source, target), seconds=2)[0].verdict != "proved"
