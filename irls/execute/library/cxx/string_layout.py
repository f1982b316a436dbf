"""How a `std::string` holds its characters, and grows."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.execute.library.cxx.errors import Text, throw
from irls.execute.library.cxx.records import Field, delete, new
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.values.datum import Byte
from irls.ir.types import I64

NPOS = (1 << 64) - 1
MAX_SIZE = (1 << 62) - 1
LOCAL_CAPACITY = 15


class Piece(NamedTuple):
    """A range of characters. It is read lazily, so that a length check can throw first."""

    size: int
    source: Pointer | bytes = b""
    #: If set, the piece is this character repeated, and has no source.
    fill: int | None = None

    def read(self, machine: Machine) -> Sequence[Byte] | bytes:
        if self.fill is not None:
            return self.text(machine)
        source = self.source
        return source if isinstance(source, bytes) else machine.memory.read(source, self.size)

    def text(self, machine: Machine) -> bytes:
        if isinstance(self.source, tuple):
            return machine.memory.read_bytes(self.source, self.size)
        return self.source if self.fill is None else bytes([self.fill % 256]) * self.size


def piece_of(text: bytes) -> Piece:
    return Piece(len(text), text)


class String(Text):
    #: The capacity. A short string stores its characters in these bytes instead.
    allocated = Field[int](I64, 16)

    @property
    def local(self) -> Pointer:
        return self.inner(16)

    @property
    def is_local(self) -> bool:
        return self.data == self.local

    @property
    def capacity(self) -> int:
        return LOCAL_CAPACITY if self.is_local else self.allocated

    @property
    def whole(self) -> Piece:
        return Piece(self.size, self.data)

    def place(self, index: int) -> Pointer:
        return self.machine.memory.moved(self.data, index)

    def checked(self, index: int, member: str) -> int:
        if index > self.size:
            message = f"{member}: __pos (which is {index}) > this->size() (which is {self.size})"
            throw(self.machine, "out_of_range", message.encode())
        return index

    def span(self, index: int, count: int, member: str) -> tuple[int, int]:
        return self.checked(index, f"basic_string::{member}"), min(count, self.size - index)

    def part(self, index: int, count: int, member: str) -> Piece:
        index, count = self.span(index, count, member)
        return Piece(count, self.place(index))

    def cut(self, size: int) -> None:
        self.size = size
        self.machine.memory.write(self.place(size), b"\0")

    def create(self, wanted: int, old: int) -> tuple[Pointer, int]:
        """Allocate storage for at least `wanted` characters. Return it and its capacity."""
        if wanted > MAX_SIZE:
            throw(self.machine, "length_error", b"basic_string::_M_create")
        capacity = min(2 * old, MAX_SIZE) if old < wanted < 2 * old else wanted
        return new(self.machine, capacity + 1), capacity

    def dispose(self) -> None:
        if not self.is_local:
            delete(self.machine, self.data)

    def move_to(self, data: Pointer, capacity: int) -> None:
        self.dispose()
        self.data, self.allocated = data, capacity

    def construct(self, piece: Piece) -> None:
        self.data = self.local
        if piece.size > LOCAL_CAPACITY:
            self.data, self.allocated = self.create(piece.size, 0)
        self.machine.memory.write(self.data, piece.read(self.machine))
        self.cut(piece.size)

    def take(self, other: "String") -> None:
        """Move-construct this string from `other`, and leave that empty."""
        if other.is_local:
            self.construct(other.whole)
        else:
            self.data, self.size, self.allocated = other.data, other.size, other.allocated
        other.construct(Piece(0))

    def reserve(self, wanted: int) -> None:
        if wanted > self.capacity:
            self.reallocate(*self.create(wanted, self.capacity))

    def reallocate(self, data: Pointer, capacity: int) -> None:
        self.machine.memory.copy(data, self.data, self.size + 1)
        self.move_to(data, capacity)

    def mutate(self, index: int, removed: int, piece: Piece) -> None:
        """Replace a range, moving the string to new storage. A null source leaves a gap."""
        memory, rest = self.machine.memory, self.size - index - removed
        data, capacity = self.create(index + piece.size + rest, self.capacity)
        memory.copy(data, self.data, index)
        if piece.source != NULL:
            memory.write(memory.moved(data, index), piece.read(self.machine))
        memory.copy(memory.moved(data, index + piece.size), self.place(index + removed), rest)
        self.move_to(data, capacity)

    def replace(self, index: int, removed: int, piece: Piece, member: str = "_M_replace") -> None:
        memory, old = self.machine.memory, self.size
        size = old - removed + piece.size
        if size > MAX_SIZE:
            member = member if piece.fill is None else "_M_replace_aux"
            throw(self.machine, "length_error", f"basic_string::{member}".encode())
        if size > self.capacity:
            if piece.source == NULL:
                piece.read(self.machine)  # Here a null source is a fault, which this raises.
            self.mutate(index, removed, piece)
        else:
            added, rest = piece.read(self.machine), old - index - removed
            if rest and removed != piece.size:
                memory.copy(self.place(index + piece.size), self.place(index + removed), rest)
            memory.write(self.place(index), added)
        self.cut(size)

    def append(self, piece: Piece) -> None:
        self.replace(self.size, 0, piece, "append")

    def assign(self, piece: Piece) -> None:
        self.replace(0, self.size, piece)
