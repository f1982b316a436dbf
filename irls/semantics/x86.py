"""The common integer intrinsics of SSE and AVX.

Many of them mix lanes. So each rule is registered with a `gather` function, which lists the
(operand, lane) pairs that one lane of the result is computed from.
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import reduce

from irls.ir.constants import Composite
from irls.ir.instructions import CallBase
from irls.ir.types import VectorType
from irls.semantics.domain import Bits, Context, Number, clamped, signed_range, unsigned_range
from irls.semantics.rules import Rule, result_width, rule, stem

Lanes = Sequence[tuple[int, int]]
_FAMILIES = ("sse2", "ssse3", "sse41", "avx2", "avx512")
#: What may follow a name: the width of a lane, and that of the vector.
_WIDTHS = re.compile(r"(\.[bwdq])?(\.(128|256|512))?")


def _x86(names: str, gather: Callable[[CallBase, int], Lanes]) -> Callable[[Rule], Rule]:
    def of_vectors(op: CallBase, lane: int) -> Lanes:
        """Decline those of MMX, and others such as `psll.dq` that only start with these names."""
        is_vector = isinstance(op.type, VectorType) and op.type.length > 1
        is_meant = _WIDTHS.fullmatch(op.intrinsic.removeprefix(stem(op)))
        return gather(op, lane) if is_vector and is_meant else ()

    return rule(*(f"x86.{f}.{n}" for f in _FAMILIES for n in names.split()), gather=of_vectors)


def _name(op: CallBase) -> str:
    return stem(op).split(".", 2)[2]


def _same_lane(op: CallBase, lane: int) -> Lanes:
    return (0, lane), (1, lane)


def _by_count(op: CallBase, lane: int) -> Lanes:
    """All lanes shift by one count, which is the low 64 bits of the second operand."""
    return (0, lane), *((1, each) for each in range(64 // result_width(op)))


def _pairs(op: CallBase, lane: int) -> Lanes:
    return (0, 2 * lane), (1, 2 * lane), (0, 2 * lane + 1), (1, 2 * lane + 1)


def _in_halves(op: CallBase, lane: int) -> tuple[int, int]:
    """Find the operand, and the position in it, that a lane of a horizontal operation reads.

    In each 128 bits of the result, the low half comes from the first operand and the high half from
    the second.
    """
    half = 64 // result_width(op)
    return lane // half % 2, lane // (2 * half) * half + lane % half


def _neighbours(op: CallBase, lane: int) -> Lanes:
    operand, index = _in_halves(op, lane)
    return (operand, 2 * index), (operand, 2 * index + 1)


def _by_mask(op: CallBase, lane: int) -> Lanes:
    """The mask's lane and the byte that it selects. Only a constant mask is supported."""
    if not isinstance(mask := op.arguments[1], Composite) or mask.has_expression:
        return ()
    if any(str(each) == "undef" for each in mask.parts):
        return ()
    index = mask.element(lane).signed
    return (1, lane), (
        (1, lane) if index is None or index < 0 else (0, lane // 16 * 16 + index % 16)
    )


@_x86("psll psrl psra", _by_count)
@_x86("pslli psrli psrai psllv psrlv psrav", _same_lane)
def shift(op: CallBase, ctx: Context, a: Bits, *count: Bits) -> Number:
    total = reduce(operator.or_, (part.unsigned << n * part.width for n, part in enumerate(count)))
    amount = ctx.assume_below(clamped(ctx, total, (0, a.width)), a.width + 1)
    if _name(op).startswith("psll"):
        return a.number << amount
    return (a.signed if _name(op).startswith("psra") else a.unsigned) >> amount


@_x86("pavg", _same_lane)
def average(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    return a.unsigned + b.unsigned + 1 >> 1


@_x86("psign", _same_lane)
def sign(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    return ctx.choose(b.signed < 0, -a.number, ctx.choose(b.number != 0, a.number, 0))


@_x86("pmulh pmulhu pmul.hr.sw", _same_lane)
def high_product(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    if _name(op) == "pmul.hr.sw":
        return (a.signed * b.signed >> 14) + 1 >> 1
    return (a.unsigned * b.unsigned if _name(op) == "pmulhu" else a.signed * b.signed) >> a.width


@_x86("pmadd.wd pmaddw.d pmadd.ub.sw pmaddubs.w", _pairs)
def multiply_add(op: CallBase, ctx: Context, a: Bits, b: Bits, c: Bits, d: Bits) -> Number:
    if a.width == 16:
        return a.signed * b.signed + c.signed * d.signed
    return clamped(ctx, a.unsigned * b.signed + c.unsigned * d.signed, signed_range(16))


@_x86("phadd phsub phadd.sw phsub.sw", _neighbours)
def horizontal(op: CallBase, ctx: Context, a: Bits, b: Bits) -> Number:
    exact = a.signed + b.signed if _name(op).startswith("phadd") else a.signed - b.signed
    return clamped(ctx, exact, signed_range(16)) if _name(op).endswith("sw") else exact


@_x86("packsswb packssdw packuswb packusdw", lambda op, lane: [_in_halves(op, lane)])
def pack(op: CallBase, ctx: Context, a: Bits) -> Number:
    bounds = signed_range if _name(op).startswith("packss") else unsigned_range
    return clamped(ctx, a.signed, bounds(a.width // 2))


@_x86("psad.bw", lambda op, lane: [(n, 8 * lane + k) for k in range(8) for n in (0, 1)])
def distance(op: CallBase, ctx: Context, *both: Bits) -> Number:
    differences = [a.unsigned - b.unsigned for a, b in zip(both[::2], both[1::2], strict=True)]
    return reduce(operator.add, (ctx.choose(each < 0, -each, each) for each in differences))


@_x86("pshuf.b", _by_mask)
def shuffle(op: CallBase, ctx: Context, index: Bits, picked: Bits) -> Number:
    return ctx.choose(index.signed >= 0, picked.number, 0)
