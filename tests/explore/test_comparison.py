import re

from irls.explore.comparison import Comparison, counts, sides, unified
from irls.ir.module import Module
from tests.helpers.tools import clang_ir


def changed(before, after):
    diff = unified(Comparison.of(before, after).sections, "a", "b")
    return [line for line in diff.splitlines()[2:] if line[0] in "+-"]


BEFORE = """define i32 @f(i32 %0) {
  %2 = add i32 %0, 0
  %3 = mul i32 %2, 3
  br label %4

4:                                                ; preds = %1
  %5 = sub i32 %3, %0, !note !7
  ret i32 %5
}

!7 = !{}
"""
AFTER = """define i32 @f(i32 %0) {
  %2 = mul i32 %0, 3
  br label %3

3:                                                ; preds = %1
  %4 = sub i32 %2, %0, !note !0
  ret i32 %4
}

!0 = !{}
"""


def test_what_was_only_renumbered_is_equal():
    assert changed(BEFORE, AFTER) == [
        "-  %old.2 = add i32 %0, 0",
        "-  %2 = mul i32 %old.2, 3",
        "+  %2 = mul i32 %0, 3",
    ]
    assert sides(Comparison.of(BEFORE, AFTER).sections)[1] == AFTER[: AFTER.index("\n!0")]


def test_operands_that_change_places_are_a_change():
    assert changed(AFTER, AFTER.replace("sub i32 %2, %0", "sub i32 %0, %2")) == [
        "-  %4 = sub i32 %2, %0, !note !0",
        "+  %4 = sub i32 %0, %2, !note !0",
    ]


def test_numbers_in_strings_are_text():
    assert len(changed('@s = constant [2 x i8] c"%1"\n', '@s = constant [2 x i8] c"%2"\n')) == 2


def test_groups_of_attributes_count_by_what_they_hold():
    def module(first, second, *groups):
        calls = "".join(
            f"  call void @{name}() #{n}\n" for name, n in (("a", first), ("b", second))
        )
        listed = "".join(f"attributes #{n} = {{ {each} }}\n" for n, each in enumerate(groups))
        return f"define void @f() {{\n{calls}}}\n{listed}"

    assert not any(
        "call" in each for each in changed(module(0, 1, "cold", "hot"), module(1, 0, "hot", "cold"))
    )
    assert "+  call void @a() #1" in changed(
        module(0, 1, "cold", "hot"), module(1, 0, "cold", "hot")
    )


def test_one_function_shows_the_groups_that_its_calls_have_exchanged():
    before = "define void @f() {\n  call void @a() #0\n}\nattributes #0 = { cold }\n"
    sections = Comparison.of(before, before.replace("cold", "hot"), "@f").sections
    assert [row for section in sections for row in section.rows if row.is_change] == [
        ("  call void @a() #old.0", None),
        (None, "  call void @a() #0"),
        ("attributes #old.0 = { cold }", None),
        (None, "attributes #0 = { hot }"),
    ]
    assert Comparison.of(before, before.replace("#0", "#1"), "@f").sections == []


def test_debug_info_shows_only_when_nothing_else_differs():
    record = "    #dbg_value(i32 %0, !3, !DIExpression(), !4)"
    located = AFTER.replace("  br ", f"{record}\n  br ").replace(
        "ret i32 %4", "ret i32 %4, !dbg !4"
    )
    assert changed(BEFORE, located) == changed(BEFORE, AFTER)
    assert f"+{record}" in changed(AFTER, located)


def test_one_new_value_in_a_long_function_is_one_line():
    text = clang_ir("interpreter.c", "-O0")
    function = max(Module.of(text).definitions, key=lambda each: len(each.entity.text))
    first = len(function.parameters) + 1

    def shift(match):
        number = int(match[0])
        return str(number + (number >= first))

    shifted = re.sub(r"(?m)(?<=%)\d+\b|^\d+(?=:)", shift, function.entity.text)
    longer = shifted.replace("{\n", f"{{\n  %{first} = alloca ptr, align 8\n", 1)
    sections = Comparison.of(text, text.replace(function.entity.text, longer)).sections
    assert counts(sections) == (1, 0)
    assert sides(sections)[1].count("define ") == 1
