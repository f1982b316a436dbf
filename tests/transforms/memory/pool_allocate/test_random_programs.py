"""Generated programs pass pointers around at random. No pool may end early, or get a stranger."""

import random

import pytest

from tests.helpers.marks import slow
from tests.helpers.pools import pool_and_compare
from tests.helpers.tools import c_object, compile_c

PRELUDE = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #define F __attribute__((noinline)) static
    typedef struct node { long value; struct node *left, *right; } node;
    typedef struct { node *first, *second; } two;
    static node *kept;
    static unsigned long sum, serial;
    int forgives_use_after_free = 1;
    node *outside(node *);
    F node *fresh(node *n) { *n = (node){++serial}; return n; }
    F node *make(void) { return fresh(malloc(sizeof(node))); }
    F two both(node *a, node *b) { return (two){a, b}; }
    F void visit(node *n, int depth) {
      if (!n || !depth) return;
      sum = sum * 3 + n->value, visit(n->left, depth - 1), visit(n->right, depth - 1);
    }
"""
# Its `free` frees nothing, but knows glibc's objects by the odd word before them.
OUTSIDE = """
    void *outside(void *p) { static void *last; void *old = last; last = p; return old; }
    void __wrap_free(long *p) { if (p && p[-1] % 2 == 0) __builtin_trap(); }
"""
STATEMENTS = {
    "{x} = make();": 8,
    "{x} = fresh(malloc(sizeof(node)));": 4,
    "{x} = {y};": 1,
    "{x} = sum & 1 ? {x} : {y};": 1,
    "if ({x}) {x}->{field} = {y};": 3,
    "if ({y}) {x} = {y}->{field};": 2,
    "if ({x} && {y}) memcpy({x}, {y}, sizeof(node));": 1,
    "if ({x} && {y}) memmove(&{x}->left, &{y}->left, 8 << (sum & 1));": 0.5,
    "*link = {x};": 2,
    "{x} = *link;": 2,
    "if ({x}) link = &{x}->{field};": 2,
    "link = sum & 2 ? link : &slot;": 1,
    "{x} = slot;": 1,
    "{x} = both({y}, {z}).second;": 1,
    "if (depth) {x} = {f}({y}, {z}, link, depth - 1);": 3,
    "if (depth) {x} = {f}({y}, 0, &slot, depth - 1);": 5,
    "kept = {x};": 0.4,
    "{x} = kept;": 0.4,
    "{x} = outside({y});": 0.3,
    "free({x});": 4,
    "visit({x}, 3);": 3,
}
VARIABLES = ("a", "b", "c", "d", "e", "g")


def program(seed, functions=6):
    chance = random.Random(seed)
    header = "F node *f{}(node *a, node *b, node **link, int depth)".format
    lines = [PRELUDE, *(header(index) + ";" for index in range(functions))]
    for index in range(functions):
        lines.append(header(index) + "{ node *c = make(), *d = 0, *e = 0, *g = 0, *slot = 0;")
        for statement in chance.choices(list(STATEMENTS), list(STATEMENTS.values()), k=14):
            x, y, z = chance.choices(VARIABLES, k=3)
            # Mostly downwards, so that not all functions call each other.
            callee = chance.randrange(functions if chance.random() < 0.15 else index + 1)
            field = chance.choice(["left", "right"])
            lines.append(statement.format(x=x, y=y, z=z, field=field, f=f"f{callee}"))
        lines += [f"visit({name}, 3);" for name in (*VARIABLES, "*link", "slot")]
        lines.append(f"return {chance.choice(VARIABLES)}; }}")
    lines.append("int main(void) {")
    for index in range(functions):
        lines.append(f"node *r{index} = 0; visit(f{index}(make(), make(), &r{index}, 3), 4);")
        lines.append(f"visit(r{index}, 4);")
    return "\n".join([*lines, 'visit(kept, 4); printf("%lu", sum); }'])


@pytest.mark.parametrize("seed", [1, 2, *slow(*range(3, 11))])
def test_a_random_program_behaves_the_same(seed):
    level = ("-O0", "-O2")[seed % 2]
    before = compile_c(program(seed), level, "-fno-builtin-free", "-fno-builtin-malloc")
    _, strict = pool_and_compare(before, c_object(OUTSIDE), "-Wl,--wrap=free")
    assert strict.status == 0
    assert strict.objects > 0
