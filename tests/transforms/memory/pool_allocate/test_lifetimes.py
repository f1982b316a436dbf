"""Each way for a pointer to outlive its function, or to reach unknown code, in C and run."""

import pytest

from tests.helpers.ir import sites
from tests.helpers.marks import slow
from tests.helpers.pools import pool_and_compare
from tests.helpers.tools import c_object, compile_c

PRELUDE = """
    #include <stdarg.h>
    #include <stdatomic.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #define F __attribute__((noinline)) static
    typedef struct { long tag; int *p; } pair;
    static volatile int one = 1;
    void keep(void *), keep_bits(uintptr_t), keep_half(unsigned);
    F int *make(void) { int *p = malloc(sizeof *p); *p = 41 + one; return p; }
"""
each_level = pytest.mark.parametrize("level", ["-O0", "-O2"])

# A pointer leaves `f`. Each case has its declarations, and what main does to get `p`.
OUTLIVING = {
    "result": ("F int *f(void) { return make(); }", "p = f();"),
    "out parameter": ("F void f(int **out) { *out = make(); }", "f(&p);"),
    "field": ("F void f(pair *s) { s->p = make(); }", "pair s; f(&s); p = s.p;"),
    "aggregate": ("F pair f(void) { return (pair){one, make()}; }", "p = f().p;"),
    "sret": (
        "typedef struct { long a[5]; int *p; } big; F big f(void) { return (big){{1}, make()}; }",
        "p = f().p;",
    ),
    "byval": (
        "typedef struct { long a[5]; int **out; } big; F void f(big b) { *b.out = make(); }",
        "f((big){{1}, &p});",
    ),
    "interior": ("F char *f(void) { return (char *)make() + 3; }", "p = (int *)(f() - 3);"),
    "variable index": (
        "F void f(int **a) { a[one] = make(); }",
        "int *a[3] = {0}; f(a); p = a[1];",
    ),
    "either field": (
        "typedef struct { long n; int *a, *b; } two;"
        " F void f(two *s) { *(one ? &s->b : &s->a) = make(); }",
        "two s; f(&s); p = s.b;",
    ),
    "container": (
        "F void f(long *tag) { ((pair *)tag)->p = make(); }",
        "pair s; f(&s.tag); p = s.p;",
    ),
    "memcpy": ("F void f(void *out) { int *q = make(); memcpy(out, &q, 8); }", "f(&p);"),
    "memmove of any length": (
        "F void f(void *out) { pair s = {1, make()}; memmove(out, &s, 16 * one); }",
        "pair s; f(&s); p = s.p;",
    ),
    "bytes": (
        "F void f(char *out) { int *q = make(); char *in = (char *)&q;"
        " for (int i = 0; i < 8 * one; i++) { int c = in[i]; out[i] = c; } }",
        "f((char *)&p);",
    ),
    "union": (
        "union u { int *p; double d; }; F double f(void) { return (union u){make()}.d; }",
        "p = (union u){.d = f()}.p;",
    ),
    "masked in a union": (
        "union u { int *p; long n; }; F long f(void) { return ~(union u){make()}.n; }",
        "p = (union u){.n = ~f()}.p;",
    ),
    "vector": (
        "typedef long v __attribute__((vector_size(16)));"
        " F void f(v *out)"
        " { int *a[2] __attribute__((aligned(16))) = {0, make()}; *out = *(v *)a; }",
        "int *a[2] __attribute__((aligned(16))); f((v *)a); p = a[1];",
    ),
    "exchange": (
        "F void f(_Atomic(int *) *a) { atomic_exchange(a, make()); }",
        "_Atomic(int *) a = 0; f(&a); p = a;",
    ),
    "compare and swap": (
        "F void f(_Atomic(int *) *a)"
        " { int *e = 0; atomic_compare_exchange_strong(a, &e, make()); }",
        "_Atomic(int *) a = 0; f(&a); p = a;",
    ),
    "select": ("F int *f(int *other) { int *q = make(); return one ? q : other; }", "p = f(0);"),
    "another object": (
        "F pair *f(void) { pair *s = malloc(sizeof *s); s->p = make(); return s; }",
        "pair *s = f(); p = s->p; free(s);",
    ),
    "realloc": (
        "F int **f(void) { int **a = malloc(8); *a = make(); return realloc(a, 4000); }",
        "int **a = f(); p = *a; free(a);",
    ),
    "aliased arguments": (
        "F void f(int **a, int **b, int **out) { *a = make(); *out = *b; }",
        "int *slot; f(&slot, &slot, &p);",
    ),
    "mutual recursion": (
        "static int *g(int); F int *f(int n) { return n ? g(n - one) : make(); }"
        " F int *g(int n) { free(make()); return f(n); }",
        "p = f(3);",
    ),
    "strchr": ("F void *f(void) { return strchr((char *)make(), 41 + one); }", "p = f();"),
    "strtol": ("F void f(char **end) { strtol((char *)make(), end, 10); }", "f((char **)&p);"),
    "global": ("static int *volatile g; F void f(void) { g = make(); }", "f(); p = g;"),
    "thread-local": (
        "static _Thread_local int *volatile g; F void f(void) { g = make(); }",
        "f(); p = g;",
    ),
    "initializer": (
        "static pair s; static int **volatile g = &s.p; F void f(void) { *g = make(); }",
        "f(); p = s.p;",
    ),
    "constructor": (
        "static int *volatile g; __attribute__((constructor(101))) F void f(void) { g = make(); }",
        "p = g;",
    ),
    "a field that is scanned and written": (
        "F pair *f(void) { pair *s = malloc(sizeof *s); s->p = make();"
        ' sscanf("7", "%ld", &s->tag); fwrite(&s->tag, 8, 1, tmpfile()); return s; }',
        "p = f()->p;",
    ),
    "variadic callee": ("F int *f(int n, ...) { return make(); }", "p = f(1, 2, 3.0);"),
    "hashed and compared": (
        "static volatile char seen[64];"
        " F int *f(void) { int *q = make(); seen[((uintptr_t)q >> 4) % 64] = (uintptr_t)q > 9;"
        " return q; }",
        "p = f();",
    ),
}


# At -O2 these become `inttoptr`, which is refused.
PUNS = ("union", "masked in a union")


@pytest.mark.parametrize(
    ("case", "level"),
    [(case, "-O0") for case in OUTLIVING]
    + slow(*((case, "-O2") for case in OUTLIVING if case not in PUNS)),
)
def test_the_pool_outlives_a_pointer_that_leaves_by(case, level):
    declarations, statements = OUTLIVING[case]
    main = f'int main(void) {{ int *p; {statements} printf("%d", *p); free(p); }}'
    before = compile_c(PRELUDE + declarations + main, level)
    assert [site.refusal.reason for site in sites("pool-allocate", before) if site.refusal] == []
    _, strict = pool_and_compare(before)
    assert strict.output == "42"
    assert strict.objects > 0


# Declarations, what main does with `p`, and a part of the reason.
ESCAPING = {
    "external callee": ("", "keep(p);", "@keep is not defined in this module"),
    "memory": ("", "pair s = {1, p}; keep(&s);", "through the alloca"),
    "memory that escaped before": ("", "pair s; keep(&s); s.p = p; keep(0);", "through the alloca"),
    "a callee's callee": ("F void f(int *q) { keep(q); }", "f(p);", "the call of @keep"),
    "indirect callee": ("void (*volatile f)(int *);", "f(p);", "the indirect call"),
    "weak callee": ("__attribute__((weak)) void f(int *q) {}", "f(p);", "@f is weak"),
    "assembly": ("", 'asm volatile("" :: "r"(p));', "inline assembly"),
    "exported global": ("int *g;", "g = p;", "@g is exported: pass --whole-program"),
    "external global": ("extern int *g;", "g = p;", "@g is defined outside the module"),
    "getter": (
        "static int *g; int *get(void) { return g; }",
        "g = p;",
        "@get is exported: pass --whole-program",
    ),
    "callback": (
        "static int *g; F int *get(void) { return g; }",
        "g = p; keep(get);",
        "the address of @get is taken",
    ),
    "global in assembly": (
        'static int *volatile g; asm("get: movq g(%rip), %rax");',
        "g = p;",
        "assembly code names g",
    ),
    "unknown memory": ("int **slot(void);", "*slot() = p;", "the call of @slot may return it"),
    "unknown pointer": ("int *other(void);", "free(one ? p : other());", "@other may return it"),
    "integer": ("", "keep_bits((uintptr_t)p ^ 5);", "the call of @keep_bits"),
    "half an integer": ("", "keep_half((uintptr_t)p >> 32);", "the call of @keep_half"),
    "integer and back": (
        "static volatile uintptr_t g;",
        "g = (uintptr_t)p | 1; *(int *)(g - 1) = 0;",
        "makes a pointer from an integer",
    ),
    "variable argument": (
        "F void f(int n, ...) { va_list a; va_start(a, n); free(va_arg(a, int *)); va_end(a); }",
        "f(1, p);",
        "one of the variable arguments of @f",
    ),
    "pipe": ("long write(int, void *, long);", "write(3, &p, 8);", "moves raw bytes"),
    "scanned pointer": ("", 'scanf("%p", &p); free(p);', "scanf is not defined"),
    "free of the stack": (
        "",
        "int a[9]; int *volatile q = one ? p : a; if (q != a) free(q);",
        "may get either it or the alloca",
    ),
    "free of libc's": ("", 'free(one ? (char *)p : getenv("x"));', "from the call of @getenv"),
    "setjmp": (
        "#include <setjmp.h>\njmp_buf b;",
        "if (setjmp(b)) free(p);",
        "@main would own the pool, but the call of @_setjmp may return twice",
    ),
}


@each_level
@pytest.mark.parametrize("case", ESCAPING)
def test_it_is_refused_for(case, level):
    declarations, statements, reason = ESCAPING[case]
    main = f"int main(void) {{ int *p = make(); {statements} }}"
    (site,) = sites("pool-allocate", compile_c(f"{PRELUDE}\n{declarations}\n{main}", level))
    assert reason in site.refusal.reason


@each_level
def test_one_callee_serves_a_pool_and_the_heap_at_once(level):
    other = c_object("void free(void *); void keep(void *p) { free(p); }")
    source = """
        F void both(int **a, int **b) { *a = make(); *b = make(); }
        int main(void) {
          int *a, *b, *c, *d;
          both(&a, &b), both(&c, &d);
          printf("%d", *a + *b + *c + *d);
          free(a), keep(b), keep(c), free(d);
        }"""
    after, strict = pool_and_compare(compile_c(PRELUDE + source, level), other)
    assert strict == (0, "168", 2, 0, 2)
    assert "ptr null)" in after


@each_level
def test_each_activation_owns_what_stays_inside_it(level):
    source = """
        static int g(int *, int);
        F int f(int n) { int *p = make(); return n ? g(p, n - 1) + one : (free(p), 0); }
        F int g(int *p, int n) { int rest = f(n); rest += *p; free(p); return rest; }
        int main(void) { printf("%d", f(3)); }"""
    assert pool_and_compare(compile_c(PRELUDE + source, level))[1] == (0, "129", 4, 0, 4)


@each_level
def test_a_pointer_to_a_link_does_not_make_the_head_a_node(level):
    source = """
        typedef struct node { int key; struct node *left, *right; } node;
        F void insert(node **link, int key) {
          if (*link) return insert(key < (*link)->key ? &(*link)->left : &(*link)->right, key);
          *link = calloc(1, sizeof **link), (*link)->key = key;
        }
        int main(void) {
          node *root = 0;
          for (int i = 0; i < 5; i++) insert(&root, i * 3 % 5);
          while (root) {
            node **link = &root;
            while ((*link)->left) link = &(*link)->left;
            node *least = *link;
            *link = least->right, printf("%d", least->key), free(least);
          }
        }"""
    assert pool_and_compare(compile_c(PRELUDE + source, level))[1] == (0, "01234", 1, 0, 5)
