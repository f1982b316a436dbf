"""A run takes place in the environment that `"denormal-fp-math"` states."""

import pytest

from tests.helpers.running import interpret_valid

LEAST = "0x0000000000000001"
NEGATIVE = "0x8000000000000001"
LEAST_NORMAL = "0x0010000000000000"
LEAST_FLOAT = "0x36A0000000000000"


def result(attributes, type_, operation, argument):
    given = argument.rpartition(" ")[0] if "<" not in argument else argument.partition(">")[0] + ">"
    text = f"define {type_} @f({given} %x) {attributes} {{\n%r = {operation}\nret {type_} %r\n}}"
    return interpret_valid(text, call=f"@f({argument})").result.removeprefix(f"{type_} ")


@pytest.mark.parametrize(
    ("mode", "operation", "argument", "expected"),
    [
        ("ieee", "fmul double %x, 2.0", NEGATIVE, "-1.0e-323"),
        ("dynamic", "fmul double %x, 2.0", NEGATIVE, "-1.0e-323"),
        ("ieee,preserve-sign", "fmul double %x, 1.0e300", NEGATIVE, "-0.0"),
        ("ieee,positive-zero", "fmul double %x, 1.0e300", NEGATIVE, "0.0"),
        ("ieee,preserve-sign", f"fmul double {NEGATIVE}, %x", "1.0e300", "-0.0"),
        ("ieee,preserve-sign", "fmul double %x, -0.5", LEAST_NORMAL, "-1.1125369292536007e-308"),
        ("preserve-sign,ieee", "fmul double %x, -0.5", LEAST_NORMAL, "-0.0"),
        ("positive-zero", "fmul double %x, -0.5", LEAST_NORMAL, "0.0"),
        ("preserve-sign", "fmul double %x, 1.0", LEAST_NORMAL, "2.2250738585072014e-308"),
        ("preserve-sign", "fmul double %x, 1.0", "poison", "poison"),
        ("preserve-sign", "call double @llvm.sqrt(double %x)", LEAST, "0.0"),
        ("preserve-sign", "call double @llvm.fabs(double %x)", NEGATIVE, "5.0e-324"),
        ("preserve-sign", "fneg double %x", NEGATIVE, "5.0e-324"),
    ],
)
def test_operands_and_results(mode, operation, argument, expected):
    attributes = f'"denormal-fp-math"="{mode}"'
    assert result(attributes, "double", operation, f"double {argument}") == expected


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        ("denormal-fp-math", f"float {LEAST_FLOAT}", "true"),
        ("denormal-fp-math", "half 0xH0001", "true"),
        ("denormal-fp-math", "fp128 0xL00000000000000010000000000000000", "true"),
        ("denormal-fp-math-f32", f"float {LEAST_FLOAT}", "true"),
        ("denormal-fp-math-f32", f"double {LEAST}", "false"),
    ],
)
def test_each_type_compares_equal_to_zero(name, argument, expected):
    operation = f"fcmp oeq {argument.split()[0]} %x, zeroinitializer"
    assert result(f'"{name}"="preserve-sign"', "i1", operation, argument) == expected


def test_each_lane_is_flushed():
    argument = f"<2 x double> <double {LEAST}, double 1.0>"
    got = result(
        '"denormal-fp-math"="preserve-sign"', "<2 x double>", "fadd <2 x double> %x, %x", argument
    )
    assert got == "<double 0.0, double 2.0>"


def test_a_denormal_is_found_after_it_has_been_moved_between_lanes():
    text = """
        define <2 x float> @f(float %x) "denormal-fp-math"="ieee,positive-zero" {
          %one = insertelement <2 x float> poison, float %x, i32 1
          %both = shufflevector <2 x float> %one, <2 x float> poison, <2 x i32> <i32 0, i32 1>
          %sum = fadd <2 x float> %both, %both
          ret <2 x float> %sum
        }"""
    ran = interpret_valid(text, call=f"@f(float {LEAST_FLOAT})")
    assert ran.result == "<2 x float> <float poison, float 0.0>"
