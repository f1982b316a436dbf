"""What is known of a function's values before it runs. The interpreter's rules do the computing."""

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
    Store,
    Sub,
    Xor,
)
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.types import FloatType, IntegerType, PointerType, VectorType, scalar
from irls.ir.values import Value
from irls.verify.lints.value_prefilter import LOOK_BACK

_WIDEST = 1 << 14
#: Lints also see code that is ill-typed, for which the rules are not made.
_NO_ANSWER = (
    Fault,
    UnsizedError,
    AssertionError,
    AttributeError,
    TypeError,
    LookupError,
    ValueError,
)


class Pointed(NamedTuple):
    base: Value
    #: None if it is not constant.
    offset: int | None


class Known:
    """It must learn of each instruction after those that dominate it."""

    def __init__(self, layout: DataLayout) -> None:
        self.layout = layout
        self._concrete = Concrete(Shapes(layout, Memory(layout)))
        self._same: dict[Value, Value] = {}
        self._values: dict[Value, Datum] = {}
        self._pointers: dict[Value, Pointed] = {}

    def learn(self, op: Instruction) -> None:
        if (same := self._copied(op)) is not None and same.type == op.type:
            self._same[op] = self.source(same)
        elif isinstance(op, Gep):
            self._pointers[op] = self._step(op)
        elif isinstance(op, Computation) and (result := self._result(op)) is not None:
            self._values[op] = result

    def source(self, value: Value) -> Value:
        """What it is a copy of, or itself."""
        return self._same.get(value, value)

    def value(self, value: Value, at: Instruction) -> Datum:
        """None unless it is known, and is a number or a vector of numbers."""
        value = self.source(value)
        if value.is_local or not self._is_numeric(value):
            return self._values.get(value)
        try:
            return self._constant(value, at)
        except _NO_ANSWER:
            return None

    def number(self, value: Value, at: Instruction) -> int | None:
        """An integer, read as signed."""
        found = self.value(value, at)
        return found if isinstance(found, int) else None

    def pointed(self, pointer: Value) -> Pointed:
        pointer = self.source(pointer)
        if not pointer.is_local and isinstance(gep := pointer.operation, Gep):
            return self._step(gep)
        return self._pointers.get(pointer) or Pointed(pointer, 0)

    def address(self, pointer: Value, at: Instruction) -> Datum:
        """The number that a pointer is made from, or the poison or `undef` that it is."""
        if isinstance(pointer, constants.Null):
            return 0
        if isinstance(pointer, constants.Undef | constants.Poison):
            return _indefinite(pointer, at)
        cast = pointer.operation
        return self.value(cast.source, at) if isinstance(cast, IntToPtr) else None

    def outcome(self, op: Instruction, *operands: Datum) -> Datum | Fault:
        """What it makes of these operands. None if the rules cannot say."""
        if not all(map(self._is_numeric, [op, *op.operands])):
            return None
        try:
            compute = operation(op, self._concrete, op)
            try:
                return compute(*operands)
            except Fault as fault:
                return fault
        except _NO_ANSWER:
            return None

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
                lanes = [self._constant(constant.element(n), at) for n in range(len(shape.parts))]
                return None if any(each is None for each in lanes) else tuple(lanes)
        return None

    def _result(self, op: Computation) -> Datum:
        operands = [self.value(each, op) for each in op.operands]
        if isinstance(op, Freeze) and not isinstance(operands[0], int):
            return None  # A run picks zero, but any value may come.
        if all(each is not None for each in operands):
            result = self.outcome(op, *operands)
            if isinstance(result, Fault):
                return None
            # Arithmetic on `undef` may narrow its range, of which the rules keep no track.
            is_vague = not isinstance(op, ICmp) and any(map(_holds_undef, operands))
            return None if is_vague and not isinstance(result, int) else result
        if isinstance(op, And | Mul) and any(each.unsigned == 0 for each in op.operands):
            return self.zero(op)
        if isinstance(op, Sub | Xor) and op.lhs is op.rhs:
            return self.zero(op)
        spreads = not isinstance(op, Select) and isinstance(op.type, IntegerType)
        poisons = (each for each in operands if type(each) is UndefOrPoison and each.is_poison)
        return next(poisons, None) if spreads else None

    def _step(self, gep: Gep) -> Pointed:
        base, offset = self.pointed(gep.base)
        if offset is None or (distance := gep.distance(self.layout)) is None:
            return Pointed(base, None)
        offset += distance.constant
        for term in distance.terms:
            if (count := self.number(term.by, gep)) is None:
                return Pointed(base, None)
            offset += count * term.stride
        # So large an offset may wrap around the address space.
        return Pointed(
            base, offset if abs(offset) < 1 << self._concrete.shapes.memory.width - 1 else None
        )

    def _copied(self, op: Instruction) -> Value | None:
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
        address = self.pointed(load.address)
        if address.offset is None:
            return None
        earlier = load.block.instructions[max(load.index - LOOK_BACK, 0) : load.index]
        for each in reversed(earlier):
            if isinstance(each, Store) and not each.is_volatile:
                target = self.pointed(each.address)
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


def _holds_undef(value: Datum) -> bool:
    return any(not each.is_poison for each in undef_or_poison_parts(value))


def _indefinite(constant: Value, at: Instruction) -> UndefOrPoison:
    if isinstance(constant, constants.Poison):
        return poison(Remark(at, "it is written here as `poison`"))
    return UndefOrPoison(Remark(at, "the bits come from this `undef`"))
