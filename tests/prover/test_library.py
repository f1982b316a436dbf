"""What the prover knows of libc, and of how LLVM reads old IR."""

import pytest

from tests.helpers.proving import pair, proofs
from tests.helpers.tools import irls

ABOVE = r"""@s = constant [5 x i8] c"abab\00"
declare i64 @strlen(ptr); declare i64 @strnlen(ptr, i64); declare i32 @abs(i32)
declare i32 @strcmp(ptr, ptr); declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32); declare ptr @strrchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64); declare ptr @memrchr(ptr, i32, i64)
declare float @floorf(float); declare float @fminf(float, float)"""


def at(offset):
    return f"ret ptr getelementptr (i8, ptr @s, i64 {offset})"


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
]


@pytest.mark.parametrize(("header", "source", "right", "wrong"), CASES)
def test_a_call_is_proved_to_give_its_result_and_no_other(header, source, right, wrong):
    good, bad = (proofs(pair(header, source, each, ABOVE))[0] for each in (right, wrong))
    assert good.verdict == "proved"
    assert bad.verdict in ("wrong", "unknown")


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
    target = returning("float @llvm.minnum(float %x, float %y)").replace("call", "call nsz")
    source = returning("float @fminf(float %x, float %y)")
    text = pair("float @f(float noundef %x, float noundef %y)", source, target, ABOVE)
    assert proofs(text)[0].verdict == "proved"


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
