"""A bit that is said to be known is the same for every choice of the unknown ones."""

import operator
from itertools import product

import pytest

from irls.execute.values.known_bits import KnownBits, as_known_bits

PATTERNS = [(k, u) for k, u in product(range(8), repeat=2) if not k & u]


def choices(known, unknown):
    return [known | n for n in range(8) if n & ~unknown == 0]


@pytest.mark.parametrize(
    "name", ["and_", "or_", "xor", "add", "sub", "mul", "eq", "ne", "lt", "le", "gt", "ge"]
)
def test_it_covers_every_choice(name):
    apply = getattr(operator, name)
    for a, b in product(PATTERNS, repeat=2):
        if a[1] or b[1]:
            result = as_known_bits(
                apply(KnownBits(*a) if a[1] else a[0], KnownBits(*b) if b[1] else b[0])
            )
            actual = {apply(x, y) & ~result.unknown for x in choices(*a) for y in choices(*b)}
            assert actual == {result.known}, (a, b)


def test_a_field_that_is_masked_in_and_out_is_known():
    word = KnownBits(0, -1) & ~0b1100 | 0b0100
    assert word >> 2 & 0b11 == 1
    assert (word != 0) is True
