"""Bounds on an integer, from its definition and from the branches on the way to its use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ir.function import Block, Function, Instruction
from irls.ir.gep import signed
from irls.ir.operation import Operand
from irls.ir.types import IntegerType

# An index that takes more steps than this to bound is as good as unbounded.
_MAX_VALUES = 64
_MAX_DOMINATORS = 64
_MAX_CONDITIONS = 16

_SWAPPED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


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

    name: str
    low: int
    high: int


def range_at(operand: Operand, user: Instruction) -> Range:
    """What the operand can be, unless it is poison, whenever `user` runs."""
    return _Search(user.function).range(operand, user.block)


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

    def range(self, operand: Operand, block: Block, successor: Block | None = None) -> Range:
        """In a block, or on its edge to a successor."""
        bits = self._bits(operand)
        if operand.integer is not None:
            return Range(signed(operand.integer, bits), signed(operand.integer, bits))
        known = _whole(bits)
        self._budget -= 1
        if self._budget < 0:
            return known
        if definition := self._function.instruction(operand):
            known = self._defined(definition, block) or known
        for fact in self._facts(block, successor):
            if fact.name == operand.name:
                known = _narrowed(known, fact, bits)
        return known

    def _bits(self, operand: Operand) -> int:
        type_ = self._function.types.resolve(operand.type)
        return type_.bits if isinstance(type_, IntegerType) else 64

    def _defined(self, definition: Instruction, block: Block) -> Range | None:
        op = definition.op
        if not isinstance(definition.type, IntegerType):
            return None
        whole = _whole(definition.type.bits)
        if op.opcode == "phi":
            return self._phi(definition, whole)
        name = (op.callee_name or "").removeprefix("@llvm.").partition(".")[0]
        is_intrinsic = (op.callee_name or "").startswith("@llvm.")
        opcode, operands = (name, op.arguments) if is_intrinsic else (op.opcode, op.operands)
        if opcode not in _UNDERSTOOD or not operands:
            return None
        ranges = [self.range(each, block) for each in operands[opcode == "select" :]]
        result = _result(opcode, ranges[0], ranges[-1], self._bits(operands[0]))
        if result and "nsw" in op.flags:
            result = result.within(whole)
        return result if result and whole.contains(result) and result.low <= result.high else None

    def _phi(self, phi: Instruction, whole: Range) -> Range:
        if phi in self._assumed:
            return self._assumed[phi]
        self._assumed[phi] = bounds = self._induction(phi, whole)
        ranges = [
            self.range(value, source, phi.block)
            for value, target in phi.op.incoming
            if (source := self._function.block(target))
        ]
        del self._assumed[phi]
        return _union(ranges).within(bounds) if ranges else whole

    def _induction(self, phi: Instruction, whole: Range) -> Range:
        """The bounds of a counter that starts at a constant and moves by a constant."""
        entries = sorted(phi.op.incoming, key=lambda entry: entry[0].integer is None)
        if len(entries) != 2 or entries[0][0].integer is None:
            return whole
        (first, _), (following, target) = entries
        step, latch = self._function.instruction(following), self._function.block(target)
        if not (step and latch and step.opcode == "add" and step.operands[0].name == phi.name):
            return whole
        bits = self._bits(first)
        start, by = (signed(each.integer or 0, bits) for each in (first, step.operands[1]))
        if by == 0:
            return whole
        for name, low, high in self._facts(latch, phi.block):
            if name == phi.name and high - low == (1 << bits) - 2:  # All values but one.
                last = signed(low - 1, bits)
                if (last - start) % by == 0 and (last - start) // by >= 0:
                    return Range(min(start, last), max(start, last))
        if "nsw" not in step.op.flags:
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
        if branch is None or branch.opcode != "br" or not branch.operands:
            return
        taken = [each.name == target.name for each in branch.op.targets]
        pending = [] if all(taken) else [branch.operands[0]]
        for _ in range(_MAX_CONDITIONS):
            if not pending:
                return
            condition = self._function.instruction(pending.pop())
            if condition and condition.opcode == "icmp":
                yield from self._facts_of(condition, taken[0])
            elif condition:
                pending += _implied(condition, taken[0])

    def _facts_of(self, compare: Instruction, holds: bool) -> Iterator[_Fact]:
        predicate = compare.op.predicate or ""
        relation = predicate[-2:] if holds else _NEGATED[predicate[-2:]]
        left, right = compare.operands
        for value, bound, how in ((left, right, relation), (right, left, _SWAPPED[relation])):
            if value.name and bound.integer is not None:
                low, high = _satisfying(how, predicate[0] == "u", bound.integer, self._bits(bound))
                yield _Fact(value.name, low, high)
                # An optimiser tests both ends of a range at once, as `x + c` against one bound.
                if (total := self._function.instruction(value)) and total.opcode == "add":
                    name, by = total.operands[0].name, total.operands[1].integer
                    if name and by is not None:
                        yield _Fact(name, low - by, high - by)


def _implied(condition: Instruction, holds: bool) -> Sequence[Operand]:
    """The conditions that must have the same value: the parts of a true `and` or a false `or`."""
    operands = condition.operands
    if condition.opcode == ("and" if holds else "or"):
        return operands
    if condition.opcode == "select":
        first, if_true, if_false = operands
        second, otherwise = (if_true, if_false) if holds else (if_false, if_true)
        if otherwise.integer == int(not holds):
            return [first, second]
    return []


def _satisfying(relation: str, is_unsigned: bool, bound: int, bits: int) -> tuple[int, int]:
    """The first and the last of the values that compare so with the bound."""
    least, most = (0, (1 << bits) - 1) if is_unsigned else _whole(bits)
    bound = bound % (1 << bits) if is_unsigned else signed(bound, bits)
    match relation:
        case "eq":
            return bound, bound
        case "ne":
            return bound + 1, bound - 1 + (1 << bits)
        case "lt" | "le":
            return least, bound - (relation == "lt")
    return bound + (relation == "gt"), most


def _narrowed(known: Range, fact: _Fact, bits: int) -> Range:
    low = signed(fact.low, bits)
    starts = (low, low - (1 << bits))  # The second is for the part that has wrapped around.
    parts = [known.within(Range(start, start + fact.high - fact.low)) for start in starts]
    return _union([each for each in parts if each.low <= each.high] or [known])


_UNDERSTOOD = frozenset(
    {"sext", "zext", "trunc", "select", "add", "sub", "mul", "shl", "lshr", "and", "urem", "srem"}
    | {"ashr", "or", "xor", "udiv", "sdiv", "umin", "smin", "smax"}
)


def _result(opcode: str, a: Range, b: Range, bits: int) -> Range | None:
    """As if nothing wrapped. `bits` is the width of the first operand."""
    unsigned = a if a.low >= 0 else Range(0, (1 << bits) - 1)
    is_shift = b.low == b.high and 0 <= b.low < bits
    match opcode:
        case "sext" | "trunc":
            return a
        case "zext":
            return unsigned
        case "select":
            return _union([a, b])
        case "add":
            return Range(a.low + b.low, a.high + b.high)
        case "sub":
            return Range(a.low - b.high, a.high - b.low)
        case "mul":
            products = [x * y for x in a for y in b]
            return Range(min(products), max(products))
        case "shl" if is_shift:
            return Range(a.low << b.low, a.high << b.low)
        case "lshr" if is_shift:
            return Range(unsigned.low >> b.low, unsigned.high >> b.low)
        case "ashr" if is_shift:
            return Range(a.low >> b.low, a.high >> b.low)
        case "udiv" | "sdiv" if b.low > 0 and (opcode == "udiv" or a.low >= 0):
            return Range(unsigned.low // b.high, unsigned.high // b.low)
        case "or" | "xor" if a.low >= 0 and b.low >= 0:
            return Range(0, min((1 << max(a.high, b.high).bit_length()) - 1, a.high + b.high))
        case "and" | "umin" if a.low >= 0 or b.low >= 0:
            return Range(0, min(each.high for each in (a, b) if each.low >= 0))
        case "urem" if b.low > 0:
            return Range(0, b.high - 1)
        case "srem" if b.low > 0:
            return Range(0 if a.low >= 0 else 1 - b.high, b.high - 1)
        case "smin":
            return Range(min(a.low, b.low), min(a.high, b.high))
        case "smax":
            return Range(max(a.low, b.low), max(a.high, b.high))
    return None
