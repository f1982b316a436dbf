"""Functions that are passed as arguments, and then called, compared, stored and passed on."""

from random import Random

from tools.differential.generator.code import Scope
from tools.differential.generator.types import Array, Place

_LEAVES = ("@leaf0", "@leaf1", "@leaf2")
_PARAMETERS = ", @action f, @action g, int fuel"


def callbacks(chance: Random) -> str:
    state = (Place("@state", Array("unsigned", 4)),)
    text = "typedef u64 (*@action)(u64);\nstatic @action @saved;\nstatic unsigned @state[4];\n\n"
    for name in _LEAVES:
        effect = chance.choice(["", f"@state[x % 4] += {chance.randrange(99)};\n"])
        value = Scope(chance, state).value()
        text += f"static u64 {name}(u64 x) {{\nu64 sum = x >> 5;\nunsigned y = x * 3;\n"
        text += f"{effect}return {value};\n}}\n\n"

    def argument(*others: str) -> str:
        return chance.choice([*_LEAVES, *others])

    def pass_on(callee: str) -> str:
        arguments = f"{argument('f', 'g', 'f', 'g')}, {argument('f', 'g', '0')}"
        arguments = arguments.replace("g,", "g ? g : f,")  # Only `g` may be null.
        return f"if (fuel) y += {callee}(sum + x, {arguments}, fuel - 1);\n"

    uses = (
        lambda scope: f"y += f({scope.value(1)});\n",
        lambda scope: f"if (g) sum += g({scope.value(1)});\n",
        lambda scope: f"MIX(sum, f == {argument('g')});\n",
        lambda scope: f"y += (g && {scope.condition()} ? g : f)(sum);\n",
        lambda scope: "@saved = f;\n",
        lambda scope: pass_on("@inner"),
    )
    text += Scope(chance, state, state, uses).function("@inner", _PARAMETERS)
    more = (*uses, lambda scope: pass_on("@inner"), lambda scope: pass_on("@outer"))
    text += Scope(chance, state, state, more).function("@outer", _PARAMETERS, loop=True)
    text += "static u64 @run(u64 x) {\nu64 sum = x;\n"
    for _ in range(chance.randint(2, 4)):
        first = argument(f"x & 1 ? {argument()} : {argument()}")
        call = f"{chance.choice(['@inner', '@outer'])}(sum, {first}, {argument('0')}, x % 2 + 1)"
        text += f"x += {call};\nMIX(sum, x);\n"
    return f"""{text}if (@saved) x = @saved(sum);
        for (int i = 0; i < 4; i++) MIX(sum, @state[i]);
        return sum + x;
    }}
    """.rstrip(" ")
