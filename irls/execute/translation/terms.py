"""Python expressions with interval bounds, so that a test that cannot fail is left out."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

Bounds = tuple[int, int]
#: Wider than any integer type that is worth a fast path.
_FAR = 1 << 20000


class NotInline(Exception):
    """Raised when an instruction can have no fast path."""


class Operand(NamedTuple):
    """An instruction's operand in translated code, and what is known of it before the run."""

    #: A Python name or literal.
    code: str
    #: False only for a constant that has no undef or poison in it.
    may_be_undef_or_poison: bool = True
    #: The value of an integer constant, which the fast path folds into its expressions.
    integer: int | None = None


class Term:
    """A `Number` or a `Truth` of the rules, or any other Python expression."""

    def __init__(
        self, pool: "Terms", template: str, parts: Sequence["Term"], bounds: Bounds
    ) -> None:
        self.pool = pool
        self.template = template
        self.parts = parts
        self.low, self.high = bounds
        #: How many leading parts are always evaluated. `and`, `or` and `if` may skip the rest.
        self.eager = len(parts)
        #: The bounds that other terms are known to have when this condition is false.
        self.if_false: list[tuple[Term, Bounds]] = []

    __hash__ = object.__hash__

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    @property
    def is_truth(self) -> bool:
        return 0 <= self.low <= self.high <= 1

    def is_within(self, bounds: Bounds) -> bool:
        return bounds[0] <= self.low and self.high <= bounds[1]

    def _monotonic(self, symbol: str, apply: Callable[[int, int], int], other: "Term") -> "Term":
        corners = [apply(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return self.pool.make(f"({{}} {symbol} {{}})", (self, other), (min(corners), max(corners)))

    def __add__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        return self if other.is_within((0, 0)) else self._monotonic("+", operator.add, other)

    def __sub__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        return self if other.is_within((0, 0)) else self._monotonic("-", operator.sub, other)

    def __rsub__(self, other: int) -> "Term":
        return self.pool.lift(other) - self

    def __neg__(self) -> "Term":
        return self.pool.make("(-{})", [self], (-self.high, -self.low))

    def __mul__(self, other: "Term | int") -> "Term":
        return self._monotonic("*", operator.mul, self.pool.lift(other))

    def _shift(self, symbol: str, apply: Callable[[int, int], int], by: "Term | int") -> "Term":
        by = self.pool.lift(by)
        if not by.is_within((0, 1 << 12)):
            raise NotInline
        return self if by.high == 0 else self._monotonic(symbol, apply, by)

    def __lshift__(self, by: "Term | int") -> "Term":
        return self._shift("<<", operator.lshift, by)

    def __rshift__(self, by: "Term | int") -> "Term":
        return self._shift(">>", operator.rshift, by)

    def _bitwise(self, symbol: str, apply: Callable[[int, int], int], other: "Term") -> "Term":
        if self.is_constant and other.is_constant:
            return self.pool.lift(apply(self.low, other.low))
        ends = self.low, self.high, other.low, other.high
        span = 1 << max((~end if end < 0 else end).bit_length() for end in ends)
        bounds = -span if min(ends) < 0 else 0, span - 1
        if symbol == "&" and (highs := [each.high for each in (self, other) if each.low >= 0]):
            bounds = 0, min(highs)
        return self.pool.make(f"({{}} {symbol} {{}})", (self, other), bounds)

    def __and__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        if other.is_constant and other.low & other.low + 1 == 0 and self.is_within((0, other.low)):
            return self
        if self._is_test and other._is_test:
            return self._connect("and", other)
        return self._bitwise("&", operator.and_, other)

    def __or__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        if self.is_within((0, 0)) or other.is_within((0, 0)):
            return other if self.is_within((0, 0)) else self
        if self._is_test and other._is_test:
            either = self._connect("or", other)
            either.if_false = self.if_false + other.if_false
            return either
        return self._bitwise("|", operator.or_, other)

    def __xor__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        if self.is_truth and other.is_within((1, 1)) and not self.is_constant:
            return self.pool.test("(not {})", self)
        return self._bitwise("^", operator.xor, other)

    @property
    def _is_test(self) -> bool:
        return self.is_truth and bool(self.parts)

    def _connect(self, word: str, other: "Term") -> "Term":
        connected = self.pool.test(f"({{}} {word} {{}})", self, other)
        connected.eager = 1
        return connected

    def __lt__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        if self.high < other.low or self.low >= other.high:
            return self.pool.lift(self.high < other.low)
        less = self.pool.test("({} < {})", self, other)
        less.if_false = [(self, (other.low, _FAR)), (other, (-_FAR, self.high))]
        return less

    def __le__(self, other: "Term | int") -> "Term":
        other = self.pool.lift(other)
        if self.high <= other.low or self.low > other.high:
            return self.pool.lift(self.high <= other.low)
        at_most = self.pool.test("({} <= {})", self, other)
        at_most.if_false = [(self, (other.low + 1, _FAR)), (other, (-_FAR, self.high - 1))]
        return at_most

    def __gt__(self, other: "Term | int") -> "Term":
        return self.pool.lift(other) < self

    def __ge__(self, other: "Term | int") -> "Term":
        return self.pool.lift(other) <= self

    def __eq__(self, other: Any) -> "Term":  # type: ignore[override]
        return self._equality("==", self.pool.lift(other))

    def __ne__(self, other: Any) -> "Term":  # type: ignore[override]
        return self._equality("!=", self.pool.lift(other))

    def _equality(self, symbol: str, other: "Term") -> "Term":
        are_apart = self.high < other.low or self.low > other.high
        if are_apart or (self.is_constant and other.is_constant):
            return self.pool.lift(are_apart == (symbol == "!="))
        return self.pool.test(f"({{}} {symbol} {{}})", self, other)

    def bit_length(self) -> "Term":
        return self.pool.make("({}).bit_length()", [self], self._counts)

    def bit_count(self) -> "Term":
        return self.pool.make("({}).bit_count()", [self], self._counts)

    @property
    def _counts(self) -> Bounds:
        return 0, max(self.low.bit_length(), self.high.bit_length())


class Terms:
    """The pool of one instruction's terms.

    Building the same expression twice gives the same term.
    """

    def __init__(self) -> None:
        self._made: dict[tuple[object, ...], Term] = {}

    def make(
        self, template: str, parts: Sequence[Term] = (), bounds: Bounds = (-_FAR, _FAR)
    ) -> Term:
        if bounds[0] == bounds[1]:
            return self.lift(bounds[0])
        key = template, *map(id, parts)
        if key not in self._made:
            self._made[key] = Term(self, template, parts, bounds)
        return self._made[key]

    def test(self, template: str, *parts: Term) -> Term:
        return self.make(template, parts, (0, 1))

    def lift(self, value: Term | int) -> Term:
        if isinstance(value, Term):
            return value
        if (value,) not in self._made:
            self._made[value,] = Term(self, literal(value), (), (int(value), int(value)))
        return self._made[value,]

    def choose(self, condition: Term, if_true: Term, if_false: Term) -> Term:
        if condition.is_constant or if_true is if_false:
            return if_true if condition.low else if_false
        bounds = min(if_true.low, if_false.low), max(if_true.high, if_false.high)
        chosen = self.make("({1} if {0} else {2})", (condition, if_true, if_false), bounds)
        chosen.eager = 1
        return chosen


def literal(number: int) -> str:
    """Print an integer. A large one is in hexadecimal, since Python limits decimal digits."""
    return str(int(number)) if number.bit_length() < 128 else hex(number)


def surely_evaluated(roots: Sequence[Term]) -> set[int]:
    """The `id` of each term that is an operand of some operation, whichever way the tests go.

    Such a term needs no explicit check for undef or poison, because the operation raises.
    """
    found: set[int] = set()
    pending = list(roots)
    while pending:
        term = pending.pop()
        fresh = [part for part in term.parts[: term.eager] if id(part) not in found]
        found.update(map(id, fresh))
        pending += fresh
    return found


def statements(steps: Sequence[tuple[str, Term]]) -> Iterator[str]:
    """Fill each template with its term.

    A term that is used twice is computed once, in a temporary.
    """
    uses: dict[int, int] = {}
    pending = [term for _, term in steps]
    while pending:
        term = pending.pop()
        uses[id(term)] = uses.get(id(term), 0) + 1
        pending += term.parts if uses[id(term)] == 1 else ()
    names: dict[int, str] = {}
    lines: list[str] = []

    def code(term: Term) -> str:
        if id(term) not in names:
            text = term.template.format(*map(code, term.parts))
            if uses[id(term)] == 1 or not term.parts:
                return text
            names[id(term)] = f"t{len(names)}"
            lines.append(f"{names[id(term)]} = {text}")
        return names[id(term)]

    for template, term in steps:
        lines.append(template.format(code(term)))
    yield from lines
