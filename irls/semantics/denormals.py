"""What `"denormal-fp-math"` means for the operands and the result of an operation.

The attribute does not set a mode. It states the mode of the environment that the function may
assume, so the rules here describe a run in that environment. There, a denormal operand must be
read as zero, but a denormal result may or may not be flushed.
"""

from enum import StrEnum
from typing import NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.instructions import CallBase, FCmp, FloatBinary, FPExt, FPTrunc, Instruction
from irls.ir.types import FloatType, Type, scalar
from irls.ir.values import Value
from irls.semantics.domain import Context, Real
from irls.semantics.float_intrinsics import FLOAT_CLASSES, is_in_classes
from irls.semantics.rules import Meaning, stem

_DENORMAL = 1 << FLOAT_CLASSES.index("nsub") | 1 << FLOAT_CLASSES.index("psub")
#: The intrinsics that only move or test bits, and so never flush.
BITWISE = "fabs", "copysign", "is.fpclass", "arithmetic.fence"


class Treatment(StrEnum):
    IEEE = "ieee"
    PRESERVE_SIGN = "preserve-sign"
    POSITIVE_ZERO = "positive-zero"
    #: Any of the others. A run takes `IEEE`, which is the default environment.
    DYNAMIC = "dynamic"

    @property
    def flushes(self) -> bool:
        return self in (Treatment.PRESERVE_SIGN, Treatment.POSITIVE_ZERO)


class Mode(NamedTuple):
    results: Treatment = Treatment.IEEE
    operands: Treatment = Treatment.IEEE

    @classmethod
    def of(cls, function: Attributes, type_: Type) -> "Mode":
        """The mode for a scalar or vector type. Attribute groups must have been expanded."""
        if not isinstance(lane := scalar(type_), FloatType):
            return cls()
        narrow = function.string('"denormal-fp-math-f32"') if lane.name == "float" else None
        stated = narrow or function.string('"denormal-fp-math"') or ""
        results, _, operands = stated.partition(",")
        return cls(_treatment(results), _treatment(operands or results))


def _treatment(word: str) -> Treatment:
    return next((each for each in Treatment if each == word), Treatment.IEEE)


def obeys_mode(op: Instruction) -> bool:
    """Whether the mode applies to the floating-point operands and result of an instruction.

    A conversion to an integer is left out, since it truncates a denormal to zero anyway.
    """
    if isinstance(op, CallBase):
        return stem(op) not in ("", *BITWISE)
    return isinstance(op, FloatBinary | FCmp | FPExt | FPTrunc)


def flushed(ctx: Context, value: Real, treatment: Treatment) -> Real:
    """What an operation reads for an operand, if `treatment.flushes`."""
    zero = ctx.real(ctx.bits(0, 1).unsigned, value.type)
    if treatment is Treatment.PRESERVE_SIGN:
        zero = zero.compute("copysign", value)
    return ctx.choose(is_in_classes(value, _DENORMAL), zero, value)  # type: ignore[arg-type]


def meaning_of_flush(value: Value, treatment: Treatment, is_result: bool) -> Meaning:
    """Build the rule for one operand or result, if `treatment.flushes`.

    A run flushes a result, as the hardware and LLVM's constant folder do.
    """

    def apply(ctx: Context, lane: Real) -> Real:
        if is_result:
            return ctx.either(lambda: flushed(ctx, lane, treatment), lambda: lane)
        return flushed(ctx, lane, treatment)

    return Meaning(apply, [value], value.type, lambda shown: f"flushing {shown[0]}")
