"""Sizes, alignments and field offsets in bytes, as a `target datalayout` string sets them."""

from typing import NamedTuple

from irls.ir.types import (
    ArrayType,
    FloatType,
    IntegerType,
    NamedType,
    PointerType,
    StructType,
    Type,
    TypeTable,
    VectorType,
)
from irls.support.patterns import regex

#: Those of today's 64-bit and 32-bit targets, as far as they differ from LLVM's default.
LIKELY_LAYOUTS = ("i64:64-i128:128-f80:128", "p:32:32-i64:64-f80:32")

_NUMBERED = regex(r"([eEAGPifva]|p[ue]*)(\d{0,9})(?:\((.+)\))?((?::\d{1,9})*)")
#: Mangling, native widths, and the alignments of the stack and of functions.
_NOT_ABOUT_SIZES = ("m:", "n", "S", "F", "s")


class UnsizedError(Exception):
    """The type has no size that is known before run time."""


class _Pointer(NamedTuple):
    bits: int
    alignment: int
    preferred: int
    index_bits: int


class _Struct(NamedTuple):
    offsets: tuple[int, ...]
    size: int
    alignment: int


class DataLayout:
    def __init__(self, description: str, types: TypeTable, vscale: int | None = None) -> None:
        """Without a `vscale`, a scalable vector has no size."""
        self.description, self.types, self.vscale = description, types, vscale
        self._structs: dict[StructType, _Struct | None] = {}
        # LLVM's defaults, from a width in bits to an alignment in bytes.
        self._alignments = {
            "i": {8: 1, 16: 2, 32: 4, 64: 4},
            "f": {16: 2, 32: 4, 64: 8, 128: 16},
            "v": {64: 8, 128: 16},
        }
        self._preferred = {kind: table.copy() for kind, table in self._alignments.items()}
        self._preferred["i"][64] = 8
        self._pointers = {0: _Pointer(64, 8, 8, 64)}
        self._aggregate_alignment, self._aggregate_preferred = 1, 8
        self.big_endian = False
        #: The address spaces of allocas (`A`), globals (`G`) and functions (`P`).
        self.address_spaces = {"A": 0, "G": 0, "P": 0}
        self._named_spaces: dict[str, int] = {}
        #: Whether the sizes are the target's. If not, they are LLVM's defaults.
        self.is_known = bool(description)
        for item in description.split("-"):
            self._read(item)

    def _read(self, item: str) -> None:
        if (match := _NUMBERED.fullmatch(item)) is None:
            self.is_known &= item.startswith(_NOT_ABOUT_SIZES)
            return
        kind, number = match[1][0], int(match[2] or 0)
        numbers = [int(part) for part in match[4].split(":")[1:]]
        in_bytes = [max(each // 8, 1) for each in numbers]
        if match[3]:
            self._named_spaces[match[3]] = number
        if kind in ("e", "E"):
            self.big_endian = kind == "E"
        elif kind in self.address_spaces:
            self.address_spaces[kind] = number
        elif kind == "p" and len(numbers) >= 2:
            index_bits = numbers[3] if len(numbers) > 3 else numbers[0]
            preferred = max(in_bytes[1:3])
            self._pointers[number] = _Pointer(numbers[0], in_bytes[1], preferred, index_bits)
        elif kind in self._alignments and numbers:
            self._alignments[kind][number] = in_bytes[0]
            self._preferred[kind][number] = max(in_bytes)
        elif kind == "a" and numbers:
            self._aggregate_alignment, self._aggregate_preferred = in_bytes[0], max(in_bytes)

    def address_space(self, pointer: PointerType) -> int:
        if isinstance(space := pointer.address_space, int):
            return space
        return (self._named_spaces | self.address_spaces).get(space.strip('"'), 0)

    def index_bits(self, pointer: PointerType) -> int:
        """The width in which `getelementptr` computes."""
        return self._pointer(pointer).index_bits

    def length(self, vector: VectorType) -> int:
        """The number of its lanes."""
        if vector.scalable and not self.vscale:
            raise UnsizedError(f"{vector} has no fixed size")
        return vector.length * (self.vscale if vector.scalable and self.vscale else 1)

    def bits(self, type_: Type) -> int:
        match resolved := self.types.resolve(type_):
            case IntegerType() | FloatType():
                return resolved.bits
            case PointerType():
                return self._pointer(resolved).bits
            case VectorType(scalable=False):
                return self._least_bits(resolved)
            # Memory pads each multiple of the least length, so lanes with a gap have no one place.
            case VectorType() if self.vscale and self._is_dense(resolved):
                return self.vscale * self._least_bits(resolved)
            case ArrayType():
                count, element = self.flattened(resolved)
                return 8 * count * self.size(element)
            case StructType():
                return 8 * self._struct(resolved).size
        raise UnsizedError(f"{type_} has no fixed size")

    def store_size(self, type_: Type) -> int:
        """The bytes that a load or store touches."""
        return (self.bits(type_) + 7) // 8

    def size(self, type_: Type) -> int:
        """The distance between elements of an array: `sizeof`."""
        return _aligned(self.store_size(type_), self.alignment(type_))

    def alignment(self, type_: Type, is_preferred: bool = False) -> int:
        """The ABI alignment, or the preferred one, which an `alloca` gets if it states none."""
        tables = self._preferred if is_preferred else self._alignments
        match resolved := self.types.resolve(type_):
            case IntegerType(bits):
                table = tables["i"]
                return table[min((width for width in table if width >= bits), default=max(table))]
            case FloatType():
                return tables["f"].get(resolved.bits) or _natural(resolved.bits)
            case PointerType():
                pointer = self._pointer(resolved)
                return pointer.preferred if is_preferred else pointer.alignment
            case VectorType():
                bits = self._least_bits(resolved)
                return tables["v"].get(bits) or _natural(bits)
            case ArrayType():
                return self.alignment(self.flattened(resolved)[1], is_preferred)
            case StructType() if is_preferred:
                return max(self.alignment(resolved), self._aggregate_preferred)
            case StructType(packed=True):
                return 1
            case StructType():
                return max(self._struct(resolved).alignment, self._aggregate_alignment)
        raise UnsizedError(f"{type_} has no known alignment")

    def field_offsets(self, type_: Type) -> tuple[int, ...]:
        resolved = self.types.resolve(type_)
        if not isinstance(resolved, StructType):
            raise UnsizedError(f"{type_} is not a struct with known fields")
        return self._struct(resolved).offsets

    def flattened(self, type_: Type) -> tuple[int, Type]:
        """An array of arrays as a number of elements that are not arrays."""
        count, element, names = 1, type_, set()
        while isinstance(resolved := self.types.resolve(element), ArrayType):
            # Only a name can close a cycle, and hashing a deep array would take its whole depth.
            if isinstance(element, NamedType):
                if element in names:
                    raise UnsizedError(f"{type_} contains itself")
                names.add(element)
            count, element = count * resolved.length, resolved.element
        return count, element

    def _least_bits(self, vector: VectorType) -> int:
        element = self.types.resolve(vector.element)
        if not isinstance(element, IntegerType | FloatType | PointerType):
            raise UnsizedError(f"{vector} is not a valid vector")
        return vector.length * self.bits(element)

    def _is_dense(self, vector: VectorType) -> bool:
        return self._least_bits(vector) % (8 * self.alignment(vector)) == 0

    def _pointer(self, pointer: PointerType) -> _Pointer:
        return self._pointers.get(self.address_space(pointer), self._pointers[0])

    def _struct(self, struct: StructType) -> _Struct:
        if struct not in self._structs:
            self._structs[struct] = None  # Stays so if it contains itself or has no size.
            offsets, size, most = [], 0, 1
            for field in struct.fields:
                alignment = 1 if struct.packed else self.alignment(field)
                offsets.append(_aligned(size, alignment))
                size = offsets[-1] + self.size(field)
                most = max(most, alignment)
            self._structs[struct] = _Struct(tuple(offsets), _aligned(size, most), most)
        if (layout := self._structs[struct]) is None:
            raise UnsizedError(f"{struct} has no fixed size")
        return layout


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _natural(bits: int) -> int:
    return 1 << max((bits + 7) // 8 - 1, 0).bit_length()
