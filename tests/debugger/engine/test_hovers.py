"""A hover shows the value of the name under the pointer, and of no other."""

import pytest

from tests.helpers.dap import RefusalError, Session

TEXT = """\
@total = global i32 9
define i32 @idle(i32 %0) {
  %2 = mul i32 %0, 3
  ret i32 %2
}
define i32 @inner(i32 %0) {
  %2 = add i32 %0, 100
  %add = add i32 %2, 0
  %total = load i32, ptr @total
  ret i32 %add
}
define i32 @main() {
  %1 = add i32 20, 20
  %2 = add i32 %1, 1
  %3 = call i32 @inner(i32 %2)
  ret i32 %3
}
"""


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    with Session(tmp_path_factory.mktemp("hovers")) as session:
        session.run_to(TEXT, "ret i32 %add")
        yield session


@pytest.mark.parametrize("frame", [1, 2])
def test_a_name_belongs_to_the_function_of_its_line(stopped, frame):
    assert stopped.hover("%2", "%2 = add i32 %0", frameId=frame) == "141"
    assert stopped.hover("%2", "%2 = add i32 %1", frameId=frame) == "41"
    assert stopped.hover("%0", "define i32 @inner", frameId=frame) == "41"
    with pytest.raises(RefusalError, match="@idle is not on the call stack"):
        stopped.hover("%2", "%2 = mul", frameId=frame)


def test_a_global_has_its_value_on_any_line(stopped):
    assert stopped.hover("@total", "@total = global") == "@total → 9"
    assert stopped.hover("@total", "%2 = mul") == "@total → 9"
    with pytest.raises(RefusalError, match="not part of a function"):
        stopped.hover("%2", "@total = global")


def test_a_name_in_another_file_has_no_value(stopped):
    with pytest.raises(RefusalError, match="not the file that is being debugged"):
        stopped.hover("%2", "%2 = add i32 %0", source={"path": "/elsewhere/program.ll"})


@pytest.mark.parametrize(
    ("word", "line", "expected"),
    [
        ("add", None, "141"),
        ("2", None, "141"),
        ("100", None, "100"),
        ("main", None, "@main"),
        ("0", None, "%0 = 41"),
        ("total", None, "%total = 9"),
        ("0", "%2 = add i32 %0", "41"),
        ("0", "%add = add", "0"),
        ("2", "%2 = add i32 %1", "41"),
    ],
)
def test_a_word_gets_back_its_sigil_and_is_named_if_in_doubt(stopped, word, line, expected):
    assert stopped.hover(word, line) == expected


def test_a_number_in_the_console_is_a_number(stopped):
    assert stopped.value("2") == "2"
