import pytest

from irls.analysis.callgraph import CallGraph
from irls.ir.module import Module


def graph_of(text, whole_program=False):
    return CallGraph(Module.of(text), (), whole_program)


def calling(name, *callees):
    calls = "".join(f"call void @{each}()\n" for each in callees)
    return f"define internal void @{name}() {{\n{calls}ret void\n}}\n"


def test_components_come_callees_first():
    graph = graph_of(calling("a", "b") + calling("b", "c") + calling("c", "b", "d") + calling("d"))
    names = [sorted(function.name for function in each) for each in graph.components()]
    assert names == [["@d"], ["@b", "@c"], ["@a"]]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (calling("g", "f"), None),
        ("@table = global ptr @f", "the address of @f is taken"),
        ('module asm "call f"', "assembly code names f"),
        (calling("g", "f").replace("@f()", "@f(i8 1)"), "its type or convention"),
        (calling("g", "f").replace("internal", "weak"), "@g is weak"),
    ],
)
def test_how_unknown_code_can_call_a_function(other, reason):
    graph = graph_of(calling("f") + other)
    exposure = graph.exposure(graph.module.function("@f"))
    assert reason in exposure.reason if reason else exposure is None


@pytest.mark.parametrize(
    ("whole_program", "exposed"), [(False, ["@f", "@main"]), (True, ["@main"])]
)
def test_in_a_whole_program_only_main_is_exported(whole_program, exposed):
    graph = graph_of((calling("f") + calling("main")).replace("internal ", ""), whole_program)
    assert [each.name for each in graph.functions if graph.exposure(each)] == exposed


def test_qsort_calls_its_comparator():
    graph = graph_of("""
        declare void @qsort(ptr, i64, i64, ptr)
        define void @sort(ptr %p) {
          call void @qsort(ptr %p, i64 2, i64 4, ptr @order)
          ret void
        }
        define i32 @order(ptr %a, ptr %b) { ret i32 0 }
    """)
    assert [function.name for (function,) in graph.components()] == ["@order", "@sort"]
