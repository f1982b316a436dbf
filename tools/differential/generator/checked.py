"""Loops with run-time checks, all of which pass. `recorder.c` tells whether each still runs."""

from random import Random

from tools.differential.generator.code import Scope
from tools.differential.generator.types import INTEGERS, Array, Place, initializer

#: A check of the program's own, for `--check-function`.
OWN_CHECK = "observe"

_DECLARATIONS = f"""\
void poolregister(void *, void *, size_t), poolunregister(void *, void *);
void poolcheck(void *, const void *), poolcheckui(void *, const void *);
void poolcheckalign(void *, const void *, size_t), poolcheckalignui(void *, const void *, size_t);
void *boundscheck(void *, const void *, const void *);
void *boundscheckui(void *, const void *, const void *);
void funccheck(unsigned, void *, ...), *exactcheck(int, int, const void *), {OWN_CHECK}(u64);
"""


def checked_loops(chance: Random) -> str:
    length = chance.choice([8, 9, 16, 40])
    inputs, outputs = (Array(chance.choice(INTEGERS), length) for _ in range(2))
    given, made = Place("in", inputs), Place("out", outputs)
    # A job may not read what its loop writes, so most loops keep the two apart.
    readable = (given, made) if chance.random() < 0.2 else (given,)
    scope = Scope(chance, readable, (made,), (_check, _check, _checked_access))
    restrict = chance.choice(["restrict ", "restrict ", ""])
    parameters = f", {inputs.element} *{restrict}in, {outputs.element} *{restrict}out"
    storage = chance.choice(["static ", ""])
    return f"""{_DECLARATIONS}static void *@pool[16];

        {scope.function("@first", parameters, loop=True)}\
        {scope.function("@second", parameters, loop=chance.random() < 0.5)}\
        static u64 @run(u64 x) {{
            {storage}{inputs.element} in[{length}] = {initializer(chance, inputs)};
            {outputs.element} *out = calloc({length}, sizeof *out);
            poolregister(@pool, in, sizeof in);
            poolregister(@pool, out, {length} * sizeof *out);
            u64 sum = @first(x, in, out);
            MIX(sum, @second(sum, in, out));
            for (int i = 0; i < {length}; i++) MIX(sum, out[i]);
            poolunregister(@pool, in);
            poolunregister(@pool, out);
            free(out);
            return sum;
        }}
    """.rstrip(" ")


def _check(scope: Scope) -> str:
    chance = scope.chance
    array = chance.choice([*scope.readable, *scope.writable])
    assert isinstance(array.type, Array)
    name, length = array.text, array.type.length
    at, kind = f"({scope.index(length)})", chance.choice(["", "", "ui"])
    return chance.choice(
        [
            f"poolcheck{kind}(@pool, {name} + {at});\n",
            f"boundscheck{kind}(@pool, {name}, {name} + {at});\n",
            f"poolcheckalign{kind}(@pool, {name} + {at}, {at} * sizeof *{name});\n",
            f"funccheck(2, {scope.condition()} ? (void *)printf : (void *)poolregister, "
            "printf, poolregister);\n",
            f"{OWN_CHECK}({scope.value()});\n",
            f"exactcheck({at}, {length}, {name});\n{OWN_CHECK}({at});\n",
        ]
    )


def _checked_access(scope: Scope) -> str:
    place = scope.scalar_in(scope.writable[0])
    if scope.chance.random() < 0.2:  # A check whose result is used cannot move.
        place = Place(f"*({place.type} *)boundscheck(@pool, out, &{place.text})", place.type)
        return place.store(scope.value(1))
    checks = f"boundscheck(@pool, out, &{place.text});\npoolcheck(@pool, &{place.text});\n"
    return checks + place.store(scope.value(1))
