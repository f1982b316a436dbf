"""Which values can be handed from one function to another, and how."""

from irls.ir.function import Parameter
from irls.ir.instructions import Alloca
from irls.ir.module import Module
from irls.ir.types import (
    METADATA,
    TOKEN,
    ArrayType,
    PointerType,
    SimpleType,
    StructType,
    TargetType,
    Type,
    TypeTable,
    VectorType,
)
from irls.ir.values import Value


def is_passable(type_: Type, types: TypeTable) -> bool:
    """Whether an ordinary function may have such a parameter."""
    return types.resolve(type_) not in (TOKEN, METADATA, SimpleType("x86_amx"))


def is_storable(type_: Type, types: TypeTable, in_struct: bool = False) -> bool:
    """Whether it can have a stack slot to itself, or be a field beside any other."""
    match types.resolve(type_):
        case VectorType(scalable=True):
            return not in_struct
        case TargetType(arguments):
            return not in_struct and str(arguments[0]).startswith(('"aarch64.', '"riscv.'))
        case StructType(fields):
            return all(is_storable(field, types, in_struct) for field in fields)
        case ArrayType(_, element):
            return is_storable(element, types, in_struct)
    return is_passable(type_, types)


def is_swifterror(value: Value) -> bool:
    if isinstance(value, Parameter):
        return "swifterror" in value.attributes
    return isinstance(value, Alloca) and value.is_swifterror


def stack_pointer(module: Module) -> PointerType:
    """The type of an alloca. AMD GPUs have theirs even in a file that states no layout."""
    if (module.triple or "").startswith(("amdgcn", "r600")):
        return PointerType(5)
    return PointerType(module.layout.address_spaces["A"])
