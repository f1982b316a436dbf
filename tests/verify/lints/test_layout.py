"""The lints' prefilters read text, and its layout must not change what is found."""

import pytest

from irls.ir.module import Module
from irls.verify.codes import CODES
from irls.verify.lints import lint
from irls.verify.lints.intrinsics import unknown_intrinsics
from irls.verify.lints.layout import normalized_text
from tests.helpers.ir import embedded_llvm
from tests.helpers.layouts import LAYOUTS
from tests.helpers.marks import slow
from tests.helpers.tools import clang_ir, corpus, read
from tests.verify.lints.test_undefined import CASES, module


def warnings(text):
    parsed = Module.of(text)
    found = *lint(parsed), *unknown_intrinsics(parsed, embedded_llvm())
    return sorted((each.code, "".join(each.place.text.split())[:2]) for each in found)


def assert_same_warnings(texts, layout):
    faulty = [(text, found) for text in texts if (found := warnings(text))]
    assert len(faulty) > 15
    for text, found in faulty:
        assert warnings(LAYOUTS[layout](text)) == found, LAYOUTS[layout](text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_example_of_each_lint(layout):
    assert_same_warnings([code.example for code in CODES.values()], layout)


@pytest.mark.parametrize("layout", slow(*LAYOUTS))
def test_undefined_behaviour(layout):
    assert_same_warnings([module(case[1].replace("!!", "")) for case in CASES], layout)


@pytest.mark.parametrize("layout", slow("tabs", "two spaces", "no spaces", "breaks after commas"))
def test_the_corpus(layout):
    assert_same_warnings(map(read, corpus("valid/llvm21")[::4]), layout)


def test_a_semicolon_in_a_string_starts_no_comment():
    assert warnings(module('store [2 x i8] c"a;", ptr null')) == [("invalid-pointer", "nu")]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
def test_what_clang_writes_is_not_printed_anew(flags):
    functions = Module.of(clang_ir("interpreter.c", *flags.split())).functions
    assert [
        each.name for each in functions if normalized_text(each.entity) != each.entity.text
    ] == []
