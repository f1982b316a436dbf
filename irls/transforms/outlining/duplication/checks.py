"""Which calls are run-time safety checks, and which of those can move."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TypeGuard

from irls.analysis.frames import require_untied
from irls.analysis.inlining import inlined_labels
from irls.analysis.library import has_check_runtime, is_external
from irls.analysis.refusal import prefaced, refusal_of, refuse, require
from irls.analysis.summaries import summary_of
from irls.analysis.ties import is_guaranteed_tail_call
from irls.ir.assembly import labels_in
from irls.ir.constants import Integer
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Call,
    CallBase,
    Computation,
    FastMath,
    FloatBinary,
    Freeze,
    Instruction,
    Phi,
)
from irls.ir.module import Module
from irls.ir.values import Value
from irls.syntax.names import bare_name
from irls.transforms.base import Query

#: Each has a `.serial` twin, and all but the last take a pool descriptor first.
_WITH_TWINS = (
    *("@poolcheck", "@poolcheckui", "@poolcheckalign", "@poolcheckalignui"),
    *("@boundscheck", "@boundscheckui", "@funccheck"),
)
#: These cost less than handing them over would.
_NEVER_MOVED = ("@exactcheck", "@exactcheck2")
_LOOSE_MATH = FastMath.reassoc | FastMath.contract | FastMath.afn | FastMath.arcp


def is_check(instruction: Instruction, query: Query) -> TypeGuard[CallBase]:
    """By its name, which is enough while the same function runs on the same thread."""
    name = instruction.callee_name if isinstance(instruction, CallBase) else None
    return name is not None and (name in _WITH_TWINS + _NEVER_MOVED or _is_asked_for(name, query))


def is_trusted_check(instruction: Instruction, query: Query) -> TypeGuard[CallBase]:
    """Whether it is the runtime's, or the user has said that it is a check."""
    if not is_check(instruction, query):
        return False
    name = instruction.callee_name or ""
    return _is_of_runtime(name, query.module) or _is_asked_for(name, query)


def has_twin(check: CallBase, module: Module) -> bool:
    name = check.callee_name or ""
    return name in _WITH_TWINS and _is_of_runtime(name, module)


def _is_of_runtime(name: str, module: Module) -> bool:
    if name in _WITH_TWINS and module.function(f"{name}.serial"):
        return True
    return is_external(name, module) or (name in _NEVER_MOVED and has_check_runtime(module))


def _is_asked_for(name: str, query: Query) -> bool:
    globs = query.options.check_functions
    return any(fnmatchcase(bare_name(name), glob.removeprefix("@")) for glob in globs)


def _require_movable(check: CallBase) -> None:
    require(check.callee_name not in _NEVER_MOVED, check, "is never moved")
    require(not check.uses, check, "has its result used")
    require(isinstance(check, Call) and not is_guaranteed_tail_call(check), check, "ends its block")
    require(_has_only_funclet(check), check, "has an operand bundle")
    for argument in check.argument_uses:
        if argument.attributes.first_of(("byval", "inalloca", "swifterror")):
            refuse(check, "takes an argument in memory")


def is_movable(instruction: Instruction, query: Query) -> TypeGuard[CallBase]:
    return is_check(instruction, query) and not refusal_of(_require_movable, instruction)


def require_some_movable(checks: Sequence[CallBase], noun: str) -> None:
    if all(refusal_of(_require_movable, check) for check in checks):
        with prefaced(f"the {noun} has no movable check: {checks[0].description}"):
            _require_movable(checks[0])


def _has_only_funclet(call: CallBase) -> bool:
    return all(bundle.tag == "funclet" for bundle in call.bundles)


def is_pure(instruction: Instruction, module: Module) -> bool:
    """Whether it only computes its result from its operands, and so can be repeated."""
    if not isinstance(call := instruction, Call):
        return isinstance(instruction, Computation | Phi)
    return (
        _has_only_funclet(call)
        and not module.call_attributes(call).first_of(("convergent", "noduplicate"))
        and not (
            call.assembly and (call.assembly.has_side_effects or labels_in(call.assembly.code))
        )
        and not ((callee := module.callee(call)) and inlined_labels(module, callee))
        and not refusal_of(require_untied, call, module)
        and summary_of(call, module).is_pure
    )


def may_differ(instruction: Instruction) -> bool:
    """Whether two copies of a pure instruction may give two results for the same operands."""
    match instruction:
        case Freeze(source=source):
            return not _is_well_defined(source)
        case CallBase() if instruction.intrinsic.startswith("objectsize"):
            return True  # An object's size is whatever the optimizer can see of it from there.
        case CallBase() | FloatBinary():
            return bool(instruction.fast_math & _LOOSE_MATH)
    return False


def _is_well_defined(value: Value) -> bool:
    if isinstance(value, Instruction):
        return "!noundef" in value.attachments
    return (
        "noundef" in value.attributes
        if isinstance(value, Parameter)
        else isinstance(value, Integer)
    )


def was_made_with(function: Function, suffix: str) -> bool:
    """Whether it is itself a function that holds moved checks."""
    named = re.search(rf"{re.escape(suffix)}(\.\d+)?$", bare_name(function.name))
    return function.is_internal and named is not None
