"""Any series of edits leaves what opening the final text would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irls.ide.document import Snapshot
from irls.syntax.text import Edit, apply_edits
from tests.helpers.fuzzing import picture
from tests.helpers.ir import embedded_llvm
from tests.helpers.tools import SAMPLES, read

START = (
    "%T = type { i32, %U }\n%U = type i8\n$c = comdat any\n"
    + read(SAMPLES / "fold-phi.ll")
    + "define i8 @e(%T %t) comdat($c) {\n  %u = extractvalue %T %t, 1, !a !100\n  ret i8 %u\n}\n"
    + "".join(f"!{number} = !{{!{number + 1}}}\n" for number in range(98, 103))
    + "!103 = !{}\n"
)
PIECES = [
    *(
        "",
        "\n",
        "\r",
        "\r\n",
        " ",
        '"',
        ";",
        "/*",
        "*/",
        "{",
        "}",
        "=",
        ":",
        "%x",
        "0",
        "\U0001f600",
    ),
    *("define void @n() {", "declare i32 @pick()", "@reads = global i8 0", "%U = type i64"),
    *("\n!200 = !{}\n", "br label %join\n", "\nleft:\n", "ret void", "i64", "type"),
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 0, 1, 3, 40, 400]), st.sampled_from(PIECES)),
    min_size=1,
    max_size=8,
)


def check(changes, verifier):
    text = START
    snapshot = Snapshot.opened(text, 0).settled(verifier)
    for step, (fraction, length, piece) in enumerate(changes):
        start = round(fraction * len(text))
        edit = Edit(start, min(start + length, len(text)), piece)
        text = apply_edits(text, [edit])
        snapshot = snapshot.edited(edit, step)
        if step % 2:
            snapshot = snapshot.checked()
        if step % 3 == 1:
            snapshot = snapshot.settled(verifier)
    assert snapshot.module.source.text == text
    assert picture(snapshot.settled(verifier)) == picture(
        Snapshot.opened(text, 0).settled(verifier)
    )


@settings(max_examples=400)
@given(edits)
def test_with_our_checks(changes):
    check(changes, None)


@settings(max_examples=100)
@given(edits)
def test_with_llvm(changes):
    check(changes, embedded_llvm())


def test_a_keystroke_is_checked_without_llvm():
    at = START.index("%value\n")
    typed = Snapshot.opened(START, 0).edited(Edit(at + 1, at + 1, "x"), 1).checked()
    assert [each.place.text for each in typed.diagnostics] == ["%xvalue"]


def test_every_edit_of_a_batch_is_checked():
    snapshot = Snapshot.opened(START, 0)
    for at in (START.rindex("%value\n"), START.index("%value\n")):
        snapshot = snapshot.edited(Edit(at + 1, at + 1, "x"), 1)
    assert [each.place.text for each in snapshot.checked().diagnostics] == ["%xvalue"] * 2


@pytest.mark.slow
def test_a_large_paste_is_left_until_llvm_is_asked():
    paste = "".join(f"define i8 @f{number}() {{\n  ret i8 0\n}}\n" for number in range(20_000))
    pasted = Snapshot.opened("", 0).edited(Edit(0, 0, paste + "@g = global ptr @x"), 1).checked()
    assert pasted.diagnostics == []
    assert [each.place.text for each in pasted.settled(embedded_llvm()).diagnostics] == ["@x"]
