import pytest

from irls.analysis.aliasing import aliasing, is_made_from_integer
from irls.analysis.loops import loop_forest
from irls.ir.instructions import Store
from irls.ir.module import Module

LAYOUT = 'target datalayout = "e-i64:64"'


def may_overlap(one, other, setup="", layout=LAYOUT):
    """Whether stores of an `i32` to two pointers do, in any rounds of a loop."""
    module = Module.of(f"""{layout}
        @g = global i64 0
        @h = global i64 0
        @alias = alias i64, ptr @g
        declare ptr @malloc(i64)
        declare void @keep(ptr)
        declare void @peek(ptr captures(none))
        define void @f(ptr %p, ptr %q, ptr noalias %own, i1 %c) {{
        entry:
          %local = alloca i64
          %heap = call ptr @malloc(i64 8)
          %loaded = load ptr, ptr %p
          br label %loop
        loop:
          %moving = phi ptr [ %p, %entry ], [ %next, %loop ]
          %next = getelementptr i8, ptr %moving, i64 4
          {setup}
          store i32 0, ptr {one}
          store i32 0, ptr {other}
          br label %loop
        }}""")
    function = module.function("@f")
    facts, (loop,) = aliasing(module, function), loop_forest(function).loops
    stores = (each for each in function.instructions if isinstance(each, Store))
    return facts.may_overlap(*map(facts.accessed_by, stores), loop)


@pytest.mark.parametrize(
    ("one", "other", "setup", "expected"),
    [
        ("%p", "%q", "", True),
        ("%p", "@g", "", True),
        ("@g", "@h", "", False),
        ("@g", "@alias", "", True),
        ("%p", "%own", "", False),
        ("%p", "%heap", "", False),
        ("%p", "%r", "%r = getelementptr i8, ptr %p, i64 4", False),
        ("%p", "%r", "%r = getelementptr i8, ptr %p, i64 3", True),
        ("%moving", "%next", "", True),
        ("%local", "%r", "%r = select i1 %c, ptr @g, ptr @h", False),
        ("@h", "%r", "%r = select i1 %c, ptr @g, ptr @h", True),
        ("%local", "%loaded", "call void @peek(ptr %local)", False),
        ("%local", "%loaded", "call void @keep(ptr %local)", True),
    ],
)
def test_which_stores_may_overlap(one, other, setup, expected):
    assert may_overlap(one, other, setup) == may_overlap(other, one, setup) == expected


def test_without_a_layout_offsets_must_differ_on_every_likely_target():
    setup = "%a = getelementptr ptr, ptr %p, i64 1\n%b = getelementptr i8, ptr %p, i64 4"
    assert not may_overlap("%a", "%b", setup)
    assert may_overlap("%a", "%b", setup, layout="")


def test_a_pointer_made_from_an_integer_is_followed_through_choices():
    function = Module.of("""define void @f(i64 %n, ptr %p, i1 %c) {
        %made = inttoptr i64 %n to ptr
        %either = select i1 %c, ptr %p, ptr %made
        %plain = getelementptr i8, ptr %p, i64 %n
        ret void
    }""").function("@f")
    made = [each.name for each in function.instructions if is_made_from_integer(each, function)]
    assert made == ["%made", "%either"]
