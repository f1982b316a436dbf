"""Lints for undefined behaviour. In each case, `!!` marks the line that must draw the warning."""

import re

import pytest

from irls.ir.module import Module
from irls.verify.lints import lint
from tests.helpers.ir import diagnostics

ABOVE = """
@fixed = constant i32 1
@four = global i32 0, align 4
@large = global [20 x i8] zeroinitializer
@weak = weak global i32 0
declare void @use(ptr)
declare void @copied(ptr byval(i64))
declare void @make(ptr sret(i64))
declare void @small(i8 signext)
declare void @stop() noreturn
"""
COMPILED = f'source_filename = "a.c"{ABOVE}'
ARRAY = "%a = alloca [4 x i32], align 4|store [4 x i32] zeroinitializer, ptr %a|"
ELEMENT = ARRAY + "%e = getelementptr inbounds [4 x i32], ptr %a, i64 0, i64 "
NEXT = "%q = getelementptr i8, ptr %p, i64 4|"
COPY = "call void @llvm.memcpy.p0.p0.i64"
FILL = "call void @llvm.memset.p0.i64"
BRANCH = "br i1 %t, label %b, label %b|b:"
BLOCK = "br label %b|b:|"

#: A code, the lines of a function, and the replacement that makes them correct.
CASES = [
    ("invalid-pointer", "!!store i32 1, ptr null", "ptr null", "ptr %p"),
    ("invalid-pointer", "!!store i32 1, ptr null", "store", "store volatile"),
    ("invalid-pointer", "!!%v = load i32, ptr null", "ptr", "ptr addrspace(1)"),
    ("invalid-pointer", "!!%v = load i32, ptr undef", "undef", "%p"),
    ("invalid-pointer", "!!%v = load i32, ptr addrspace(1) poison", "poison", "null"),
    ("invalid-pointer", "!!%v = atomicrmw add ptr null, i32 1 seq_cst", "null", "%p"),
    ("invalid-pointer", "!!%v = cmpxchg ptr null, i32 1, i32 2 seq_cst seq_cst", "null", "%p"),
    ("invalid-pointer", "!!%v = va_arg ptr null, i32", "null", "%p"),
    ("invalid-pointer", "!!call void @llvm.va_copy.p0(ptr null, ptr %p)", "null", "%p"),
    ("invalid-pointer", "!!call void null()", "null()", "@use(ptr null)"),
    ("invalid-pointer", "!!call void @copied(ptr byval(i64) null)", "null", "%p"),
    ("invalid-pointer", "!!call void @make(ptr sret(i64) null)", "null", "poison"),
    ("invalid-pointer", f"!!{FILL}(ptr null, i8 0, i64 4, i1 false)", "i64 4", "i64 0"),
    ("invalid-pointer", "!!store i8 0, ptr inttoptr (i64 -1 to ptr)", "-1", "4096"),
    ("invalid-pointer", "%q = inttoptr i64 0 to ptr|!!store i8 0, ptr %q", "i64 0", "i32 %n"),
    (
        "invalid-pointer",
        "%q = getelementptr i8, ptr null, i64 8|!!store i8 0, ptr %q",
        "null",
        "%p",
    ),
    (
        "invalid-pointer",
        "%a = alloca ptr|store ptr null, ptr %a|%q = load ptr, ptr %a|!!store i8 0, ptr %q",
        "%q =",
        "call void @use(ptr %a)|%q =",
    ),
    ("invalid-pointer", BLOCK + "!!%v = load i8, ptr blockaddress(@f, %b)", "load i8,", "freeze"),
    (
        "invalid-pointer",
        BLOCK + "!!call void blockaddress(@f, %b)()",
        "blockaddress(@f, %b)()",
        "@use(ptr blockaddress(@f, %b))",
    ),
    ("constant-write", "!!store i32 2, ptr @fixed", "@fixed", "@four"),
    ("constant-write", "!!store i8 0, ptr @use", "store i8 0,", "%v = load i8,"),
    (
        "constant-write",
        f"!!{COPY}(ptr @fixed, ptr %p, i64 4, i1 false)",
        "@fixed, ptr %p",
        "%p, ptr @fixed",
    ),
    ("constant-write", f"!!{FILL}(ptr @fixed, i8 0, i64 4, i1 false)", "@fixed", "@four"),
    ("out-of-bounds", ELEMENT + "4|!!%v = load i32, ptr %e", "i64 4", "i64 3"),
    ("out-of-bounds", ELEMENT + "-1|!!store i32 0, ptr %e", "i64 -1", "i32 %n"),
    ("out-of-bounds", ELEMENT + f"2|!!{FILL}(ptr %e, i8 0, i64 9, i1 false)", "i64 9", "i64 8"),
    ("out-of-bounds", "!!store i64 0, ptr @four, align 4", "@four", "@weak"),
    ("out-of-bounds", "!!store i8 0, ptr getelementptr (i8, ptr @four, i64 4)", "i64 4", "i64 3"),
    ("out-of-bounds", "%a = alloca i32|!!call void @make(ptr sret(i64) %a)", "i32", "i64"),
    ("misaligned", "%a = alloca i32, align 2|!!store i32 0, ptr %a, align 4", "align 2", "align 8"),
    ("misaligned", ELEMENT + "1|!!store i32 0, ptr %e, align 8", "align 8", "align 4"),
    (
        "misaligned",
        ARRAY + "%e = getelementptr i8, ptr %a, i64 1|!!store i32 0, ptr %e",
        "i64 1",
        "i64 4",
    ),
    ("misaligned", "%a = alloca [4 x i8]|!!store i32 0, ptr %a, align 4", ", align 4", ""),
    ("misaligned", "!!%v = load i8, ptr @large, align 32", "32", "16"),
    ("overlapping-copy", NEXT + f"!!{COPY}(ptr %q, ptr %p, i64 5, i1 false)", "i64 5", "i64 4"),
    ("overlapping-copy", NEXT + f"!!{COPY}(ptr %p, ptr %q, i64 8, i1 false)", "cpy", "move"),
    ("overlapping-copy", NEXT + f"!!{COPY}(ptr %p, ptr %q, i64 8, i1 false)", "ptr %q", "ptr %p"),
    ("dangling-alloca", "%a = alloca i8, i32 %n|!!ret ptr %a", "ptr %a", "ptr %p"),
    ("dangling-alloca", "%a = alloca i8|!!tail call void @use(ptr %a)", "tail", "notail"),
    (
        "dangling-alloca",
        "%a = alloca i64|!!tail call void @use(ptr %a)",
        "use(ptr",
        "copied(ptr byval(i64)",
    ),
    ("division", "!!%v = sdiv i32 %n, 0", "%n, 0", "0, %n"),
    ("division", "!!%v = urem i32 %n, undef", "%n, undef", "undef, %n"),
    ("division", "!!%v = sdiv i8 -128, -1", "sdiv", "udiv"),
    ("division", "!!%v = udiv <2 x i32> %w, <i32 1, i32 0>", "i32 0", "i32 2"),
    ("division", "!!%v = udiv <2 x i32> %w, zeroinitializer", "zeroinitializer", "splat (i32 2)"),
    ("division", "%z = sub i32 %n, %n|!!%v = udiv i32 1, %z", "sub", "add"),
    ("division", "%z = and i32 %n, 0|!!%v = udiv i32 1, %z", "and", "or"),
    (
        "division",
        "%a = alloca i32|store i32 0, ptr %a|%z = load i32, ptr %a|!!%v = srem i32 %n, %z",
        "i32 0",
        "i32 2",
    ),
    ("undefined-result", "!!%v = shl i32 %n, 32", "%n, 32", "%n, 31"),
    ("undefined-result", "!!%v = ashr exact i32 %n, -1", "-1", "1"),
    ("undefined-result", "!!%v = lshr <2 x i32> %w, <i32 33, i32 40>", "33", "3"),
    ("undefined-result", "!!%v = extractelement <2 x i32> %w, i32 2", "i32 2", "i32 1"),
    ("undefined-result", "!!%v = insertelement<2 x i32> %w, i32 7, i64 2", "i64 2", "i64 1"),
    ("undefined-result", "!!%v = xor i32 undef, undef", "undef,", "%n,"),
    ("undefined-result", "!!%v = sub i32 undef, undef", "undef,", "%n,"),
    ("undefined-branch", "!!br i1 undef, label %b, label %b|b:", "undef", "%c"),
    (
        "undefined-branch",
        "%t = icmp ult i8 undef, 4|!!" + BRANCH,
        "ult i8 undef, 4",
        "ult i8 undef, 0",
    ),
    (
        "undefined-branch",
        "%v = urem i8 poison, 4|%t = icmp ult i8 %v, 4|!!" + BRANCH,
        "poison",
        "undef",
    ),
    ("undefined-branch", "!!switch i32 poison, label %b []|b:", "poison", "%n"),
    ("undefined-branch", "%v = add nsw i8 127, 1|%t = icmp sgt i8 %v, 0|!!" + BRANCH, "nsw", "nuw"),
    ("undefined-branch", "%t = icmp eq i32 %n, poison|!!" + BRANCH, "icmp eq i32 %n,", "freeze i1"),
    (
        "undefined-branch",
        "br i1 %c, label %a, label %b|a:|!!indirectbr ptr %p, []|b:",
        "[]",
        "[label %b]",
    ),
    ("undefined-branch", "!!indirectbr ptr @four, [label %b]|b:", "@four", "blockaddress(@f, %b)"),
    ("call-attributes", "!!call void @copied(ptr %p)", "ptr", "ptr byval(i64)"),
    ("call-attributes", "!!call void @make(ptr sret(i32) %p)", "i32", "i64"),
    ("call-attributes", "!!call void @small(i8 zeroext 1)", "zeroext", "signext"),
    ("call-type", "!!call void @use(i32 1)", "i32 1", "ptr %p"),
    ("call-convention", "!!call fastcc void @use(ptr %p)", "fastcc", "ccc"),
    (
        "oversized-access",
        "%a = alloca i8|!!store atomic volatile i32 0, ptr %a seq_cst, align 1",
        "i8",
        "i32",
    ),
    (
        "uninitialized-load",
        "%a = alloca i32|!!%v = load i32, ptr %a|store i32 1, ptr %a|%x = add i32 %v, 1",
        "%v =",
        "store i32 0, ptr %a|%v =",
    ),
    ("integer-overflow", BLOCK + "!!%v = phi i8 [ 300, %0 ]", "300", "30"),
    ("integer-overflow", "!!call void @small(i8 signext 300)", "300", "30"),
    ("unreachable-block", "br label %b|!!a:|br label %b|b:", "br label %b|a:", "br label %a|a:"),
    ("unreachable-block", "ret ptr %p|!!%v = add i8 1, 2", "ret ptr %p|", ""),
    (
        "alloca-in-loop",
        BLOCK + "!!%a = alloca i8|br i1 %c, label %b, label %d|d:",
        "%c, label %b",
        "%c, label %d",
    ),
]

SPACINGS = {
    "plain": lambda text: text,
    "tabs": lambda text: re.sub(r" (?!pred)(?!No)", "\t", text),
    "two spaces": lambda text: re.sub(r" (?!pred)(?!No)", "  ", text),
    "space before commas": lambda text: text.replace(",", " ,"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}


def module(lines, above=ABOVE, attributes=""):
    code = "".join(f"  {line}\n" for line in lines.split("|"))
    end = "" if "ret ptr" in lines.split("|")[-1] else "  ret ptr %p\n"
    header = f"define ptr @f(ptr %p, i32 %n, i1 %c, <2 x i32> %w) {attributes}"
    return f"{above}\n{header}{{\n{code}{end}}}\n"


def warnings(text):
    parsed = Module.of(text)
    return [
        (each.code, text.count("\n", 0, parsed.source.span_of(each.place)[0]))
        for each in lint(parsed)
    ]


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize(("code", "lines"), [case[:2] for case in CASES])
def test_the_fault_is_found_on_its_line(code, lines, spacing):
    text = SPACINGS[spacing](module(lines))
    line = text.count("\n", 0, text.index("!!"))
    assert warnings(text.replace("!!", "")) == [(code, line)]


@pytest.mark.parametrize(("lines", "wrong", "right"), [case[1:] for case in CASES])
def test_the_look_alike_is_valid_and_quiet(lines, wrong, right):
    text = module(lines.replace("!!", "").replace(wrong, right))
    assert [each.message for each in diagnostics(text)] == []


@pytest.mark.parametrize(
    ("lines", "is_compiled", "is_flagged"),
    [
        ("br i1 %c, label %a, label %b|a:|store i8 0, ptr null|br label %b|b:", False, True),
        ("br i1 %c, label %a, label %b|a:|store i8 0, ptr null|br label %b|b:", True, False),
        ("br i1 %c, label %a, label %b|a:|br label %b|b:|store i8 0, ptr null", True, True),
        ("br i1 false, label %a, label %b|a:|store i8 0, ptr null|br label %b|b:", False, False),
        ("ret ptr %p|a:|store i1 true, ptr poison", True, False),
        ("call void @stop()|store i1 true, ptr poison", False, False),
    ],
)
def test_code_that_may_never_run(lines, is_compiled, is_flagged):
    above = COMPILED if is_compiled else ABOVE
    assert [code for code, _ in warnings(module(lines, above))] == (
        ["invalid-pointer"] if is_flagged else []
    )


def test_null_may_be_declared_valid():
    assert warnings(module("store i8 0, ptr null", attributes="null_pointer_is_valid ")) == []


@pytest.mark.parametrize(("triple", "codes"), [("amdgcn", ["constant-write"]), ("x86_64", [])])
def test_constant_address_spaces(triple, codes):
    lines = "%q = addrspacecast ptr %p to ptr addrspace(4)|store i8 0, ptr addrspace(4) %q"
    text = module(lines, above=f'target triple = "{triple}"')
    assert [code for code, _ in warnings(text)] == codes


def test_a_gep_without_a_name():
    assert warnings(module("%a = alloca i8|getelementptr i8, ptr %a, i64 1")) == []
