"""Whether a call runs a function of the C library or of our runtimes. A name alone does not tell.

Programs have an `unlink` for list nodes, and a `boundscheck` of their own.
"""

import re
from collections.abc import Sequence

from irls.analysis.libc.entry import CType, Entry, Kind, Signature, Trait
from irls.analysis.libc.table import TABLE
from irls.analysis.refusal import refuse
from irls.ir.function import Function
from irls.ir.instructions import CallBase, CallBr
from irls.ir.module import Module, per_module
from irls.ir.references import defined_in_assembly
from irls.ir.types import I32, I64, PTR, VOID, FloatType, FunctionType, IntegerType, Type
from irls.syntax.spelling import near_misses

#: The functions whose calls the analyses follow.
_RECOGNIZED = {
    name: entry.signature
    for name, entry in TABLE.items()
    if entry.signature and Trait.OPAQUE not in entry.traits
}
_UNKNOWN = Entry(signature=None)
#: Headers redirect calls to such variants as `__isoc23_strtol`.
_REDIRECTED = re.compile(r"__isoc(?:99|23)_(\w+)")
#: These take sizes besides, and a `printf` among them flags before its format.
_FORTIFIED = re.compile(r"__(\w+)_chk")
#: The members of `std`, the operators `new` and `delete`, and the runtime for exceptions.
_CXX_LIBRARY = re.compile(r"@(?:_ZN?K?S[tabsiod]|_Zn[wa]|_Zd[la]Pv|__cxa_|_Unwind_Resume)")
#: LLVM knows some names that start so: C++ in either mangling, reserved names, and families that
#: only some systems have.
_LLVM_PREFIXES = "_Z", "??", "__", "fls", "strl", "memset_", "objc_"


def is_external(name: str | None, module: Module) -> bool:
    """Whether it is a function that something outside the module defines."""
    function = module.function(name)
    return bool(function and not function.is_definition and name not in defined_in_assembly(module))


def is_known_to_llvm(name: str) -> bool:
    """Whether a pass may rely on what the function does. `name` comes without its `@`."""
    entry = TABLE.get(name.removesuffix("64").removesuffix("_unlocked"))
    is_listed = entry is not None and Trait.UNKNOWN_TO_LLVM not in entry.traits
    return is_listed or name.startswith(_LLVM_PREFIXES)


def library_function(call: CallBase, module: Module) -> str | None:
    """The plain name of its callee, if that is external and the actual types are right for it."""
    name = (call.callee_name or "")[1:]
    variant = _REDIRECTED.fullmatch(name) or _FORTIFIED.fullmatch(name)
    name = variant[1] if variant else name
    signature = _RECOGNIZED.get(name)
    if signature is None or isinstance(call, CallBr) or not is_external(call.callee_name, module):
        return None
    if variant and variant.re is _FORTIFIED:
        leading = () if Trait.PRINTS in TABLE[name].traits else signature.parameters
        signature = Signature(signature.result, leading, is_variadic=True)
    return name if _fits(call, name, signature) else None


def library_entry(call: CallBase, module: Module) -> Entry:
    """What the table says of its callee. For unknown code, that is an entry without any facts."""
    return TABLE.get(library_function(call, module) or "", _UNKNOWN)


def _fits(call: CallBase, name: str, signature: Signature) -> bool:
    """Only kinds are compared, since widths differ from target to target."""
    wanted = [each.kind for each in signature.parameters]
    actual = [_kind(each.type) for each in call.arguments]
    if (actual[: len(wanted)] if signature.is_variadic else actual) != wanted:
        return False
    if _kind(call.type) is signature.result.kind:
        return True
    # Old C takes an undeclared function to return an `int`, and people leave out unused results.
    return Trait.COMMON_WORD not in TABLE[name].traits and (call.type == VOID or not call.uses)


def library_type(name: str, calls: Sequence[CallBase], module: Module) -> FunctionType | None:
    """The type of the C library's function on the module's target, if the calls can mean it."""
    redirected = _REDIRECTED.fullmatch(name[1:])
    name = redirected[1] if redirected else name[1:]
    entry = TABLE.get(name, _UNKNOWN)
    signature, is_common = entry.signature, Trait.COMMON_WORD in entry.traits
    if signature is None or name.startswith("_Z") or (is_common and not calls):
        return None
    for call in calls:
        extra = len(call.arguments) - len(signature.parameters)
        if call.convention != "ccc" or extra < 0 or (extra > 0 and not signature.is_variadic):
            return None
        if is_common and not _fits(call, name, signature):
            return None
    known = _c_types(module)
    given = [calls[0].type, *(each.type for each in calls[0].arguments)] if calls else []
    types = []
    for index, wanted in enumerate((signature.result, *signature.parameters)):
        if wanted in known:
            types.append(known[wanted])
        elif given and _kind(given[index]) is wanted.kind:
            types.append(given[index])
        else:
            return None
    return FunctionType(types[0], tuple(types[1:]), vararg=signature.is_variadic)


def _c_types(module: Module) -> dict[CType, Type]:
    """Where pointers have 16 bits, only the calls can tell the widths."""
    size, triple = IntegerType(module.layout.bits(PTR)), module.triple or ""
    types: dict[CType, Type] = {each: PTR for each in CType if each.kind is Kind.POINTER}
    types[CType.VOID] = VOID
    if size.bits < 32:
        return types
    return types | {
        CType.INT: I32,
        CType.LONG: I32 if "windows" in triple or "mingw" in triple else size,
        CType.LONG_LONG: I64,
        CType.SIZE: size,
        CType.FLOAT: FloatType("float"),
        CType.DOUBLE: FloatType("double"),
    }


def is_of_cxx_library(call: CallBase, module: Module) -> bool:
    name = call.callee_name
    return bool(name and _CXX_LIBRARY.match(name)) and is_external(name, module)


def may_run_program_code(call: CallBase, module: Module) -> bool:
    """Whether its callee may be one of the program's own functions, in any of its modules."""
    is_library = library_function(call, module) or is_of_cxx_library(call, module)
    return not (call.intrinsic or call.assembly or is_library)


def require_free_name(
    name: str, type_: FunctionType, module: Module, may_be_linked: bool = False
) -> None:
    """For a new call of the runtime. With `may_be_linked`, the module may hold the runtime too."""
    if place := defined_in_assembly(module).get(name):
        refuse(place, f"the module has a {name} that is not the runtime's")
    if (symbol := module.symbol(name)) is None:
        return
    fits = isinstance(symbol, Function) and symbol.function_type == type_
    if not fits or not (is_external(name, module) or (may_be_linked and has_check_runtime(module))):
        refuse(symbol, f"the module has a {name} that is not the runtime's")


@per_module
def has_check_runtime(module: Module) -> bool:
    """Whether the runtime for checks is linked into the module, which then defines its twins."""
    defined = (each.name for each in module.definitions)
    return any(name.endswith(".serial") for name in defined)


def has_library_name(function: Function) -> bool:
    """For a definition, which LLVM then keeps from becoming a call of itself."""
    return function.name[1:].strip('"').removeprefix("\\01") in _RECOGNIZED


def contradicts_library(declared: Function) -> bool:
    """Whether it lacks the `...` of the library's function, or is a misspelling of such a name."""
    name, type_ = declared.name[1:], declared.function_type
    if name in _RECOGNIZED:
        return bool(type_ and _RECOGNIZED[name].is_variadic and not type_.vararg)
    # A short name is one slip from some other by chance, so there only swapped letters count.
    alike = near_misses(name, _RECOGNIZED, most=1)
    return any(len(name) > 5 or sorted(name) == sorted(each) for each in alike)


def _kind(type_: Type) -> Kind:
    match type_:
        case IntegerType(bits) if bits <= 64:
            return Kind.INTEGER
        case FloatType():
            return Kind.FLOAT
    if type_ == VOID:
        return Kind.VOID
    return Kind.POINTER if type_ == PTR else Kind.OTHER
