"""What the linker may do to a definition."""

from irls.analysis.library import has_library_name
from irls.analysis.refusal import refuse
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.symbol import Symbol, Variable

#: `#pragma clang section` gives a variable the last four.
_SECTIONS = ("section", '"bss-section"', '"data-section"', '"rodata-section"', '"relro-section"')


def sections_of(symbol: Symbol, module: Module) -> list[str]:
    """The named sections that it may be put in, where code can find it without its name."""
    return list(filter(None, map(module.expand(symbol.attributes).string, _SECTIONS)))


def is_private_to_comdat(symbol: Symbol, comdat: str, module: Module) -> bool:
    """Whether it goes when the linker drops the comdat, and no other module supplies it."""
    seen, pending = {symbol}, [symbol] if symbol.is_internal else []
    for each in pending:
        if each.comdat == comdat:
            return True
        if isinstance(each, Variable) and each.is_alias and each.initializer:
            targets = set(filter(None, map(module.symbol, each.initializer.globals)))
            pending += targets - seen
            seen |= targets
    return False


def may_be_missing(symbol: Symbol) -> bool:
    """Whether the link may fail for a use of it in code that was not emitted before."""
    if isinstance(symbol, Function):
        is_supplied = symbol.name.startswith("@llvm.") or has_library_name(symbol)
        is_declared = not symbol.is_definition and not is_supplied
    else:
        is_declared = isinstance(symbol, Variable) and symbol.initializer is None
    return is_declared or symbol.linkage == "available_externally"


def require_fixed_body(function: Function, module: Module) -> None:
    """Refuse if the body that runs may be another than the one that we see."""
    name = function.name
    if function.is_replaceable:
        refuse(function, f"{name} is {function.linkage}, so the linker may choose another body")
    is_fixed = function.attributes.first_of(("dso_local", "hidden", "protected"))
    if not is_fixed and function.linkage == "external" and module.flag("SemanticInterposition"):
        refuse(function, f"{name} is not dso_local, and the module allows semantic interposition")


def not_defined_here(symbol: Symbol) -> str:
    """A clause about a declaration."""
    is_libc = isinstance(symbol, Function) and has_library_name(symbol)
    clause = f"{symbol.name} is not defined in this module"
    if is_libc or symbol.name.startswith(("@llvm.", "@pthread_", "@__")):
        return clause
    return f"{clause}: if another module of the program has it, join them with llvm-link first"
