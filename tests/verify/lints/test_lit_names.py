"""Lints for the labels, variables, modifiers and passes of a lit test."""

import pytest

from irls.syntax.pass_names import ANALYSES, PASSES, UNLISTED
from irls.syntax.source import Source
from irls.verify.lints.lit import lint_lit_test
from tests.helpers.tools import corpus, need, read, run

RUN = "; RUN: opt -S %s | FileCheck %s"
NEW = "define void @new() {\n  ret void\n}\n"


def found(text):
    return [(d.code, d.place.text, d.suggestion) for d in lint_lit_test(Source.of(text))]


@pytest.mark.parametrize(
    ("text", "code", "place", "meant"),
    [
        (f"{RUN}\n\n; CHECK-LABEL: @old(\n{NEW}", "filecheck-label", "@old", "@new"),
        (f"{RUN}\n\n; CHECK-LABEL: @new_2(\n{NEW}", "filecheck-label", "@new_2", "@new"),
        (f"{RUN}\n; CHECK-LABEL: @a(\n; CHECK-LABEL: @new(\n{NEW}", "filecheck-label", "@a", None),
        (f"; RUN: llc %s|FileCheck %s\n\n; CHECK-LABEL: o:\n{NEW}", "filecheck-label", "o", "new"),
        (f"{RUN}\n; CHECK: [[SUM:a]]\n; CHECK: [[SUN]]", "filecheck-variable", "SUN", "SUM"),
        (f"{RUN}\n; CHECK: [[#N+1]]\n; CHECK: [[#N:]]", "filecheck-variable", "N", None),
        (
            f"{RUN} -check-prefix=A\n{RUN}\n; A: [[X:a]]\n; CHECK: [[X]]",
            "filecheck-variable",
            "X",
            None,
        ),
        ("; RUN: opt -passes='function(sroa<x>,gnv)'", "misspelt-pass", "gnv", "gvn"),
        ("; RUN: opt \\\n; RUN: -p instcombien", "misspelt-pass", "instcombien", "instcombine"),
        ('; RUN: opt "-passes=require<domtre>"', "misspelt-pass", "domtre", "domtree"),
        (
            f"{RUN}\n; CHECK{{literal}}: a",
            "filecheck-directive",
            "CHECK{literal}",
            "CHECK{LITERAL}",
        ),
        (f"{RUN}\n; CHECK{{}}: a", "filecheck-directive", "CHECK{}", "CHECK"),
        (
            f"{RUN}\n; CHECK{{LITERAL}}-DAG: a",
            "filecheck-directive",
            "CHECK{LITERAL}-DAG",
            "CHECK-DAG{LITERAL}",
        ),
    ],
)
def test_a_warning(text, code, place, meant):
    assert found(text) == [(code, place, meant)]


def test_filecheck_rejects_not_with_another_suffix():
    (warning,) = lint_lit_test(Source.of(f"{RUN}\n; CHECK-NEXT-NOT: a"))
    assert warning.message.startswith("FileCheck stops with an error at CHECK-NEXT-NOT")


@pytest.mark.parametrize(
    "text",
    [
        f"{RUN}\n; CHECK-LABEL: @new.cold.1(\n; CHECK-LABEL: @__cfi_check(\n{NEW}",
        f"{RUN}\n; CHECK-LABEL: @ne\n{NEW}",
        f"; RUN: llvm-link %s %S/a.ll | FileCheck %s\n; CHECK-LABEL: @old(\n{NEW}",
        f"{RUN} -DA=1 -D#%x,B=2\n; CHECK: [[A]] [[#B]] [[@LINE+1]] [[#@LINE]] [[#]] {{{{[[C]]}}}}",
        f"{RUN}\n; CHECK{{LITERAL}}: [[A]]",
        f"{RUN} %options\n; CHECK: [[A]]\n; AA-NEXT: ret void",
        f"{RUN} %if asserts %{{ --check-prefix=DBG %}}\n; CHECK: a\n; DBG: b",
        "; RUN: opt -S %s | %check %s\n; CHECK: ret void",
        "; RUN: opt -passes='my-own-pass,default<O2>,print<loops>,loop-mssa(licm)'",
        "; RUN: opt -load-pass-plugin=a.so -passes=gvn2",
        "; RUN: not opt -passes=gnv",
        "; RUN: mkdir -p gnv",
    ],
)
def test_no_warning(text):
    assert found(text) == []


def test_the_table_has_the_passes_of_opt():
    passes, analyses = set(), set()
    for line in run(need("opt-22"), "--print-passes").stdout.splitlines():
        if line.endswith(":"):
            names = analyses if "analyses" in line else passes
        else:
            names.add(line.strip().partition("<")[0])
    assert {each.partition("<")[0] for each in PASSES} == passes | set(UNLISTED)
    assert set(ANALYSES) == analyses


@pytest.mark.slow
def test_they_are_silent_on_llvms_own_tests():
    codes = ("filecheck-label", "filecheck-variable", "misspelt-pass")
    paths = corpus("valid", "invalid", "bad-debug-info")
    assert [(p, each) for p in paths for each in found(read(p)) if each[0] in codes] == []
