from irls.analysis.regions import Region, entrances
from irls.ir.module import Module

TEXT = """
define i32 @f(i32 %n, i1 %c) {
entry:
  %start = add i32 %n, 1
  br label %head
head:
  %a = add i32 %start, 1
  %unseen = add i32 %a, 1
  br i1 %c, label %body, label %join
body:
  %b = add i32 %unseen, 2
  %later = add i32 %b, 3
  br i1 %c, label %join, label %leave
join:
  %choice = phi i32 [ %a, %head ], [ %b, %body ]
  ret i32 %choice
leave:
  ret i32 %later
}
"""


def blocks(*labels):
    function = Module.of(TEXT).function("@f")
    return [function.block(label) for label in labels]


def names(values):
    return [each and each.name for each in values]


def test_what_crosses_the_boundary():
    region = Region(blocks("%head", "%body"))
    assert names(region.exits) == ["%join", "%leave"]
    assert names(region.inputs) == ["%start", "%c"]
    assert names(region.outputs) == ["%a", "%b", "%later"]


def test_the_choices_of_an_exits_phi_are_not_needed_themselves():
    region = Region(blocks("%head", "%body"))
    assert names(region.exit_values) == ["%a", "%b"]
    assert names(region.live_out) == ["%later"]


def test_a_returned_value_is_an_output():
    region = Region(blocks("%body", "%leave"))
    assert [each.block.name for each in region.returns] == ["%leave"]
    assert names(region.outputs) == ["%b", "%later"]


def test_each_entrance_comes_with_a_source():
    found = entrances(blocks("%entry", "%body", "%leave"))
    assert list(map(names, found)) == [["%entry", None], ["%body", "%head"]]
