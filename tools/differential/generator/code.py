"""Random expressions and statements.

Every expression is unsigned and has no side effect, every index has a known range, and every loop
has a counter that only the loop itself writes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from tools.differential.generator.types import Array, Place, Struct


class Counter(NamedTuple):
    """A variable that nothing in its scope writes, and that lies in `range(low, high)`."""

    name: str
    low: int
    high: int


@dataclass(frozen=True)
class Scope:
    """What code may use, beside the `u64 x`, `u64 sum` and `unsigned y` that every body has."""

    chance: Random
    readable: tuple[Place, ...] = ()
    writable: tuple[Place, ...] = ()
    #: Each makes a statement that is peculiar to a part.
    specials: tuple[Callable[["Scope"], str], ...] = ()
    counters: tuple[Counter, ...] = ()
    in_loop: bool = False

    # Functions

    def function(self, name: str, parameters: str = "", *, loop: bool = False) -> str:
        """`u64 name(u64 x, parameters)`. With `loop`, its body is one loop."""
        body = self.loop(2) if loop else self.block(2) + self.statement(2)
        return (
            f"{linkage(self.chance)}u64 {name}(u64 x{parameters}) {{\n"
            f"u64 sum = {self.chance.randrange(9)};\nunsigned y = x >> 3;\n"
            f"{body}return sum + y;\n}}\n\n"
        )

    # Expressions

    def value(self, depth: int = 2) -> str:
        chance = self.chance
        if depth == 0 or chance.random() < 0.2:
            return self._atom()
        left, right = self.value(depth - 1), self.value(depth - 1)
        operator = chance.choice("+-*^|&")
        return chance.choice(
            [
                f"({left} {operator} {right})",
                f"({left} + {right})",
                f"({left} {chance.choice(['<<', '>>'])} {chance.randrange(32)})",
                f"({left} {chance.choice('/%')} ({right} | 1))",
                f"(u64)((int)({left} & 0xfff) {chance.choice('+-*')} (short){right})",
                f"({self.condition()} ? {left} : {right})",
                # Like operations on both sides make a phi that can be folded.
                f"({self.condition()} ? {left} {operator} x : {right} {operator} x)",
            ]
        )

    def _atom(self) -> str:
        chance = self.chance
        if self.readable and chance.random() < 0.4:
            return f"(u64){self.scalar_in(chance.choice(self.readable)).text}"
        counters = [f"(unsigned){each.name}" for each in self.counters]
        return chance.choice(["x", "y", "sum", f"{chance.randrange(300)}u", *counters])

    def condition(self) -> str:
        chance, left = self.chance, self._atom()
        if chance.random() < 0.5:
            return f"({left} + x) % {chance.randint(2, 5)} {chance.choice(['==', '!='])} 0"
        cast = chance.choice(["(signed char)", "(unsigned char)", "(int)"])
        return f"{cast}{left} {chance.choice(['<', '>=', '>'])} {cast}{self._atom()}"

    def index(self, length: int) -> str:
        chance = self.chance
        fitting = [each for each in self.counters if each.high - each.low <= length]
        if fitting and chance.random() < 0.7:
            name, low, high = chance.choice(fitting)
            start = chance.randint(0, length - (high - low))
            if chance.random() < 0.2:
                return f"{start + high - 1} - {name}"
            shift = start - low
            return f"{name} {'-' if shift < 0 else '+'} {abs(shift)}" if shift else name
        variable, constant = chance.choice(["x", "y", "sum"]), chance.randrange(length)
        return chance.choice(
            [
                str(constant),
                str(constant),
                f"{variable} % {length}",
                f"{variable} & {constant}",
                f"(int)({variable} % {length - constant}) + {constant}",
                f"y % 32 < {length} ? y % 32 : {constant}",
            ]
        )

    def member_of(self, place: Place) -> Place:
        match place.type:
            case Array(element, length):
                return Place(f"{place.text}[{self.index(length)}]", element)
            case Struct(fields):
                name = self.chance.choice(list(fields))
                return Place(f"{place.text}.{name}", fields[name])
        return place

    def scalar_in(self, place: Place) -> Place:
        while not isinstance(place.type, str):
            place = self.member_of(place)
        return place

    # Statements

    def block(self, depth: int) -> str:
        return "".join(self.statement(depth) for _ in range(self.chance.randint(1, 2)))

    def statement(self, depth: int) -> str:
        chance = self.chance
        if depth and chance.random() < 0.5:
            kinds = [self.loop, self.loop, self._branch, self._switch, self._guarded]
            return chance.choice(kinds)(depth)
        if self.specials and chance.random() < 0.35:
            return chance.choice(self.specials)(self)
        if self.in_loop and chance.random() < 0.2:
            leave = chance.choice(["break", "continue", "return sum ^ y"])
            return f"if ({self.condition()}) {leave};\n"
        if self.writable and chance.random() < 0.6:
            return self.scalar_in(chance.choice(self.writable)).store(self.value())
        return chance.choice(["MIX(sum, {});\n", "y += {};\n"]).format(self.value())

    def _counter(self) -> Counter:
        low = self.chance.choice([0, 0, 0, 1, 2, -2])
        return Counter(f"i{len(self.counters)}", low, low + self.chance.choice([1, 2, 3, 4, 5, 8]))

    def loop(self, depth: int) -> str:
        chance = self.chance
        name, low, high = counter = self._counter()
        inner = replace(self, counters=(*self.counters, counter), in_loop=True)
        special = chance.choice(self.specials)(inner) if self.specials else ""
        body = special + inner.block(depth - 1)
        # A bound that the optimizer does not know keeps the loop from being unrolled.
        end = chance.choice([str(high), f"{high} - (int)(x & 1)", f"{high} - (int)(x % 3)"])
        type = chance.choice(["int", "int", "long", "short"])
        if chance.random() < 0.2:
            rest = f"{{\n{body}}} while (++{name} < {end});"
            return f"{{\n{type} {name} = {low};\ndo {rest}\n}}\n"
        head = chance.choice(
            [
                f"{name} = {low}; {name} < {end}; {name}++",
                f"{name} = {low}; {name} < {end}; {name} += {chance.randint(1, 3)}",
                f"{name} = {low}; {name} != {high}; {name}++",
                f"{name} = {end} - 1; {name} >= {low}; {name}--",
            ]
        )
        return f"for ({type} {head}) {{\n{body}}}\n"

    def _branch(self, depth: int) -> str:
        otherwise = f" else {{\n{self.block(depth - 1)}}}" if self.chance.random() < 0.6 else ""
        return f"if ({self.condition()}) {{\n{self.block(depth - 1)}}}{otherwise}\n"

    def _switch(self, depth: int) -> str:
        labels = self.chance.sample(["case 0", "case 1", "case 3", "default"], 3)
        ends = ["break;\n", "break;\n", ""]
        cases = (f"{at}:\n{self.statement(depth - 1)}{self.chance.choice(ends)}" for at in labels)
        return f"switch ({self.value(1)} % 5) {{\n{''.join(cases)}}}\n"

    def _guarded(self, depth: int) -> str:
        """An index that only a branch keeps in its range."""
        name, low, high = counter = self._counter()
        body = replace(self, counters=(*self.counters, counter)).block(depth - 1)
        test = self.chance.choice(
            [f"{name} >= {low} && {name} < {high}", f"(unsigned)({name} - {low}) < {high - low}"]
        )
        value = f"(int)({self.value(1)} % {high - low + 2}) + {low - 1}"
        return f"{{\nint {name} = {value};\nif ({test}) {{\n{body}}}\n}}\n"


def linkage(chance: Random) -> str:
    """What comes before a function's type."""
    return chance.choice(["static ", "static ", ""]) + chance.choice(
        ["__attribute__((noinline)) ", "__attribute__((noinline)) ", ""]
    )
