"""Addresses in disguise, and what libc is and is not trusted with."""

import pytest

from tests.helpers.ir import sites
from tests.helpers.pools import pool_and_compare
from tests.helpers.tools import compile_c

PRELUDE = """
    #include <ctype.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #define F __attribute__((noinline)) static
    static volatile int one = 1;
    F int *make(void) { int *p = malloc(sizeof *p); *p = 41 + one; return p; }
"""
each_level = pytest.mark.parametrize("level", ["-O0", "-O2"])

DISTANCE = """
    F uintptr_t pack(const char *base) { return (uintptr_t)make() - (uintptr_t)base; }
    F int *unpack(const char *base, uintptr_t n) { return (int *)((uintptr_t)base + n); }
    static const char anchor = 0;
    F uintptr_t packed(void) { return pack(BASE); }
"""
# Declarations, and how main gets its pointer.
DISGUISES = {
    "a distance from null": (DISTANCE.replace("BASE", "0"), "unpack(0, packed())"),
    "a distance from a constant": (
        DISTANCE.replace("BASE", "&anchor"),
        "unpack(&anchor, packed())",
    ),
    "a double": (
        "union u { int *p; double d; }; F double box(void) { return (union u){make()}.d; }"
        " static double (*volatile f)(void) = box;",
        "(union u){.d = f()}.p",
    ),
    "labs": ('long f(long) asm("labs"); F long g(void) { return f((long)make()); }', "(int *)g()"),
}


@pytest.mark.parametrize("case", DISGUISES)
def test_an_address_outlives_its_function_as(case):
    declarations, pointer = DISGUISES[case]
    main = f'F int get(void) {{ return *{pointer}; }} int main(void) {{ printf("%d", get()); }}'
    # A second structure, so that there is always something to pool.
    other = "void other(void) { free(malloc(1)); }"
    before = compile_c(PRELUDE + declarations + main + other, "-O0")
    assert pool_and_compare(before)[1].output == "42"


def test_a_distance_that_stays_a_number_gives_nothing_away():
    main = """void keep(long);
        int main(void) { char *p = (char *)make(), *end = p + one; keep(end - p); }"""
    (site,) = sites("pool-allocate", compile_c(PRELUDE + main, "-O0"))
    assert site.refusal is None


@pytest.mark.parametrize("call", ["unlink(p)", "close(p)", "write(p, 1)", "remove(p, p)", "log(p)"])
def test_a_function_that_only_shares_its_name_with_libc_is_unknown(call):
    name = call.partition("(")[0]
    source = f"void *malloc(unsigned long), {name}(); void f() {{ void *p = malloc(8); {call}; }}"
    (site,) = sites("pool-allocate", compile_c(source, "-O0", "-std=c99", "-fno-builtin"))
    assert f"@{name} is not defined in this module" in site.refusal.reason


SORTING = """
    typedef struct { int *key; } item;
    static int *volatile last;
    F int order(const void *a, const void *b) {
      item *x = *(item **)a, *y = *(item **)b;
      ALSO;
      return *x->key - *y->key;
    }
    F void sort(void) {
      item **all = malloc(3 * one * sizeof *all);
      for (int i = 0; i < 3; i++)
        all[i] = malloc(sizeof(item)), all[i]->key = make(), *all[i]->key = 7 - i;
      qsort(all, 3, sizeof *all, order);
      item **found = bsearch(&all[1], all, 3, sizeof *all, order);
      printf("%d%d", *all[0]->key, *(*found)->key);
      for (int i = 0; i < 3; i++) if (!last) free(all[i]->key);
    }
    int main(void) { sort(); if (last) printf(" %d", *last > 0); }
"""


@each_level
@pytest.mark.parametrize(
    ("also", "output", "objects"),
    [
        ("", "56", 7),
        ("last = x->key", "56 1", 4),
        ("x->key = realloc(x->key, 8)", "56", 4),
    ],
)
def test_a_comparator_is_followed(also, output, objects, level):
    _, strict = pool_and_compare(compile_c(PRELUDE + SORTING, level, f"-DALSO={also}"))
    assert (strict.output, strict.objects) == (output, objects)


def test_a_number_in_a_union_may_go_to_the_math_library():
    main = """double sqrt(double);
        int main(void) { union { int *p; double d; } u = {make()}; u.d = 4; return sqrt(u.d); }"""
    (site,) = sites("pool-allocate", compile_c(PRELUDE + main, "-O0"))
    assert site.refusal is None


def test_an_unknown_comparator_is_unknown_code():
    main = "int order(const void *, const void *); int main(void) { qsort(make(), 1, 4, order); }"
    (site,) = sites("pool-allocate", compile_c(PRELUDE + main, "-O0"))
    assert "@qsort" in site.refusal.reason


# Each prints 42, and allocates two nodes.
ORDINARY = {
    "a tombstone": """
        int main(void) {
          int *volatile slots[2] = {make()};
          free(slots[0]);
          slots[one] = make(), slots[1 - one] = (int *)-1;
          for (int i = 0; i < 2; i++)
            if (slots[i] != (int *)-1) printf("%d", *slots[i]), free(slots[i]);
        }""",
    "a word in lower case": """
        typedef struct word { struct word *next; char text[8]; } word;
        F word *push(word *next, const char *text) {
          word *w = calloc(1, sizeof *w);
          for (int i = 0; text[i]; i++) w->text[i] = tolower(text[i]);
          return w->next = next, w;
        }
        int main(void) { printf("%s", push(push(0, "A"), "42")->next[0].text[0] ? "42" : ""); }""",
    "a number parsed from a node": """
        #include <string.h>
        typedef struct entry { struct entry *next; char *name; char digits[4]; } entry;
        F entry *push(entry *next) {
          entry *e = malloc(sizeof *e);
          return e->next = next, e->name = realpath(".", 0), strcpy(e->digits, "42"), e;
        }
        F void show(entry *e) { printf("%ld", strtol(e->digits, 0, 10)); }
        int main(void) { entry *e = push(push(0)); show(e), free(e->name), free(e->next); }""",
}


@each_level
@pytest.mark.parametrize("case", ORDINARY)
def test_a_structure_is_pooled_despite(case, level):
    before = compile_c(PRELUDE + ORDINARY[case], level)
    _, strict = pool_and_compare(before)
    assert (strict.output, strict.objects) == ("42", 2)
