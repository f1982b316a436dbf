"""What the runtime is told about a pool, and the frees that it is spared."""

import re

import pytest

from tests.helpers.ir import apply, ir
from tests.helpers.marks import slow
from tests.helpers.pools import pool_and_compare, runtime
from tests.helpers.tools import behaviour, compile_c

NAME = "pool-allocate"
LIBC = "declare ptr @malloc(i64)\ndeclare void @free(ptr)\n"
CALLEES = ir("""
    declare void @llvm.assume(i1)
    declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
    declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
    declare void @look(ptr captures(none)) nofree
    define internal void @takes(ptr align 16 %q) { ret void }
    define internal align 16 ptr @gives(ptr %q) align 2 { ret ptr %q }
    define internal void @links(ptr %q) {
      store ptr null, ptr %q, align 16
      ret void
    }
""")
EITHER_CHILD = ir("""
    %is.left = icmp eq i64 %n, 0
    %side = select i1 %is.left, i64 8, i64 16
    %link = getelementptr i8, ptr %p, i64 %side
    store ptr %p, ptr %link
""")
AS_BYTES = "store ptr %p, ptr %p\n%x = load <8 x i8>, ptr %p"
SUCCESS = "%y = extractvalue { ptr, i1 } %x, 1"


def pooled(body, others=""):
    main = f"define void @f(i64 %n) {{\n%p = call ptr @malloc(i64 24)\n{body}\nret void\n}}\n"
    return apply(NAME, LIBC + others + main)


@pytest.mark.parametrize(
    ("use", "alignment"),
    [
        ("store <2 x i64> zeroinitializer, ptr %p, align 8", 8),
        ("store i64 0, ptr %p", 8),
        ("%x = cmpxchg ptr %p, ptr null, ptr %p seq_cst seq_cst\n" + SUCCESS, 8),
        (f"{EITHER_CHILD}\n%key = load i32, ptr %p", 8),
        ("call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 24, i1 false)", 8),
        ("store <2 x i64> zeroinitializer, ptr %p", 16),
        ("%x = load i8, ptr %p, align 16", 16),
        ("%x = atomicrmw xchg ptr %p, i128 0 seq_cst", 16),
        ("call void @llvm.memset.p0.i64(ptr align 16 %p, i8 0, i64 24, i1 false)", 16),
        ('call void @llvm.assume(i1 true) ["align"(ptr %p, i64 16)]', 16),
        ("store ptr %p, ptr %p\n%x = load ptr, ptr %p, !align !{i64 16}", 16),
        ("%x = ptrtoint ptr %p to i64", 16),
        ("store ptr %p, ptr %p\n%x = load i64, ptr %p\n%y = and i64 %x, 15", 16),
        ("store ptr %p, ptr %p\n%x = load i8, ptr %p", 16),
        ("store ptr %p, ptr %p\n%x = load i64, ptr %p\n%y = trunc i64 %x to i4", 16),
        (f"{AS_BYTES}\n%y = extractelement <8 x i8> %x, i32 0", 16),
        ("store ptr %p, ptr %p\n%x = load [8 x i8], ptr %p\n%y = extractvalue [8 x i8] %x, 0", 16),
        ("store ptr %p, ptr %p\n%x = atomicrmw xchg ptr %p, i8 0 seq_cst", 16),
        ("%x = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -16)", 16),
        ("call void @look(ptr %p)", 16),
        ("call void @takes(ptr %p)", 16),
        ("%x = call ptr @gives(ptr %p)", 16),
        ("call void @links(ptr %p)", 16),
    ],
)
def test_a_node_is_aligned_as_its_uses_need(use, alignment):
    assert f"pool, i64 24, i32 {alignment})" in pooled(use, CALLEES)


GROWN = "store ptr %p, ptr %p\n%q = call ptr @malloc(i64 %n)\nstore ptr %q, ptr %p\n"
THREADS = "declare i32 @pthread_create(ptr, ptr, ptr, ptr)\n@g = internal global ptr null\n"


@pytest.mark.parametrize(
    ("body", "others", "promises"),
    [
        ("", "", []),
        (GROWN, "", ["1"]),
        (GROWN + "call void @free(ptr %q)", "", ["1"]),
        (GROWN + "call void @free(ptr %q)\nstore i8 0, ptr %p", "", []),
        ("", THREADS, ["2"]),
        ("store ptr %p, ptr @g", THREADS, ["4"]),
        (GROWN, "@poolpromise = global i8 0\n", []),
    ],
)
def test_promises(body, others, promises):
    after = pooled(body, others)
    assert re.findall(r"call void @poolpromise\(ptr \S+, i32 (\d)\)", after) == promises
    assert ("define weak void @poolpromise" in after) == bool(promises)


TREES = """
    #include <stdio.h>
    #include <stdlib.h>
    #define F __attribute__((noinline)) static
    typedef struct tree { struct tree *left, *right; int value; } tree;
    static volatile int count, depth = 4;
    F tree *grow(int n) {
      if (!n) return 0;
      tree *t = malloc(sizeof *t);
      return *t = (tree){grow(n - 1), grow(n - 1), n}, t;
    }
    F void fell(tree *t) { if (t) fell(t->left), fell(t->right), free(t); }
    F void fell_counting(tree *t) { if (t) fell_counting(t->left), count++, free(t); }
    F int work(tree *other) {
      tree *t = grow(depth);
      int value = t->left->value;
      END;
      return value;
    }
    int main(void) { tree *t = grow(2); work(t), work(0); printf("%d", count); }
"""


@pytest.mark.parametrize(
    ("end", "flags", "is_dropped"),
    [
        ("fell(t)", "-O2", True),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in (
                ('fell(t), printf("%d", value)', "-O2 -g", True),
                ("for (tree *next; t; t = next) next = t->left, free(t)", "-O2", True),
                ("fell(t)", "-O0", False),
                ("fell_counting(t)", "-O2", False),
                ("fell(t), count = grow(depth)->value", "-O2", False),
                ("fell(t->left), value = ((volatile tree *)t)->value", "-O2", False),
                ("fell(t), fell(other)", "-O2", False),
                ("while (count < 3) fell(t), t = grow(2), count++", "-O2", False),
            )
        ),
    ],
)
def test_frees_at_the_end_of_a_pool(end, flags, is_dropped):
    after, strict = pool_and_compare(compile_c(TREES, f"-DEND={end}", *flags.split()))
    assert ("@poolfree" not in after) == is_dropped
    assert (strict.objects >= 33, strict.live_pools) == (True, 0)


def test_a_walk_that_may_never_end_stays():
    walk = ir("""
        define internal void @walk(ptr %q) {
          call void @free(ptr %q)
          br label %loop
        loop:
          br label %loop
        }
    """)
    assert "call void @walk.pooled(" in pooled("call void @walk(ptr %p)", walk)


@pytest.mark.parametrize(
    ("attribute", "afterwards", "stays"),
    [
        ("", "", True),
        ("", "call void @free(ptr %q)", False),
        ("mustprogress", "", False),
    ],
)
def test_a_cycle_of_tail_calls_is_a_loop(attribute, afterwards, stays):
    walk = ir(f"""
        define internal void @walk(ptr %q) {{
          %next = load ptr, ptr %q
          %is.last = icmp eq ptr %next, null
          br i1 %is.last, label %last, label %more
        last:
          call void @free(ptr %q)
          br label %done
        more:
          tail call void @step(ptr %next)
          {afterwards}
          br label %done
        done:
          ret void
        }}
        define internal void @step(ptr %q) {attribute} {{
          tail call void @walk(ptr %q)
          ret void
        }}
    """)
    after = pooled("store ptr %p, ptr %p\ncall void @walk(ptr %p)", walk)
    assert ("call void @walk.pooled(" in after) == stays


STRINGS = """
    #include <malloc.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/stat.h>
    struct file { struct file *next; char *name; struct stat status; } *files;
    int main(int count, char **words) {
      for (int i = 0; i < 3; i++) {
        struct file *f = i % 2 ? aligned_alloc(64, 192) : memalign(32, sizeof *f);
        f->name = i % 2 ? strdup("/") : strndup("/nowhere/else" + count - 1, 4 * i + 1);
        f->next = files, files = f;
        printf("%d%d ", (int)((uintptr_t)f % (i % 2 ? 64 : 32)), stat(f->name, &f->status));
      }
      for (struct file *f; (f = files); free(f->name), free(f)) files = f->next, puts(f->name);
    }
"""


@pytest.mark.parametrize("level", ["-O0", *slow("-O2")])
def test_copied_strings_aligned_nodes_stat_and_a_common_global(level):
    before = compile_c(STRINGS, level, "-fcommon")
    after, strict = pool_and_compare(before, whole_program=True)
    assert (strict.output, strict.objects) == ("00 00 0-1 /nowhere/\n/\n/\n", 6)
    assert behaviour(after, *runtime()) == strict[:2]
