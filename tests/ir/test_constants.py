import re

import pytest

from irls.ir.attributes import Attribute, Attributes
from irls.ir.constants import Poison, element_of
from irls.ir.effects import Access, Effects
from irls.ir.instructions import Gep
from irls.ir.module import Module
from irls.ir.types import I8, I32
from tests.helpers.tools import optimized


def constant(text):
    return Module.of(f"%byte = type i8\n@g = global {text}").variable("@g").initializer


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("i8 255", "i8 -1"),
        ("i8 u0xFF", "%byte -1"),
        ("i8 0", "i8 zeroinitializer"),
        ("i1 true", "i1 -1"),
        ("ptr null", "ptr zeroinitializer"),
        ("ptr @a", 'ptr @"a"'),
        ("float 1.0", "float 0x3FF0000000000000"),
        ("half 1.0", "half 0xH3C00"),
        ("double +inf", "double 0x7FF0000000000000"),
        ("float 0x1.8p+1", "float f0x40400000"),
        ("<2 x i8> <i8 0, i8 256>", "<2 x i8> zeroinitializer"),
        ("<2 x i8> <i8 3, i8 3>", "<2 x i8> splat (i8 3)"),
        ("{ i8, ptr } { i8 255, ptr null }", "{i8,ptr} {i8 -1,ptr zeroinitializer}"),
    ],
)
def test_two_spellings_are_one_constant(one, other):
    assert constant(one) == constant(other)
    assert hash(constant(one)) == hash(constant(other))
    assert one.endswith(f" {constant(one)}")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("i8 1", "i16 1"),
        ("i8 undef", "i8 poison"),
        ("float 0.0", "float -0.0"),
        ("float 0x7FF8000000000000", "float 0x7FF8000020000000"),
        ("ptr null", "ptr addrspace(1) null"),
        ("<2 x i8> <i8 3, i8 poison>", "<2 x i8> splat (i8 3)"),
        ('[1 x i8] c"a"', '[1 x i8] c"b"'),
        ("ptr blockaddress(@f, %a)", "ptr blockaddress(@f, %b)"),
    ],
)
def test_these_differ(one, other):
    assert constant(one) != constant(other)


@pytest.mark.parametrize(
    ("text", "unsigned", "signed"),
    [
        ("i8 -128", 128, -128),
        ("i1 true", 1, -1),
        ("i128 s0xFF", 2**128 - 1, -1),
        ("<4 x i8> splat (i8 254)", 254, -2),
        ("<2 x i8> <i8 1, i8 2>", None, None),
        ("[1 x i8] zeroinitializer", None, None),
        ("ptr null", None, None),
        ("i99999999999 1", None, None),
    ],
)
def test_an_integer_is_read_at_its_width(text, unsigned, signed):
    assert (constant(text).unsigned, constant(text).signed) == (unsigned, signed)


def test_floats_have_the_bits_that_llvm_gives_them():
    literals = [
        *("half -2.5", "half 0xH7C01", "half 0x3E70000000000000", "bfloat 1.5", "bfloat 0xR7FC1"),
        *("float 0.15625", "float 0x36A0000000000000", "float 0x7FF4000000000000", "float -0.0"),
        *("double 1.0e-320", "double 0xFFF0000000000000", "x86_fp80 0xK4000C000000000000001"),
        "fp128 0xL00000000000000014000800000000000",
    ]
    values = list(map(constant, literals))
    text = "".join(
        f"define {bits} @f{n}() {{ ret {bits} bitcast ({v.typed} to {bits}) }}\n"
        for n, v in enumerate(values)
        for bits in [f"i{v.type.bits}"]
    )
    folded = re.findall(r"ret i(\d+) (-?\d+)", optimized(text, "instsimplify"))
    assert [each.bits for each in values] == [int(n) % 2 ** int(bits) for bits, n in folded]
    assert [each.number for each in values[:6:5]] == [-2.5, 0.15625]


def test_every_spelling_of_an_aggregate_has_elements():
    assert constant(r'[2 x i8] c"a\FF"').element(1) == constant("i8 -1")
    assert constant("{ i8, ptr } zeroinitializer").element(1) == constant("ptr null")
    assert constant("[2 x i8] [i8 4, i8 5]").element(1).unsigned == 5
    assert element_of(constant("[2 x i8] poison"), 1, I8) == Poison(I8)


def test_an_expression_is_read_like_an_instruction():
    value = constant("i64 ptrtoint (ptr getelementptr nuw (i32, ptr @a, i64 -1) to i64)")
    gep = value.operation.source.operation
    assert isinstance(gep, Gep)
    assert (gep.source_type, gep.nuw, gep.indices[0].signed) == (I32, True, -1)
    assert value.globals == ["@a"]


def test_attributes_are_values():
    assert Attribute.of("align 8") == Attribute.of("align(8)") != Attribute.of("align 4")
    attributes = Attributes.of(r'range(i8 -1, 5) captures(none) "key"="a\62" memory(argmem: read)')
    assert (attributes.range, attributes.string('"key"')) == ((-1, 5), "ab")
    assert attributes.captures_nothing
    assert attributes.memory == Effects(Access.READ, Access.NONE, Access.NONE)
    assert not Attributes.of("captures(address)").captures_nothing
