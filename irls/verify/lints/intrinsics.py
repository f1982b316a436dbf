"""Names that start with `llvm.` but that LLVM does not know.

LLVM treats a declaration of an unknown intrinsic as an ordinary function, but its parser rejects a
call of an unknown intrinsic that is not declared. So we show it one such call for each declaration.
That needs no table of intrinsics, and also works for old names and for forks of LLVM.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from irls.ir.module import Module
from irls.ir.types import FunctionType
from irls.llvm.verifier import Verifier
from irls.syntax.outline import Entity, Kind
from irls.syntax.spelling import near_misses
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.lints.calls import spelt_signature
from irls.verify.lints.prefilter import LOCAL

#: LLVM turns calls of these into debug records, which cannot be made of dummy arguments.
DEBUG_INTRINSICS = frozenset(
    f"@llvm.dbg.{name}" for name in ("declare", "value", "assign", "label", "addr")
)
_VARIABLES = (
    *("@llvm.used", "@llvm.compiler.used", "@llvm.global_ctors", "@llvm.global_dtors"),
    "@llvm.global.annotations",
)
# LLVM resolves names in sorted order and fails on this one last, so the verifier never runs.
_LAST_CALL = 'call void @"llvm.~"()'
_DUMMIES = {"metadata": "!{}", "token": "none", "x86_amx": "poison"}
_CALLS_PER_QUESTION = 100

_answers: WeakKeyDictionary[Verifier, dict[str, bool]] = WeakKeyDictionary()


def unknown_intrinsics(
    module: Module, verifier: Verifier, *, prefilter: bool = True
) -> Iterator[Diagnostic]:
    declarations = []
    for entity in module.entities:
        name = entity.name or ""
        if not name.startswith("@llvm.") or name in DEBUG_INTRINSICS:
            continue
        place = entity.place(entity.name_span)
        if entity.kind is Kind.DECLARE:
            declarations.append(entity)
        elif name not in _VARIABLES and (meant := near_misses(name, _VARIABLES, most=2)):
            message = f"{name} means nothing to LLVM; did you mean {meant[0]}?"
            yield warning(place, "unknown-intrinsic", message).suggesting(meant[0])

    calls = {}
    for entity in _suspects(declarations, verifier) if prefilter else declarations:
        if (function := module.function_of(entity)) and (type_ := function.function_type):
            calls[_call_of_type(function.name, type_)] = entity.place(entity.name_span)
    unknown = _unknown_calls(calls, verifier)
    for call, place in calls.items():
        if call in unknown:
            message = f"LLVM has no intrinsic {place.text}, and takes it for an external function"
            yield warning(place, "unknown-intrinsic", message)


def _suspects(declarations: list[Entity], verifier: Verifier) -> list[Entity]:
    """The prefilter: ask LLVM about calls that are made from the declarations' unparsed text."""
    calls = {
        entity: _dummy_call(entity.name or "", signature.result, signature.parameters)
        for entity in declarations
        if (signature := spelt_signature(entity))
    }
    unknown = _unknown_calls(calls.values(), verifier)
    return [each for each in declarations if each not in calls or calls[each] in unknown]


def _unknown_calls(calls: Iterable[str], verifier: Verifier) -> set[str]:
    """The calls whose callee LLVM does not know. It is asked about each only once."""
    is_unknown = _answers.setdefault(verifier, {})
    distinct = dict.fromkeys(calls)
    new = [call for call in distinct if call not in is_unknown]
    for start in range(0, len(new), _CALLS_PER_QUESTION):
        asked = new[start : start + _CALLS_PER_QUESTION]
        unknown = set(_unknown_among(asked, verifier))
        is_unknown.update({call: call in unknown for call in asked})
    return {call for call in distinct if is_unknown[call]}


def _call_of_type(name: str, type_: FunctionType) -> str:
    parameters = [str(each) for each in type_.parameters]
    if type_.vararg:
        parameters.append("...")
    return _dummy_call(name, str(type_.result), parameters)


def _dummy_call(name: str, result: str, parameters: Sequence[str]) -> str:
    """Named types become `{}`, since the module that holds the call does not define them."""
    fixed = (each for each in parameters if each != "...")
    arguments = ", ".join(f"{each} {_DUMMIES.get(each, 'zeroinitializer')}" for each in fixed)
    return re.sub(LOCAL, "{}", f"call {result} ({', '.join(parameters)}) {name}({arguments})")


def _unknown_among(calls: list[str], verifier: Verifier) -> Iterator[str]:
    """LLVM's parser stops at its first error, so drop the rejected call and ask again."""
    left = calls.copy()
    while left:
        lines = ["define void @f() {", *left, _LAST_CALL, "ret void", "}"]
        fault = verifier.verify("\n".join(lines)).parse_error
        if fault is None or not 0 <= fault.line - 2 < len(left):
            return
        call = left.pop(fault.line - 2)
        if fault.message.startswith("unknown intrinsic"):
            yield call
