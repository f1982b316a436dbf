"""LLVM's verdict, mapped back to the text."""

import pytest

from irls.ir.module import Module
from irls.llvm.verifier import ExternalLLVM, MissingLLVM
from irls.transforms.base import Candidate, Transformation
from irls.transforms.engine import apply_sites, find_sites
from irls.verify.diagnose import diagnose
from irls.verify.gate import GateError
from tests.helpers.ir import diagnostics, embedded_llvm, ir, query
from tests.helpers.tools import SAMPLES, clang_ir, need, read


def located(text, verifier=None):
    module = Module.of(text)
    found = diagnose(module, verifier or embedded_llvm())
    return [(module.source.position_of(each.place).line + 1, each.code) for each in found]


def test_faults_at_the_top_level_hide_no_others():
    text = ir("""
        %T = type { i32 i32 }
        @a = global i32 0, align 3
        @b = global %T { i32 1, i32 2 }
        @c = alias void (), ptr @f
        declare void @d() nounwinde
        define void @f() alwaysinline noinline {
          br label %nowhere
        taken:
          ret void
        }
        @e = global ptr blockaddress(@f, %taken)
        define i8 @g(ptr %p) {
          %x = load i8, ptr %p, !range !0
          %y = load i8, ptr %p, !nonnull !{}
          ret i8 %x
        }
        !0 = !DIFile(filenam: "a")
    """)
    assert located(text) == [
        (1, "syntax"),
        (2, "llvm-parser"),
        (5, "llvm-parser"),
        (6, "llvm-verifier"),
        (7, "undefined"),
        (14, "llvm-verifier"),
        (17, "llvm-parser"),
    ]


def test_identical_instructions_are_told_apart():
    good, bad = "  call ptr @llvm.frameaddress.p0(i32 0)\n", "  load i8, ptr null, !nonnull !{}\n"
    text = "".join(f"define void @{name}() {{\n{good}{bad}{good}  ret void\n}}\n" for name in "fg")
    assert [line for line, code in located(text) if code == "llvm-verifier"] == [3, 9]


def test_a_complaint_that_names_nothing_is_traced():
    clean = "define void @{}() {{\n  ret void, !annotation !0\n}}\n"
    text = (
        clean.format("f") + "define void @g() {\n  fence seq_cst\n  ret void, !annotation !1\n}\n"
    )
    text += clean.format("h") + '!0 = !{!"a"}\n!1 = !{}\n'
    assert located(text) == [(6, "llvm-verifier")]


def test_columns_count_characters():
    (found,) = diagnostics('@"\u00e9\U0001f600\udcff" = global i32 0, align 3')
    assert found.place.text == "3"


@pytest.mark.parametrize(
    "odd",
    ["; \udcff\udcfe", '@s = constant [2 x i8] c"\0\udce9"', "\0", '^0 = module: (path: "a")'],
)
def test_what_llvmlite_cannot_take_hides_nothing(odd):
    assert located(f"{odd}\n") == []
    assert located(f"{odd}\n@g = global i32 0, align 3\n") == [(2, "llvm-parser")]


def test_a_summary_entry_is_ours_to_check():
    assert located("^0 = module: (path:\n") == [(1, "syntax")]
    assert located('^0 = gv: (name: "f")\n') == [(1, "undefined")]
    assert located('declare void @f()\n^0 = gv: (name: "f", refs: (^1))\n') == [(2, "undefined")]


@pytest.mark.parametrize("colon", [": ", " : ", ":", "\t:"])
def test_space_may_precede_a_colon_of_a_summary_entry(colon):
    text = ir("""
        define void @f() { ret void }
        ^0 = module: (path: "a", hash: (0, 0, 0, 0, 0))
        ^1 = gv: (name: "f", summaries: (function: (module: ^0, flags: (linkage: external),
            insts: 1, funcFlags: (noUnwind: 1), calls: ((callee: ^1, tail: 1)))))
        ^2 = gv: (guid: 2, summaries: (alias: (module: ^0, flags: (live: 0), aliasee: ^1)))
    """).replace(": ", colon)
    assert located(text) == []
    assert located(text.replace('"f"', '"g"')) == [(3, "undefined")]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("@g = global i8 0\n@a = internal hidden alias i8, ptr @g\n", 2),
        ("%T = type { %T }\n\n@g = global i8 0\n", 1),
        ("define void @f() {\n  fence monotonic\n  ret void\n}", 2),
    ],
)
def test_an_error_between_statements_goes_to_the_one_at_fault(text, line):
    assert located(text) == [(line, "llvm-parser")]


def test_the_floats_of_llvm_23_are_a_warning():
    text = "define float @f(float nofpclass(nan inf) %a) {\n  %b = fadd float inf, f0x3F800000\n"
    assert located(text + "  ret float %b\n}") == [(2, "newer-syntax")]


def test_bad_debug_info_is_a_warning_beside_an_error():
    text = clang_ir("interpreter.c", "-O0", "-g")
    text = text.replace('checksum: "', 'checksum: "0', 1)
    text += "define void @extra() {\n  load i8, ptr null, !nonnull !{}\n  ret void\n}\n"
    lines = text.split("\n")
    checksum = next(number for number, line in enumerate(lines, 1) if "checksum: " in line)
    assert located(text) == [(checksum, "debug-info"), (len(lines) - 3, "llvm-verifier")]


def test_another_llvm_judges_alike():
    text = read(SAMPLES / "errors.ll")
    assert located(text, ExternalLLVM(need("llvm-as-22"))) == located(text)


def test_an_older_llvm_takes_what_ours_has_dropped():
    text = "@g = global i32 0\n@h = global i1 icmp eq (ptr @g, ptr null)\n"
    assert located(text, ExternalLLVM(need("llvm-as-16"))) == []
    assert located(text) == [(2, "old-syntax")]


def test_without_llvm_our_checks_stand_with_a_notice():
    found = located("define i8 @f() {\n  ret i8 %x\n}", MissingLLVM())
    assert found == [(1, "llvm-unavailable"), (2, "undefined")]


class Spoil:
    def apply(self, rewriter):
        function = rewriter.module.function("@f")
        rewriter.edit(function).blocks[0].insert_text(0, "load i8, ptr null, !nonnull !{}")


def test_the_gate_stops_a_bad_rewrite_even_beside_an_old_error():
    asked = query("define void @f() {\n  ret void\n}\ndefine i8 @g() {\n  ret i8 %x\n}\n")
    place = asked.module.function("@f").place
    spoil = Transformation("spoil", "", lambda _: [Candidate(place, "Spoil", Spoil)])
    with pytest.raises(GateError, match="nonnull applies only to pointer types"):
        apply_sites(list(find_sites([spoil], asked)), asked, embedded_llvm())
