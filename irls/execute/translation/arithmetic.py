"""Translates instructions without side effects, and emits the checks of annotations on values."""

from collections.abc import Sequence
from functools import partial

from irls.analysis.refusal import Placed
from irls.execute.faults import Remark
from irls.execute.operations import operation, over_lanes
from irls.execute.translation.denormals import flush_operands, flush_result
from irls.execute.translation.inline import fast_path
from irls.execute.translation.source import Source, with_fallback
from irls.execute.translation.terms import Operand
from irls.execute.values.datum import Datum, undef_or_poison_parts
from irls.execute.values.shapes import Composite, Scalar, Vector
from irls.ir.instructions import CallBase, ExtractValue, Instruction, Select
from irls.ir.types import I1
from irls.ir.values import Value
from irls.semantics import meaning_of
from irls.semantics.annotations import (
    Annotation,
    Annotations,
    fast_math_annotations,
    meaning_of_annotations,
)
from irls.semantics.assumptions import meaning_of_bundle
from irls.semantics.rules import Meaning

_NOUNDEF = frozenset([Annotation("noundef")])


def compute(source: Source, op: Instruction, checked: Sequence[Operand] | None = None) -> None:
    """`checked` stands in for an intrinsic's arguments, once their attributes have been checked."""
    target = source.variable(op)
    if meaning := meaning_of(op):
        inputs = checked or [source.operand(each) for each in meaning.operands]
        _apply(source, meaning, op, target, flush_operands(source, op, meaning.operands, inputs))
        flush_result(source, op)
        return
    operands = [source.code(each) for each in op.operands]
    function = source.name(operation(op, source.machine.concrete, op))
    slow = f"{target} = {function}({', '.join(operands)})"
    match op:
        case ExtractValue():
            source.add(f"{target} = {operands[0]}{''.join(f'[{index}]' for index in op.indices)}")
        case Select() if op.condition.type == I1:
            source.add_with_fallback(["{0} = {2} if {1} else {3}".format(target, *operands)], slow)
        case _:
            source.add(slow)
    if isinstance(op, Select):
        check_fast_math(source, op)


def _apply(
    source: Source,
    meaning: Meaning,
    at: Placed | None,
    target: str,
    operands: Sequence[Operand],
    unless: str | None = None,
) -> None:
    """Emit a rule's fast path with its fallback.

    For vectors, both go in a function for one lane. Where the condition `unless` holds, the
    fallback of a scalar gives its operand back.
    """
    concrete, shapes = source.machine.concrete, source.shapes
    evaluate = concrete.evaluator(meaning, at)
    listed = ", ".join(each.code for each in operands)
    if not any(isinstance(shapes[each.type], Vector) for each in meaning.operands):
        fast = fast_path(meaning, concrete, source.name, target, operands)
        excuse = f"{listed} if {unless} else " if unless else ""
        source.add_with_fallback(fast, f"{target} = {excuse}{source.name(evaluate)}({listed})")
        return
    lanes = [f"a{index}" for index in range(len(meaning.inputs))]
    if fast := fast_path(meaning, concrete, source.name, "r", [*map(Operand, lanes)]):
        body = with_fallback(fast, f"r = {source.name(evaluate)}({', '.join(lanes)})")
        heading = f"def body({', '.join(lanes)}):"
        evaluate = source.define([heading, *(f" {line}" for line in body), " return r"])
    source.add(f"{target} = {source.name(over_lanes(evaluate, meaning, shapes))}({listed})")


def check_annotations(
    source: Source,
    annotations: Annotations,
    value: Value,
    what: str,
    at: Placed | None = None,
    unless: str | None = None,
) -> str:
    """Emit the checks of a value's annotations, and return the code for the checked value.

    That value is poison if an annotation is violated. `what` names the value in messages, and `at`
    is where the annotations are written, if that is not the current instruction. `unless` is code
    for a condition that excuses a violation.
    """
    operand, shape = source.operand(value), source.shapes[value.type]
    code = operand.code
    strict = min((each for each in annotations if each.forbids_poison), default=None)
    if strict and value not in source.noundef:
        check = f"{source.name(partial(_require_noundef, what, strict, at))}({code})"
        source.add(
            check if isinstance(shape, Composite) else f"if type({code}) is UndefOrPoison: {check}"
        )
    meaning = meaning_of_annotations(annotations, value, what)
    if meaning is None or not isinstance(shape, Scalar | Vector):
        return code
    target = f"checked{len(source.machine.namespace)}"
    _apply(source, meaning, at or source.instruction, target, [operand], unless)
    return target


def check_at_definition(
    source: Source, annotations: Annotations, value: Value, what: str, at: Placed | None = None
) -> None:
    """Check annotations that apply to every use of a value, and update the value's variable."""
    name = source.variable(value)
    if (checked := check_annotations(source, annotations, value, what, at)) != name:
        source.add(f"{name} = {checked}")
    if any(each.forbids_poison for each in annotations):
        source.noundef.add(value)


def check_assumptions(source: Source, op: CallBase) -> None:
    """Check the operand bundles of `llvm.assume`, such as `"nonnull"(ptr %p)`."""
    for bundle in op.bundles:
        if meaning := meaning_of_bundle(bundle):
            for value in bundle.inputs:
                check_annotations(source, _NOUNDEF, value, f"the assumed {value}")
            _apply(source, meaning, op, "_", [*map(source.operand, bundle.inputs)])


def check_fast_math(source: Source, op: Instruction) -> None:
    """Check `nnan` and `ninf` on an instruction that has no rule, such as `phi` or `select`."""
    if annotations := fast_math_annotations(op.fast_math):
        check_at_definition(source, annotations, op, f"the result of {op.description}")


def _require_noundef(what: str, annotation: Annotation, at: Placed | None, value: Datum) -> None:
    for part in undef_or_poison_parts(value):
        fault = part.fault(what)
        fault.message += f", which breaks `{annotation}`"
        fault.remarks = [*fault.remarks, Remark(at, "promised here")]
        raise fault
