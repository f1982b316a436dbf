"""The intrinsics on floating-point numbers."""

import operator
from functools import reduce

from irls.ir.instructions import CallBase
from irls.semantics.domain import (
    Bits,
    Context,
    Number,
    Real,
    Truth,
    clamped,
    negation,
    signed_range,
    unsigned_range,
)
from irls.semantics.rules import result_width, rule, stem

_AS_IN_C = """sqrt fabs copysign fma pow exp exp2 exp10 log log2 log10 sin cos tan asin acos atan
    atan2 sinh cosh tanh floor ceil trunc round rint canonicalize"""
#: The intrinsic that each operation of `atomicrmw`, or each vector reduction, applies.
EXTREMES = {"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}
#: The classes of `nofpclass` and `llvm.is.fpclass`, from the lowest bit up.
FLOAT_CLASSES = ("snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf")


@rule(*_AS_IN_C.split())
def as_in_c(op: CallBase, ctx: Context, a: Real, *others: Real) -> Real:
    return a.compute(stem(op), *others)


@rule("nearbyint", "roundeven")
def to_even(op: CallBase, ctx: Context, a: Real) -> Real:
    return a.compute("rint")


@rule("arithmetic.fence", is_simplified=True)
def fence(op: CallBase, ctx: Context, a: Real) -> Real:
    return a


@rule("fmuladd")
def multiply_add(op: CallBase, ctx: Context, a: Real, b: Real, c: Real) -> Real:
    ways = [lambda: a.compute("mul", b).compute("add", c), lambda: a.compute("fma", b, c)]
    is_fused = ctx.fuses_multiply_add and a.type.bits in (32, 64)
    return ctx.either(*ways[:: -1 if is_fused else 1])


@rule("powi", "ldexp")
def with_exponent(op: CallBase, ctx: Context, a: Real, exponent: Bits) -> Real:
    return a.compute(stem(op), exponent.signed)


@rule("frexp")
def frexp(op: CallBase, ctx: Context, a: Real) -> tuple[Real, Number]:
    return a.compute("ldexp", -a.exponent), a.exponent


@rule("modf")
def modf(op: CallBase, ctx: Context, a: Real) -> tuple[Real, Real]:
    return a.compute("fraction"), a.compute("trunc")


@rule("sincos")
def sincos(op: CallBase, ctx: Context, a: Real) -> tuple[Real, Real]:
    return a.compute("sin"), a.compute("cos")


@rule("lrint", "llrint", "lround", "llround")
def to_integer(op: CallBase, ctx: Context, a: Real) -> Number:
    """A result that is out of range is unspecified and not poison, so it needs no check."""
    return a.compute(stem(op).lstrip("l")).truncated


@rule("fptosi.sat", "fptoui.sat")
def saturating(op: CallBase, ctx: Context, a: Real) -> Number:
    bounds = signed_range if stem(op) == "fptosi.sat" else unsigned_range
    return clamped(ctx, a.truncated, bounds(result_width(op)))


@rule("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum")
def extreme(op: CallBase, ctx: Context, a: Real, b: Real) -> Real:
    return float_extreme(stem(op), ctx, a, b)


def float_extreme(name: str, ctx: Context, a: Real, b: Real) -> Real:
    """The minimum or maximum, as the intrinsic `name` defines it.

    Intrinsics whose names end in `num` return the other operand if one is a NaN. The others
    propagate the NaN. For a signalling NaN, `minnum` and `maxnum` may do either.
    """
    is_less = (a < b) | a.equals(b) & (a.encoding.signed < 0)
    chosen = ctx.choose(is_less, a, b) if name.startswith("min") else ctx.choose(is_less, b, a)
    nan = a.compute("nan", b)
    if not name.endswith("num"):
        return ctx.choose(a.is_nan | b.is_nan, nan, chosen)
    passed = ctx.choose(a.is_nan, ctx.choose(b.is_nan, nan, b), ctx.choose(b.is_nan, a, chosen))
    if name in ("minimumnum", "maximumnum"):
        return passed
    signals = a.is_nan & negation(_is_quiet(a)) | b.is_nan & negation(_is_quiet(b))
    return ctx.choose(signals, ctx.either(lambda: passed, lambda: nan), passed)


def _is_quiet(a: Real) -> Truth:
    return a.encoding.unsigned >> a.type.precision - 2 & 1 == 1


@rule("is.fpclass")
def is_fpclass(op: CallBase, ctx: Context, a: Real, _: Bits) -> Truth | bool:
    return is_in_classes(a, op.arguments[1].unsigned or 0)


def is_in_classes(a: Real, mask: int) -> Truth | bool:
    """Whether `a` is in a class that `mask` selects. Its bits follow `FLOAT_CLASSES`."""
    encoding, type_ = a.encoding, a.type
    magnitude = encoding.unsigned & signed_range(encoding.width)[1]
    is_quiet = _is_quiet(a)
    is_normal = magnitude >> type_.bits - 1 - type_.exponent_bits != 0
    sizes = {
        "inf": a.is_infinite,
        "norm": is_normal & negation(a.is_infinite | a.is_nan),
        "sub": negation(is_normal) & (magnitude != 0),
        "zero": magnitude == 0,
    }
    classes = {"qnan": a.is_nan & is_quiet, "snan": a.is_nan & negation(is_quiet)}
    classes |= {f"n{name}": holds & (encoding.signed < 0) for name, holds in sizes.items()}
    classes |= {f"p{name}": holds & (encoding.signed >= 0) for name, holds in sizes.items()}
    chosen = [classes[name] for bit, name in enumerate(FLOAT_CLASSES) if mask >> bit & 1]
    return reduce(operator.or_, chosen) if chosen else False
