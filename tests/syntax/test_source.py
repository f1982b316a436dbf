import pytest

from irls.ir.module import Module
from irls.syntax.source import Position, Source
from irls.syntax.text import Edit


def outline(text):
    source = Source.of(text)
    assert source.text == text
    return [name for entity in source.entities for name, _ in entity.definitions]


ENTITIES = [
    "%T = type { i32 }",
    "$c = comdat any",
    '@"a;b" = global [8 x i8] c"define @"',
    "declare void @d()",
    "define void @f() { define: ret void }",
    'attributes #0 = { "a"="b" }',
    '!0 = !{!"!9 = x"}',
    "!1 = !{}",
    "define\n  void\n  @g()\n{\n  ret void\n}",
]


@pytest.mark.parametrize("gap", ["\n", " ", "\r\n\t", "\r", " ; @x = 1\n", "\n/*\n@y = 1\n*/\n"])
def test_the_outline_does_not_depend_on_layout(gap):
    names = ["%T", "$c", '@"a;b"', "@d", "@f", "#0", "!0", "!1", "@g"]
    assert outline(gap.join(ENTITIES)) == names


def test_an_unclosed_function_ends_at_the_next_definition():
    assert outline("define void @f() {\n  ret\ndefine void @g() {\n@x = global") == [
        "@f",
        "@g",
        "@x",
    ]


def test_only_line_feeds_and_carriage_returns_end_lines():
    source = Source.of("; a\f\u2028b\r\n@x = global i8 0 @y = global i8 0\r; c\n")
    assert source.line_count == 4
    assert source.position(source.text.index("@y")) == Position(1, 17)
    assert source.offset(Position(1, 99)) == source.text.index("\r; c")


def test_an_edit_keeps_what_is_known_of_other_functions():
    text = "define void @f() {\n  ret void\n}\ndefine void @g() {\n  ret void\n}\n"
    before = Module.of(text)
    kept, replaced = before.function("@f"), before.function("@g")
    at = text.rindex("ret")
    after, _ = before.edited(Edit(at, at, "%x = alloca i8\n  "))
    assert after.function("@f") is kept
    assert after.names is before.names
    assert len(list(after.function("@g").instructions)) == 2
    assert len(list(replaced.instructions)) == 1
