"""A shape is the interpreter's view of an IR type: how to load, store and print its values."""

import math
from collections.abc import Callable, Iterator, Sequence

from irls.execute.faults import cannot_run
from irls.execute.memory.address_space import Memory
from irls.execute.memory.objects import BYTE, NULL, Allocation, describe
from irls.execute.values.datum import Datum, UndefOrPoison, joined, narrowed
from irls.execute.values.float_formats import format_of
from irls.ir.layout import DataLayout
from irls.ir.types import (
    ArrayType,
    FloatType,
    IntegerType,
    PointerType,
    SimpleType,
    StructType,
    Type,
    VectorType,
)

#: The limit on the size of one SSA value. Larger arrays can exist only in memory.
_MOST_PARTS = 1 << 20


class Shape:
    """The base class also serves for types that have no values, such as `void` and `token`."""

    #: The bytes that a load or store touches.
    size = 0

    def __init__(self, type_: Type) -> None:
        self.type = type_

    @property
    def zero(self) -> Datum:
        return None

    def filled(self, scalar: UndefOrPoison) -> Datum:
        """A value of this type in which every scalar is `scalar`."""
        return None

    def frozen(self, value: Datum) -> Datum:
        """The result of `freeze`, which chooses zero for each unknown bit."""
        return value

    def load(self, source: Allocation, offset: int) -> Datum:
        return None

    def store(self, target: Allocation, offset: int, value: Datum) -> None:
        pass

    def show(self, value: Datum) -> str:
        """Print a value as an IR constant, except that a pointer is shown as object and offset."""
        return "none"


class Scalar(Shape):
    def __init__(self, type_: Type, width: int, memory: Memory) -> None:
        super().__init__(type_)
        self.width = width
        self.size = (width + 7) // 8
        self._memory = memory
        is_cell = width in (16, 32, 64)
        self.kind = memory.cells.new_kind(self) if is_cell else BYTE if width == 8 else None

    def encode(self, value: Datum) -> int:
        raise NotImplementedError

    def decode(self, bits: int) -> Datum:
        raise NotImplementedError

    def spell(self, value: Datum) -> str:
        raise NotImplementedError

    def to_bits(self, value: Datum) -> int | UndefOrPoison:
        return value if type(value) is UndefOrPoison else self.encode(value)

    def from_bits(self, bits: int | UndefOrPoison) -> Datum:
        bits = narrowed(bits, self.width)
        return bits if isinstance(bits, UndefOrPoison) else self.decode(bits % (1 << self.width))

    @property
    def zero(self) -> Datum:
        return self.decode(0)

    def filled(self, scalar: UndefOrPoison) -> Datum:
        return scalar

    def frozen(self, value: Datum) -> Datum:
        return self.from_bits(value.known) if type(value) is UndefOrPoison else value

    def load(self, source: Allocation, offset: int) -> Datum:
        return self._memory.cells.load(self, source, offset)

    def store(self, target: Allocation, offset: int, value: Datum) -> None:
        self._memory.cells.store(self, target, offset, value)

    def show(self, value: Datum) -> str:
        return str(value) if type(value) is UndefOrPoison else self.spell(value)


class IntegerShape(Scalar):
    def encode(self, value: int) -> int:
        return value & (1 << self.width) - 1

    def decode(self, bits: int) -> Datum:
        return narrowed(bits, self.width)

    def spell(self, value: int) -> str:
        if self.width == 1:
            return "true" if value else "false"
        return str(int(value)) if value.bit_length() < 4096 else f"u0x{self.encode(value):X}"


class FloatShape(Scalar):
    def __init__(self, type_: FloatType, memory: Memory) -> None:
        self.format = format_of(type_)
        super().__init__(type_, type_.bits, memory)

    def encode(self, value: Datum) -> int:
        return self.format.encode(value)

    def decode(self, bits: int) -> Datum:
        return self.format.decode(bits)

    def spell(self, value: Datum) -> str:
        bits = self.encode(value)
        if self.width == 80:
            return f"0xK{bits:020X}"
        if self.width == 128:
            return f"0xL{bits % (1 << 64):016X}{bits >> 64:016X}"
        if not math.isfinite(value):
            return f"0x{format_of(FloatType('double')).encode(value):016X}"
        digits, e, power = repr(value).partition("e")
        return f"{digits}{'.0' if '.' not in digits else ''}{e}{power}"


class PointerShape(Scalar):
    def encode(self, value: Datum) -> int:
        return self._memory.expose(value) & (1 << self.width) - 1

    def decode(self, bits: int) -> Datum:
        return self._memory.pointer_at(bits) if bits else NULL

    def spell(self, value: Datum) -> str:
        return describe(value)


class Composite(Shape):
    """A struct or an array."""

    def __init__(self, type_: Type, size: int, parts: Sequence[Shape], offsets: Sequence[int]):
        super().__init__(type_)
        self.size = size
        self.parts = parts
        self.offsets = offsets

    @property
    def zero(self) -> Datum:
        return tuple(part.zero for part in self.parts)

    def filled(self, scalar: UndefOrPoison) -> Datum:
        return tuple(part.filled(scalar) for part in self.parts)

    def frozen(self, value: Datum) -> Datum:
        return tuple(part.frozen(each) for part, each in zip(self.parts, value, strict=True))

    def load(self, source: Allocation, offset: int) -> Datum:
        placed = zip(self.parts, self.offsets, strict=True)
        return tuple([part.load(source, offset + at) for part, at in placed])

    def store(self, target: Allocation, offset: int, value: Datum) -> None:
        for part, at, each in zip(self.parts, self.offsets, value, strict=True):
            part.store(target, offset + at, each)

    def show(self, value: Datum) -> str:
        pairs = zip(self.parts, value, strict=True)
        listed = ", ".join(f"{part.type} {part.show(each)}" for part, each in pairs)
        match self.type:
            case StructType(packed=True):
                return f"<{{ {listed} }}>"
            case StructType():
                return f"{{ {listed} }}"
        return f"<{listed}>" if isinstance(self, Vector) else f"[{listed}]"


class Vector(Composite):
    """A vector. Its lanes are packed without padding, even if they are not whole bytes."""

    def __init__(self, type_: VectorType, lane: Scalar, shapes: "Shapes") -> None:
        count, self.lane, self._shapes = type_.length, lane, shapes
        offsets = range(0, count * lane.size, lane.size)
        super().__init__(type_, (count * lane.width + 7) // 8, [lane] * count, offsets)
        self._packed = shapes.scalar(IntegerType(count * lane.width)) if lane.width % 8 else None

    def load(self, source: Allocation, offset: int) -> Datum:
        if packed := self._packed:
            return self._shapes.reinterpret(packed.load(source, offset), packed, self)
        return super().load(source, offset)

    def store(self, target: Allocation, offset: int, value: Datum) -> None:
        if packed := self._packed:
            packed.store(target, offset, self._shapes.reinterpret(value, self, packed))
        else:
            super().store(target, offset, value)


class Shapes(dict[Type, Shape]):
    def __init__(self, layout: DataLayout, memory: Memory) -> None:
        self.layout = layout
        self.memory = memory

    def __missing__(self, type_: Type) -> Shape:
        resolved = self.layout.types.resolve(type_)
        if isinstance(resolved, PointerType) and resolved.address_space:
            resolved = (
                PointerType() if self.layout.bits(resolved) == self.memory.width else resolved
            )
        self[type_] = self._shape(type_) if resolved == type_ else self[resolved]
        return self[type_]

    def scalar(self, type_: Type) -> Scalar:
        """The shape of a scalar type, or of one lane of a vector type."""
        shape = self[type_]
        assert isinstance(shape, Scalar | Vector)
        return shape.lane if isinstance(shape, Vector) else shape

    def _shape(self, type_: Type) -> Shape:
        layout, memory = self.layout, self.memory
        match type_:
            case IntegerType(bits):
                return IntegerShape(type_, bits, memory)
            case FloatType():
                return FloatShape(type_, memory)
            case PointerType():
                return PointerShape(type_, layout.bits(type_), memory)
            case VectorType(length, element, scalable=False) if length <= _MOST_PARTS:
                return Vector(type_, self.scalar(element), self)
            case ArrayType(length, element) if length <= _MOST_PARTS:
                stride = layout.size(element)
                if length * stride <= _MOST_PARTS:
                    offsets = range(0, length * stride, stride) if stride else [0] * length
                    return Composite(type_, length * stride, [self[element]] * length, offsets)
            case StructType(fields):
                parts = [self[each] for each in fields]
                return Composite(type_, layout.size(type_), parts, layout.field_offsets(type_))
            case SimpleType("void" | "token" | "metadata" | "label"):
                return Shape(type_)
        raise cannot_run(f"code with a value of the type {type_}")

    def address_cast(self, old: Shape, new: Shape) -> Callable[[Datum], Datum] | None:
        """Return a conversion between a pointer and an integer of its width, or else None."""
        if {type(old), type(new)} != {IntegerShape, PointerShape}:
            return None
        source, target = self.scalar(old.type), self.scalar(new.type)
        if source.width != target.width:
            return None
        return lambda value: target.from_bits(source.to_bits(value))

    def reinterpret(self, value: Datum, old: Shape, new: Shape) -> Datum:
        """A `bitcast`. Poison spreads to the lanes that it overlaps, and no further."""
        if old is new:
            return value
        order = -1 if self.layout.big_endian else 1
        source, target = self.scalar(old.type), self.scalar(new.type)
        width = math.gcd(source.width, target.width)
        lanes = map(source.to_bits, value[::order] if isinstance(old, Vector) else [value])
        pieces = [narrowed(bits, width, n) for bits in lanes for n in range(0, source.width, width)]
        count = target.width // width
        made = [joined(pieces[n : n + count], width) for n in range(0, len(pieces), count)]
        result = tuple(map(target.from_bits, made[::order]))
        return result if isinstance(new, Vector) else result[0]


def assembled(shape: Shape, scalar: Callable[[Scalar], Datum]) -> Datum:
    """Build a value from its scalars, in order."""
    if isinstance(shape, Composite):
        return tuple([assembled(part, scalar) for part in shape.parts])
    return scalar(shape) if isinstance(shape, Scalar) else None


def scalars_in(shape: Shape, value: Datum) -> Iterator[tuple[Scalar, Datum]]:
    if isinstance(shape, Composite):
        for part, each in zip(shape.parts, value, strict=True):
            yield from scalars_in(part, each)
    elif isinstance(shape, Scalar):
        yield shape, value
