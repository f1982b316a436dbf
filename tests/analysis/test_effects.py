import pytest

from irls.analysis.effects import is_pure_intrinsic, may_not_return, memory_access
from irls.ir.effects import Access
from irls.ir.intrinsics import common_intrinsics
from irls.ir.module import Module

DECLARATIONS = """
declare void @unknown()
declare void @reads() #0
declare void @old() argmemonly readonly
declare void @errno() memory(errnomem: write)
attributes #0 = { memory(read, inaccessiblemem: none) }
"""


@pytest.mark.parametrize(
    ("instruction", "access"),
    [
        ("load i8, ptr %p", Access.READ),
        ("load atomic i8, ptr %p unordered, align 1", Access.READ),
        ("load atomic i8, ptr %p acquire, align 1", Access.ANY),
        ("load volatile i8, ptr %p", Access.ANY),
        ("store i8 0, ptr %p", Access.WRITE),
        ("fence release", Access.ANY),
        ("sdiv i8 1, 0", Access.NONE),
        ("call void @unknown()", Access.ANY),
        ("call void @unknown() memory(none)", Access.NONE),
        ("call void @reads()", Access.READ),
        ('call void @reads() [ "strange"() ]', Access.ANY),
        ("call void @old()", Access.READ),
        ("call void @errno()", Access.WRITE),
        ("call void %p()", Access.ANY),
        ("call double @llvm.fabs.f64(double 1.0)", Access.NONE),
        ("call ptr @llvm.frameaddress.p0(i32 0)", Access.NONE),
        ("call void @llvm.dbg.label(metadata !{})", Access.NONE),
        ("call void @llvm.lifetime.end.p0(ptr %p)", Access.ANY),
    ],
)
def test_memory_access(instruction, access):
    module = Module.of(f"define void @f(ptr %p) {{\n{instruction}\nret void\n}}{DECLARATIONS}")
    assert memory_access(next(module.function("@f").instructions), module) == access


def test_llvm_agrees_that_the_pure_intrinsics_have_no_effects():
    lines = []
    for each in common_intrinsics().values():
        arguments = (f"{parameter.rpartition(' ')[0]} poison" for parameter in each.parameters)
        lines.append(f"call {each.result} {each.name}({', '.join(arguments)})\n")
    module = Module.of(f"define void @f() {{\n{''.join(lines)}ret void\n}}")
    pure = list(filter(is_pure_intrinsic, module.function("@f").calls))
    assert "fabs.f64" in [call.intrinsic for call in pure]
    assert [call.intrinsic for call in pure if memory_access(call, module)] == []
    assert [call.intrinsic for call in pure if may_not_return(call, module)] == []
