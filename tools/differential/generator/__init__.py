"""Random C programs of the kinds that csmith does not make.

A program is a few parts. Each spells its own names with `@`, which becomes a prefix, and defines
`u64 @run(u64 x)`. Nothing depends on an address, and nothing is undefined.
"""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from tools.differential.generator.aggregates import global_aggregates, heap_array
from tools.differential.generator.callbacks import callbacks
from tools.differential.generator.checked import checked_loops
from tools.differential.generator.linked import linked_structures


class Program(NamedTuple):
    text: str
    #: The transformations that it was written for.
    aims: list[str]


PARTS: dict[Callable[[Random], str], list[str]] = {
    global_aggregates: ["split-global"],
    heap_array: ["split-heap"],
    linked_structures: ["pool-allocate"],
    callbacks: ["specialize"],
    checked_loops: ["duplicate-loop-checks", "duplicate-block-checks"],
}

# Headers would take longer to compile than the program.
_PRELUDE = """\
typedef unsigned long long u64;
typedef __SIZE_TYPE__ size_t;
int printf(const char *, ...);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
void *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);
void *aligned_alloc(size_t, size_t);
char *strdup(const char *), *strndup(const char *, size_t);
size_t strlen(const char *);
#define MIX(sum, value) ((sum) = ((sum) ^ (sum) >> 29) * 1000003 + (u64)(value))

// The optimizer cannot know it, and so cannot fold the program away.
static volatile unsigned zero;
"""


def generate(chance: Random) -> Program:
    parts = chance.choices(list(PARTS), k=chance.choice([1, 2, 2]))
    text, calls = _PRELUDE, ""
    for prefix, part in zip(("a_", "b_"), parts, strict=False):
        text += "\n" + part(chance).replace("@", prefix)
        for _ in range(chance.randint(1, 2)):
            calls += f"MIX(sum, {prefix}run(zero + {chance.getrandbits(16)}));\n"
            calls += f'printf("{prefix}run %llx\\n", sum);\n'
    text += f"\nint main(void) {{\nu64 sum = 0;\n{calls}return sum % 64;\n}}\n"
    return Program(_indented(text), [aim for part in parts for aim in PARTS[part]])


def _indented(text: str) -> str:
    lines, depth = [], 0
    for line in map(str.strip, text.splitlines()):
        lines.append(line and "  " * (depth - line.startswith("}")) + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"
