"""Layouts, against LLVM's own."""

import llvmlite.binding as llvm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.types import NamedType
from tests.helpers.tools import need, run

LAYOUTS = {
    "default": "",
    "x86-64": "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "i386": "e-m:e-p:32:32-p270:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    "win32": "e-m:x-p:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32",
    "aarch64": "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    "arm": "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    "ppc64": "E-m:e-Fi64-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
    "s390x": "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    "avr": "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8-a:8",
    "amdgpu": "e-p:64:64-p1:64:64-p3:32:32-p5:32:32-p7:160:256:256:32-p8:128:128:128:48-i64:64"
    "-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-n32:64-S32-A5-G1-ni:7:8",
    "cheri": "e-m:e-p:64:64-pe200:128:128:128:64-i64:64-i128:128-n32:64-S128-A200-P200-G200",
    "aligned aggregates": "e-a:64-i24:32-i1:16-f16:32",
    "llvm 3": "e-p:64:64:64-i1:8:8-i64:64:64-f64:64:64-v64:64:64-a0:0:64-s0:64:64-f80:128:128",
}

floats = st.sampled_from(["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"])
integers = (st.sampled_from([1, 8, 16, 32, 64, 128]) | st.integers(1, 300)).map("i{}".format)
pointers = st.sampled_from([0, 1, 3, 7, 8, 9, 200, 270, 272]).map("ptr addrspace({})".format)
scalars = integers | floats | pointers
vectors = st.builds("<{} x {}>".format, st.integers(1, 9), scalars)


def structs(fields):
    listed = st.lists(fields, max_size=5).map(", ".join)
    return listed.map("{{ {} }}".format) | listed.map("<{{ {} }}>".format)


types = st.recursive(
    scalars | vectors,
    lambda inner: st.builds("[{} x {}]".format, st.integers(0, 5), inner) | structs(inner),
    max_leaves=10,
)


@settings(max_examples=300)
@given(st.lists(types, min_size=1, max_size=4), st.booleans())
def test_sizes_alignments_and_offsets_are_llvms(fields, packed):
    body = f"{{ {', '.join(fields)} }}"
    text = f"%S = type {f'<{body}>' if packed else body}\n@s = external global %S\n"
    text += "".join(f"@f{i} = external global {field}\n" for i, field in enumerate(fields))
    context = llvm.create_context()
    parsed = llvm.parse_assembly(text, context)
    theirs = {each.name: each.global_value_type for each in parsed.global_variables}
    for description in LAYOUTS.values():
        module = Module.of(f'target datalayout = "{description}"\n{text}')
        layout, target = module.layout, llvm.create_target_data(description)
        for name, type_ in theirs.items():
            ours = module.variable(f"@{name}").stated_type
            assert layout.size(ours) == target.get_abi_size(type_), description
            assert layout.alignment(ours) == target.get_abi_alignment(type_), description
        offsets = tuple(target.get_element_offset(theirs["s"], i) for i in range(len(fields)))
        assert layout.field_offsets(NamedType("%S")) == offsets, description


@pytest.mark.parametrize("description", LAYOUTS.values(), ids=LAYOUTS)
def test_gep_offsets_are_what_llvm_folds_them_to(description):
    geps = [
        "%S, ptr %p, i64 3, i32 1, i8 -2, i32 1",
        "%S, ptr %p, i8 255, i32 2",
        "i64, ptr %p, i128 18446744073709551617",
        "i32, ptr %p, i64 1073741825",
        "<3 x i24>, ptr %p, i1 true",
    ]
    text = f'target datalayout = "{description}"\n'
    text += "%S = type { i8, [3 x <{ i8, i64 }>], fp128 }\n"
    for number, gep in enumerate(geps):
        text += f"define ptr @f{number}(ptr %p) {{\n%q = getelementptr {gep}\nret ptr %q\n}}\n"
    folded = run(need("opt-22"), "-S", "-passes=instcombine", stdin=text).stdout

    def offsets(module):
        geps = (next(function.instructions) for function in module.definitions)
        return [(gep.source_type, gep.distance(module.layout)) for gep in geps]

    theirs = offsets(Module.of(folded))
    assert {str(type_) for type_, _ in theirs} == {"i8"}
    assert [each for _, each in offsets(Module.of(text))] == [each for _, each in theirs]


@pytest.mark.parametrize(
    "body",
    [
        "opaque",
        "<2 x %T>",
        "{ %T }",
        "[2 x %T]",
        "{ i8, <vscale x 2 x i8> }",
        "{ %undefined }",
        "%T",
    ],
)
def test_a_type_without_a_size_is_an_error(body):
    layout = Module.of(f"%T = type {body}\n").layout
    for measure in (layout.size, layout.store_size):
        with pytest.raises(UnsizedError):
            measure(NamedType("%T"))


def test_a_malformed_layout_is_passed_over():
    module = Module.of('target datalayout = "p:x-i32:-i16:64-p:0:0-?"\n%T = type { i8, i16 }\n')
    assert module.layout.size(NamedType("%T")) == 16


def test_steps_end_at_an_index_that_selects_nothing():
    module = Module.of("define void @f(ptr %p) {\ngetelementptr { i8 }, ptr %p, i32 0, i32 1\n}")
    gep = next(module.function("@f").instructions)
    assert len(gep.steps) == 1
    assert gep.distance(module.layout) is None


@pytest.mark.parametrize("description", [*LAYOUTS.values(), "p:32:32:64-i16:16:64-a:8:32"])
def test_an_alloca_is_aligned_as_llvm_aligns_it(description):
    types = "i1", "i16", "i64", "i200", "ptr", "double", "[3 x i8]", "<{ i8 }>", "{ fp128 }"
    body = "".join(f"  alloca {each}\n" for each in (*types, "<3 x i32>"))
    text = f'target datalayout = "{description}"\ndefine void @f() {{\n{body}  ret void\n}}'

    def alignments(module):
        *allocas, _ = module.function("@f").instructions
        return [each.alignment_in(module.layout) for each in allocas]

    printed = str(llvm.parse_assembly(text))
    assert alignments(Module.of(text)) == alignments(Module.of(printed))
