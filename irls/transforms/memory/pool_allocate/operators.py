"""The check, made when the program runs, that no other module has replaced `new` or `delete`."""

from collections.abc import Iterable, Iterator

from irls.analysis.libc.entry import Kind
from irls.analysis.libc.table import OPERATORS
from irls.ir.constants import Integer
from irls.ir.types import I8, I64, PTR, VOID, FunctionType, Type
from irls.rewrite.builder import Callee
from irls.rewrite.rewriter import Rewriter
from irls.rewrite.templates import Templates
from irls.rewrite.variables import add_variable
from irls.support.graphs import closure

#: In the library, an operator calls the form without `nothrow`, without a size, or without `[]`.
_SIMPLER_FORMS = {"RKSt9nothrow_t": "", "Pvm": "Pv", "_Zna": "_Znw", "_Zda": "_Zdl"}
_TYPES: dict[Kind, Type] = {Kind.POINTER: PTR, Kind.INTEGER: I64, Kind.VOID: VOID}


def add_operator_check(called: Iterable[str], templates: Templates, rewriter: Rewriter) -> str:
    """Define the function that says whether a pool may serve these operators. Return its name."""
    operators = sorted(closure(called, _called_by))
    may_pool = rewriter.fresh_global("@pool.serves.new")
    are_standard = rewriter.fresh_global("@pool.check.operators")
    state = rewriter.fresh_global("@pool.operators")
    add_variable(state, Integer(I8, 0), rewriter)
    templates.add("may_pool", may_pool, state=state, are_standard=are_standard)
    listed = ", ".join(f"ptr {name}" for name in operators)
    templates.add("are_standard", are_standard, count=str(len(operators)), operators=listed)
    for name in operators:
        rewriter.declare(Callee(name, _type_of(name)))
    return may_pool


def _type_of(operator: str) -> FunctionType:
    signature = OPERATORS[operator[1:]].signature
    assert signature
    parameters = tuple(_TYPES[each.kind] for each in signature.parameters)
    return FunctionType(_TYPES[signature.result.kind], parameters)


def _called_by(operator: str) -> Iterator[str]:
    return (operator.replace(part, simpler) for part, simpler in _SIMPLER_FORMS.items())
