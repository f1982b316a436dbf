import pytest

from irls.ir.assembly import labels_in, names_in


@pytest.mark.parametrize(
    "code", ["movl table(%rip), %eax", "mov $$table, %eax", "adrp x0, _table@PAGE", '.quad "table"']
)
def test_a_mention_under_any_decoration(code):
    assert "table" in names_in(code)
    assert "tab" not in names_in(code)


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        ("nop\nhere: nop", {"here"}),
        ("nop; one: two:", {"one", "two"}),
        ("1: jmp 1b", set()),
        ("mov %fs:0, %rax", set()),
    ],
)
def test_labels(code, labels):
    assert set(labels_in(code)) == labels
