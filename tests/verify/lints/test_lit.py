"""Lit tests: FileCheck directives, and files that `split-file` cuts up."""

import pytest

from irls.syntax.filecheck import directives, read_lit_test
from irls.syntax.source import Source
from irls.verify.lints.lit import lint_lit_test
from tests.helpers.ir import diagnostics, ir
from tests.helpers.tools import corpus, irls, read

RUN = "; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,AVX2\n"


def warnings(text):
    return [(d.code, d.place.text, d.suggestion) for d in lint_lit_test(Source.of(text))]


@pytest.mark.parametrize(
    ("commands", "prefixes"),
    [
        (["opt %s | FileCheck %s"], {"CHECK"}),
        (["opt %s"], set()),
        (
            ["FileCheck %s -check-prefix A", "FileCheck --check-prefixes='B,C-D' %s"],
            {"A", "B", "C-D"},
        ),
        (["opt %s | FileCheck %s \\", "  --check-prefix=A"], {"A"}),
        (["FileCheck --check-prefix=A %s && FileCheck %s"], {"A", "CHECK"}),
    ],
)
def test_prefixes(commands, prefixes):
    source = Source.of("".join(f"; RUN: {command}\r\n" for command in commands))
    assert read_lit_test(source).prefixes == prefixes


def test_a_directive_knows_its_parts():
    source = Source.of(
        f'{RUN}; COM: CHECK: no\n@s = c"; CHECK: no" ; AVX2-COUNT-2: [[X:%.*]] {{{{a+}}}}'
    )
    (found,) = (d for entity in source.entities for d in directives(entity, read_lit_test(source)))
    assert (found.keyword.text, found.prefix, found.suffix) == ("AVX2-COUNT-2:", "AVX2", "COUNT-2")
    parts = [(kind, place.text) for kind, place in found.pattern_parts()]
    assert parts == [("variable", "[[X:%.*]]"), ("regex", "{{a+}}")]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("CHECK-NXT", "CHECK-NEXT"),
        ("CHECK_NEXT", "CHECK-NEXT"),
        ("CHECKNEXT", "CHECK-NEXT"),
        ("CHECK-next", "CHECK-NEXT"),
        ("CHECK-LABLE", "CHECK-LABEL"),
        ("CHECK-NO", "CHECK-NOT"),
        ("CHECK-COUNT", "CHECK-COUNT-1"),
        ("CHEKC", "CHECK"),
        ("CHCK-NOT", "CHECK-NOT"),
        ("check-next", "CHECK-NEXT"),
        ("AVX2-SMAE", "AVX2-SAME"),
    ],
)
def test_a_misspelt_directive(written, meant):
    assert warnings(f"{RUN}; {written}: ret void") == [("filecheck-directive", written, meant)]


@pytest.mark.parametrize(
    ("line", "place", "meant"),
    [
        ("CHECK-NEXT ret void", "CHECK-NEXT", "CHECK-NEXT:"),
        ("CHECK-NEXT; ret void", "CHECK-NEXT;", "CHECK-NEXT:"),
        ("CHECK : ret void", "CHECK :", "CHECK:"),
        ("CHECK ret void", "CHECK", "CHECK:"),
        ("AVX2 %x = add i32 %a, 1", "AVX2", "AVX2:"),
        ("CHECK-NOT{LITERAL} [[", "CHECK-NOT{LITERAL}", "CHECK-NOT{LITERAL}:"),
    ],
)
def test_a_missing_colon(line, place, meant):
    assert warnings(f"{RUN}; {line}\r\n") == [("filecheck-colon", place, meant)]


@pytest.mark.parametrize(
    ("lines", "prefix"),
    [
        ("; AVX1-LABEL: @f\n; AVX1: ret", "AVX1"),
        ("; CHECK-FAST: anything", "CHECK-FAST"),
        ("; SSE: call void @g()", "SSE"),
    ],
)
def test_a_prefix_that_nothing_enables_is_reported_once(lines, prefix):
    assert warnings(RUN + lines) == [("filecheck-prefix", prefix, None)]


@pytest.mark.parametrize(
    "text",
    [
        "; CHECK-NXET: not a test, since nothing runs it",
        f"{RUN}; AVX2 has no such instruction.",
        f"{RUN}; Check: that nothing folds.",
        f"{RUN}; CHECK that the loop is gone by now.",
        f"{RUN}; PR1234: the body of @main was lost",
        f"{RUN}; FIXME: %x should fold\n; TODO-CHECK-NEXT: ret void",
        f"{RUN}; COM: CHECK-NXET: x\n; REQUIRES: asserts",
        f"{RUN}; RUNX: FileCheck --check-prefix=OFF\n; OFF-NEXT: x",
        f'{RUN}@s = constant [14 x i8] c"; CHECK-NXET: "',
        "; RUN: FileCheck %s --check-prefix=CHECK-%target\n; CHECK-X86-NEXT: x",
        "; DEFINE: %{check} = FileCheck %s --check-prefix=A\n; RUN: %{check}\n; A-NEXT: x",
    ],
)
def test_what_draws_no_warning(text):
    assert warnings(text) == []


def test_the_warnings_are_silent_on_nearly_all_of_llvms_own_tests():
    files = corpus("valid/llvm21")
    assert {path.stem: found[0][0] for path in files if (found := warnings(read(path)))} == {
        "bfloat": "filecheck-colon",
        "str-int-2": "filecheck-colon",
        "lifetime-sanitizer": "filecheck-directive",
        "2009-02-11-NotInitialized": "filecheck-prefix",
        "dbg-record-roundtrip": "filecheck-prefix",
        "fold-branch-to-common-dest-two-preds-cost": "filecheck-prefix",
        "long-compilation-global-sra": "filecheck-prefix",
        "optnone-llc": "filecheck-prefix",
        "pow-to-ldexp": "filecheck-prefix",
        "strcmp-1": "filecheck-prefix",
        "sve-intrinsic-comb-no-active-lanes-to-zero": "filecheck-prefix",
        "upgrade-annotation": "filecheck-prefix",
    }


SPLIT = ir("""
    ; RUN: split-file %s %t
    ; RUN: not llvm-as %t/second.ll 2>&1 | FileCheck %s
    ; CHECK-NXET: error
    ;--- first.ll
    @g = global i8 0
    define void @f() {
      ret void
    }
    ;--- notes.txt
    This is not IR.
    ;--- second.ll
    define void @f() {
      store i8 300, ptr @g
      ret void
    }
    ;--- third
    @h = global i32 0, align 3
    """)


def test_each_part_of_a_split_file_is_a_module():
    found = [(each.code, each.place.text) for each in diagnostics(SPLIT)]
    assert found == [
        ("filecheck-directive", "CHECK-NXET"),
        ("integer-overflow", "300"),
        ("undefined", "@g"),
        ("llvm-parser", "3"),
    ]


def test_separators_mean_nothing_without_split_file():
    assert "redefinition" in [d.code for d in diagnostics(SPLIT.replace("split-file", "cp"))]


def test_the_command_line_counts_lines_in_the_whole_file_and_runs_nothing(tmp_path):
    witness = tmp_path / "witness"
    done = irls("--check", "-", stdin=SPLIT.replace("%t\n", f"%t && touch {witness}\n", 1))
    assert ":13:21: error: @g is not declared [undefined]" in done.stdout
    assert not witness.exists()
