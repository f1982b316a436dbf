"""Emits the flushing of denormal operands and results, in a function that assumes it."""

from collections.abc import Sequence

from irls.execute.operations import over_lanes
from irls.execute.translation.source import Source
from irls.execute.translation.terms import Operand
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.execute.values.shapes import FloatShape, Vector
from irls.ir.instructions import Instruction, SIToFP, UIToFP
from irls.ir.values import Value
from irls.semantics.denormals import Mode, Treatment, meaning_of_flush, obeys_mode


def flush_operands(
    source: Source, op: Instruction, values: Sequence[Value], operands: Sequence[Operand]
) -> Sequence[Operand]:
    if not (source.states_denormal_mode and obeys_mode(op)):
        return operands
    flushed = list(operands)
    for index, value in enumerate(values):
        treatment = Mode.of(source.attributes, value.type).operands
        if treatment.flushes and _may_be_denormal(source, value):
            source.add(f"flushed{index} = {operands[index].code}")
            _flush(source, f"flushed{index}", value, treatment, is_result=False)
            flushed[index] = Operand(f"flushed{index}")
    return flushed


def flush_result(source: Source, op: Instruction) -> None:
    if source.states_denormal_mode and _flushes_result(source, op):
        treatment = Mode.of(source.attributes, op.type).results
        _flush(source, source.variable(op), op, treatment, is_result=True)


def _flushes_result(source: Source, op: Instruction) -> bool:
    return obeys_mode(op) and Mode.of(source.attributes, op.type).results.flushes


def _may_be_denormal(source: Source, value: Value) -> bool:
    if isinstance(value, Instruction):
        return not (isinstance(value, SIToFP | UIToFP) or _flushes_result(source, value))
    shape = source.shapes[value.type]
    if value.is_local or not isinstance(shape, FloatShape):
        return True
    constant = source.machine.globals.value(value, source.instruction)
    return type(constant) is not float or shape.format.is_subnormal(constant)


def _flush(source: Source, name: str, value: Value, treatment: Treatment, is_result: bool) -> None:
    """Run the rule on the variable `name`, but only if a quick test finds it near zero."""
    shapes, meaning = source.shapes, meaning_of_flush(value, treatment, is_result)
    lane = shapes.scalar(value.type)
    assert isinstance(lane, FloatShape)
    rule = source.machine.concrete.evaluator(meaning, source.instruction)
    least_normal = 2.0 ** max(2 - (1 << lane.format.type.exponent_bits - 1), -1022)

    def on_lane(number: Datum) -> Datum:
        if type(number) is float and not (number and -least_normal < number < least_normal):
            return number
        return rule(number) if not isinstance(number, UndefOrPoison) else number

    slow = f"{name} = {source.name(over_lanes(on_lane, meaning, shapes))}({name})"
    if lane.format.is_wide:
        source.add(slow)
    elif isinstance(shapes[value.type], Vector):
        # The test is negated so that a NaN, which can hide the least lane, fails it.
        least = f"min(filter(None, map(abs, {name})), default=1.0)"
        source.add_with_fallback([f"if not {least} >= {least_normal}: {slow}"], slow)
    else:
        is_small = f"{name} < {least_normal} and {name} > -{least_normal} and {name}"
        source.add_with_fallback([f"if {is_small}: {slow}"], "pass")
