import re

import pytest

from irls.ide.completion.context import context_at
from irls.ide.completion.intrinsics import intrinsics_for
from irls.ide.completion.items import complete
from irls.ide.completion.passes import complete_pass
from irls.ir.intrinsics import common_intrinsics
from irls.ir.module import Module
from tests.helpers.ir import CURSOR
from tests.helpers.tools import need, run


def at(marked):
    return Module.of(marked.replace(CURSOR, "")), marked.index(CURSOR)


@pytest.mark.parametrize(
    ("options", "word", "offered", "absent"),
    [
        ("-passes=<|> -S", "", "instcombine", "domtree"),
        ("-passes='sroa,function(inst<|>co", "instco", "instcombine", "O2"),
        ("-p 'default<<|>", "", "O2", "gvn"),
        ('-passes="require<dom<|>>"', "dom", "domtree", "gvn"),
        ("-passes='print<<|>>'", "", "loops", "gvn"),
    ],
)
def test_pass_names(options, word, offered, absent):
    place, found = complete_pass(*at(f"; RUN: opt {options}\n"))
    names = [each.text for each in found]
    assert (place.text, offered in names, absent in names) == (word, True, False)


def test_no_pass_is_offered_outside_a_pipeline():
    assert complete_pass(*at("; RUN: opt -passes=gvn <|>\n")) is None


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("<2 x i8> @llvm.<|>", "smax.v2i8"),
        ("i7 @llvm.<|>", "fshl.i7"),
        ("<vscale x 4 x half> @llvm.<|>", "sqrt.nxv4f16"),
        ("{ <2 x i8>, <2 x i1> } @llvm.<|>", "sadd.with.overflow.v2i8"),
        ("i8 @llvm.<|>(<4 x i8> poison)", "vector.reduce.add.v4i8"),
    ],
)
def test_intrinsics_at_the_types_of_the_call_come_first(call, name):
    found, _ = complete(context_at(*at(f"define void @f() {{\n  %x = call {call}\n}}\n")))
    assert f"@llvm.{name}" in [each.text for each in found if each.rank == found[0].rank]


def test_llvm_takes_each_overload_under_that_name():
    results = ["i1", "i24", "<2 x i16>", "<vscale x 2 x i32>", "bfloat", "<3 x double>", "float"]
    found = {}
    for result in [*results, "{ i8, i1 }", "{ <2 x i64>, <2 x i1> }"]:
        for operand in ("<2 x i1>", "<2 x float>", "i8", "double"):
            found |= intrinsics_for(result, f"({operand} %a)")
    new = [each for name, each in found.items() if name not in common_intrinsics()]
    zeros = (re.sub(r"%\w+", "zeroinitializer", ", ".join(each.parameters)) for each in new)
    body = "\n".join(f"call {e.result} {e.name}({z})" for e, z in zip(new, zeros, strict=True))
    printed = run(need("opt-22"), "-S", stdin=f"define void @f() {{\n{body}\nret void\n}}").stdout
    assert len(new) > 100
    assert [each.name for each in new if f"{each.name}(" not in printed] == []
