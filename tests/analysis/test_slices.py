from irls.analysis.slices import backward_slice
from irls.ir.instructions import Load
from irls.ir.module import Module

TEXT = """
define void @f(ptr %p) {
entry:
  %address = getelementptr i8, ptr %p, i64 4
  %stored = add i32 1, 2
  store i32 %stored, ptr %address
  %start = load i32, ptr %address
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %root = call i32 @g(i32 %i) [ "deopt"(i32 %stored) ]
  %next = add i32 %i, 1
  br label %loop
}
"""


def sliced(takes):
    return [each.name for each in backward_slice(Module.of(TEXT).function("@f").calls, takes)]


def test_a_slice_follows_operands_but_neither_memory_nor_bundles():
    assert sliced(lambda _: True) == ["%address", "%start", "%i", "%root", "%next"]


def test_a_slice_ends_at_what_it_does_not_take():
    assert sliced(lambda each: not isinstance(each, Load)) == ["%i", "%root", "%next"]
