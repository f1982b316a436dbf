"""The real declaration of a function of the C library, and the calls that must change with it."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.analysis.library import library_type
from irls.ide.fixes.base import Problem, fresh_name
from irls.ide.fixes.casts import conversions
from irls.ide.fixes.retyping import Retyping, keeps_attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.types import TYPE_RULES, VOID, FunctionType
from irls.syntax.names import bare_name, is_numbered
from irls.syntax.text import Edit

#: The names that one fix has given to new values so far.
Taken = dict[Function, set[str]]


class LibraryFunction(NamedTuple):
    type: FunctionType
    #: They give each call that type.
    edits: list[Edit]
    #: If not, the calls pass other kinds of values, and may mean a namesake of the program's own.
    is_certain: bool


def as_library_function(
    problem: Problem, name: str, calls: Sequence[CallBase], taken: Taken
) -> LibraryFunction | None:
    """None if the library has no such function, or if the calls must mean another one."""
    wanted = library_type(name, calls, problem.module)
    if wanted is None:
        return None
    edits = []
    for call in calls:
        names = taken.setdefault(call.function, set())
        arguments = _argument_edits(problem, call, wanted, names)
        result = _result_edits(problem, call, wanted, names)
        if arguments is None or result is None:
            return None
        edits += [*arguments, *result]
        stated = call.at(call.statement.span(call.syntax.node.each(*TYPE_RULES)[0]))
        if call.function_type != wanted and stated.text != (text := _spelling(wanted)):
            edits.append(problem.replace(stated, text))
    is_certain = wanted.vararg or all(_has_kinds_of(call, wanted) for call in calls)
    return LibraryFunction(wanted, edits, is_certain)


def _has_kinds_of(call: CallBase, wanted: FunctionType) -> bool:
    """Whether only widths differ, or the type of a result that is not used."""
    pairs = list(zip((each.type for each in call.arguments), wanted.parameters, strict=True))
    if call.uses:
        pairs.append((call.type, wanted.result))
    return all(type(given) is type(taken) for given, taken in pairs)


def _spelling(type_: FunctionType) -> str:
    """Only a variadic call needs more than the type of its result."""
    return str(type_ if type_.vararg else type_.result)


def _argument_edits(
    problem: Problem, call: CallBase, wanted: FunctionType, taken: set[str]
) -> list[Edit] | None:
    retyping = Retyping(problem, call)
    types = list(retyping.written)
    types[1 : 1 + len(wanted.parameters)] = wanted.parameters
    if types == retyping.written:
        return []
    result = next(retyping.results(types, taken), None)
    if result is None:
        return None
    taken.update(result.names)
    return result.edits


def _result_edits(
    problem: Problem, call: CallBase, wanted: FunctionType, taken: set[str]
) -> list[Edit] | None:
    """The real result gets a new name, so that no number and no use has to change."""
    if call.type == wanted.result:
        return []
    op = call.syntax
    if "musttail" in op.flags or not keeps_attributes(
        op.leading_attributes, call.type, wanted.result
    ):
        return None
    start = call.at(call.statement.span(op.node)).start
    assignment = call.place._replace(end=start)
    if wanted.result is VOID:
        if call.uses or is_numbered(call.name or ""):
            return None
        return [problem.replace(assignment, "")]
    name = fresh_name(call.function, f"{bare_name(op.callee.text)}.result", taken)
    taken.add(name)
    edits = [problem.replace(assignment, f"{name} = ")]
    if call.type is VOID:
        return edits
    conversion = next(conversions(name, wanted.result, call.type, problem.module.types), None)
    if conversion is None or op.is_terminator:
        return None
    return [*edits, problem.insert_after(call.place, assignment.text + conversion.text)]
