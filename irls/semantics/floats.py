"""Floating-point arithmetic, comparisons and casts, with the default rounding and no traps."""

from irls.ir.instructions import (
    Cast,
    FAdd,
    FCmp,
    FDiv,
    FloatBinary,
    FMul,
    FNeg,
    FPExt,
    FPToSI,
    FPToUI,
    FPTrunc,
    FRem,
    FSub,
    SIToFP,
    UIToFP,
)
from irls.ir.types import scalar
from irls.semantics.domain import (
    Bits,
    Context,
    Number,
    Real,
    Truth,
    negation,
    outside,
    signed_range,
    unsigned_range,
)
from irls.semantics.rules import result_width, rule

_OPERATIONS = {FAdd: "add", FSub: "sub", FMul: "mul", FDiv: "div", FRem: "fmod"}
#: Each unordered predicate is the negation of an ordered one.
_OPPOSITES = {"ueq": "one", "une": "oeq", "uno": "ord"}
_OPPOSITES |= {"ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt"}


@rule(*_OPERATIONS)
def arithmetic(op: FloatBinary, ctx: Context, a: Real, b: Real) -> Real:
    return a.compute(_OPERATIONS[type(op)], b)


@rule(FNeg)
def fneg(op: FNeg, ctx: Context, a: Real) -> Real:
    return a.compute("neg")


@rule(FCmp)
def fcmp(op: FCmp, ctx: Context, a: Real, b: Real) -> Truth | bool:
    if op.predicate in ("true", "false"):
        return op.predicate == "true"
    if opposite := _OPPOSITES.get(op.predicate):
        return negation(_ordered(opposite, a, b))
    return _ordered(op.predicate, a, b)


def _ordered(predicate: str, a: Real, b: Real) -> Truth:
    match predicate:
        case "oeq":
            return a.equals(b)
        case "one":
            return (a < b) | (b < a)
        case "olt" | "ogt":
            return a < b if predicate == "olt" else b < a
        case "ole" | "oge":
            return a <= b if predicate == "ole" else b <= a
    return negation(a.is_nan | b.is_nan)


@rule(FPExt, FPTrunc)
def resize(op: Cast, ctx: Context, a: Real) -> Real:
    return a.converted(scalar(op.type))


@rule(FPToSI, FPToUI)
def to_integer(op: Cast, ctx: Context, a: Real) -> Number:
    bounds = (signed_range if isinstance(op, FPToSI) else unsigned_range)(result_width(op))
    ctx.poison_if(a.is_nan | outside(a.truncated, bounds), f"does not fit {scalar(op.type)}")
    return a.truncated


@rule(SIToFP)
def from_signed(op: SIToFP, ctx: Context, a: Bits) -> Real:
    return ctx.real(a.signed, scalar(op.type))


@rule(UIToFP)
def from_unsigned(op: UIToFP, ctx: Context, a: Bits) -> Real:
    if op.nneg:
        ctx.poison_if(a.signed < 0, "is given a negative number")
    return ctx.real(a.unsigned, scalar(op.type))
