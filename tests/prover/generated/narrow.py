"""Writes pairs of straight-line functions on `i2`, which differ in how often they read a value.

The inputs are `%x` and `%y`. The second is an argument, a loaded value or the result of a call.
"""

from tests.helpers.ir import embedded_llvm
from tests.prover.generated.mutations import edited
from tests.prover.generated.pairs import Pair

_WAYS_IN = ["%wide = or i8 %z, 0", "%wide = load i8, ptr %p", "%wide = call i8 @get()"]
_OPERATIONS = ["add", "sub", "mul", "and", "or", "xor", "shl", "udiv", "add nsw", "sub nuw"]
_USE = r"(?<=[2,] )%(?:[xy]|v\d)\b"


def _use_twice(*lines):
    """Replace the first operand, `V`, of some instruction by an expression in it."""
    before = "".join(f"{each}\n" for each in lines).replace("V", r"\2")
    return r"^(%v\d = [a-z ]+|ret )i2 (%\w+)", [rf"{before}\1i2 %new"]


#: The first four change nothing unless the value is `undef`, and the fifth not even then.
_EDITS = {
    "and with itself": _use_twice("%new = and i2 V, V"),
    "add and subtract": _use_twice("%sum = add i2 V, %y", "%new = sub i2 %sum, %y"),
    "split the bits": _use_twice("%a = and i2 V, 1", "%b = and i2 V, 2", "%new = or i2 %a, %b"),
    "double by adding": (r"(?:mul i2 (\S+), 2|shl i2 (\S+), 1)$", [r"add i2 \1\2, \1\2"]),
    "freeze": _use_twice("%new = freeze i2 V"),
    "read once": (r"add i2 (\S+), \1$", [r"shl i2 \1, 1"]),
    "drop a freeze": (r"freeze i2 (\S+)", [r"add i2 \1, 0"]),
    "drop a flag": (r" ns?u?w", [""]),
    "another operand": (_USE + "(?!,.*{)", ["%x", "%y", "0", "1", "undef"]),
    "commute": (r"= (add|mul|and|or|xor) i2 (\S+), (\S+)", [r"= \1 i2 \3, \2"]),
}


def module(chance):
    values, lines = ["%x", "%y"], [chance.choice(_WAYS_IN), "%y = trunc i8 %wide to i2"]
    for index in range(chance.randint(1, 3)):
        first = values[-1] if index else chance.choice(values)
        second = chance.choice([*values, "1", "2"])
        if (kind := chance.random()) < 0.15:
            lines.append(f"%v{index} = freeze i2 {first}")
        elif kind < 0.3:
            lines.append(f"%c{index} = icmp {chance.choice(['eq', 'ult'])} i2 {first}, {second}")
            lines.append(f"%v{index} = select i1 %c{index}, i2 {first}, i2 {chance.choice(values)}")
        else:
            lines.append(f"%v{index} = {chance.choice(_OPERATIONS)} i2 {first}, {second}")
        values.append(f"%v{index}")
    header = f"define i2 @f(i2 {chance.choice(['', '', 'noundef '])}%x, i8 %z, ptr %p) {{"
    return "\n".join(["declare i8 @get()", header, *lines, f"ret i2 {values[-1]}", "}", ""])


def mutant(source, chance):
    while True:
        how = chance.choice([*_EDITS])
        target = edited(source, *_EDITS[how], chance)
        if target != source and embedded_llvm().verify(target).accepts:
            return Pair(source, target, how, is_one_module=True)
