"""Which calls are run-time safety checks, and which of those can move."""

import re
from fnmatch import fnmatchcase

from irls.analysis.frames import tie_to_function
from irls.analysis.summaries import summary_of
from irls.ir.function import Function, Instruction, Parameter
from irls.ir.module import Module
from irls.ir.opcodes import Family
from irls.ir.operation import Operand
from irls.syntax.names import bare_name
from irls.transforms.base import Query

#: Each has a `.serial` twin, and all but the last take a pool descriptor first.
WITH_TWINS = (
    *("@poolcheck", "@poolcheckui", "@poolcheckalign", "@poolcheckalignui"),
    *("@boundscheck", "@boundscheckui", "@funccheck"),
)
#: These cost less than handing them over would.
_NEVER_MOVED = ("@exactcheck", "@exactcheck2")
_LOOSE_MATH = frozenset({"fast", "reassoc", "contract", "afn", "arcp"})
_COMPUTATIONS = (
    *(Family.INTEGER_BINARY, Family.FLOAT_BINARY, Family.UNARY),
    *(Family.COMPARE, Family.CAST, Family.ELEMENT, Family.OTHER),
)


def is_check(instruction: Instruction, query: Query) -> bool:
    name = instruction.op.callee_name
    if name is None or name in WITH_TWINS + _NEVER_MOVED:
        return name is not None
    globs = query.options.check_functions
    return any(fnmatchcase(bare_name(name), glob.removeprefix("@")) for glob in globs)


def why_kept(check: Instruction) -> str | None:
    """Why a check must stay where it is."""
    op = check.op
    if op.callee_name in _NEVER_MOVED:
        return "is never moved"
    if check.function.uses(check):
        return "has its result used"
    if op.opcode != "call" or "musttail" in op.flags:
        return "ends its block"
    if any(bundle.tag != "funclet" for bundle in op.bundles):
        return "has an operand bundle"
    if any(each.attributes.first_of(("byval", "inalloca", "swifterror")) for each in op.arguments):
        return "takes an argument in memory"
    return None


def is_movable(instruction: Instruction, query: Query) -> bool:
    return is_check(instruction, query) and not why_kept(instruction)


def is_pure(instruction: Instruction, module: Module) -> bool:
    """Whether it only computes its result from its operands, and so can be repeated."""
    op = instruction.op
    if not op.is_call:
        return op.family in _COMPUTATIONS
    return (
        op.opcode == "call"
        and all(bundle.tag == "funclet" for bundle in op.bundles)
        and not module.call_attributes(instruction).first_of(("convergent", "noduplicate"))
        and "sideeffect" not in instruction.statement.tokens
        and not tie_to_function(op.callee_name)
        and summary_of(instruction, module).is_pure
    )


def may_differ(instruction: Instruction) -> bool:
    """Whether two copies of a pure instruction may give two results for the same operands."""
    op = instruction.op
    if op.opcode == "freeze":
        return not _is_well_defined(op.operands[0], instruction.function)
    if op.is_call:  # An object's size is whatever the optimizer can see of it from there.
        is_estimate = (op.callee_name or "").startswith("@llvm.objectsize")
        return is_estimate or not _LOOSE_MATH.isdisjoint((*op.flags, *op.leading_attributes))
    return op.family is Family.FLOAT_BINARY and not _LOOSE_MATH.isdisjoint(op.flags)


def _is_well_defined(operand: Operand, function: Function) -> bool:
    value = function.value(operand)
    if isinstance(value, Instruction):
        return "!noundef" in value.op.attachments
    return (
        "noundef" in value.attributes if isinstance(value, Parameter) else operand.kind == "integer"
    )


def was_made_with(function: Function, suffix: str) -> bool:
    """Whether it is itself a function that holds moved checks."""
    named = re.search(rf"{re.escape(suffix)}(\.\d+)?$", bare_name(function.name))
    return function.is_internal and named is not None
