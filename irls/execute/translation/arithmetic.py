"""The instructions that only compute, and the promises about values."""

from collections.abc import Sequence
from functools import partial

from irls.analysis.refusal import Placed
from irls.execute.faults import Remark
from irls.execute.operations import operation, over_lanes
from irls.execute.translation.inline import quick_path
from irls.execute.translation.source import Source, attempted
from irls.execute.values.datum import Datum, indefinite_parts
from irls.execute.values.shapes import Composite, Scalar, Vector
from irls.ir.instructions import ExtractValue, Instruction, Select
from irls.ir.types import I1
from irls.ir.values import Value
from irls.semantics import meaning_of
from irls.semantics.promises import Promise, Promises, meaning_of_promises, promises_of_flags
from irls.semantics.rules import Meaning


def compute(source: Source, op: Instruction) -> None:
    target = source.variable(op)
    if meaning := meaning_of(op):
        _apply(source, meaning, op, target, [source.operand(each) for each in meaning.operands])
        return
    operands = [source.code(each) for each in op.operands]
    function = source.name(operation(op, source.machine.concrete, op))
    slow = f"{target} = {function}({', '.join(operands)})"
    match op:
        case ExtractValue():
            source.add(f"{target} = {operands[0]}{''.join(f'[{index}]' for index in op.indices)}")
        case Select() if op.condition.type == I1:
            source.attempt(["{0} = {2} if {1} else {3}".format(target, *operands)], slow)
        case _:
            source.add(slow)
    if isinstance(op, Select):
        keep_fast_math(source, op)


def _apply(
    source: Source, meaning: Meaning, at: Placed | None, target: str, operands: Sequence[str | int]
) -> None:
    concrete, shapes = source.machine.concrete, source.shapes
    evaluate = concrete.evaluator(meaning, at)
    listed = ", ".join(hex(each) if isinstance(each, int) else each for each in operands)
    if not any(isinstance(shapes[each.type], Vector) for each in meaning.operands):
        quick = quick_path(meaning, concrete, source.name, target, operands)
        source.attempt(quick, f"{target} = {source.name(evaluate)}({listed})")
        return
    lanes = [f"a{index}" for index in range(len(meaning.inputs))]
    if quick := quick_path(meaning, concrete, source.name, "r", lanes):
        body = attempted(quick, f"r = {source.name(evaluate)}({', '.join(lanes)})")
        heading = f"def body({', '.join(lanes)}):"
        evaluate = source.define([heading, *(f" {line}" for line in body), " return r"])
    source.add(f"{target} = {source.name(over_lanes(evaluate, meaning, shapes))}({listed})")


def keep(
    source: Source, promises: Promises, value: Value, code: str, what: str, at: Placed | None = None
) -> str:
    """The code for the value once it is held to them. `at` is where they are made, if elsewhere."""
    shape = source.shapes[value.type]
    strict = min((each for each in promises if each.forbids_poison), default=None)
    if strict and value not in source.definite:
        check = f"{source.name(partial(_require_definite, what, strict, at))}({code})"
        source.add(
            check if isinstance(shape, Composite) else f"if type({code}) is Indefinite: {check}"
        )
    meaning = meaning_of_promises(promises, value, what)
    if meaning is None or not isinstance(shape, Scalar | Vector):
        return code
    target = f"kept{len(source.machine.namespace)}"
    operand = int(code, 0) if code.lstrip("-")[0].isdigit() else code
    _apply(source, meaning, at or source.instruction, target, [operand])
    return target


def keep_own(
    source: Source, promises: Promises, value: Value, what: str, at: Placed | None = None
) -> None:
    """For a promise that holds of a value from its definition on."""
    name = source.variable(value)
    if (kept := keep(source, promises, value, name, what, at)) != name:
        source.add(f"{name} = {kept}")
    if any(each.forbids_poison for each in promises):
        source.definite.add(value)


def keep_fast_math(source: Source, op: Instruction) -> None:
    """For the instructions that have these flags, but no rule."""
    if promises := promises_of_flags(op.fast_math):
        keep_own(
            source,
            promises,
            op,
            f"the result of {op.description}",
        )


def _require_definite(what: str, promise: Promise, at: Placed | None, value: Datum) -> None:
    for part in indefinite_parts(value):
        fault = part.fault(what)
        fault.message += f", which breaks `{promise}`"
        fault.remarks = [*fault.remarks, Remark(at, "promised here")]
        raise fault
