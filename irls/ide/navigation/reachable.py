"""The functions that a call may come to run, and so the breakpoints that it may stop at."""

from irls.explore.extraction import references
from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.outline import Place
from irls.syntax.passages import divide

#: A program runs the functions that these list before and after `@main`.
_CONSTRUCTORS = ("@llvm.global_ctors", "@llvm.global_dtors")


def reachable_from(name: str, module: Module) -> list[Function]:
    """The function and all that it names, also through globals such as a table of pointers."""
    pending = [name, *_CONSTRUCTORS] if name == "@main" else [name]
    seen: set[str] = set()
    while pending:
        if (each := pending.pop()) not in seen and (entity := module.entity(each)):
            seen.add(each)
            pending += (other for other in references(entity.text) if other.startswith("@"))
    functions = filter(None, map(module.function, sorted(seen)))
    return [each for each in functions if each.is_definition]


def code_of(function: Function) -> Place:
    """From its header to its closing brace."""
    code, *_ = divide(function.entity.text)
    return Place(function.entity, 0, len(code.rstrip()))
