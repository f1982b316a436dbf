"""The registry of rules, and the behaviour that all rules share.

A rule is a function of an instruction, a `Context`, and one value for each operand. It never sees
poison, because the evaluator makes the result poison if an operand is. It never sees a vector
either, because the evaluator applies it to each lane in turn.

Instructions that only move values have no rule: `select`, `phi`, `freeze`, `bitcast`, and those
that work on elements or on memory. Each evaluator implements them for its own representation.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, TypeVar

from irls.ir.instructions import AtomicRMW, CallBase, Compare, FastMath, Instruction
from irls.ir.types import FloatType, IntegerType, StructType, Type, scalar
from irls.ir.values import Value
from irls.semantics.domain import Context, Real, Result
from irls.semantics.flags import POISON_FAST_MATH, POISON_FLAGS

Rule = TypeVar("Rule", bound=Callable[..., Result])


class Undefined(StrEnum):
    """The kinds of undefined behaviour that a rule can find."""

    DIVISION = "division"
    BROKEN_PROMISE = "broken-promise"


class Meaning(NamedTuple):
    """A rule bound to one instruction, with what an evaluator needs in order to apply it."""

    #: Runs the rule. It takes the `Context` and a value for each of `inputs`.
    apply: Callable[..., Result]
    operands: Sequence[Value]
    type: Type
    #: Builds the start of a message, such as "`add` of 1 and 2", from the printed operands.
    subject: Callable[[Sequence[str]], str]
    #: The kind of undefined behaviour that `Context.undefined_if` reports.
    fault: Undefined = Undefined.BROKEN_PROMISE
    #: The index of an operand that must not be poison, such as a divisor.
    noundef_operand: int | None = None
    #: Whether the rule takes each vector whole, as a tuple.
    is_across_lanes: bool = False
    #: For a rule that mixes lanes. It maps a lane of the result to the rule's inputs, each as the
    #: index of an operand and a lane of that operand.
    gather: Callable[[int], Sequence[tuple[int, int]]] | None = None
    #: Whether the rule is accurate enough for a run, but omits something that a proof needs.
    is_simplified: bool = False
    #: More conditions for poison, which a run leaves out because real programs meet them unharmed.
    #: It takes what `apply` takes.
    in_proofs: Callable[..., None] | None = None

    @property
    def inputs(self) -> Sequence[Value]:
        """The operand that each of the rule's values comes from. With `gather`, one may repeat."""
        return [self.operands[n] for n, _ in self.gather(0)] if self.gather else self.operands


class _Entry(NamedTuple):
    rule: Callable[..., Result]
    traits: dict[str, Any]


_entries: dict[type[Instruction] | str, _Entry] = {}


def rule(*subjects: type[Instruction] | str, **traits: Any) -> Callable[[Rule], Rule]:
    """Register a rule for classes of instructions, or for intrinsics by name.

    The keyword arguments set fields of `Meaning`.
    """

    def register(function: Rule) -> Rule:
        _entries.update(dict.fromkeys(subjects, _Entry(function, traits)))
        return function

    return register


def stem(call: CallBase) -> str:
    """The intrinsic's name without its type suffixes, such as `smax` for `@llvm.smax.i32`.

    It is empty if the intrinsic has no rule.
    """
    name = call.intrinsic.replace("experimental.vector.reduce", "vector.reduce")
    while name and name not in _entries:
        name = name.rpartition(".")[0]
    return name


def meaning_of(op: Instruction) -> Meaning | None:
    """Bind the rule for `op`, adding the checks of its fast-math flags.

    Return None if it has none.
    """
    if (entry := _entries.get(stem(op) if isinstance(op, CallBase) else type(op))) is None:
        return None
    operands = op.arguments if isinstance(op, CallBase) else op.operands
    # The instruction's own result is the old value in memory, which is the rule's first input.
    if isinstance(op, AtomicRMW):
        operands = op, op.value
    flags = op.fast_math & POISON_FAST_MATH

    def apply(ctx: Context, *values: Any) -> Result:
        for operand, value in zip(operands, values, strict=False) if flags else ():
            if isinstance(scalar(operand.type), FloatType):
                for lane in value if isinstance(value, tuple) else [value]:
                    _check_fast_math(flags, ctx, lane, "is given")
        result: Any = entry.rule(op, ctx, *values)
        if flags and gives_floats(op):
            for each in result if isinstance(result, tuple) else [result]:
                _check_fast_math(flags, ctx, each, "gives")
        return result  # type: ignore[no-any-return]

    def subject(shown: Sequence[str]) -> str:
        *others, last = shown
        return f"`{_spelling(op)}` of {', '.join(others)}{' and ' if others else ''}{last}"

    traits = dict(entry.traits)
    if "in_proofs" in traits:
        traits["in_proofs"] = partial(traits["in_proofs"], op)
    # `gather` returns no lanes for a form of the call that the rule does not support.
    if "gather" in traits:
        traits["gather"] = partial(traits["gather"], op)
        if not traits["gather"](0):
            return None
    return Meaning(apply, operands, op.type, subject, **traits)


def gives_floats(op: Instruction) -> bool:
    """Whether the result has only floats. `llvm.sincos` gives a struct of them."""
    type_ = op.types.resolve(op.type)
    parts = type_.fields if isinstance(type_, StructType) else [type_]
    return all(isinstance(scalar(each), FloatType) for each in parts)


def _check_fast_math(flags: FastMath, ctx: Context, value: Real, verb: str) -> None:
    """Check `nnan` and `ninf`. The other flags only allow more results besides the exact one."""
    if FastMath.nnan in flags:
        ctx.poison_if(value.is_nan, f"{verb} a NaN")
    if FastMath.ninf in flags:
        ctx.poison_if(value.is_infinite, f"{verb} an infinity")


def _spelling(op: Instruction) -> str:
    """The instruction as a message names it, such as `add nsw` or `llvm.abs`."""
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
