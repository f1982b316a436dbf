"""Applies a rule in a function that assumes a mode for denormal numbers."""

from collections.abc import Sequence

import z3

from irls.ir.constants import Constant
from irls.ir.instructions import CallBase, FastMath, FCmp, FloatBinary, Instruction, calls_intrinsic
from irls.ir.types import FloatType, StructType, scalar
from irls.ir.values import Value
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lanes, merged
from irls.prover.smt.rules import applied
from irls.prover.symbolic.frame import Frame
from irls.semantics.denormals import Mode, Treatment, meaning_of_flush
from irls.semantics.rules import Meaning, stem

_FLUSHING = [each for each in Treatment if each.flushes]


def applied_in_mode(
    frame: Frame, meaning: Meaning, op: Instruction, operands: Sequence[Lanes], flags: FastMath
) -> Lanes:
    # These have several results, or one in the middle that could be flushed too.
    has_steps = meaning.is_across_lanes or calls_intrinsic(op, "fmuladd")
    if has_steps or isinstance(op.type, StructType):
        raise NotModelled(f"denormal modes for {op.description}")
    read = [_flushed(frame, *each, False) for each in zip(meaning.operands, operands, strict=True)]
    if _may_be_folded_away(op):
        pairs = (
            pair for each in zip(operands, read, strict=True) for pair in zip(*each, strict=True)
        )
        is_flushed = logic.any_of(logic.negated(logic.equal(a.bits, b.bits)) for a, b in pairs)
        frame.state.approximate("whether LLVM keeps an operation that flushes", is_flushed)
    return _flushed(frame, op, applied(meaning, read, frame.memory, flags), True)


def _may_be_folded_away(op: Instruction) -> bool:
    """The reference says that operands must be flushed, yet LLVM folds `x * 1.0` to `x`."""
    if isinstance(op, FloatBinary):
        return any(isinstance(each, Constant) for each in op.operands)
    return not isinstance(op, FCmp) and not (
        isinstance(op, CallBase) and stem(op) == "canonicalize"
    )


def _flushed(frame: Frame, value: Value, lanes: Lanes, is_result: bool) -> Lanes:
    mode = Mode.of(frame.attributes, value.type)
    treatment = mode.results if is_result else mode.operands

    def under(known: Treatment) -> Lanes:
        return applied(meaning_of_flush(value, known, is_result), [lanes], frame.memory)

    if treatment is not Treatment.DYNAMIC:
        return under(treatment) if treatment.flushes else lanes
    # The environment is an input. Only a `strictfp` function may change it.
    is_own = (
        scalar(value.type) == FloatType("float") and '"denormal-fp-math-f32"' in frame.attributes
    )
    setting = z3.BitVec(f"denormal mode {is_result} {is_own}", 2)
    cases = [(setting == n, under(each)) for n, each in enumerate(_FLUSHING, 1)]
    return merged([*cases, (logic.TRUE, lanes)])
