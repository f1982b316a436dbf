"""The rules' floating-point values, as Z3 terms."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import z3

from irls.ir.types import FloatType
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.float_identities import narrowed, power, reduced
from irls.prover.smt.logic import Term, both, constant, equal, ite, joined, part
from irls.prover.smt.numbers import Bits, Number, Truth, chosen, lift
from irls.prover.symbolic.state import State

_NEAREST = z3.RNE()
_EXACT: dict[str, Callable[..., Term]] = {
    "add": lambda a, b: z3.fpAdd(_NEAREST, a, b),
    "mul": lambda a, b: z3.fpMul(_NEAREST, a, b),
    "div": lambda a, b: z3.fpDiv(_NEAREST, a, b),
    "fma": lambda a, b, c: z3.fpFMA(_NEAREST, a, b, c),
    "sqrt": lambda a: z3.fpSqrt(_NEAREST, a),
    "rint": lambda a: z3.fpRoundToIntegral(_NEAREST, a),
    "round": lambda a: z3.fpRoundToIntegral(z3.RNA(), a),
    "floor": lambda a: z3.fpRoundToIntegral(z3.RTN(), a),
    "ceil": lambda a: z3.fpRoundToIntegral(z3.RTP(), a),
    "trunc": lambda a: z3.fpRoundToIntegral(z3.RTZ(), a),
    "same": lambda a: a,
    "nan": lambda a, *_: z3.fpNaN(a.sort()),
}
_COMMUTATIVE = ("add", "mul", "fma")
_EVEN, _ODD = ("cos", "cosh"), ("sin", "tan", "sinh", "tanh", "asin", "atan")
_IDENTITIES = {"add": -0.0, "mul": 1.0, "div": 1.0}
_HEAVY = ("add", "mul", "div", "fma", "sqrt")


@cache
def sort_of(type_: FloatType) -> Term:
    if type_.name in ("x86_fp80", "ppc_fp128"):
        raise NotModelled(f"arithmetic on {type_}")
    return z3.FPSort(type_.exponent_bits, type_.precision)


class Real:
    """A symbolic float. Z3's floats have only one NaN, so the bits are kept beside the number."""

    def __init__(self, type_: FloatType, bits: Term, number: Term | None, state: State) -> None:
        self.type, self.bits, self.state = type_, bits, state
        self.number = z3.fpBVToFP(bits, sort_of(type_)) if number is None else number

    @property
    def is_nan(self) -> Truth:
        return Truth(z3.fpIsNaN(self.number))

    @property
    def is_infinite(self) -> Truth:
        return Truth(z3.fpIsInf(self.number))

    @property
    def encoding(self) -> Bits:
        return Bits(self.bits)

    @property
    def truncated(self) -> Number:
        return _Whole(self)

    @property
    def exponent(self) -> Number:
        self.state.note_uninterpreted("llvm.frexp")
        exponent = self.state.apply(f"exponent of {self.type}", [self.bits], 16)
        return Number.of(exponent, is_signed=True)

    def with_sign(self, sign: Term) -> "Real":
        """Replace the sign by `sign`, which is a bit-vector of width 1."""
        size, bits = z3.fpAbs(self.number), joined([part(self.bits, 0, self.type.bits - 1), sign])
        number = ite(logic.is_set(sign), z3.fpNeg(size), size)
        return Real(self.type, bits, number, self.state)

    @property
    def sign(self) -> Term:
        return part(self.bits, self.type.bits - 1, 1)

    def compute(self, operation: str, *others: "Real | Number") -> "Real":
        reals = [self, *(each for each in others if isinstance(each, Real))]
        if operation in ("neg", "fabs"):
            changed = self.with_sign(~self.sign if operation == "neg" else constant(0, 1))
            changed.number = (z3.fpNeg if operation == "neg" else z3.fpAbs)(self.number)
            return changed
        if operation == "copysign":
            return self.with_sign(reals[1].sign)
        numbers = [each.number for each in reals]
        if operation in _EXACT or operation == "sub":
            number = _distributed(partial(self._operate, operation), [*map(z3.simplify, numbers)])
            return _rounded(number, self.type, reals, self.state)
        if operation == "canonicalize":
            made = _rounded(self.number, self.type, [self], self.state)
            quiet = ite(
                self.is_nan.term,
                *(constant(n << self.type.precision - 2, self.type.bits) for n in (1, 0)),
            )
            return Real(self.type, made.bits | quiet, self.number, self.state)
        if operation == "ldexp" and isinstance(others[0], Number):
            return _rounded(self._scaled(others[0]), self.type, [self], self.state)
        if (
            operation == "fmod"
            and (folded := _folded_remainder(*map(z3.simplify, numbers))) is not None
        ):
            return _rounded(folded, self.type, reals, self.state)
        wholes = [each.bits(64) for each in others if isinstance(each, Number)]
        number = self._function(operation, [*map(z3.simplify, numbers)], wholes)
        return _rounded(number, self.type, reals, self.state)

    def _function(self, name: str, numbers: Sequence[Term], wholes: Sequence[Term]) -> Term:
        """A function of libm is uninterpreted, apart from its symmetry and the easiest powers."""
        if name == "pow" and (simpler := power(*numbers)):
            name, numbers = simpler
            if name in _EXACT:
                return self._operate(name, *numbers)
        self.state.note_uninterpreted(f"the function {name}")
        keys = [z3.fpAbs(numbers[0])] if name in (*_EVEN, *_ODD) else [*numbers, *wholes]
        result = z3.fpBVToFP(self.state.apply(name, keys, self.type.bits), sort_of(self.type))
        return (
            ite(z3.fpIsNegative(numbers[0]), z3.fpNeg(result), result) if name in _ODD else result
        )

    def _scaled(self, exponent: Number) -> Term:
        """Multiply by a power of two. Where that is a normal number, this is a plain product."""
        type_, sort = self.type, sort_of(self.type)
        bias = (1 << type_.exponent_bits - 1) - 1
        if exponent.low == exponent.high and abs(exponent.low) < bias:
            power = constant(exponent.low + bias << type_.precision - 1, type_.bits)
            return self._operate("mul", self.number, z3.simplify(z3.fpBVToFP(power, sort)))
        # With a wider exponent the product is exact, so that the result is rounded only once.
        wide, far = type_.exponent_bits + 4, 4 * bias
        clamped = chosen(
            (exponent < -far).term, lift(-far), chosen((exponent > far).term, lift(far), exponent)
        )
        widened = z3.fpFPToFP(_NEAREST, self.number, z3.FPSort(wide, type_.precision))
        bits, start = z3.fpToIEEEBV(widened), type_.precision - 1
        moved = part(bits, start, wide) + clamped.bits(wide)
        product = z3.fpFP(part(bits, start + wide, 1), moved, part(bits, 0, start))
        is_kept = logic.either(self.is_nan.term, self.is_infinite.term, z3.fpIsZero(self.number))
        return ite(is_kept, self.number, z3.fpFPToFP(_NEAREST, product, sort))

    def _operate(self, operation: str, *numbers: Term) -> Term:
        """Compute exactly. In abstract mode, leave the costly operations uninterpreted."""
        if operation == "sub":
            operation, numbers = "add", (numbers[0], z3.simplify(z3.fpNeg(numbers[1])))
        while simpler := reduced(operation, *numbers):
            operation, numbers = simpler
        # Sort the operands, so that `a + b` in the source and `b + a` in the target are one term.
        if operation in _COMMUTATIVE:
            pair = sorted(map(z3.simplify, numbers[:2]), key=lambda each: each.get_id())
            numbers = (*pair, *numbers[2:])
        if (
            not self.state.is_abstract
            or operation not in _HEAVY
            or all(map(z3.is_fp_value, numbers))
        ):
            return z3.simplify(_EXACT[operation](*numbers))
        sort, is_negative = sort_of(self.type), logic.FALSE
        # The sign of a product or quotient is easy to compute, so only the magnitude is
        # uninterpreted.
        if operation in ("mul", "div", "fma"):
            is_negative = z3.Xor(*map(z3.fpIsNegative, numbers[:2]))
            numbers = (*map(z3.fpAbs, numbers[:2]), *numbers[2:])
        keys = [*map(z3.fpToIEEEBV, numbers), *([is_negative] if operation == "fma" else [])]
        bits = self.state.apply(operation, keys, self.type.bits)
        if operation in _COMMUTATIVE:  # This is symmetric, and can be any function that is.
            bits |= self.state.apply(operation, [keys[1], keys[0], *keys[2:]], self.type.bits)
        result = z3.fpBVToFP(bits, sort)
        # LLVM moves a `select` into an operand, with the identity in its other arm.
        if operation in _IDENTITIES:
            for one, other in (numbers[::-1], numbers)[: 1 + (operation != "div")]:
                result = ite(one == z3.FPVal(_IDENTITIES[operation], sort), other, result)
        if operation in ("mul", "div"):
            result = ite(is_negative, z3.fpNeg(z3.fpAbs(result)), z3.fpAbs(result))
        return ite(logic.any_of(map(z3.fpIsNaN, numbers)), z3.fpNaN(sort), result)

    def converted(self, to: FloatType) -> "Real":
        return _rounded(narrowed(self.number, sort_of(to)), to, [self], self.state)

    def equals(self, other: "Real") -> Truth:
        return Truth(z3.fpEQ(self.number, other.number))

    def __lt__(self, other: "Real") -> Truth:
        return Truth(z3.fpLT(self.number, other.number))

    def __le__(self, other: "Real") -> Truth:
        return Truth(z3.fpLEQ(self.number, other.number))


def _folded_remainder(dividend: Term, divisor: Term) -> Term | None:
    """Compute `fmod` of two constants. IEEE's remainder differs in rounding the quotient."""
    if not (z3.is_fp_value(dividend) and z3.is_fp_value(divisor)):
        return None
    modulus = z3.fpAbs(divisor)
    nearest = z3.fpRem(z3.fpAbs(dividend), modulus)
    size = ite(nearest < 0, z3.fpAdd(_NEAREST, nearest, modulus), z3.fpAbs(nearest))
    return z3.simplify(ite(z3.fpIsNegative(dividend), z3.fpNeg(size), size))


def _distributed(operate: Callable[..., Term], numbers: Sequence[Term], depth: int = 2) -> Term:
    """Push an operation into the arms of a select that has a constant arm, as LLVM folds it."""
    for index, each in enumerate(numbers if depth else ()):
        if z3.is_app_of(each, z3.Z3_OP_ITE) and any(map(z3.is_fp_value, each.children()[1:])):
            condition, *arms = each.children()
            cases = ([*numbers[:index], arm, *numbers[index + 1 :]] for arm in arms)
            return ite(condition, *(_distributed(operate, case, depth - 1) for case in cases))
    return operate(*numbers)


def from_number(number: Number, type_: FloatType, state: State) -> Real:
    width = max(number.low.bit_length(), number.high.bit_length()) + 1
    result = z3.fpSignedToFP(_NEAREST, number.bits(width), sort_of(type_))
    return Real(type_, z3.fpToIEEEBV(result), result, state)


def _rounded(number: Term, type_: FloatType, operands: Sequence[Real], state: State) -> Real:
    """Wrap an arithmetic result, and choose its bits if it is a NaN.

    The sign is arbitrary. The payload is empty, or that of a NaN operand, possibly quieted.
    """
    size = type_.precision - 1
    pick = state.choose("nan", type_.bits)
    wanted, quiet = part(pick, 0, size), constant(1 << size - 1, size)
    allowed = []
    for each in operands:
        own = each.type.precision - 1
        payload = part(joined([constant(0, size), part(each.bits, 0, own)]), own, size)
        is_taken = logic.either(
            equal(wanted, payload | quiet), both(equal(wanted, payload), wanted != 0)
        )
        allowed.append(both(each.is_nan.term, is_taken))
    if state.has_own_nans:
        allowed.append(is_own := equal(wanted, z3.BitVec(f"payload of {type_}", size) | quiet))
        state.approximate("this target's NaNs", both(z3.fpIsNaN(number), is_own, wanted != quiet))
    payload = ite(logic.any_of(allowed), wanted, quiet)
    nan = joined([payload, constant(-1, type_.exponent_bits), part(pick, type_.bits - 1, 1)])
    return Real(type_, ite(z3.fpIsNaN(number), nan, z3.fpToIEEEBV(number)), number, state)


class _Whole(Number):
    """A float truncated to an integer. It can be very wide, so it is compared as a float."""

    def __init__(self, real: Real) -> None:
        self._type, sort = real.type, sort_of(real.type)
        number = ite(real.is_nan.term, z3.fpPlusZero(sort), real.number)
        self._rounded = z3.fpRoundToIntegral(z3.RTZ(), number)
        far = 1 << 16385
        super().__init__(
            -far, far, lambda w: part(z3.fpToSBV(z3.RTZ(), number, z3.BitVecSort(w + 1)), 0, w)
        )

    def _bound(self, limit: "Number | int", rounding: Term) -> Term:
        assert isinstance(limit, int)
        return z3.fpSignedToFP(
            rounding, constant(limit, limit.bit_length() + 2), sort_of(self._type)
        )

    def __lt__(self, other: "Number | int") -> Truth:
        return Truth(z3.fpLT(self._rounded, self._bound(other, z3.RTP())))

    def __gt__(self, other: "Number | int") -> Truth:
        return Truth(z3.fpGT(self._rounded, self._bound(other, z3.RTN())))
