"""What the linker may do to a definition."""

from irls.analysis.library import has_library_name
from irls.analysis.refusal import refuse
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.symbol import Symbol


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
