"""The types of the values that lie in an object now.

The interpreter keeps an aligned scalar whole, with its type (see `memory/cells.py`). That is
evidence of an object's layout, with which a guess from the code can be checked or replaced.
"""

from itertools import groupby

from irls.debugger.engine.layouts import scalar_at, struct_with, type_with
from irls.execute.machine import Machine
from irls.execute.memory.objects import BYTE, Allocation, address_of
from irls.execute.memory.packed import is_packed
from irls.execute.values.shapes import Scalar
from irls.ir.layout import DataLayout
from irls.ir.types import I8, ArrayType, NamedType, Type

#: How many bytes are examined, from the pointer on.
_WINDOW = 1024


class StoredTypes:
    def __init__(self, machine: Machine, home: Allocation, offset: int) -> None:
        self._layout, self._room = machine.layout, home.size - offset
        #: The scalars of two bytes or more, by their distance from `offset`.
        self._scalars: dict[int, Type] = {}
        #: Those that are not zero. `calloc` and `memset` leave zeros of any type.
        self._nonzero: set[int] = set()
        #: Where single bytes lie that are not zero.
        self._bytes: list[int] = []
        if offset < 0 or home.end or is_packed(home):
            return
        types = _types_by_kind(machine)
        end = offset + _WINDOW
        cells = zip(home.kinds[offset:end], home.slots[offset:end], strict=False)
        for at, (kind, datum) in enumerate(cells):
            if datum is home.site.uninitialized:
                continue
            if kind in types:
                self._scalars[at] = types[kind]
                if (address_of(datum) if isinstance(datum, tuple) else datum) != 0:
                    self._nonzero.add(at)
            elif kind == BYTE and datum != 0:
                self._bytes.append(at)

    def starts_with(self, type_: Type) -> bool:
        return self._scalars.get(0) == type_

    def fit(self, type_: Type, length: int) -> bool:
        """Whether `length` values of this type have each of the scalars in its place."""
        # A named struct may use bytes for a union or a buffer. Elsewhere they are our own filler.
        may_be_bytes = isinstance(type_, NamedType)
        end = length * self._layout.size(type_)
        for at in (each for each in self._nonzero if each < end):
            expected = scalar_at(type_, at, self._layout)
            if expected != self._scalars[at] and not (may_be_bytes and expected == I8):
                return False
        return True

    def element_type(self) -> Type | None:
        """The smallest type whose repetition explains the values. None if all are bytes."""
        if not self._scalars:
            return None
        parts, layout = self._scalars | self._byte_runs(), self._layout
        if (whole := type_with(parts, layout)) in parts.values():
            return whole
        size = next((each for each in self._periods() if _repeats(parts, each, layout)), self._room)
        return struct_with({at % size: type_ for at, type_ in parts.items()}, layout, size)

    def _byte_runs(self) -> dict[int, Type]:
        runs: dict[int, Type] = {}
        for _, group in groupby(enumerate(self._bytes), key=lambda each: each[1] - each[0]):
            start, *rest = (at for _, at in group)
            runs[start] = ArrayType(len(rest) + 1, I8) if rest else I8
        return runs

    def _periods(self) -> list[int]:
        """The sizes that an element of an array of structs could have."""
        return [size for size in range(4, max(self._scalars) + 1, 2) if self._room % size == 0]


def _repeats(parts: dict[int, Type], period: int, layout: DataLayout) -> bool:
    """Whether each part lies within a period, and the first period has it too."""
    return all(
        parts.get(at % period) == type_ and at % period + layout.size(type_) <= period
        for at, type_ in parts.items()
    )


def _types_by_kind(machine: Machine) -> dict[int, Type]:
    scalars = (each for each in list(machine.shapes.values()) if isinstance(each, Scalar))
    return {each.kind: each.type for each in scalars if each.kind}
