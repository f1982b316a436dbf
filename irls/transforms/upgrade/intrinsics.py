"""The name of an overloaded intrinsic spells its types, and a pointer's once had its pointee."""

import re

from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.types import (
    ArrayType,
    FloatType,
    FunctionType,
    NamedType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from irls.syntax.names import bare_name, spell

# For a name that does not match its declaration, which LLVM has always put right by itself.
_LIKE_A_POINTER = re.compile(
    r"(\.(?:(?:nx)?v[0-9]+)?p[0-9]+)(?:s_.*?s(?=\.|\Z)|(?:[ifpva][0-9]|sl_|f_)[^.]*)"
)
_OTHER_SPELLINGS = {
    "void": "isVoid",
    "metadata": "Metadata",
    "bfloat": "bf16",
    "ppc_fp128": "ppcf128",
    "x86_mmx": "x86mmx",
    "x86_amx": "x86amx",
}


def renamed_intrinsics(module: Module) -> dict[str, str]:
    """Several old names can have one new name."""
    intrinsics = (each for each in module.functions if bare_name(each.name).startswith("llvm."))
    names = {each.name: _opaque_name(each) for each in intrinsics}
    return {old: new for old, new in names.items() if new != old}


def _opaque_name(intrinsic: Function) -> str:
    if (signature := intrinsic.function_type) is None:
        return intrinsic.name
    types = [signature.result, *signature.parameters]
    if isinstance(signature.result, StructType):
        types += signature.result.fields
    spellings = {
        _mangle(each, with_pointees=True): _mangle(each, with_pointees=False) for each in types
    }
    if all(old == new for old, new in spellings.items()):
        return intrinsic.name
    name = bare_name(intrinsic.name)
    for old in sorted(spellings, key=len, reverse=True):
        while f".{old}." in f"{name}." and old != spellings[old]:
            name = f"{name}.".replace(f".{old}.", f".{spellings[old]}.")[:-1]
    return spell("@", _LIKE_A_POINTER.sub(r"\1", name))


def _mangle(type_: Type, with_pointees: bool) -> str:
    def each(*parts: Type) -> str:
        return "".join(_mangle(part, with_pointees) for part in parts)

    match type_:
        case PointerType(space, target):
            return f"p{space}{each(target) if target and with_pointees else ''}"
        case ArrayType(length, element):
            return f"a{length}{each(element)}"
        case VectorType(length, element, scalable):
            return f"{'nx' if scalable else ''}v{length}{each(element)}"
        case NamedType(name):
            return f"s_{bare_name(name)}s"
        case StructType(fields):
            return f"sl_{each(*fields)}s"
        case FunctionType(result, parameters, vararg):
            return f"f_{each(result, *parameters)}{'vararg' if vararg else ''}f"
        case FloatType(name) if name not in _OTHER_SPELLINGS:
            return f"f{type_.bits}"
    return _OTHER_SPELLINGS.get(str(type_), str(type_))
