"""LLVM 23's syntax, and words that no LLVM knows."""

import pytest

from irls.ir.floats import bits_of, older_literal
from irls.ir.module import Module
from irls.ir.types import FloatType
from irls.llvm.verifier import ExternalLLVM
from irls.verify.diagnose import diagnose
from tests.helpers.ir import diagnostics, ir, sites
from tests.helpers.tools import need

LATER_FAULT = "define void @later() {\n  load i8, ptr null, !nonnull !{}\n  ret void\n}\n"


def body(line):
    return f"define void @f(float %x, ptr %p) {{\n  {line}\n  ret void\n}}\n"


FORMS = [
    (body("call float @llvm.maxnum.f32(float %x, float -inf)"), "-inf"),
    (body("call void %p(float nofpclass(nan inf) +qnan) nounwind"), "+qnan"),
    (body("fadd float %x, -snan(0x1)"), "-snan(0x1)"),
    (body("fmul bfloat 1.0, 3.007810e-01"), "3.007810e-01"),
    (body("fmul float %x, 1.000000e-01"), "1.000000e-01"),
    (body("fdiv float %x, %x, !fpmath !{float 0x1.4p+1}"), "0x1.4p+1"),
    (body("store <2 x half> <half 1.0, half f0x7C00>, ptr %p"), "f0x7C00"),
    (body("store <2 x double> splat (double +inf), ptr %p"), "+inf"),
    (body("br label %b\nb:\n  phi float [ +inf, %0 ]"), "+inf"),
    ("@g = global x86_fp80 1.500000e+00\n", "1.500000e+00"),
    ("@g = global { fp128, ppc_fp128 } { fp128 -inf, ppc_fp128 +inf }\n", "-inf"),
    ("!0 = !{float f0x3F800000}\n", "f0x3F800000"),
    ("@g = global [2 x b8] zeroinitializer\n", "b8"),
    ("%T = type { b8 }\n@g = global %T { b8 1 }\n", "b8"),
    ("declare void @d(ptr byval(b64))\n", "b64"),
    ("define b32 @f(b32, b32 %y) {\n  %2 = bitcast b32 %0 to i32\n  ret b32 %y\n}\n", "b32"),
    (body("%b = load b64, ptr %p\n  %q = bitcast b64 %b to ptr\n  store i8 0, ptr %q"), "b64"),
    (
        "attributes #0 = { denormal_fpenv(ieee|dynamic, float: preservesign) }\n",
        "denormal_fpenv(ieee|dynamic, float: preservesign)",
    ),
    ("attributes #0 = { nounwind nooutline }\n", "nooutline"),
    ("declare void @d() noipa\n", "noipa"),
    ("define void @f() align 4 prefalign(16) {\n  ret void\n}\n", "prefalign(16)"),
    (body("call void %p(ptr dead_on_return(8) %p)"), "dead_on_return(8)"),
    ('module asm(target_cpu: "x")\n  "a"\n  "b"\n', 'module asm(target_cpu: "x")\n  "a"\n  "b"'),
    ('module asm\n  "a"\n  "b"\n', 'module asm\n  "a"\n  "b"'),
]


@pytest.mark.parametrize(("text", "form"), FORMS)
def test_a_newer_form_is_named_and_the_rest_is_checked(text, form):
    (found,) = diagnostics(text)
    assert (found.code, found.place.text, found.is_error) == ("newer-syntax", form, False)
    assert "LLVM 23" in found.message
    assert "--llvm" in found.message
    assert diagnostics(text, llvm=False) == []
    around = "@first = global i8 0, align 3\n" + text + LATER_FAULT
    codes = [each.code for each in diagnostics(around) if each.code != "invalid-pointer"]
    assert codes == ["llvm-parser", "newer-syntax", "llvm-verifier"]


@pytest.mark.parametrize("text", ["@g = global b8 0\n", "declare void @d() noipa\n"])
def test_for_an_outside_llvm_that_rejects_it_it_is_an_error(text):
    (found,) = diagnose(Module.of(text), ExternalLLVM(need("llvm-as-22")))
    assert (found.code, found.is_error) == ("newer-syntax", True)


@pytest.mark.parametrize("constant", ["float 0.1", "bfloat 0.1", "fp128 1.0", "half 1.000000e+10"])
def test_a_decimal_that_no_llvm_prints_stays_an_error_with_a_pointer(constant):
    (found,) = diagnostics(f"@g = global {constant}\n")
    assert found.is_error
    assert "LLVM 23" in found.message
    assert "--llvm" in found.message


@pytest.mark.parametrize("constant", ["i32 +inf", "half f0x3F800000", "ptr 1.000000e-01"])
def test_a_newer_literal_of_the_wrong_type_is_an_error(constant):
    assert [each.is_error for each in diagnostics(f"@g = global {constant}\n")] == [True]


def test_our_own_checks_stand_beside_a_byte_type():
    found = diagnostics(body("store b8 0, ptr %p\n  store i8 0, ptr %q"))
    assert [(e.code, e.place.text) for e in found] == [("newer-syntax", "b8"), ("undefined", "%q")]


def test_a_function_with_a_byte_type_is_not_transformed():
    text = ir("""
        define void @f(ptr %p) {
          br label %a
        a:
          store b8 0, ptr %p
          br label %a
        }
    """)
    (site,) = sites("break-self-loop", text)
    assert "cannot read" in site.refusal.reason


@pytest.mark.parametrize(
    ("type_", "literal", "older"),
    [
        ("bfloat", "3.007810e-01", "0xR3E9A"),
        ("half", "6.550400e+04", "0xH7BFF"),
        ("half", "6.552000e+04", "0xH7C00"),
        ("half", "5.960460e-08", "0xH0001"),
        ("float", "1.000000e-01", "0x3FB99999A0000000"),
        ("float", "+snan(0x1)", "0x7FF0000020000000"),
        ("double", "-0x1.8p+1", "0xC008000000000000"),
        ("double", "-1.0e-99999999999", "0x8000000000000000"),
        ("x86_fp80", "1.000000e-01", "0xK3FFBCCCCCCCCCCCCCCCD"),
        ("x86_fp80", "-qnan", "0xKFFFFC000000000000000"),
        ("fp128", "1.000000e-01", "0xL999999999999999A3FFB999999999999"),
        ("ppc_fp128", "1.000000e-01", "0xM3FB999999999999ABC5999999999999A"),
    ],
)
def test_the_value_of_a_newer_literal(type_, literal, older):
    assert older_literal(literal, FloatType(type_)) == older
    assert bits_of(literal, FloatType(type_)) == bits_of(older, FloatType(type_))


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("attributes #0 = { nounwind novel(3) }", "the attribute 'novel'"),
        ("declare void @d() novel", "the attribute 'novel'"),
        ("declare novel ptr @d()", "the attribute 'novel'"),
        ("declare void @d(ptr novel)", "the attribute 'novel'"),
        ("define void @f() novel {\n  ret void\n}", "the attribute 'novel'"),
        (body("call void %p() novel"), "the attribute 'novel'"),
        ("@g = global i8 0, novel", "the attribute 'novel'"),
        ('!0 = !DIFile(filename: "a", directory: "", novel: 1)', "the field 'novel'"),
        ("!0 = !DINovel(line: 1)", "the kind of node !DINovel"),
    ],
)
def test_an_unknown_word_is_named(text, what):
    (found,) = diagnostics(text)
    assert found.message.startswith(f"LLVM 22 does not know {what}")
    assert "--llvm" in found.message


@pytest.mark.parametrize("word", ["internal", "fastcc", "unnamed_addr"])
def test_a_known_word_in_the_wrong_place_is_not_called_unknown(word):
    (found,) = diagnostics(f"declare void @d(ptr {word})")
    assert "does not know" not in found.message
