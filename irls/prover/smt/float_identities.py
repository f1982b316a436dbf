"""Exact identities of floating point, which spare the solver a circuit for the operation."""

import z3

from irls.prover.smt.logic import Term, ite

_NEAREST = z3.RNE()
#: These give the same at any precision that holds their operand.
_UNROUNDED = z3.Z3_OP_FPA_NEG, z3.Z3_OP_FPA_ABS, z3.Z3_OP_FPA_ROUND_TO_INTEGRAL
_ROUNDED = {
    z3.Z3_OP_FPA_ADD: z3.fpAdd,
    z3.Z3_OP_FPA_MUL: z3.fpMul,
    z3.Z3_OP_FPA_DIV: z3.fpDiv,
    z3.Z3_OP_FPA_SQRT: z3.fpSqrt,
}


def is_constant(number: Term, value: float) -> bool:
    """The two zeros are told apart."""
    return z3.is_fp_value(number) and bool(number.eq(z3.simplify(z3.FPVal(value, number.sort()))))


def reduced(operation: str, *numbers: Term) -> tuple[str, tuple[Term, ...]] | None:
    """An equal operation that is simpler, given some constant operand. `same` is the identity."""
    a, b, c = (*numbers, None, None)[:3]
    if operation in ("add", "mul", "fma"):
        for one, other in ((a, b), (b, a)):
            for unit in (-0.0,) if operation == "add" else (1.0, -1.0):
                if is_constant(one, unit):
                    kept = z3.fpNeg(other) if unit == -1 else other
                    return ("add", (kept, c)) if operation == "fma" else ("same", (kept,))
    if operation == "fma" and is_constant(c, -0.0):
        return "mul", (a, b)
    if operation == "div" and is_constant(b, 1.0):
        return "same", (a,)
    return None


def power(base: Term, exponent: Term) -> tuple[str, tuple[Term, ...]] | None:
    """The cases of `pow` that C's Annex F fixes, and those that LLVM takes to be exact."""
    one = z3.simplify(z3.FPVal(1.0, base.sort()))
    if is_constant(base, 1.0) or is_constant(exponent, 0.0) or is_constant(exponent, -0.0):
        return "same", (one,)
    by_exponent = {1.0: ("same", (base,)), 2.0: ("mul", (base, base)), -1.0: ("div", (one, base))}
    for value, simpler in by_exponent.items():
        if is_constant(exponent, value):
            return simpler
    return next(((f"exp{n}", (exponent,)) for n in (2, 10) if is_constant(base, n)), None)


def narrowed(number: Term, sort: Term) -> Term:
    """Round a number to `sort`. If it was computed from numbers of that sort, compute it there.

    For one basic operation, rounding twice is harmless if the first keeps over twice the digits.
    """
    wide = number.sort()
    if (exact := _exactly(number, sort)) is not None:
        return exact
    is_roomy = wide.sbits() >= 2 * sort.sbits() + 2 and wide.ebits() >= sort.ebits() + 2
    if is_roomy and (operate := _ROUNDED.get(number.decl().kind())):
        operands = [_exactly(each, sort) for each in number.children()[1:]]
        if all(each is not None for each in operands):
            if operate in (z3.fpAdd, z3.fpMul):
                operands.sort(key=lambda each: z3.simplify(each).get_id())
            return z3.simplify(operate(_NEAREST, *operands))
    return z3.fpFPToFP(_NEAREST, number, sort)


def _exactly(number: Term, sort: Term, depth: int = 4) -> Term | None:
    """The same number in `sort`, if its term shows that it was widened from there."""
    wide, kind, parts = number.sort(), number.decl().kind(), number.children()
    if not depth or wide.sbits() < sort.sbits() or wide.ebits() < sort.ebits():
        return None
    if z3.is_fp_value(number):
        narrow = z3.simplify(z3.fpFPToFP(_NEAREST, number, sort))
        return narrow if z3.simplify(z3.fpFPToFP(_NEAREST, narrow, wide)).eq(number) else None
    if kind == z3.Z3_OP_FPA_TO_FP:
        return parts[-1] if parts[-1].sort() == sort else None
    if kind == z3.Z3_OP_ITE:
        one, other = (_exactly(each, sort, depth - 1) for each in parts[1:])
        return None if one is None or other is None else ite(parts[0], one, other)
    if kind not in _UNROUNDED or (inner := _exactly(parts[-1], sort, depth - 1)) is None:
        return None
    if kind == z3.Z3_OP_FPA_ROUND_TO_INTEGRAL:
        return z3.fpRoundToIntegral(parts[0], inner)
    return (z3.fpNeg if kind == z3.Z3_OP_FPA_NEG else z3.fpAbs)(inner)
