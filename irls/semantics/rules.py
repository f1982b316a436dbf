"""The table of rules, and what holds for all of them.

A rule takes its instruction, the `Context`, and a value for each operand. It sees no poison: a
poison operand makes the result poison. It sees no vector either, but is applied to each lane.

What only moves values has no rule: `select`, `phi`, `freeze`, `bitcast`, and the instructions on
elements and on memory. Each reader of the rules represents those in its own way.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, TypeVar

from irls.ir.instructions import AtomicRMW, CallBase, Compare, FastMath, Instruction
from irls.ir.types import FloatType, IntegerType, Type, scalar
from irls.ir.values import Value
from irls.semantics.domain import Context, Real, Result
from irls.semantics.flags import POISON_FAST_MATH, POISON_FLAGS

Rule = TypeVar("Rule", bound=Callable[..., Result])


class Undefined(StrEnum):
    """The kinds of undefined behaviour that a rule can find."""

    DIVISION = "division"
    BROKEN_PROMISE = "broken-promise"


class Meaning(NamedTuple):
    """A rule at one place in a program."""

    #: Takes the `Context` and a value for each operand.
    apply: Callable[..., Result]
    operands: Sequence[Value]
    type: Type
    #: The start of a sentence about it, from its operands as they are shown.
    subject: Callable[[Sequence[str]], str]
    fault: Undefined = Undefined.BROKEN_PROMISE
    #: The operand for which poison is undefined behaviour.
    noundef_operand: int | None = None
    #: Whether the rule takes each vector whole, as a tuple.
    is_across_lanes: bool = False
    #: For a lane of the result, the operand and the lane of each value that the rule takes.
    gather: Callable[[int], Sequence[tuple[int, int]]] | None = None
    #: Whether it is good enough for a run, but leaves out something that a proof must respect.
    is_simplified: bool = False

    @property
    def inputs(self) -> Sequence[Value]:
        """The operand of each value that the rule takes."""
        return [self.operands[n] for n, _ in self.gather(0)] if self.gather else self.operands


class _Entry(NamedTuple):
    rule: Callable[..., Result]
    traits: dict[str, Any]


_entries: dict[type[Instruction] | str, _Entry] = {}


def rule(*subjects: type[Instruction] | str, **traits: Any) -> Callable[[Rule], Rule]:
    """For classes of instructions, or intrinsics by name. The traits are fields of `Meaning`."""

    def register(function: Rule) -> Rule:
        _entries.update(dict.fromkeys(subjects, _Entry(function, traits)))
        return function

    return register


def stem(call: CallBase) -> str:
    """The name under which an intrinsic has its rule: `smax` for `@llvm.smax.i32`."""
    name = call.intrinsic.replace("experimental.vector.reduce", "vector.reduce")
    while name and name not in _entries:
        name = name.rpartition(".")[0]
    return name


def meaning_of(op: Instruction) -> Meaning | None:
    if (entry := _entries.get(stem(op) if isinstance(op, CallBase) else type(op))) is None:
        return None
    operands = op.arguments if isinstance(op, CallBase) else op.operands
    if isinstance(op, AtomicRMW):  # Its rule gives the new contents, from the old.
        operands = op, op.value
    flags = op.fast_math & POISON_FAST_MATH

    def apply(ctx: Context, *values: Any) -> Result:
        for operand, value in zip(operands, values, strict=False) if flags else ():
            if isinstance(scalar(operand.type), FloatType):
                for lane in value if isinstance(value, tuple) else [value]:
                    _check_fast_math(flags, ctx, lane, "is given")
        result: Any = entry.rule(op, ctx, *values)
        if flags and isinstance(scalar(op.type), FloatType):
            _check_fast_math(flags, ctx, result, "gives")
        return result  # type: ignore[no-any-return]

    def subject(shown: Sequence[str]) -> str:
        *others, last = shown
        return f"`{_spelling(op)}` of {', '.join(others)}{' and ' if others else ''}{last}"

    traits = dict(entry.traits)
    if "gather" in traits:  # It has nothing to say of a call that it cannot take apart.
        traits["gather"] = partial(traits["gather"], op)
        if not traits["gather"](0):
            return None
    return Meaning(apply, operands, op.type, subject, **traits)


def _check_fast_math(flags: FastMath, ctx: Context, value: Real, verb: str) -> None:
    """The other flags allow more results, among which is always the exact one."""
    if FastMath.nnan in flags:
        ctx.poison_if(value.is_nan, f"{verb} a NaN")
    if FastMath.ninf in flags:
        ctx.poison_if(value.is_infinite, f"{verb} an infinity")


def _spelling(op: Instruction) -> str:
    if isinstance(op, CallBase):
        return f"llvm.{stem(op)}"
    flags = [flag for flag in POISON_FLAGS if getattr(op, flag, False)]
    if "inbounds" in flags:
        flags.remove("nusw")
    flags += [each.name or "" for each in op.fast_math & POISON_FAST_MATH]
    return " ".join([op.opcode, *flags, *([op.predicate] if isinstance(op, Compare) else [])])


def result_width(op: Instruction) -> int:
    lane = op.types.resolve(scalar(op.type))
    assert isinstance(lane, IntegerType)
    return lane.bits
