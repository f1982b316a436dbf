"""What the prover knows of libc, and of how LLVM reads old IR."""

import pytest

from tests.helpers.proving import pair, proofs
from tests.helpers.tools import irls

ABOVE = r"""@s = constant [5 x i8] c"abab\00"
declare i64 @strlen(ptr); declare i64 @strnlen(ptr, i64); declare i32 @abs(i32)
declare i32 @strcmp(ptr, ptr); declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32); declare ptr @strrchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64); declare ptr @memrchr(ptr, i32, i64)
declare ptr @stpcpy(ptr, ptr); declare ptr @strncpy(ptr, ptr, i64); declare i32 @puts(ptr)
declare ptr @memset(ptr, i32, i64); declare ptr @memmove(ptr, ptr, i64)
declare float @floorf(float); declare float @fminf(float, float)"""


def at(offset):
    return f"ret ptr getelementptr (i8, ptr @s, i64 {offset})"


def copy(kind, source, size):
    return f"call void @llvm.mem{kind}(ptr %p, ptr {source}, i64 {size}, i1 false)"


def returning(call):
    return f"%r = call {call}; ret {call.split()[0]} %r"


#: The header, the source, a target that is right and one that is not.
CASES = [
    (
        "i64 @f(i64 noundef %i)",
        "%p = getelementptr i8, ptr @s, i64 %i; " + returning("i64 @strlen(ptr %p)"),
        "%r = sub i64 4, %i; ret i64 %r",
        "%r = sub i64 5, %i; ret i64 %r",
    ),
    ("i64 @f()", returning("i64 @strnlen(ptr @s, i64 3)"), "ret i64 3", "ret i64 4"),
    ("ptr @f()", returning("ptr @strchr(ptr @s, i32 354)"), at(1), "ret ptr null"),
    ("ptr @f()", returning("ptr @strchr(ptr @s, i32 0)"), at(4), "ret ptr null"),
    ("ptr @f()", returning("ptr @strrchr(ptr @s, i32 98)"), at(3), at(1)),
    ("ptr @f()", returning("ptr @memchr(ptr @s, i32 98, i64 1)"), "ret ptr null", at(1)),
    ("ptr @f()", returning("ptr @memrchr(ptr @s, i32 98, i64 3)"), at(1), at(3)),
    (
        "i32 @f()",
        returning("i32 @strcmp(ptr getelementptr (i8, ptr @s, i64 2), ptr @s)"),
        "ret i32 -1",
        "ret i32 0",
    ),
    (
        "i32 @f()",
        returning("i32 @strncmp(ptr getelementptr (i8, ptr @s, i64 2), ptr @s, i64 2)"),
        "ret i32 0",
        "ret i32 -1",
    ),
    (
        "i32 @f(i32 %x)",
        returning("i32 @abs(i32 %x)"),
        returning("i32 @llvm.abs(i32 %x, i1 true)"),
        "ret i32 %x",
    ),
    (
        "float @f(float %x)",
        returning("float @floorf(float %x)"),
        returning("float @llvm.floor(float %x)"),
        returning("float @llvm.trunc(float %x)"),
    ),
    (
        "float @f()",
        returning("float @fminf(float 1.0, float 2.0)"),
        "ret float 1.0",
        "ret float 2.0",
    ),
    (
        "ptr @f(ptr %p)",
        returning("ptr @stpcpy(ptr %p, ptr @s)"),
        *(
            f"{copy('cpy', '@s', n)}; %e = getelementptr i8, ptr %p, i64 4; ret ptr %e"
            for n in (5, 4)
        ),
    ),
    (
        "ptr @f(ptr %p)",
        returning("ptr @strncpy(ptr %p, ptr getelementptr (i8, ptr @s, i64 3), i64 4)"),
        *(f"store i{bits} 98, ptr %p, align 1; ret ptr %p" for bits in (32, 16)),
    ),
    (
        "ptr @f(ptr %p, ptr %q)",
        returning("ptr @memmove(ptr %p, ptr %q, i64 4)"),
        *(f"{copy(kind, '%q', 4)}; ret ptr %p" for kind in ("move", "cpy")),
    ),
    (
        "ptr @f(ptr %p)",
        returning("ptr @memset(ptr %p, i32 257, i64 2)"),
        *(f"store i16 {n}, ptr %p, align 1; ret ptr %p" for n in (257, 1)),
    ),
    (
        "i32 @f(ptr %p)",
        returning("i32 @puts(ptr %p)"),
        *(returning(f"i32 @puts(ptr noundef dereferenceable({n}) %p)") for n in (1, 2)),
    ),
    (
        "i1 @f() vscale_range(2, 8)",
        "%v = call i8 @llvm.vscale.i8(); %r = icmp ult i8 %v, 9; ret i1 %r",
        "ret i1 true",
        "%v = call i8 @llvm.vscale.i8(); %r = icmp ult i8 %v, 8; ret i1 %r",
    ),
    ("i1 @f()", returning("i1 @llvm.is.constant.i8(i8 1)"), "ret i1 true", "ret i1 false"),
    ("half @f()", "%r = frem half -7.0, 4.0; ret half %r", "ret half -3.0", "ret half 1.0"),
    (
        "half @f(half noundef nofpclass(snan) %x)",
        returning("half @llvm.canonicalize(half %x)"),
        "ret half %x",
        returning("half @llvm.fabs(half %x)"),
    ),
    (
        "half @f()",
        returning("half @llvm.canonicalize(half 0xH7C01)"),
        "ret half 0xH7E01",
        "ret half 0xH7C01",
    ),
    (
        "half @f(half noundef %x, i32 noundef range(i32 -3, -2) %n)",
        returning("half @llvm.ldexp(half %x, i32 %n)"),
        *(f"%r = fmul half %x, {factor}; ret half %r" for factor in (0.125, 0.25)),
    ),
    (
        "<2 x i8> @f(ptr %p, <2 x i8> %v)",
        "%r = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> <i1 0, i1 1>, <2 x i8> %v); ret <2 x i8> %r",
        *(
            f"%q = getelementptr i8, ptr %p, i64 {n}; %e = load i8, ptr %q; %r = insertelement <2 x i8> %v, i8 %e, i32 1; ret <2 x i8> %r"
            for n in (1, 0)
        ),
    ),
    (
        "void @f(ptr %p)",
        "%v = getelementptr i8, ptr %p, <2 x i64> zeroinitializer; call void @llvm.masked.scatter(<2 x i8> <i8 1, i8 2>, <2 x ptr> %v, <2 x i1> splat (i1 1)); ret void",
        *(f"store i8 {n}, ptr %p; ret void" for n in (2, 1)),
    ),
    (
        "void @f(ptr %p, <2 x i1> noundef %m)",
        "call void @llvm.masked.store(<2 x i8> splat (i8 1), ptr %p, <2 x i1> %m); ret void",
        "%v = select <2 x i1> %m, <2 x i8> splat (i8 1), <2 x i8> poison; call void @llvm.masked.store(<2 x i8> %v, ptr %p, <2 x i1> %m); ret void",
        "%o = load <2 x i8>, ptr %p, align 1; %v = select <2 x i1> %m, <2 x i8> splat (i8 1), <2 x i8> %o; store <2 x i8> %v, ptr %p, align 1; ret void",
    ),
    # The smallest denormal, moved up to the largest power of two, and one step further.
    (
        "half @f()",
        returning("half @llvm.ldexp(half 0xH0001, i32 39)"),
        "ret half 0xH7800",
        "ret half 0xH7C00",
    ),
    (
        "half @f()",
        returning("half @llvm.ldexp(half 0xH7BFF, i32 -2000000)"),
        "ret half 0.0",
        "ret half 0xH0001",
    ),
]


@pytest.mark.parametrize(("header", "source", "right", "wrong"), CASES)
def test_a_call_is_proved_to_give_its_result_and_no_other(header, source, right, wrong):
    good, bad = (proofs(pair(header, source, each, ABOVE))[0] for each in (right, wrong))
    assert good.verdict == "proved"
    assert bad.verdict in ("wrong", "unknown")


@pytest.mark.parametrize(
    ("type_", "right", "narrow"), [("i64", "llabs", "abs"), ("double", "floor", "floorf")]
)
def test_a_call_with_the_type_of_another_variant_has_no_model(type_, right, narrow):
    above = f"declare {type_} @{right}({type_}); declare {type_} @{narrow}({type_})"
    bodies = (returning(f"{type_} @{each}({type_} %x)") for each in (right, narrow))
    assert proofs(pair(f"{type_} @f({type_} %x)", *bodies, above))[0].verdict == "unknown"


def test_only_the_intrinsic_may_copy_a_range_onto_itself():
    above = "declare ptr @memcpy(ptr, ptr, i64)"
    source, target = f"{copy('cpy', '%p', 2)}; ret ptr %p", "ptr @memcpy(ptr %p, ptr %p, i64 2)"
    (proof,) = proofs(pair("ptr @f(ptr %p)", source, returning(target), above))
    assert (proof.verdict, "overlap" in proof.reason) == ("wrong", True)


def test_a_function_of_the_programs_own_is_not_libcs():
    own = '@s = constant [1 x i8] c"\\00"; define i64 @strlen(ptr %p) {; ret i64 7; }'
    text = pair("i64 @f()", returning("i64 @strlen(ptr @s)"), "ret i64 0", own)
    assert proofs(text)[0].verdict == "unknown"


@pytest.mark.parametrize(("predicate", "verdict"), [("sle", "proved"), ("slt", "unknown")])
def test_an_old_intrinsic_means_what_llvm_upgrades_it_to(predicate, verdict):
    lanes, name = "<2 x i64>", "@llvm.x86.xop.vpcomleq"
    text = pair(
        f"{lanes} @f({lanes} %a, {lanes} %b)",
        f"%r = call {lanes} {name}({lanes} %a, {lanes} %b); ret {lanes} %r",
        f"%c = icmp {predicate} {lanes} %a, %b; %r = sext <2 x i1> %c to {lanes}; ret {lanes} %r",
        f"declare {lanes} {name}({lanes}, {lanes})",
    )
    assert f"@src: {verdict}" in irls("--prove", "-", stdin=text).stdout


def test_fmin_may_give_either_zero():
    source = returning("float @fminf(float 0.0, float -0.0)")
    for zero in ("0.0", "-0.0"):
        assert proofs(pair("float @f()", source, f"ret float {zero}", ABOVE))[0].verdict == "proved"


def test_an_intrinsic_does_not_take_the_rule_of_one_whose_name_it_starts_with():
    name = "@llvm.x86.sse2.psrl.dq"
    source = f"%r = call <2 x i64> {name}(<2 x i64> %x, i32 8); ret <2 x i64> %r"
    target = "%r = lshr <2 x i64> %x, splat (i64 8); ret <2 x i64> %r"
    above = f"declare <2 x i64> {name}(<2 x i64>, i32)"
    assert proofs(pair("<2 x i64> @f(<2 x i64> %x)", source, target, above))[0].verdict == "unknown"


def test_a_flag_applies_to_each_field_of_a_result():
    both = "{ half, half }"
    source, target = (
        f"%r = call {flag} {both} @llvm.sincos.f16(half 0xH7C00); ret {both} %r"
        for flag in ("", "nnan")
    )
    assert proofs(pair(f"{both} @f()", source, target))[0].verdict != "proved"


def test_a_signalling_nan_is_no_counterexample_to_a_maximum():
    source = "%c = fcmp ogt half %x, 1.0; %r = select i1 %c, half %x, half 1.0; ret half %r"
    target = returning("half @llvm.maxnum(half %x, half 1.0)")
    ((verdict, reason, *_),) = proofs(pair("half @f(half noundef %x)", source, target))
    assert (verdict, "signalling NaN" in reason) == ("unknown", True)


def test_a_byte_that_was_undef_is_called_so():
    ((_, reason, *_),) = proofs(
        pair("void @f(ptr %p)", "store i8 undef, ptr %p; ret void", "ret void")
    )
    assert reason.endswith("is poison in @tgt, and undef in @src")
