import pytest

from irls.ide.completion.context import context_at
from irls.ide.completion.items import MOST, complete
from irls.ide.completion.signature import signature_help
from irls.ide.wording.glossary import explain_intrinsic
from irls.ir.intrinsics import common_intrinsics
from irls.ir.module import Module
from tests.helpers.ir import CURSOR, diagnostics, ir
from tests.helpers.tools import need, run

TEMPLATE = ir("""
    %T = type { i32, i8 }
    @g = global i32 0
    declare void @take(i64, ptr)
    define i32 @f(i32 %n, i64 %wide, ptr %p, i1 %c, <2 x i32> %v) {
    entry:
      br i1 %c, label %left, label %right
    left:
      %l = add i32 %n, 1
      br label %join
    right:
      %r = add i32 %n, 2
      br label %join
    join:
      HERE
      %later = add i32 %n, 3
      ret i32 %later
    }
    attributes #3 = { cold }
    !7 = !{}
""")


def context(marked):
    return context_at(Module.of(marked.replace(CURSOR, "")), marked.index(CURSOR))


def offered(marked):
    return [each.text for each in complete(context(marked))[0]]


def on_line(line):
    return offered(TEMPLATE.replace("HERE", line if CURSOR in line else line + CURSOR))


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("%x = add nsw i64 ", "%wide"),
        ("%x = icmp eq i64 0, ", "%wide"),
        ("%x = add <2 x i32> %v, ", "%v"),
        ("%x = add i64 %w<|>ide, 1", "%wide"),
        ("%x = select i1 %c, i64 ", "%wide"),
        ("%x = load i32, ", "ptr"),
        ("%x = load i32, ptr ", "%p"),
        ("%x = getelementptr %T, ptr %p, i64 ", "%wide"),
        ("%x = icmp ", "eq"),
        ("%x = zext i1 %c ", "to"),
        ("%x = load atomic i32, ptr %p ", "unordered"),
        ("%x = phi i32 [ <|>, %right ]", "%r"),
        ("%x = phi i32 [ 0, <|> ], [ 1, %left ]", "%right"),
        ("call void @take(", "i64"),
        ("call void @take(i64 0, ptr align(8) dereferenceable(4) ", "%p"),
        ("call void @take(i64 0,\n    ptr ", "%p"),
        ("call void @take(i64 0, ptr %p) #", "#3"),
        ("store i32 0, ptr %p, !range !", "!7"),
        ("switch i32 %n, label %left [\n    i32 0, label ", "%left"),
        ("%broken = add i32 %n,\n  %x = add i64 ", "%wide"),
        ("br ", "i1"),
    ],
)
def test_what_comes_first(line, first):
    assert on_line(line)[0] == first


def test_only_values_that_dominate():
    assert on_line("%x = add i32 %") == ["%n", "%wide", "%p", "%c", "%v"]
    assert {"%l", "%r"} <= set(on_line("%x = phi i32 [ "))
    assert "%l" not in on_line("%x = phi i32 [ <|>, %right ]")


def test_a_block_that_nothing_reaches_yet_gets_the_values_above_it():
    text = TEMPLATE.replace("br i1 %c, label %left, label %right", "br i1 %c, label")
    found = offered(text.replace("HERE", f"%x = add i32 {CURSOR}"))
    assert found[:3] == ["%r", "%l", "%n"]
    assert "%later" not in found


def test_opcodes_depend_on_whether_a_result_is_named():
    assert "store" in on_line("")
    assert "store" in on_line("%broken = add i32 %n,\n  st")
    assert "store" not in on_line("%x = ")
    assert "define" in offered(TEMPLATE + CURSOR)


@pytest.mark.parametrize("line", ["; add i32 %", 'call void asm "mov %'])
def test_nothing_in_comments_and_strings(line):
    assert context(TEMPLATE.replace("HERE", line + CURSOR)) is None


def test_a_long_list_is_filtered_and_says_so():
    globals_ = "".join(f"@v{number} = global i8 0\n" for number in range(2 * MOST))
    found, is_partial = complete(context(f"{globals_}@p = global ptr @v399{CURSOR}"))
    assert ([each.text for each in found], is_partial) == (["@v399"], True)


@pytest.mark.parametrize(
    "line", ["call void @take(i64 0, ptr %p) ", "call void (i64, ", "call i8 @no(", "(call "]
)
def test_no_signature_outside_the_arguments_of_a_known_callee(line):
    assert signature_help(context(TEMPLATE.replace("HERE", line + CURSOR))) is None


def test_llvm_knows_each_intrinsic_by_our_name_and_signature():
    intrinsics = common_intrinsics().values()
    assert all(explain_intrinsic(each.name) for each in intrinsics)
    text = "".join(f"{each.declaration}\n" for each in intrinsics)
    assert diagnostics(text) == []
    printed = run(need("opt-22"), "-S", stdin=text).stdout
    declared = [line for line in printed.splitlines() if line.startswith("declare")]
    for intrinsic, line in zip(intrinsics, declared, strict=True):
        assert f" {intrinsic.name}(" in line
        assert " #" in line  # LLVM gives attributes only to an intrinsic that it knows.
