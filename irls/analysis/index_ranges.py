"""Bounds on an integer, from its definition and from the branches on the way to its use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Add,
    And,
    AShr,
    Br,
    Call,
    ICmp,
    Instruction,
    IntegerBinary,
    IntPredicate,
    LShr,
    Mul,
    Or,
    Phi,
    SDiv,
    Select,
    SExt,
    Shl,
    SRem,
    Sub,
    Trunc,
    UDiv,
    URem,
    Wrapping,
    Xor,
    ZExt,
)
from irls.ir.types import IntegerType, signed
from irls.ir.values import Value

# An index that takes more steps than this to bound is as good as unbounded.
_MAX_VALUES = 64
_MAX_DOMINATORS = 64
_MAX_CONDITIONS = 16


class Range(NamedTuple):
    """Signed, with both ends included."""

    low: int
    high: int

    def within(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high))

    def contains(self, other: "Range") -> bool:
        return self.low <= other.low and other.high <= self.high


class _Fact(NamedTuple):
    """What a branch has established: that a value is in a range, which may wrap around."""

    value: Value
    low: int
    high: int


def range_at(value: Value, user: Instruction) -> Range:
    """What the value can be, unless it is poison, whenever `user` runs."""
    return _Search(user.function).range(value, user.block)


def _whole(bits: int) -> Range:
    return Range(-(1 << bits - 1), (1 << bits - 1) - 1)


def _union(ranges: list[Range]) -> Range:
    return Range(min(each.low for each in ranges), max(each.high for each in ranges))


class _Search:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._budget = _MAX_VALUES
        #: What holds of the phis that are being looked at, without looking at their inputs.
        self._assumed: dict[Instruction, Range] = {}

    def range(self, value: Value, block: Block, successor: Block | None = None) -> Range:
        """In a block, or on its edge to a successor."""
        if value.signed is not None:
            return Range(value.signed, value.signed)
        bits = self._bits(value)
        known = _whole(bits)
        self._budget -= 1
        if self._budget < 0:
            return known
        if isinstance(value, Instruction):
            known = self._defined(value, block) or known
        for fact in self._facts(block, successor):
            if fact.value == value:
                known = _narrowed(known, fact, bits)
        return known

    def _bits(self, value: Value) -> int:
        type_ = self._function.types.resolve(value.type)
        return type_.bits if isinstance(type_, IntegerType) else 64

    def _defined(self, definition: Instruction, block: Block) -> Range | None:
        if not isinstance(definition.type, IntegerType):
            return None
        whole = _whole(definition.type.bits)
        match definition:
            case Phi():
                return self._phi(definition, whole)
            case SExt(source=source) | Trunc(source=source):
                result: Range | None = self.range(source, block)
            case ZExt(source=source):
                result = _unsigned(self.range(source, block), self._bits(source))
            case Select(if_true=one, if_false=other):
                result = _union([self.range(one, block), self.range(other, block)])
            case IntegerBinary(lhs=lhs, rhs=rhs):
                a, b = self.range(lhs, block), self.range(rhs, block)
                result = _of_binary(definition, a, b, definition.type.bits)
            case Call(arguments=[lhs, rhs]) if definition.intrinsic.startswith(_EXTREMES):
                a, b = self.range(lhs, block), self.range(rhs, block)
                result = _of_extreme(definition.intrinsic, a, b)
            case _:
                return None
        if result and isinstance(definition, Wrapping | Trunc) and definition.nsw:
            result = result.within(whole)
        return result if result and whole.contains(result) and result.low <= result.high else None

    def _phi(self, phi: Phi, whole: Range) -> Range:
        if phi in self._assumed:
            return self._assumed[phi]
        self._assumed[phi] = bounds = self._induction(phi, whole)
        ranges = [self.range(value, source, phi.block) for value, source in phi.incoming]
        del self._assumed[phi]
        return _union(ranges).within(bounds) if ranges else whole

    def _induction(self, phi: Phi, whole: Range) -> Range:
        """The bounds of a counter that starts at a constant and moves by a constant."""
        match sorted(phi.incoming, key=lambda entry: entry[0].signed is None):
            case [(Value(signed=int(start)), _), (Add() as step, latch)] if step.lhs is phi:
                by, bits = step.rhs.signed, self._bits(phi)
            case _:
                return whole
        if not by:
            return whole
        for value, low, high in self._facts(latch, phi.block):
            if value is phi and high - low == (1 << bits) - 2:  # All values but one.
                last = signed(low - 1, bits)
                if (last - start) % by == 0 and (last - start) // by >= 0:
                    return Range(min(start, last), max(start, last))
        if not step.nsw:
            return whole
        return Range(start, whole.high) if by > 0 else Range(whole.low, start)

    def _facts(self, block: Block, successor: Block | None) -> Iterator[_Fact]:
        if successor:
            yield from self._facts_on_edge(block, successor)
        predecessors = control_flow(self._function).predecessors
        immediate = dominators(self._function).immediate
        for _ in range(_MAX_DOMINATORS):
            if block not in immediate:
                return
            if len(predecessors[block]) == 1:
                yield from self._facts_on_edge(predecessors[block][0], block)
            block = immediate[block]

    def _facts_on_edge(self, source: Block, target: Block) -> Iterator[_Fact]:
        branch = source.terminator
        if not isinstance(branch, Br) or not branch.condition or branch.if_true is branch.if_false:
            return
        holds, pending = target is branch.if_true, [branch.condition]
        for _ in range(_MAX_CONDITIONS):
            if not pending:
                return
            if isinstance(condition := pending.pop(), ICmp):
                yield from self._facts_of(condition, holds)
            else:
                pending += _implied(condition, holds)

    def _facts_of(self, compare: ICmp, holds: bool) -> Iterator[_Fact]:
        predicate = compare.predicate if holds else compare.predicate.negated
        left, right = compare.lhs, compare.rhs
        for value, bound, how in ((left, right, predicate), (right, left, predicate.swapped)):
            if value.is_local and bound.signed is not None:
                low, high = _satisfying(how, bound.signed, self._bits(bound))
                yield _Fact(value, low, high)
                # An optimiser tests both ends of a range at once, as `x + c` against one bound.
                if isinstance(value, Add) and (by := value.rhs.signed) is not None:
                    yield _Fact(value.lhs, low - by, high - by)


def _implied(condition: Value, holds: bool) -> Sequence[Value]:
    """The conditions that must have the same value: the parts of a true `and` or a false `or`."""
    match condition, holds:
        case (And(lhs=first, rhs=second), True) | (Or(lhs=first, rhs=second), False):
            return first, second
        case Select(condition=first, if_true=second, if_false=Value(unsigned=0)), True:
            return first, second
        case Select(condition=first, if_true=Value(unsigned=1), if_false=second), False:
            return first, second
    return ()


def _satisfying(predicate: IntPredicate, bound: int, bits: int) -> tuple[int, int]:
    """The first and the last of the values that compare so with the bound."""
    least, most = (0, (1 << bits) - 1) if predicate.is_unsigned else _whole(bits)
    bound = bound % (1 << bits) if predicate.is_unsigned else bound
    match predicate:
        case IntPredicate.EQ:
            return bound, bound
        case IntPredicate.NE:
            return bound + 1, bound - 1 + (1 << bits)
        case IntPredicate.ULT | IntPredicate.SLT:
            return least, bound - 1
        case IntPredicate.ULE | IntPredicate.SLE:
            return least, bound
        case IntPredicate.UGT | IntPredicate.SGT:
            return bound + 1, most
    return bound, most


def _narrowed(known: Range, fact: _Fact, bits: int) -> Range:
    low = signed(fact.low, bits)
    starts = (low, low - (1 << bits))  # The second is for the part that has wrapped around.
    parts = [known.within(Range(start, start + fact.high - fact.low)) for start in starts]
    return _union([each for each in parts if each.low <= each.high] or [known])


def _unsigned(a: Range, bits: int) -> Range:
    return a if a.low >= 0 else Range(0, (1 << bits) - 1)


def _of_binary(operation: IntegerBinary, a: Range, b: Range, bits: int) -> Range | None:
    """As if nothing wrapped."""
    unsigned = _unsigned(a, bits)
    is_shift = b.low == b.high and 0 <= b.low < bits
    match operation:
        case Add():
            return Range(a.low + b.low, a.high + b.high)
        case Sub():
            return Range(a.low - b.high, a.high - b.low)
        case Mul():
            products = [x * y for x in a for y in b]
            return Range(min(products), max(products))
        case Shl() if is_shift:
            return Range(a.low << b.low, a.high << b.low)
        case LShr() if is_shift:
            return Range(unsigned.low >> b.low, unsigned.high >> b.low)
        case AShr() if is_shift:
            return Range(a.low >> b.low, a.high >> b.low)
        case UDiv() | SDiv() if b.low > 0 and (isinstance(operation, UDiv) or a.low >= 0):
            return Range(unsigned.low // b.high, unsigned.high // b.low)
        case Or() | Xor() if a.low >= 0 and b.low >= 0:
            return Range(0, min((1 << max(a.high, b.high).bit_length()) - 1, a.high + b.high))
        case And():
            return _at_most_either(a, b)
        case URem() if b.low > 0:
            return Range(0, b.high - 1)
        case SRem() if b.low > 0:
            return Range(0 if a.low >= 0 else 1 - b.high, b.high - 1)
    return None


_EXTREMES = ("umin.", "smin.", "smax.")


def _of_extreme(intrinsic: str, a: Range, b: Range) -> Range | None:
    if intrinsic.startswith("umin."):
        return _at_most_either(a, b)
    pick = min if intrinsic.startswith("smin.") else max
    return Range(pick(a.low, b.low), pick(a.high, b.high))


def _at_most_either(a: Range, b: Range) -> Range | None:
    """Of a value that, without a sign, is no greater than either."""
    highs = [each.high for each in (a, b) if each.low >= 0]
    return Range(0, min(highs)) if highs else None
