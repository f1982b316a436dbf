"""Our own checks: one error for one fault, on the token to change."""

import pytest

from tests.helpers.ir import diagnostics

DIAMOND = "br i1 %c, label %l, label %r; l:; %x = add i32 1, 2; br label %j; r:; br label %j; j:; "
INVOKE = "%x = invoke i32 @g() to label %ok unwind label %bad; ok:; ret i32 %x; bad:; "

# A body, the token to blame, and the message.
CASES = [
    ("ret i32 %b", "%b", "%b is not defined in @f"),
    ("br label %out", "%out", "the label %out is not defined in @f"),
    ("%x = call i32 @h(); ret i32 %x", "@h", "@h is not declared"),
    ("%x = alloca %T; ret i32 0", "%T", "the type %T is not defined"),
    ("ret i32 0, !a !7", "!7", "the metadata node !7 is not defined"),
    ('%"a" = add i32 1, 2; ret i32 %a', '%"a"', "%a is already defined"),
    ("call i32 @g(); %0 = add i32 1, 2; ret i32 %0", "%0", "the next free number is %1"),
    ("%x = store i32 0, ptr null; ret i32 0", "%x", "this store has no result"),
    ("%x = add i64 %a, 1; ret i32 0", "%a", "%a has type i32, but is used as i64"),
    ("br i32 %a, label %l, label %l; l:; ret i32 0", "i32", "a branch condition must be i1"),
    ("br label %a", "%a", "%a is a value of type i32, not a label"),
    ("%x = fadd i32 %a, %a; ret i32 %x", "i32", "'fadd' needs a floating-point value here"),
    ("%x = zext i32 %a to i8; ret i32 0", "i8", "'zext' needs a type wider than i32"),
    ("%x = icmp lt i32 %a, 0; ret i32 0", "lt", "'lt' is not a predicate of icmp"),
    ("%x = load i32, i32 %a; ret i32 %x", "i32", "'load' needs a pointer here"),
    ("store double 2, ptr null; ret i32 0", "2", "2 is an integer, but is used as double"),
    ('store [2 x i8] c"abc", ptr null; ret i32 0', 'c"abc"', "has type [3 x i8]"),
    ("%x = extractvalue {i8} undef, 0; ret i32 %x", "%x", "%x has type i8, but is used as i32"),
    ("ret i1 %c", "i1", "@f returns i32, not i1"),
    ("%x = add i32 1, 2; next:; ret i32 %x", "%x = add i32 1, 2", "the block %entry must end in"),
    ("br label %entry", "%entry", "%entry is the entry block"),
    (DIAMOND + "ret i32 %x", "%x", "%x is not defined on the path entry -> r -> j"),
    (DIAMOND + "%p = phi i32 [%x, %l], [%x, %r]; ret i32 %p", "%x", "path entry -> r -> j"),
    (DIAMOND + "%p = phi i32 [%x, %l]; ret i32 %p", "%p", "%p has no entry for %r"),
    (DIAMOND + "%p = phi i32 [1, %l], [2, %entry]; ret i32 %p", "%entry", "does not branch to %j"),
    (
        "br i1 %c, label %j, label %j; j:; %p = phi i32 [1, %entry]; ret i32 %p",
        "%p",
        "%p needs an entry for each of the 2 edges from %entry",
    ),
    (
        "br i1 %c, label %j, label %j; j:; %p = phi i32 [1, %entry], [2, %entry]; ret i32 %p",
        "2",
        "the entries for %entry disagree: 1 and 2",
    ),
    ("%x = add i32 %y, 1; %y = add i32 1, 2; ret i32 %x", "%y", "%y is used before it is defined"),
    ("%x = add i32 %x, 1; ret i32 %x", "%x", "%x uses itself"),
    (INVOKE + "landingpad i8 cleanup; ret i32 %x", "%x", "not defined on the path entry -> bad"),
    # A broken statement draws no further errors.
    ("%x = add i32 %a 1; ret i32 %x", "1", "expected ','"),
    (DIAMOND.replace("r:; br label", "r:; br lable") + "ret i32 0", "lable", "found 'lable'"),
    (DIAMOND.replace("r:;", "r;") + "ret i32 0", "r", "'r' is not an instruction"),
]


def function(body):
    header = "declare i32 @g()\ndefine i32 @f(i32 %a, i1 %c) personality ptr @g {\nentry:\n"
    return header + body.replace("; ", "\n") + "\n}\n"


@pytest.mark.parametrize("llvm", [False, True])
@pytest.mark.parametrize(("body", "token", "message"), CASES)
def test_one_fault(body, token, message, llvm):
    (found,) = (each for each in diagnostics(function(body), llvm) if each.is_error)
    assert found.place.text == token
    assert message in found.message


@pytest.mark.parametrize(
    "body",
    [
        "%5 = add i32 1, 2; call i32 @g(); ret i32 %6",
        "ret i32 0; %x = add i32 %x, 1; br label %0",
        '%"1" = add i32 1, 2; %1 = add i32 %"1", 2; ret i32 %1',
        "%x = call i32 @llvm.ctpop.i32(i32 %a); ret i32 %x",
        "br i1 %c, label %j, label %j; j:; %p = phi i8 [-1, %entry], [255, %entry]; ret i32 0",
    ],
)
def test_valid_oddities(body):
    for llvm in (False, True):
        assert [each for each in diagnostics(function(body), llvm) if each.is_error] == []


def test_an_unclosed_function_hides_nothing_after_it():
    text = "define void @f() {\n  ret void\ndefine i8 @g() {\n  ret i8 %x\n}\n"
    assert [each.place.text for each in diagnostics(text)] == ["{", "%x"]


def test_a_misspelt_define_is_one_error():
    text = "defin void @f() {\nentry:\n  ret void\n}\n"
    assert [each.place.text for each in diagnostics(text)] == ["defin"]
