"""Evaluates the rules of `irls.semantics` on Z3 terms."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import z3

from irls.ir.instructions import CallBase, FastMath, Instruction
from irls.ir.types import FloatType, PointerType, StructType, Type, VectorType
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    NO_PROVENANCE,
    Lane,
    Lanes,
    ScalarSlot,
    scalars_of,
    undefs_of,
)
from irls.prover.smt.logic import Term, any_of, ite
from irls.prover.smt.numbers import Bits, Number, Truth, chosen, lift, term_of
from irls.prover.smt.reals import Real, from_number
from irls.semantics.rules import Meaning, stem

if TYPE_CHECKING:
    from irls.prover.symbolic.memory import Memory

#: The fast-math flags that let LLVM rewrite an expression so that its value changes.
REWRITING = FastMath.reassoc | FastMath.arcp | FastMath.contract | FastMath.afn
#: These only pick an operand or set its sign, which leaves those flags nothing to allow.
_NEVER_ROUNDED = "fneg fabs copysign minnum maxnum minimum maximum fmin fmax".split()  # noqa: SIM905


class _Address(Bits):
    def __init__(self, term: Term, provenance: Term, memory: "Memory") -> None:
        super().__init__(term)
        self.lane, self._memory = Lane(term, extra=provenance), memory

    @property
    def exposed(self) -> Number:
        return self.unsigned

    def moved(self, distance: Number | int) -> "_Address":
        return _Address(self.term + lift(distance).bits(self.width), self.lane.extra, self._memory)

    def stays_in_bounds(self, distance: Number | int) -> Truth:
        base, size = self._memory.extent(self.lane)
        offset = Number.of(z3.simplify(self.term - base), is_signed=False) + distance
        return (offset >= 0) & (offset <= Number.of(size, is_signed=False))

    def is_dereferenceable(self, size: int) -> Truth:
        return Truth(self._memory.is_dereferenceable(self.lane, size))

    def shares_object(self, other: "_Address") -> Truth:
        return Truth(logic.both(self.lane.block == other.lane.block, self.lane.block != 0))


class _SymbolicEvaluator:
    """The operations that a rule may use, for one lane of one instruction."""

    fuses_multiply_add = False

    def __init__(self, memory: "Memory", poison: Term) -> None:
        self.memory, self.state, self.layout = memory, memory.state, memory.layout
        self.poison = poison

    def poison_if(self, condition: Truth | bool, reason: str) -> None:
        self.poison = logic.either(self.poison, term_of(condition))

    def undefined_if(self, condition: Truth | bool, reason: str) -> None:
        self.state.undefined_if(term_of(condition), reason)

    def choose(self, condition: Truth, if_true: Any, if_false: Any) -> Any:
        holds = term_of(condition)
        if isinstance(if_true, Real):
            bits, number = (
                ite(holds, *(getattr(e, name) for e in (if_true, if_false)))
                for name in ("bits", "number")
            )
            return Real(if_true.type, bits, number, self.state)
        return chosen(holds, lift(if_true), lift(if_false))

    def either(self, usual: Callable[[], Real], other: Callable[[], Real]) -> Any:
        return self.choose(Truth(logic.is_set(self.state.choose("way", 1))), other(), usual())

    def assume_below(self, number: Number, limit: int) -> Number:
        return (
            lift(number.low % limit) if number.low == number.high else number.within(0, limit - 1)
        )

    def quotient(self, dividend: Number, divisor: Number | int) -> Number:
        return dividend.divided(lift(divisor), wants_remainder=False)

    def remainder(self, dividend: Number, divisor: Number | int) -> Number:
        return dividend.divided(lift(divisor), wants_remainder=True)

    def bits(self, number: Number | int, width: int) -> Bits:
        number = lift(number)
        made = Bits(number.bits(width))
        if -(1 << width - 1) <= number.low and number.high < 1 << width - 1:
            made.number = made.signed = number
        return made

    def real(self, number: Number, type_: FloatType) -> Real:
        return from_number(number, type_, self.state)

    def pointer(self, address: Number, type_: Type) -> _Address:
        term = address.bits(self.memory.initial.width)
        if address.low == address.high == 0:
            return _Address(term, NO_PROVENANCE, self.memory)
        return _Address(term, self.memory.conversions.guess(term, type_), self.memory)

    def operand(self, scalar: ScalarSlot, lane: Lane, flags: FastMath) -> object:
        match scalar.type:
            case FloatType():
                return _with_either_zero(
                    Real(scalar.type, lane.bits, lane.extra, self.state), flags
                )
            case PointerType():
                return _Address(lane.bits, lane.extra, self.memory)
        return Bits(lane.bits)

    def result(
        self, scalar: ScalarSlot, outcome: Any, flags: FastMath, operands: Sequence[object]
    ) -> Lane:
        match outcome:
            case Real():
                real = _with_either_zero(self._rewritten(outcome, flags, operands), flags)
                return Lane(real.bits, self.poison, real.number)
            case _Address():
                return outcome.lane._replace(poison=self.poison)
            case Truth() | bool():
                return Lane(logic.as_bit(term_of(outcome)), self.poison)
        number = outcome.number if isinstance(outcome, Bits) else lift(outcome)
        return Lane(number.bits(scalar.width), self.poison)

    def _rewritten(self, exact: Real, flags: FastMath, operands: Sequence[object]) -> Real:
        """Model what `flags` and `!fpmath` allow as an uninterpreted function of the operation.

        The order and the signs of the operands count only as far as they change `exact`.
        """
        words = [each.name or "" for each in flags & REWRITING]
        if self.state.at and (accuracy := self.state.at.attachments.get("!fpmath")):
            words.append(f"!fpmath {self.memory.content.node(self.memory.module.node(accuracy))}")
        if not (names := " ".join(words)) or _operation(self.state.at) in _NEVER_ROUNDED:
            return exact
        self.state.approximate(f"the rewrites that `{names}` allows")
        if not self.memory.target_rewrites:
            return exact
        lanes = (e for each in operands for e in (each if isinstance(each, tuple) else [each]))
        sizes = [z3.fpAbs(each.number) for each in lanes if isinstance(each, Real)]
        if len(sizes) > 1 and sizes[0].sort() == sizes[1].sort():
            a, b = sizes[:2]
            sizes[:2] = ite(b < a, b, a), ite(b < a, a, b)
        other = self.state.apply(
            f"{names} {_operation(self.state.at)}", [exact.number, *sizes], exact.type.bits
        )
        return self.choose(exact.is_nan, exact, Real(exact.type, other, None, self.state))  # type: ignore[no-any-return]


def _operation(op: Instruction | None) -> str:
    """Name what an instruction computes, alike for `fadd` and `fsub`, or `floorf` and `floor`."""
    if isinstance(op, CallBase):
        return (stem(op) or (op.callee_name or "")[1:]).removesuffix("f")
    return op.opcode.replace("fsub", "fadd") if op else ""


def _with_either_zero(real: Real, flags: FastMath) -> Real:
    """Under `nsz`, give a zero a nondeterministic sign."""
    if FastMath.nsz not in flags:
        return real
    zero = Real(real.type, logic.constant(0, real.type.bits), None, real.state)
    zero = zero.with_sign(real.state.choose("sign", 1))
    is_zero = z3.fpIsZero(real.number)
    bits, number = ite(is_zero, zero.bits, real.bits), ite(is_zero, zero.number, real.number)
    return Real(real.type, bits, number, real.state)


def applied(
    meaning: Meaning, values: Sequence[Lanes], memory: "Memory", flags: FastMath = FastMath.NONE
) -> Lanes:
    """Apply a rule to its operands, lane by lane, and propagate their poison and undef."""
    layout = memory.layout
    types = [layout.types.resolve(each.type) for each in meaning.operands]
    scalars = [scalars_of(each, layout) for each in types]
    results = scalars_of(meaning.type, layout)
    are_vectors = [isinstance(each, VectorType) for each in types]
    count = max(
        (len(v) for v, is_vector in zip(values, are_vectors, strict=True) if is_vector), default=1
    )
    count = len(results) if meaning.gather else 1 if meaning.is_across_lanes else count
    columns = []
    for lane in range(count):
        places = meaning.gather(lane) if meaning.gather else [(n, lane) for n in range(len(values))]
        picked = [(n, k if are_vectors[n] else 0) for n, k in places if values[n]]
        if meaning.is_across_lanes:
            picked = [(n, k) for n, value in enumerate(values) for k in range(len(value))]
        lanes = [values[n][k] for n, k in picked]
        if meaning.noundef_operand:
            lanes[0] = _worst_dividend(lanes[0])
        step = _SymbolicEvaluator(memory, any_of(each.poison for each in lanes))
        operands: list[Any] = [
            step.operand(scalars[n][k], each, flags)
            for (n, k), each in zip(picked, lanes, strict=True)
        ]
        if meaning.is_across_lanes:  # Only the last operand is a vector.
            operands = [*operands[: len(values) - 1], tuple(operands[len(values) - 1 :])]
        outcome = meaning.apply(step, *operands)
        if meaning.in_proofs:
            meaning.in_proofs(step, *operands)
        if meaning.noundef_operand is not None:
            step.state.undefined_if(lanes[meaning.noundef_operand].poison, "is given poison")
        is_pair = isinstance(layout.types.resolve(meaning.type), StructType)
        parts = zip(results[lane::count], outcome if is_pair else [outcome], strict=False)  # type: ignore[arg-type]
        made = [step.result(scalar, each, flags, operands) for scalar, each in parts]
        columns.append([each._replace(undefs=undefs_of(lanes)) for each in made])
    return tuple(each for row in zip(*columns, strict=True) for each in row)


def _worst_dividend(lane: Lane) -> Lane:
    """Treat a poison dividend as the minimum signed value, since that one can overflow."""
    width = lane.bits.size()
    return lane._replace(bits=ite(lane.poison, logic.constant(1 << width - 1, width), lane.bits))
