"""Emits the flushing of denormal operands and results, in a function that assumes it."""

import math
from collections.abc import Sequence
from functools import cache

from irls.execute.machine import Machine, per_machine
from irls.execute.operations import Operation, over_lanes
from irls.execute.translation.source import Source
from irls.execute.translation.terms import Operand
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.execute.values.shapes import FloatShape, Vector
from irls.ir.constants import Poison, Undef, Zeros
from irls.ir.instructions import (
    ExtractElement,
    InsertElement,
    Instruction,
    ShuffleVector,
    SIToFP,
    UIToFP,
)
from irls.ir.types import FloatType, scalar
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


def _may_be_denormal(source: Source, value: Value, depth: int = 4) -> bool:
    if isinstance(value, ShuffleVector | InsertElement | ExtractElement) and depth:
        moved = (each for each in value.operands if isinstance(scalar(each.type), FloatType))
        return any(_may_be_denormal(source, each, depth - 1) for each in moved)
    if isinstance(value, Undef | Poison | Zeros):
        return False
    if isinstance(value, Instruction):
        return not (isinstance(value, SIToFP | UIToFP) or _flushes_result(source, value))
    shape = source.shapes[value.type]
    if value.is_local or not isinstance(shape, FloatShape):
        return True
    constant = source.machine.globals.value(value, source.instruction)
    return type(constant) is not float or shape.format.is_subnormal(constant)


def _flush(source: Source, name: str, value: Value, treatment: Treatment, is_result: bool) -> None:
    """Run the rule on the variable `name`, but only if a quick test finds a denormal in it."""
    lane = source.shapes.scalar(value.type)
    assert isinstance(lane, FloatShape)
    flush = _flusher(source.machine, Poison(value.type), treatment, is_result)
    slow = f"{name} = {source.name(flush)}({name})"
    test = "if {0} < {1} and {0} > -{1} and {0}: {2}"
    if lane.format.is_wide:
        source.add(slow)
    elif isinstance(source.shapes[value.type], Vector):
        lines = [f"for _ in {name}:", f" {test.format('_', _least_normal(lane), slow)}; break"]
        source.add_with_fallback(lines, slow)
    else:
        source.add_with_fallback([test.format(name, _least_normal(lane), slow)], "pass")


def _least_normal(lane: FloatShape) -> float:
    return math.ldexp(1, 2 - (1 << lane.format.type.exponent_bits - 1))


@per_machine
def _flusher(machine: Machine, sample: Value, treatment: Treatment, is_result: bool) -> Operation:
    """The rule for any value of the type of `sample`."""
    lane = machine.shapes.scalar(sample.type)
    assert isinstance(lane, FloatShape)
    meaning = meaning_of_flush(sample, treatment, is_result)
    rule, least = machine.concrete.evaluator(meaning, None), _least_normal(lane)
    # All denormals of one sign are flushed alike, and the rule is slow.
    of_sign = cache(lambda is_negative: rule(least / (-2 if is_negative else 2)))

    def on_lane(number: Datum) -> Datum:
        if type(number) is UndefOrPoison:
            return number
        if lane.format.is_wide:
            return rule(number)
        is_denormal = type(number) is float and number and -least < number < least
        return of_sign(number < 0) if is_denormal else number

    return over_lanes(on_lane, meaning, machine.shapes)
