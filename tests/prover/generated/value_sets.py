"""Decides refinement for a pair of `narrow.py` by trying everything, with no code of irls.

A value is the set of what a use of it may get, and each use picks anew. So `undef` is {0, 1, 2, 3}
and `and undef, 1` is {0, 1}. A set that holds `POISON` is poison.
"""

import re
from functools import cache
from itertools import combinations, product

POISON, UNDEFINED = "poison", "undefined"
_NUMBERS = range(4)
_VALUES = [
    *(frozenset(each) for count in (1, 2, 3, 4) for each in combinations(_NUMBERS, count)),
    frozenset([POISON]),
]
_CONSTANTS = {str(n): frozenset([n]) for n in _NUMBERS} | {"undef": frozenset(_NUMBERS)}
_SIGNED = 0, 1, -2, -1
_OPERATIONS = {
    "add": lambda a, b: (a + b) % 4,
    "add nsw": lambda a, b: (a + b) % 4 if _SIGNED[a] + _SIGNED[b] in _SIGNED else POISON,
    "sub": lambda a, b: (a - b) % 4,
    "sub nuw": lambda a, b: a - b if a >= b else POISON,
    "mul": lambda a, b: a * b % 4,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "shl": lambda a, b: (a << b) % 4 if b < 2 else POISON,
    "udiv": lambda a, b: a // b,
    "icmp eq": lambda a, b: int(a == b),
    "icmp ult": lambda a, b: int(a < b),
}


def counterexample(pair):
    """Values of `%x` and `%y` on which the target does not refine the source, or None."""
    source, target = _steps(pair.source), _steps(pair.target)
    for x, y in product(_VALUES, repeat=2):
        if "noundef" in pair.source and (len(x) > 1 or POISON in x):
            continue
        old, new = ({*_outcomes(e, {**_CONSTANTS, "%x": x, "%y": y})} for e in (source, target))
        if UNDEFINED not in old and not all(any(_allows(a, b) for a in old) for b in new):
            return {"%x": {*x}, "%y": {*y}}
    return None


def _allows(source, target):
    return target != UNDEFINED and (POISON in source or target <= source)


def _steps(text):
    """The name, the operation and the operands of each instruction after the inputs."""
    lines = re.findall(r"^(?:(\S+) = )?([a-z ]+) i[12] (.*)", text.partition("to i2\n")[2], re.M)
    return [(name, what, rest.replace("i2 ", "").split(", ")) for name, what, rest in lines]


def _outcomes(steps, values):
    """Yield the result for each way in which the `freeze` instructions can choose."""
    (name, operation, operands), *rest = steps
    given = [values[each] for each in operands]
    if operation == "ret":
        yield given[0]
    elif operation == "udiv" and given[1] & {0, POISON}:
        yield UNDEFINED
    elif operation == "freeze":
        for choice in _NUMBERS if POISON in given[0] else given[0]:
            yield from _outcomes(rest, values | {name: frozenset([choice])})
    else:
        yield from _outcomes(rest, values | {name: _result(operation, *given)})


@cache
def _result(operation, *operands):
    def apply(first, *others):
        if operation == "select" and first != POISON:
            return others[not first]
        return POISON if POISON in (first, *others) else _OPERATIONS[operation](first, *others)

    return frozenset(apply(*each) for each in product(*operands))
