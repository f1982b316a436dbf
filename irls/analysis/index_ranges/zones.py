"""What is known of some integers at one point: a bound on each, and on each difference of two.

This is Miné's domain of zones, with a stride for each variable.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from irls.analysis.index_ranges.numbers import Range, Stride
from irls.ir.constants import Integer
from irls.ir.instructions import Alloca
from irls.ir.types import I64, IntegerType
from irls.ir.values import Value

ZERO = Integer(I64, 0)
_WIDEST = 128
#: Where a growing difference stops on its way up: at `a < b`, `a <= b` and `a <= b + 1`.
_ORDERS = (-1, 0, 1)


def bits_of(variable: Value) -> int:
    """0 for what no zone can hold. An alloca stands for its contents."""
    type_ = variable.allocated_type if isinstance(variable, Alloca) else variable.type
    return type_.bits if isinstance(type_, IntegerType) and type_.bits <= _WIDEST else 0


def is_integer(value: Value) -> bool:
    return not isinstance(value, Alloca) and bits_of(value) > 0


@dataclass
class Zone:
    """Its methods also take constants, and values that it does not hold and so cannot bound."""

    #: The row and column of each variable. The first is for the number zero.
    _rows: dict[Value, int]
    #: `_most[a][b]` is the most that `a - b` can be. No path through a third gives less.
    _most: list[list[int]]
    _strides: list[Stride]
    #: Whether its bounds contradict each other, so that no run gets here.
    is_empty: bool = False

    @staticmethod
    def unknown(variables: Iterable[Value]) -> "Zone":
        return Zone({}, [[0]], [Stride(0)]).renamed(dict.fromkeys(variables))

    def copy(self) -> "Zone":
        most = [row.copy() for row in self._most]
        return Zone(self._rows, most, self._strides.copy(), self.is_empty)

    @property
    def variables(self) -> Iterable[Value]:
        return self._rows

    def _find(self, value: Value | None) -> tuple[int, int] | None:
        """A row, and what to add to it."""
        if isinstance(value, Integer):
            return 0, value.signed
        return (self._rows[value], 0) if value in self._rows else None

    # Questions

    def bounds(self, value: Value) -> Range:
        if (found := self._find(value)) is None:
            return Range.whole(bits_of(value))
        row, offset = found
        return Range(offset - self._most[0][row], offset + self._most[row][0])

    def difference(self, a: Value, b: Value) -> Range:
        match self._find(a), self._find(b):
            case (i, x), (j, y):
                return Range(x - y - self._most[j][i], x - y + self._most[i][j])
        return self.bounds(a).plus(self.bounds(b).times(-1))

    def stride(self, value: Value) -> Stride:
        low, high = self.bounds(value)
        if low == high:
            return Stride(0, low)
        return self._strides[self._rows[value]] if value in self._rows else Stride()

    # Learning

    def order(self, a: Value, b: Value, most: int = 0) -> None:
        """Learn that `a - b <= most`."""
        match self._find(a), self._find(b):
            case (i, x), (j, y):
                self._tighten(i, j, most - x + y)

    def confine(self, value: Value, bounds: Range, above: Value = ZERO) -> None:
        """Learn the bounds of `value - above`."""
        self.order(value, above, bounds.high)
        self.order(above, value, -bounds.low)

    def align(self, value: Value, stride: Stride) -> None:
        if (row := self._rows.get(value)) is None:
            return
        known = self._strides[row]
        if known.step and stride.step % known.step == 0 and stride != known:
            self._strides[row] = stride
            self.confine(value, self.bounds(value))

    def _tighten(self, a: int, b: int, most: int) -> None:
        most, table = self._strides[a].minus(self._strides[b]).floor(most), self._most
        if self.is_empty or most >= table[a][b]:
            return
        if most + table[b][a] < 0:
            self.is_empty = True
            return
        onward = table[b]
        for i, row in enumerate(table):
            if (to_b := row[a] + most) < row[b]:
                table[i] = [min(old, to_b + rest) for old, rest in zip(row, onward, strict=True)]

    # New zones

    def renamed(self, sources: Mapping[Value, Value | None]) -> "Zone":
        """A zone of other variables, which take their values all at once. None is any value."""
        found = [(0, 0), *map(self._find, sources.values())]
        bounds, strides = [Range(0, 0)], [Stride(0)]
        for (variable, source), place in zip(sources.items(), found[1:], strict=True):
            bounds.append(
                self.bounds(source) if source and place else Range.whole(bits_of(variable))
            )
            strides.append(self.stride(source) if source and place else Stride())
        most = [
            [
                self._most[a[0]][b[0]] + a[1] - b[1] if a and b else high - low
                for b, (low, _) in zip(found, bounds, strict=True)
            ]
            for a, (_, high) in zip(found, bounds, strict=True)
        ]
        for i, row in enumerate(most):
            row[i] = 0
        rows = {variable: i for i, variable in enumerate(sources, 1)}
        return Zone(rows, most, strides, self.is_empty)

    def joined(self, other: "Zone") -> "Zone":
        """What holds in both. They have the same variables, in the same order."""
        if self.is_empty or other.is_empty or self == other:
            return other if self.is_empty else self
        most = [list(map(max, a, b)) for a, b in zip(self._most, other._most, strict=True)]
        return Zone(self._rows, most, list(map(Stride.joined, self._strides, other._strides)))

    def widened(self, grown: "Zone", stops: Sequence[int]) -> "Zone":
        """Move each bound that has grown on to the next of some sorted numbers, or drop it."""
        wide = Zone.unknown(self._rows)
        wide._strides = grown._strides.copy()
        below = [-each for each in reversed(stops)]
        for a, (old_row, new_row) in enumerate(zip(self._most, grown._most, strict=True)):
            for b, (old, new) in enumerate(zip(old_row, new_row, strict=True)):
                ladder = below if a == 0 else stops if b == 0 else _ORDERS
                if new <= old:
                    wide._tighten(a, b, old)
                elif (rung := bisect_left(ladder, new)) < len(ladder):
                    wide._tighten(a, b, ladder[rung])
        return wide
