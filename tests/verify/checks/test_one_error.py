"""One slip draws one diagnostic, however much depends on what it spoils."""

import pytest

from irls.ir.module import Module
from irls.verify.checks import Checker
from tests.helpers.ir import diagnostics, ir
from tests.helpers.marks import slow

MODULE = ir("""
    %pair = type { i8, i8 }
    @count = global %pair zeroinitializer
    declare void @put(ptr)
    define i8 @twice(i8 %0, i8 %named) {
      %2 = add i8 %0, %named
      %3 = load i8, ptr @count, !tbaa !10
      store i8 %3, ptr @count, !tbaa !10
      ret i8 %2
    }
    define void @main() {
      %slot = alloca %pair
      call void @put(ptr %slot)
      call void @put(ptr @count)
      call i8 @twice(i8 1, i8 2)
      call i8 @twice(i8 3, i8 4)
      ret void
    }
    !10 = !{!11, !11, i64 0}
    !11 = !{!"char", !12, i64 0}
    !12 = !{!"root"}
""")
LINES = MODULE.split("\n")


@pytest.mark.parametrize("index", [18, *slow(0, 1, 2, 3, 17, 19)])
def test_a_half_typed_definition(index):
    assert diagnostics(MODULE) == []
    line = LINES[index]
    for length in range(1, len(line)):
        text = "\n".join([*LINES[:index], line[:length], *LINES[index + 1 :]])
        module = Module.of(text)
        found = [each for each in diagnostics(text) if each.is_error]
        assert len(found) == 1, (line[:length], [each.message for each in found])
        assert len(Checker().check(module.entities, module)) <= 1, line[:length]


def test_a_half_typed_name_excuses_no_other():
    text = "!0 = !{!12, !12, !34}\n!1\n"
    assert [each.place.text for each in diagnostics(text)] == ["!34", "!1"]


def test_a_label_with_the_name_of_a_parameter():
    text = "define void @f(i32 %a) {\n  br label %a\na:\n  ret void\n}\n"
    assert [(each.code, each.place.text) for each in diagnostics(text)] == [("redefinition", "a:")]


def test_a_missing_attribute_group():
    text = "declare void @a() #1\ndeclare void @b() #2\ndeclare void @c() #01\n"
    assert [(each.place.entity.name, each.message) for each in diagnostics(text)] == [
        ("@a", "the attribute group #1 is not defined, so LLVM ignores it in all 2 places"),
        ("@b", "the attribute group #2 is not defined, so LLVM ignores it"),
    ]
