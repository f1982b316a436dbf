"""Picks values for inputs. Most are small or come from the text, as those pass most tests."""

import math
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from irls.execute.values.shapes import FloatShape, Scalar
from irls.ir.constants import Bytes, Constant, Float, Integer
from irls.ir.function import Function
from irls.ir.instructions import Alloca, CallBase, Gep
from irls.ir.layout import UnsizedError
from irls.ir.module import Module

#: How often an integer is below 4, below 20, from the text, below 300, negative, extreme, or any.
_MIXES = (
    (60, 25, 15, 0, 0, 0, 0),
    (20, 60, 15, 5, 0, 0, 0),
    (25, 25, 35, 8, 3, 2, 2),
    (10, 15, 20, 15, 12, 13, 15),
)
_REALS = 0.0, -0.0, 0.5, 1.0, -1.0, 0.1, 1e-3, 1e9, 1e30, 1e-40, math.inf, -math.inf, math.nan


class Style(NamedTuple):
    """How the values of one input are picked."""

    mix: tuple[int, ...]
    #: The chances that a pointer is null, and that it points into an earlier object.
    null: float
    alias: float
    #: The chance that a byte ends a string.
    end: float
    #: The chance that an instruction in a long loop gets the same input in each round.
    repeat: float = 0
    #: How often loops are meant to go round, if that is more than a few times.
    rounds: int = 0
    #: The chance that a number is the same as at its offset in another object.
    echo: float = 0


def any_style(random: Random) -> Style:
    return Style(
        random.choice(_MIXES),
        null=random.choice((0, 0.1, 0.1, 0.3)),
        alias=random.choice((0, 0, 0.05, 0.3)),
        end=random.choice((0.03, 0.1, 0.25)),
        echo=random.choice((0, 0, 0, 0.9)),
    )


def long_style(random: Random, rounds: int) -> Style:
    return Style(random.choice(_MIXES[:3]), 0.15, 0, 0, random.choice((0, 0.6, 1, 1)), rounds)


class Vocabulary:
    """The constants in some functions, and how far those reach into an object."""

    def __init__(self, functions: Iterable[tuple[Function, Module]]) -> None:
        integers, characters, reals = {0, 1}, set(b"a0 "), {0}
        self.reach = 0
        for function, module in functions:
            for op in function.instructions:
                if isinstance(op, Gep):
                    self.reach = max(self.reach, _reach(op, module))
                if isinstance(op, Gep | Alloca) or op.is_debug:
                    continue
                operands = op.arguments if isinstance(op, CallBase) else op.operands
                for part in (p for e in operands if isinstance(e, Constant) for p in e.walk()):
                    if isinstance(part, Integer):
                        integers.add(part.signed)
                    elif isinstance(part, Float):
                        reals.add(part.bits)
                for variable in map(module.variable, op.named_globals):
                    if variable and variable.spells('c"') and type(variable.initializer) is Bytes:
                        characters.update(variable.initializer.data[:64])
        self.integers, self.reals = sorted(integers), sorted(reals)
        self.characters = sorted({*characters, *(e % 256 for e in integers if -128 <= e < 256)})


def _reach(op: Gep, module: Module) -> int:
    try:
        distance = op.distance(module.layout)
    except UnsizedError:
        return 0
    return max([distance.constant, *(2 * e.stride for e in distance.terms)]) if distance else 0


def draw(shape: Scalar, style: Style, vocabulary: Vocabulary, random: Random) -> int:
    """The bits of an integer or a float."""
    if isinstance(shape, FloatShape):
        return _real(shape, style, vocabulary, random)
    if shape.width == 1:
        return random.getrandbits(1)
    if shape.width != 8:
        return _integer(shape.width, style, vocabulary, random) % (1 << shape.width)
    if random.random() < style.end:
        return 0
    is_text = random.random() < 0.4
    byte = (
        random.choice(vocabulary.characters) if is_text else _integer(8, style, vocabulary, random)
    )
    return byte % 256 or 1


def _integer(width: int, style: Style, vocabulary: Vocabulary, random: Random) -> int:
    share = random.random()
    match random.choices(range(len(style.mix)), style.mix)[0]:
        case 0:
            return int(share * 4)
        case 1:
            return int(share * 20)
        case 2:
            return random.choice(vocabulary.integers) + (share < 0.15) - (share > 0.85)
        case 3:
            return int(share * 300)
        case 4:
            return -1 - int(share**3 * 20)
        case 5:
            power = random.choice((width - 1, width - 1, width // 2, random.randrange(width)))
            return (1 << power) + int(share * 3) - 1
    return random.getrandbits(width if share < 0.6 else random.randint(1, width))


def _real(shape: FloatShape, style: Style, vocabulary: Vocabulary, random: Random) -> int:
    share, number = random.random(), float(_integer(32, style, vocabulary, random) % 2**53)
    if share < 0.15 and shape.width <= 64:
        return random.choice(vocabulary.reals) % (1 << shape.width)
    if share < 0.3 and not style.rounds:
        number = random.choice(_REALS)
    elif share < 0.7:
        number = random.uniform(-number - 1, number + 1)
    return shape.encode(shape.format.rounded(number))
