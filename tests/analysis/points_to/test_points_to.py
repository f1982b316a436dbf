import pytest

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.solve import PointsTo
from irls.ir.module import Module

ABOVE = """
declare ptr @malloc(i64)
declare void @unknown(ptr)
declare ptr @source()
define internal ptr @same(ptr %p) {
  ret ptr %p
}
"""


def analyse(*lines):
    """The analysis, and the classes of `%a` and `%b`."""
    start = "%a = call ptr @malloc(i64 16)", "%b = call ptr @malloc(i64 16)"
    body = "\n".join((*start, *lines, "ret void"))
    module = Module.of(f"{ABOVE}define void @f(i1 %c) {{\n{body}\n}}")
    found = PointsTo(CallGraph(module, (), whole_program=False))
    return found, *found.heap_calls(module.function("@f")).values()


@pytest.mark.parametrize(
    ("lines", "are_joined"),
    [
        ([], False),
        (["%s = select i1 %c, ptr %a, ptr %b"], True),
        (["store ptr %a, ptr %b"], False),
        (["%m = alloca ptr", "store ptr %a, ptr %m", "store ptr %b, ptr %m"], True),
        (["%x = call ptr @same(ptr %a)", "%y = call ptr @same(ptr %b)"], False),
        (["%x = call ptr @same(ptr %a)", "%s = select i1 %c, ptr %x, ptr %b"], True),
        (["%same = icmp eq ptr %a, %b"], False),
    ],
)
def test_what_joins_two_classes(lines, are_joined):
    _, a, b = analyse(*lines)
    assert (a is b) == are_joined


@pytest.mark.parametrize(
    ("lines", "escaping"),
    [
        ([], ""),
        (["call void @unknown(ptr %a)"], "a"),
        (["store ptr %b, ptr %a", "call void @unknown(ptr %a)"], "ab"),
        (["store ptr %a, ptr %b", "call void @unknown(ptr %a)"], "a"),
        (["%p = call ptr @source()", "store ptr %b, ptr %p"], "b"),
        (["%n = ptrtoint ptr %a to i64", "%low = and i64 %n, 7"], ""),
        (["%n = ptrtoint ptr %b to i64", "%p = inttoptr i64 %n to ptr", "store i8 0, ptr %p"], "b"),
    ],
)
def test_what_escapes(lines, escaping):
    found, *classes = analyse(*lines)
    assert (
        "".join(n for n, each in zip("ab", classes, strict=True) if found.escape(each)) == escaping
    )
