import pytest

from irls.ide.hover.geps import sections
from irls.ide.hover.sections import hover
from tests.helpers.ir import query

HEAD = """target datalayout = "e-p1:16:16-i64:64"
%struct.S = type { i8, i64, double }
%packed = type <{ i8, [4 x i32] }>
@s = global %struct.S zeroinitializer
"""


def in_function(line, head=HEAD):
    return query(f"{head}define void @f(ptr %p, i64 %i, i32 %j) {{\n  {line}\n  ret void\n}}\n")


@pytest.mark.parametrize(
    ("gep", "said"),
    [
        ("%struct.S, ptr %p, i64 %i, i32 2", "`%struct.S, field 2 (double), +16 + 24 * %i` bytes"),
        ("i32, ptr %p, i64 -3", "`i32, -12` bytes"),
        (
            "%packed, ptr %p, i64 1, i32 1, i32 %j",
            "`%packed, field 1 ([4 x i32]), element %j (i32), +18 + 4 * %j` bytes",
        ),
        ("ptr addrspace(1), ptr %p, i64 %i", "`ptr addrspace(1), +0 + 2 * %i` bytes"),
        (
            "<vscale x 2 x i8>, ptr %p, i64 1",
            "`<vscale x 2 x i8>`, at an offset that is not known before run time",
        ),
        ("%struct.S, ptr %p, i64 0, i32 7", "`%struct.S`, in which the index `7` selects nothing"),
    ],
)
def test_it_spells_out_the_path_and_the_offset(gep, said):
    (section,) = sections(in_function(f"%q = getelem<|>entptr {gep}"))
    assert section.markdown == said
    assert section.place.text == f"%q = getelementptr {gep}"


def test_the_innermost_gep_is_meant():
    inner = "getelementptr (%struct.S, ptr @s<|>, i32 0, i32 1)"
    for asked in (
        in_function(f"%q = getelementptr i8, ptr {inner}, i64 1"),
        query(f"{HEAD}@q = global ptr {inner}\n"),
    ):
        assert [each.markdown for each in sections(asked)] == [
            "`%struct.S, field 1 (i64), +8` bytes"
        ]


def test_it_says_when_the_file_has_no_layout():
    (section,) = sections(in_function("<|>%q = getelementptr i64, ptr %p, i64 1", head=""))
    assert section.markdown == "`i64, +8` bytes, by LLVM's defaults: the file has no data layout"


@pytest.mark.parametrize(
    "line",
    [
        "%q = getelementptr i8, ptr %p, i64 1 ; a <|>comment",
        "%q = <|>getelementptr i8, ptr",
        "%x = <|>load i8, ptr getelementptr (i8, ptr @s, i64 1)",
    ],
)
def test_nothing_is_said_elsewhere(line):
    assert not list(sections(in_function(line)))


def test_hover_shows_it():
    asked = in_function("%q = getelem<|>entptr %struct.S, ptr %p, i64 %i, i32 2")
    assert "%struct.S, field 2 (double), +16 + 24 * %i" in hover(asked).markdown
