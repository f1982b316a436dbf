"""The prefilters only save time, and comments mean nothing: neither may change a warning."""

import random
import re

import pytest

from irls.ir.module import Module
from irls.verify.codes import CODES
from irls.verify.lints import lint
from irls.verify.lints.intrinsics import unknown_intrinsics
from tests.helpers.damage import DAMAGE, damaged
from tests.helpers.ir import embedded_llvm
from tests.helpers.marks import slow
from tests.helpers.tools import clang_ir, corpus, read
from tests.verify.lints.test_undefined import ABOVE, CASES, COMPILED, module

COMMENTS = [
    "; preds = %a",
    "; preds = %0, store i8 0, ptr %a",
    "; No predecessors!",
    "; Function Attrs: store ptr %a",
    "; call void @llvm.stackrestore(ptr %p) #9",
    '; source_filename = "a.c"',
]
#: Faults that a comment, or an unusual layout, could hide from a prefilter.
EASILY_HIDDEN = [
    "%a = alloca i8|br label %b|b:|%v = load i8, ptr %a",
    "br label %b|b:|%a = alloca i8|br i1 %c, label %b, label %d|d:",
    "br i1 %c, label %b, label %d|b:|store i8 0, ptr null|br label %d|d:",
    "br label %b|b: ; preds = %0|%v = load i8, ptr %p store i8 0, ptr null",
    "br label %b|b: ; preds = %0|store i8 0, ptr %p ret ptr %p|%v = load i8, ptr %p",
    "br label %b|b:|%a = alloca[4 x i8]|br i1 %c, label %b, label %d|d:",
    "ret ptr %p|a:",
    "switch i32 %n, label %b []|br label %b|b:",
    "switch i32 %n, label %b [|i32 0, label %b|]|br label %b|b:",
    "invoke void @stop() to label %b unwind label %b|br label %b|b:",
    'callbr void asm "", ""() to label %b []|br label %b|b:',
    "%q = bitcast i32* @four to i64*|store i64 0, i64* %q",
    "%a = alloca i32|%q = bitcast i32* %a to i64*|store i64 0, i64* %q",
]


def warnings(text, prefilter=True):
    parsed = Module.of(text)
    found = lint(parsed, prefilter=prefilter)
    found += unknown_intrinsics(parsed, embedded_llvm(), prefilter=prefilter)
    return sorted(
        (parsed.source.position_of(each.place), each.code, each.message)
        for each in found
        if each.code != "unknown-code"  # It is about an `irls-ignore` comment.
    )


def without_comments(text):
    return re.sub(r'("[^"]*")|;[^\r\n]*', r"\1", text)


def assert_same_warnings(text):
    """Returns the warnings, so that the caller can see that there were some to compare."""
    expected = warnings(text, prefilter=False)
    assert warnings(text) == expected, text
    assert warnings(without_comments(text)) == expected, text
    return expected


def small_functions(above=ABOVE):
    bodies = [*(case[1].replace("!!", "") for case in CASES), *EASILY_HIDDEN]
    return [module(lines, above) for lines in bodies]


def test_the_example_of_each_code():
    assert sum(bool(assert_same_warnings(code.example)) for code in CODES.values()) > 15


def test_small_functions():
    assert all(map(assert_same_warnings, small_functions()))


def test_small_functions_as_compiler_output():
    assert sum(map(bool, map(assert_same_warnings, small_functions(COMPILED)))) > 50


@pytest.mark.parametrize("comment", COMMENTS)
def test_a_comment_on_every_line_of_a_body(comment):
    for text in small_functions():
        commented = re.sub(r"(?m)^  .*", rf"\g<0> {comment}", without_comments(text))
        assert warnings(commented) == warnings(text), commented


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["valid", "typed", "bad-debug-info"])
def test_the_corpus(folder):
    count = sum(len(assert_same_warnings(read(path))) for path in corpus(folder))
    assert count > 50 or folder != "valid"


@pytest.mark.parametrize("flags", ["-O0", *slow("-O2 -g")])
def test_clang_output(flags):
    assert assert_same_warnings(clang_ir("idioms.c", *flags.split())) == []


@pytest.mark.slow
def test_invalid_files_raise_no_exception():
    for path in corpus("invalid"):
        lint(Module.of(read(path)), prefilter=False)


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_code_raises_no_exception(kind):
    chance = random.Random(0)
    for text in small_functions():
        lint(Module.of(damaged(text, kind, chance) or ""), prefilter=False)


@pytest.mark.parametrize(
    "lines",
    [
        "%v = udiv float 1.0, 0.0",
        "%v = add i8 1, 2|%x = extractelement <2 x i32> %v, i32 0",
        "%v = sub <2 x i32> zeroinitializer, splat (float 1.0)|%x = udiv <2 x i32> %v, %v",
        "%v = shufflevector <2 x i1> undef, <2 x i1> poison, <2 x i32> <i32 9, i32 1>",
    ],
)
def test_ill_typed_code_is_not_evaluated(lines):
    assert warnings(module(lines), prefilter=False) == []


@pytest.mark.slow
def test_half_typed_code_raises_no_exception():
    for text in small_functions():
        for gap in re.compile(r"(?<=\S)[ ,]").finditer(text, text.index("{\n")):
            rest = text[text.index("\n", gap.start()) :]
            lint(Module.of(text[: gap.start()] + rest), prefilter=False)
