"""Each part of the model, by a rewrite that is right and a look-alike that is not.

In a target, `{right|wrong}` is where the two differ.
"""

import re

import pytest

from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair, proofs

ABOVE = """declare void @use(i8); declare i8 @pure(i8) memory(none) nounwind willreturn
declare ptr @malloc(i64); declare void @free(ptr); declare i32 @puts(ptr)
@table = constant [2 x i8] [i8 5, i8 7]; @cell = global i8 0"""
ONE, TWO, FLOAT = "i8 @f(i8 %x)", "i8 @f(i8 %x, i8 %y)", "half @f(half %x)"
POINTERS = "i8 @f(ptr %p, ptr %q)"
COUNT = (
    "br label %l; l:; %i = phi i8 [ 0, %0 ], [ %n, %l ]; %n = add i8 %i, 1; %c = icmp ult i8 %n, LIMIT"
    "; br i1 %c, label %l, label %e; e:; ret i8 %n"
)

#: The header, the source, the target, and words of the reason against the wrong one.
CASES = [
    (
        ONE,
        "%r = mul i8 %x, 4; ret i8 %r",
        "%r = shl {|nsw} i8 %x, 2; ret i8 %r",
        "returns poison where",
    ),
    (ONE, "%r = udiv i8 %x, 2; ret i8 %r", "%r = {l|a}shr i8 %x, 1; ret i8 %r", "@src returns"),
    (ONE, "ret i8 0", "%r = sdiv i8 %x, {2|-1}; ret i8 0", "overflows"),
    (ONE, "ret i8 undef", "ret i8 {7|poison}", "poison"),
    (
        "i8 @f(i8 %x)",
        "%r = mul i8 %x, 2; ret i8 %r",
        "%z = freeze i8 %x; %r = add i8 {%z, %z|%x, %x}; ret i8 %r",
        "can return",
    ),
    (ONE, "%r = freeze i8 undef; ret i8 %r", "ret i8 {3|undef}", "each use"),
    (
        ONE,
        "%z = freeze i8 poison; call void @use(i8 %z); ret i8 %z",
        "call void @use(i8 1); ret i8 {1|2}",
        "",
    ),
    (
        "i1 @f(i1 %a, i1 %b)",
        "%r = select i1 %a, i1 %b, i1 false; ret i1 %r",
        "%z = freeze i1 %b; %r = and i1 %a, {%z|%b}; ret i1 %r",
        "returns poison where @src returns false",
    ),
    (
        "i8 @f(i1 %c)",
        "%r = select i1 %c, i8 1, i8 2; ret i8 %r",
        "%z = freeze i1 %c; br i1 {%z|%c}, label %a, label %b; a:; ret i8 1; b:; ret i8 2",
        "its condition",
    ),
    (
        ONE,
        "%c = icmp ult i8 %x, 4; call void @llvm.assume(i1 %c); ret i8 %x",
        "%r = and i8 %x, {3|1}; ret i8 %r",
        "where",
    ),
    ("i8 @f(i8 range(i8 0, 4) %x)", "ret i8 %x", "%r = and i8 %x, {3|1}; ret i8 %r", "where"),
    (
        "<2 x i8> @f(<2 x i8> %v)",
        "%r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 poison>; ret <2 x i8> %r",
        "%e = extractelement <2 x i8> %v, i32 {1|0}; %r = insertelement <2 x i8> %v, i8 %e, i32 0; ret <2 x i8> %r",
        "<i8 ",
    ),
    (
        "i8 @f(i16 %x)",
        "%v = bitcast i16 %x to <2 x i8>; %r = extractelement <2 x i8> %v, i32 {0|1}; ret i8 %r",
        "%r = trunc i16 %x to i8; ret i8 %r",
        "where",
    ),
    (FLOAT, "%r = fadd half %x, {-0.0|0.0}; ret half %r", "ret half %x", "-0.0"),
    (FLOAT, "%r = fadd {nsz|nnan} half %x, 0.0; ret half %r", "ret half %x", "-0.0"),
    (
        FLOAT,
        "%r = {fsub half -0.0,|fneg half} %x; ret half %r",
        "%r = {fneg half|fsub half -0.0,} %x; ret half %r",
        "",
    ),
    ("i1 @f(half %x)", "%r = fcmp {ueq|oeq} half %x, %x; ret i1 %r", "ret i1 true", "returns true"),
    (
        "i8 @f(i8 %x)",
        "%f = sitofp i8 %x to half; %r = fpto{s|u}i half %f to i8; %z = freeze i8 %r; ret i8 %x",
        "%f = sitofp i8 %x to half; %r = fpto{s|u}i half %f to i8; ret i8 %r",
        "poison",
    ),
    (
        POINTERS,
        "store i8 1, ptr %p; store i8 {1|2}, ptr %q; %r = load i8, ptr %p; ret i8 %r",
        "store i8 1, ptr %p; store i8 {1|2}, ptr %q; ret i8 1",
        "returns 1 where @src returns 2",
    ),
    (
        "i8 @f(ptr {noalias|} %p, ptr %q)",
        "store i8 1, ptr %p; store i8 2, ptr %q; ret i8 0",
        "store i8 2, ptr %q; store i8 1, ptr %p; ret i8 0",
        "the byte at",
    ),
    (
        "i8 @f(ptr dereferenceable({2|1}) %p)",
        "ret i8 0",
        "load i16, ptr %p, align 1; ret i8 0",
        "out of bounds",
    ),
    (
        POINTERS,
        "load i16, ptr %p, align 2; ret i8 0",
        "load i8, ptr %p, align {2|4}; ret i8 0",
        "misaligned",
    ),
    (ONE, "%r = load i8, ptr {@table|@cell}; ret i8 %r", "ret i8 5", "where"),
    (
        ONE,
        "%a = alloca i16; call void @llvm.memset(ptr %a, i8 %x, i64 2, i1 0); %r = load i8, ptr %a; ret i8 %r",
        "ret i8 {%x|0}",
        "return",
    ),
    (
        "void @f(ptr %p, ptr %q, i64 %n)",
        "call void @llvm.{memcpy|memmove}(ptr %p, ptr %q, i64 %n, i1 0); ret void",
        "call void @llvm.{memmove|memcpy}(ptr %p, ptr %q, i64 %n, i1 0); ret void",
        "overlap",
    ),
    (POINTERS, "call void @free(ptr %p); ret i8 0", "call void @free(ptr {%p|%q}); ret i8 0", ""),
    (
        "i1 @f(ptr %p)",
        "%q = getelementptr {inbounds|} i8, ptr %p, i64 1; %r = icmp eq ptr %q, null; ret i1 %r",
        "ret i1 false",
        "returns false",
    ),
    (
        TWO,
        "call void @use(i8 %x); ret i8 0",
        "call void @use(i8 {%x|%y}); ret i8 0",
        "makes the call of @use",
    ),
    (ONE, "call {i8 @pure|void @use}(i8 %x); ret i8 0", "ret i8 0", "all the calls"),
    (
        "i8 @f(i8 noundef %x)",
        "%a = call i8 @pure(i8 %x); %b = call i8 @pure(i8 %x); %r = sub i8 %a, %b; ret i8 %r",
        "ret i8 {0|1}",
        "not proved",
    ),
    (
        ONE,
        "%a = load i8, ptr {@table|@cell}; call void @use(i8 0); %r = load i8, ptr {@table|@cell}; ret i8 %r",
        "%a = load i8, ptr {@table|@cell}; call void @use(i8 0); ret i8 %a",
        "where",
    ),
    (
        ONE,
        "call void @use(i8 0) {willreturn nounwind|}; %r = udiv i8 1, %x; ret i8 %r",
        "%r = udiv i8 1, %x; call void @use(i8 0) {willreturn nounwind|}; ret i8 %r",
        "divides by zero",
    ),
    ("i8 @f()", COUNT.replace("LIMIT", "5"), "ret i8 {5|4}", "returns 4 where @src returns 5"),
    (
        "void @f(ptr noalias %p, ptr %q)",
        "%z = freeze i8 poison; store i8 %z, ptr %p; store i8 %z, ptr %q; ret void",
        "store i8 1, ptr %p; store i8 {1|2}, ptr %q; ret void",
        "not proved",
    ),
]


def texts(case):
    text = pair(*case[:3], ABOVE)
    return [re.sub(r"\{([^{}|\n]*)\|([^{}|\n]*)\}", lambda m, n=n: m[n], text) for n in (1, 2)]


@pytest.mark.parametrize("case", CASES, ids=[str(n) for n in range(len(CASES))])
def test_a_right_and_a_wrong_rewrite(case):
    right, wrong = texts(case)
    assert not [
        each.message for text in (right, wrong) for each in diagnostics(text) if each.is_error
    ]
    assert proofs(right) == [("proved", "", None, False)]
    if case[3] == "not proved":
        assert proofs(wrong, seconds=2)[0].verdict != "proved"
    else:
        ((verdict, reason, *_),) = proofs(wrong)
        assert (verdict, case[3] in reason) == ("wrong", True), reason


def test_a_loop_without_a_bound():
    source = COUNT.replace("%0", "%entry").replace("LIMIT", "%x")
    text = pair(
        "i8 @f(i8 noundef %x)",
        f"entry:; {source}",
        "%r = call i8 @llvm.umax(i8 %x, i8 1); ret i8 %r",
    )
    assert proofs(text, unroll=3) == [
        ("bounded", "it holds where no loop goes round more than 3 times", None, False)
    ]


@pytest.mark.parametrize(
    ("header", "source", "target", "missing"),
    [
        (POINTERS, "call i32 @puts(ptr %p); ret i8 0", "ret i8 0", "@puts"),
        (FLOAT, "%r = call half @llvm.cos(half 0.0); ret half %r", "ret half 1.0", "cos"),
        (
            FLOAT,
            "%a = fadd reassoc half %x, 1.0; %r = fadd reassoc half %a, 1.0; ret half %r",
            "%r = fadd half %x, 2.0; ret half %r",
            "reassoc",
        ),
        (
            POINTERS,
            "%r = load i8, ptr %p; ret i8 %r",
            "%r = load i8, ptr %p, !invariant.load !{}; ret i8 %r",
            "!invariant.load",
        ),
        (ONE, "call void @use(i8 0); ret i8 0", "call void @use(i8 0) nosync; ret i8 0", "nosync"),
    ],
)
def test_what_is_not_modelled_is_named(header, source, target, missing):
    ((verdict, reason, *_),) = proofs(pair(header, source, target, ABOVE))
    assert (verdict, missing in reason) == ("unknown", True), reason
