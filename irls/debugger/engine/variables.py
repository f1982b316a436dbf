"""Values and memory as a tree, of which only what is asked for is read."""

from collections.abc import Callable
from functools import partial
from textwrap import shorten
from typing import NamedTuple

from irls.analysis.refusal import Placed
from irls.debugger.engine.pointees import Pointee, pointee
from irls.debugger.engine.pointer_uses import Clue, Field, addresses_of
from irls.debugger.engine.stored_types import StoredTypes
from irls.execute.faults import Fault
from irls.execute.machine import Machine
from irls.execute.memory.inspection import Inspector
from irls.execute.memory.objects import Allocation, Storage, describe, in_bytes, located
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.instructions import Alloca
from irls.ir.layout import UnsizedError
from irls.ir.symbol import Variable
from irls.ir.types import (
    I8,
    ArrayType,
    IntegerType,
    NamedType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from irls.ir.values import Value
from irls.syntax.names import quote
from irls.syntax.text import from_bytes

#: About how many characters a value takes on its own line. Expanding it shows the rest.
_WIDTH = 80
_WITHOUT_CONTENTS = (Storage.NONE, Storage.FUNCTION, Storage.LABEL)


class LookError(Exception):
    """The message is for the user."""


class Held(NamedTuple):
    """A value that is at hand."""

    type: Type
    datum: Datum
    clue: Clue | None = None


class Stored(NamedTuple):
    """A value in memory, which may be too large to read whole, or not be there to read."""

    type: Type
    home: Allocation
    offset: int
    #: Whether the type is our guess. The program does not state one for heap memory.
    is_guess: bool = False
    #: The field of a struct that it is, if it is one.
    field: Field | None = None


Item = Held | Stored


class Parts(NamedTuple):
    length: int
    #: Gives a part's name and the part, or else why it cannot be shown.
    at: Callable[[int], tuple[str, Item | LookError]]
    #: Whether they are elements, of which there may be millions.
    are_elements: bool = False


class Viewer:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.inspector = Inspector(machine)
        self.resolve = machine.module.types.resolve

    # Reading

    def constant(self, constant: Value) -> Held:
        try:
            return Held(constant.type, self.inspector.constant(constant))
        except Fault as fault:
            raise LookError(fault.message) from None
        except UnsizedError as error:
            raise LookError(str(error)) from None

    def contents(self, variable: Variable) -> Item:
        address = self.constant(variable.address)
        if variable.is_alias or not variable.stated_type:
            return address
        return Stored(variable.stated_type, *located(address.datum))

    def read(self, item: Item) -> Held:
        if isinstance(item, Held):
            return item
        try:
            shape = self.machine.shapes[item.type]
        except Fault as fault:
            raise LookError(fault.message) from None
        if obstacle := self._obstacle(item.home, item.offset, shape.size):
            raise LookError(obstacle)
        datum = self.inspector.load(shape, item.home, item.offset)
        is_pointer = isinstance(self.resolve(item.type), PointerType)
        return Held(item.type, datum, self._slot_of(item) if is_pointer else None)

    def _slot_of(self, pointer: Stored) -> Clue | None:
        """How the code names the place where a pointer is kept."""
        if pointer.field and (addresses := addresses_of(self.machine.module, pointer.field)):
            return Clue(addresses[0], is_slot=True)
        match pointer.home.site.at:
            case Alloca() as alloca if not pointer.offset:
                return Clue(alloca, is_slot=True)
            case Variable() as variable if not pointer.offset:
                return Clue(variable.address, is_slot=True)
        return None

    def _obstacle(self, home: Allocation, offset: int, size: int) -> str | None:
        if home.site.storage in _WITHOUT_CONTENTS:
            return "no data is at this address"
        if home.site.storage is Storage.EXTERNAL:
            return f"{home.site} is only declared"
        if home.end:
            return f"{home.site} {home.end.how}{self._on_line(home.end.at)}"
        if not 0 <= offset <= home.size - size:
            return f"out of bounds: {home.site} has {in_bytes(home.size)}"
        return None

    def target(self, pointer: Held) -> tuple[Stored, int]:
        """What it points to, and how many such lie there in a row."""
        if type(pointer.datum) is UndefOrPoison:
            raise LookError(f"the pointer is {self.text(pointer)}")
        found: Pointee = pointee(self.machine, pointer.datum, pointer.clue)
        return Stored(found.type, *located(pointer.datum), found.is_guess), found.length

    def _all_behind(self, pointer: Held) -> Stored:
        first, length = self.target(pointer)
        return first._replace(type=ArrayType(length, first.type)) if length > 1 else first

    def element(self, first: Stored, index: int) -> Stored:
        return first._replace(offset=first.offset + index * self.machine.layout.size(first.type))

    # The tree

    def parts(self, item: Item) -> Parts | None:
        try:
            return self._parts(item)
        except (LookError, UnsizedError):  # Its text says why.
            return None

    def _parts(self, item: Item) -> Parts | None:
        if isinstance(item, Stored) and self._obstacle(item.home, item.offset, 0):
            return None
        match self.resolve(item.type):
            case ArrayType(length) | VectorType(length) if length:
                return Parts(length, partial(self._numbered, item), are_elements=True)
            case StructType(fields) if fields:
                return Parts(len(fields), partial(self._numbered, item))
            case PointerType():
                behind = self._all_behind(self.read(item))
                if self._obstacle(behind.home, behind.offset, 1):
                    return None
                if self.is_aggregate(behind.type):
                    return self._parts(behind)
                return Parts(1, lambda _: ("*", behind))
        return None

    def _numbered(self, item: Item, index: int) -> tuple[str, Item | LookError]:
        try:
            return f"[{index}]", self.part(item, index)
        except LookError as error:
            return f"[{index}]", error

    def is_aggregate(self, type_: Type) -> bool:
        return isinstance(self.resolve(type_), ArrayType | StructType | VectorType)

    def part(self, item: Item, index: int) -> Item:
        """A field, element or lane. An array in memory may be indexed past its ends."""
        resolved = self.resolve(item.type)
        if isinstance(item, Stored) and isinstance(resolved, ArrayType):
            return self.element(item._replace(type=resolved.element), index)
        type_ = self.machine.module.types.element(resolved, index)
        if type_ and isinstance(item, Stored) and isinstance(resolved, StructType):
            start = self.machine.layout.field_offsets(resolved)[index]
            field = Field(item.type, index) if isinstance(item.type, NamedType) else None
            return Stored(type_, item.home, item.offset + start, item.is_guess, field)
        if type_ and 0 <= index < len(datum := self.read(item).datum):
            return Held(type_, datum[index])
        raise LookError(f"{item.type} has no part {index}")

    # Text

    def text(self, item: Item) -> str:
        """With the origin of poison, and the start of what a pointer points to."""
        try:
            if self.is_aggregate(item.type):
                return self._brief(item, _WIDTH)
            held = self.read(item)
            if type(held.datum) is UndefOrPoison:
                return self._indefinite(held)
            shown = self.machine.shapes[held.type].show(held.datum)
            is_pointer = isinstance(self.resolve(held.type), PointerType)
            return shown + self._glimpse(held) if is_pointer else shown
        except (LookError, UnsizedError) as error:
            return f"<{error}>"

    def guess_note(self, item: Item) -> str:
        """A prefix for a value whose type is a guess, unless the program stored that type there."""
        if not (isinstance(item, Stored) and item.is_guess):
            return ""
        is_readable = not self._obstacle(item.home, item.offset, 1)
        stored = StoredTypes(self.machine, item.home, item.offset)
        return _guessed(item.type) if is_readable and not stored.starts_with(item.type) else ""

    def _glimpse(self, pointer: Held) -> str:
        home, offset = located(pointer.datum)
        is_handle = home.site.at is None and not home.size  # Such as a `FILE *`.
        if home.site.storage in _WITHOUT_CONTENTS or is_handle:
            return ""
        if obstacle := self._obstacle(home, offset, 1):
            return f" <{obstacle}>"
        behind = self._all_behind(pointer)
        guess = _guessed(behind.type) if behind.is_guess else ""
        return f" → {guess}{self._brief(behind, _WIDTH)}"

    def _indefinite(self, held: Held) -> str:
        value: UndefOrPoison = held.datum
        at, reason, _ = value.origin
        state = "poison" if value.is_poison else "uninitialized"
        type_ = self.resolve(held.type)
        if isinstance(type_, IntegerType) and not value.is_poison:
            mask = (1 << type_.bits) - 1
            if value.unknown & mask != mask:
                state = f"{value.known & mask:#x} with the bits {value.unknown & mask:#x} {state}"
        line = f"line {self._line(at)}: " if at else ""
        return f"{state} ({line}{reason.removeprefix('made here: ')})"

    def _brief(self, item: Item, width: int) -> str:
        resolved = self.resolve(item.type)
        if isinstance(item, Stored) and (obstacle := self._obstacle(item.home, item.offset, 0)):
            return f"<{obstacle}>"
        if not self.is_aggregate(resolved):
            return self._scalar(item)
        if isinstance(resolved, ArrayType) and (string := self._string(item, resolved)):
            return string
        parts, shown = self._parts(item), list[str]()
        for index in range(parts.length if parts else 0):
            if width <= 0:
                shown.append("…")
                break
            shown.append(self._brief(self.part(item, index), width - 4))
            width -= len(shown[-1]) + 2
        listed = ", ".join(shown)
        if isinstance(resolved, StructType):
            return f"{{ {listed} }}" if listed else "{}"
        return f"[{listed}]" if isinstance(resolved, ArrayType) else f"<{listed}>"

    def _scalar(self, item: Item) -> str:
        if isinstance(item, Stored):
            size = self.machine.layout.store_size(item.type)
            if self._obstacle(item.home, item.offset, size):
                return "<out of bounds>"
        datum = self.read(item).datum
        if type(datum) is UndefOrPoison:
            return "poison" if datum.is_poison else "uninitialized"
        is_pointer = isinstance(self.resolve(item.type), PointerType)
        return describe(datum) if is_pointer else self.machine.shapes[item.type].show(datum)

    def _string(self, item: Item, array: ArrayType) -> str | None:
        """Only for bytes that start with text."""
        if array.element != I8:
            return None
        text = bytearray()
        for index in range(min(array.length, _WIDTH)):
            byte = self.read(self.part(item, index)).datum
            if type(byte) is UndefOrPoison:
                return None
            text.append(byte & 0xFF)
            if not byte:
                break
        words = from_bytes(bytes(text)).removesuffix("\0")
        if len(words) < min(array.length - 1, 2) or not "".join(words.split()).isprintable():
            return None
        return f"c{quote(from_bytes(bytes(text)))}{'…' if len(text) < array.length else ''}"

    def _line(self, at: Placed) -> int:
        return self.machine.module.source.position_of(at.place).line + 1

    def _on_line(self, at: Placed | None) -> str:
        return f" on line {self._line(at)}" if at else ""


def _guessed(type_: Type) -> str:
    """It goes before the value, since an editor cuts off the end of a long one."""
    return f"(guessed {shorten(str(type_), _WIDTH // 2, placeholder=' …')}) "
