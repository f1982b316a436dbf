"""Names that start with `llvm.` and mean nothing to LLVM.

LLVM takes a declared one for an ordinary function, but rejects a call of one that is not declared.
So the verifier is shown such calls. That needs no table, and is right for old names and for forks.
"""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.syntax.outline import Kind
from irls.syntax.spelling import near_misses
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.lints.calls import Signature, spelt_signature
from irls.verify.lints.prefilter import LOCAL

#: LLVM turns calls of these into debug records, which cannot be made of dummy arguments.
DEBUG_INTRINSICS = frozenset(
    f"@llvm.dbg.{name}" for name in ("declare", "value", "assign", "label", "addr")
)
_VARIABLES = (
    *("@llvm.used", "@llvm.compiler.used", "@llvm.global_ctors", "@llvm.global_dtors"),
    "@llvm.global.annotations",
)
# LLVM looks the names up in order, so it stops at this one and never verifies the dummy calls.
_LAST_CALL = 'call void @"llvm.~"()'
_DUMMIES = {"metadata": "!{}", "token": "none", "x86_amx": "poison"}
_CALLS_PER_QUESTION = 100

_answers: WeakKeyDictionary[Verifier, dict[str, bool]] = WeakKeyDictionary()


def unknown_intrinsics(module: Module, verifier: Verifier) -> Iterator[Diagnostic]:
    calls = {}
    for entity in module.entities:
        name = entity.name or ""
        if not name.startswith("@llvm.") or name in DEBUG_INTRINSICS:
            continue
        place = entity.place(entity.name_span)
        if entity.kind is Kind.DECLARE and (signature := spelt_signature(entity)):
            calls[_dummy_call(name, signature)] = place
        elif name not in _VARIABLES and (meant := near_misses(name, _VARIABLES, most=2)):
            message = f"{name} means nothing to LLVM; did you mean {meant[0]}?"
            yield warning(place, "unknown-intrinsic", message).suggesting(meant[0])

    is_unknown = _answers.setdefault(verifier, {})
    new = [call for call in calls if call not in is_unknown]
    for start in range(0, len(new), _CALLS_PER_QUESTION):
        asked = new[start : start + _CALLS_PER_QUESTION]
        unknown = set(_unknown_among(asked, verifier))
        is_unknown.update({call: call in unknown for call in asked})
    for call, place in calls.items():
        if is_unknown[call]:
            message = f"LLVM has no intrinsic {place.text}, and takes it for an external function"
            yield warning(place, "unknown-intrinsic", message)


def _dummy_call(name: str, signature: Signature) -> str:
    _, result, parameters, _ = signature
    fixed = (each for each in parameters if each != "...")
    arguments = ", ".join(f"{each} {_DUMMIES.get(each, 'zeroinitializer')}" for each in fixed)
    return re.sub(LOCAL, "{}", f"call {result} ({', '.join(parameters)}) {name}({arguments})")


def _unknown_among(calls: list[str], verifier: Verifier) -> Iterator[str]:
    left = calls.copy()
    while left:
        lines = ["define void @f() {", *left, _LAST_CALL, "ret void", "}"]
        fault = verifier.verify("\n".join(lines)).parse_error
        if fault is None or not 0 <= fault.line - 2 < len(left):
            return
        call = left.pop(fault.line - 2)
        if fault.message.startswith("unknown intrinsic"):
            yield call
