"""Constant propagation for the lints. The interpreter's rules compute the values.

The function must have passed `check_operands`, because the rules assume well-typed operands.
"""

from typing import NamedTuple

from irls.execute.concrete import Concrete
from irls.execute.faults import Fault, Remark
from irls.execute.memory.address_space import Memory
from irls.execute.operations import operation
from irls.execute.values.datum import Datum, UndefOrPoison, poison, undef_or_poison_parts
from irls.execute.values.shapes import Composite, Scalar, Shapes
from irls.ir import constants
from irls.ir.instructions import (
    Alloca,
    And,
    BitCast,
    CallBase,
    Computation,
    ExtractValue,
    Freeze,
    Gep,
    ICmp,
    InsertValue,
    Instruction,
    IntToPtr,
    Load,
    Mul,
    Phi,
    Select,
    ShuffleVector,
    Store,
    Sub,
    Xor,
)
from irls.ir.layout import DataLayout
from irls.ir.types import FloatType, IntegerType, PointerType, VectorType, scalar
from irls.ir.values import Value
from irls.verify.lints.value_prefilter import LOOK_BACK

#: Values of more bits than this are treated as unknown, since they are slow to compute with.
_WIDEST = 1 << 14


class BaseAndOffset(NamedTuple):
    """A pointer, as the value that it is derived from and an offset in bytes."""

    base: Value
    #: None if it is not constant.
    offset: int | None


class Known:
    """The values that are known so far. Call `learn` on each instruction after its dominators."""

    def __init__(self, layout: DataLayout) -> None:
        self.layout = layout
        self._concrete = Concrete(Shapes(layout, Memory(layout)))
        self._same: dict[Value, Value] = {}
        self._values: dict[Value, Datum] = {}
        self._pointers: dict[Value, BaseAndOffset] = {}

    def learn(self, op: Instruction) -> None:
        if (same := self._copied(op)) is not None and same.type == op.type:
            self._same[op] = self.source(same)
        elif isinstance(op, Gep):
            self._pointers[op] = self._through_gep(op)
        elif isinstance(op, Computation) and (result := self._result(op)) is not None:
            self._values[op] = result

    def source(self, value: Value) -> Value:
        """The value that `value` is a copy of, or `value` itself."""
        return self._same.get(value, value)

    def value(self, value: Value, at: Instruction) -> Datum:
        """The value of a number or a vector of numbers, or None if it is not known."""
        value = self.source(value)
        if value.is_local or not self._is_numeric(value):
            return self._values.get(value)
        return self._constant(value, at)

    def number(self, value: Value, at: Instruction) -> int | None:
        """The signed value of an integer, or None if it is not known."""
        found = self.value(value, at)
        return found if isinstance(found, int) else None

    def base_and_offset(self, pointer: Value) -> BaseAndOffset:
        pointer = self.source(pointer)
        if not pointer.is_local and isinstance(gep := pointer.operation, Gep):
            return self._through_gep(gep)
        return self._pointers.get(pointer) or BaseAndOffset(pointer, 0)

    def address(self, pointer: Value, at: Instruction) -> Datum:
        """A pointer's value if it is null, `undef`, poison or a known integer, and else None."""
        if isinstance(pointer, constants.Null):
            return 0
        if isinstance(pointer, constants.Undef | constants.Poison):
            return _indefinite(pointer, at)
        cast = pointer.operation
        return self.value(cast.source, at) if isinstance(cast, IntToPtr) else None

    def outcome(self, op: Instruction, *operands: Datum) -> Datum | Fault:
        """The result of `op` on these operands, or its fault. None if the rules do not cover it."""
        if not all(map(self._is_numeric, [op, *op.operands])):
            return None
        if isinstance(op, ShuffleVector) and not _is_valid_mask(operands[2], len(operands[0])):
            return None
        try:
            compute = operation(op, self._concrete, op)
        except Fault:  # The interpreter does not support this instruction.
            return None
        try:
            return compute(*operands)
        except Fault as fault:
            return fault

    def zero(self, like: Value) -> Datum:
        return self._concrete.shapes[like.type].zero if self._is_numeric(like) else None

    def _is_numeric(self, value: Value) -> bool:
        type_ = self.layout.types.resolve(value.type)
        lane, count = scalar(type_), type_.length if isinstance(type_, VectorType) else 1
        if isinstance(type_, VectorType) and type_.scalable:
            return False
        if isinstance(lane, FloatType) and str(lane) == "ppc_fp128":
            return False
        return isinstance(lane, IntegerType | FloatType) and 0 < count * lane.bits <= _WIDEST

    def _constant(self, constant: Value, at: Instruction) -> Datum:
        shape = self._concrete.shapes[constant.type]
        match constant:
            case constants.Integer(unsigned=bits) | constants.Float(bits=bits):
                return shape.decode(bits) if isinstance(shape, Scalar) else None
            case constants.Undef() | constants.Poison():
                return shape.filled(_indefinite(constant, at))
            case constants.Composite() if isinstance(shape, Composite):
                elements = [constant.element(n) for n in range(len(shape.parts))]
                types = self.layout.types
                lane_type = scalar(types.resolve(constant.type))
                # `check_operands` does not look inside a `splat`.
                if not all(types.same(each.type, lane_type) for each in elements):
                    return None
                lanes = [self._constant(each, at) for each in elements]
                return None if any(each is None for each in lanes) else tuple(lanes)
        return None

    def _result(self, op: Computation) -> Datum:
        operands = [self.value(each, op) for each in op.operands]
        if isinstance(op, Freeze) and not isinstance(operands[0], int):
            return None  # The interpreter picks zero, but `freeze` may give any value.
        if all(each is not None for each in operands):
            result = self.outcome(op, *operands)
            if isinstance(result, Fault):
                return None
            # Arithmetic can narrow the range of an `undef`, and the rules do not track that.
            uses_undef = not isinstance(op, ICmp) and any(map(_holds_undef, operands))
            return None if uses_undef and not isinstance(result, int) else result
        if isinstance(op, And | Mul) and any(each.unsigned == 0 for each in op.operands):
            return self.zero(op)
        if isinstance(op, Sub | Xor) and op.lhs is op.rhs:
            return self.zero(op)
        propagates = not isinstance(op, Select) and isinstance(op.type, IntegerType)
        poisons = (each for each in operands if type(each) is UndefOrPoison and each.is_poison)
        return next(poisons, None) if propagates else None

    def _through_gep(self, gep: Gep) -> BaseAndOffset:
        base, offset = self.base_and_offset(gep.base)
        if offset is None or (distance := gep.distance(self.layout)) is None:
            return BaseAndOffset(base, None)
        offset += distance.constant
        for term in distance.terms:
            if (count := self.number(term.by, gep)) is None:
                return BaseAndOffset(base, None)
            offset += count * term.stride
        # An offset of half the address space or more may wrap around, so it counts as unknown.
        return BaseAndOffset(
            base, offset if abs(offset) < 1 << self._concrete.shapes.memory.width - 1 else None
        )

    def _copied(self, op: Instruction) -> Value | None:
        """The earlier value that `op` merely passes on, if there is one."""
        match op:
            case BitCast() if isinstance(op.type, PointerType):
                return op.source
            case Phi() if len({self.source(each) for each in op.inputs}) == 1:
                return op.inputs[0]
            case Select() if (condition := self.number(op.condition, op)) is not None:
                return op.if_true if condition else op.if_false
            case ExtractValue(aggregate=InsertValue() as made) if made.indices == op.indices:
                return made.element
            case Load(is_volatile=False, ordering=None):
                return self._stored(op)
        return None

    def _stored(self, load: Load) -> Value | None:
        """The value that a recent store in the same block left at the load's address."""
        address = self.base_and_offset(load.address)
        if address.offset is None:
            return None
        earlier = load.block.instructions[max(load.index - LOOK_BACK, 0) : load.index]
        for each in reversed(earlier):
            if isinstance(each, Store) and not each.is_volatile:
                target = self.base_and_offset(each.address)
                if target == address:
                    return each.value
                bases = {target.base, address.base}
                if len(bases) == 1 or not all(isinstance(base, Alloca) for base in bases):
                    return None
            elif not isinstance(each, Computation | Alloca | Load) and not (
                isinstance(each, CallBase) and each.is_debug
            ):
                return None
        return None


def _is_valid_mask(mask: Datum, lanes: int) -> bool:
    """Whether each index names a lane of the two vectors. `check_operands` leaves that to LLVM."""
    return all(0 <= each < 2 * lanes for each in mask if isinstance(each, int))


def _holds_undef(value: Datum) -> bool:
    return any(not each.is_poison for each in undef_or_poison_parts(value))


def _indefinite(constant: Value, at: Instruction) -> UndefOrPoison:
    if isinstance(constant, constants.Poison):
        return poison(Remark(at, "it is written here as `poison`"))
    return UndefOrPoison(Remark(at, "the bits come from this `undef`"))
