import pytest

from irls.analysis.passing import is_passable, is_storable, is_swifterror, stack_pointer
from irls.ir.module import Module
from irls.ir.types import PointerType


@pytest.mark.parametrize(
    ("spelling", "passable", "in_slot", "in_struct"),
    [
        ("{ i8, [2 x ptr] }", True, True, True),
        ("token", False, False, False),
        ("x86_amx", False, False, False),
        ("<vscale x 4 x i32>", True, True, False),
        ("%scalable", True, True, False),
        ('target("aarch64.svcount")', True, True, False),
        ('target("spirv.Image")', True, False, False),
    ],
)
def test_where_a_type_can_go(spelling, passable, in_slot, in_struct):
    module = Module.of(f"%scalable = type {{ <vscale x 1 x i8> }}\ndeclare void @f({spelling})")
    type_, types = module.function("@f").parameters[0].type, module.types
    assert is_passable(type_, types) == passable
    assert is_storable(type_, types) == in_slot
    assert is_storable(type_, types, in_struct=True) == in_struct


def test_parameters_and_allocas_can_be_swifterror():
    function = Module.of("""define void @f(ptr swifterror %a, ptr %b) {
        %c = alloca swifterror ptr
        %d = alloca ptr
        ret void
    }""").function("@f")
    values = (*function.parameters, *function.instructions)
    assert [each.name for each in values if is_swifterror(each)] == ["%a", "%c"]


@pytest.mark.parametrize(
    ("text", "space"),
    [("", 0), ('target datalayout = "A3"', 3), ('target triple = "amdgcn-amd-amdhsa"', 5)],
)
def test_the_target_chooses_the_stacks_address_space(text, space):
    assert stack_pointer(Module.of(text)) == PointerType(space)
