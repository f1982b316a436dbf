"""Programs that hide a node from the analysis, or use one outside its pool's life."""

import pytest

from tests.helpers.ir import apply, ir, refusal, sites
from tests.helpers.pools import pool_and_compare, runtime
from tests.helpers.tools import behaviour, compile_c

NAME = "pool-allocate"
HEAD = """
    #include <math.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #define APART __attribute__((noinline))
    static APART long *make(long n) { long *p = malloc(16); *p = n; return p; }
    """
#: In each, the node is read after `hide` returns, so `hide` must not own its pool.
HIDING = {
    "distance": """
        static APART long hide(char *zero) { return (char *)make(42) - zero; }
        int main() { union { long n; long *p; } u = {hide(0)}; printf("%ld", *u.p); }
        """,
    "index": """
        static char base[1];
        static APART char *hide(void) { return base + (uintptr_t)make(42); }
        int main() { printf("%ld", *(long *)(hide() - base)); }
        """,
    "double": """
        static APART double hide(void) { return fmod((uintptr_t)make(42), 1e18); }
        int main() { printf("%ld", *(long *)(uintptr_t)hide()); }
        """,
    "halves": """
        static APART void hide(uint32_t *to) { long *p = make(42); memcpy(to, &p, 8); }
        int main() { uint32_t h[2]; hide(h); printf("%ld", *(long *)(h[0] | (long)h[1] << 32)); }
        """,
    "text": """
        static APART void hide(char *to) { sprintf(to, "%p", make(42)); }
        int main() { char s[32]; long *p; hide(s); sscanf(s, "%p", &p); printf("%ld", *p); }
        """,
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("kind", HIDING)
def test_an_address_in_disguise(kind, level):
    _, strict = pool_and_compare(compile_c(HEAD + HIDING[kind], level))
    assert strict.output == "42"


@pytest.mark.parametrize("conversion", ["%ms", "%as", "%m[a-z]", "%1$ms"])
def test_scanf_may_allocate(conversion):
    program = f"""
        int main(int argc, char **argv) {{
          char *word = malloc(8);
          if (argc > 1) sscanf(argv[1], "{conversion}", &word);
          free(word);
        }}"""
    found = sites(NAME, compile_c(HEAD + program, "-O1"))
    assert [site for site in found if site.refusal]


def test_a_node_is_not_noalias_once_its_pool_can_reach_it():
    program = """
        struct pair { long a[8]; };
        static APART void read(struct pair *to, long n) {
          struct pair *node = malloc(sizeof *node), copy;
          for (int i = 0; i < 8; i++) ((volatile long *)node->a)[i] = n;
          copy = *node;
          *to = copy;
        }
        int main() { struct pair p; read(&p, 42); printf("%ld", p.a[0]); }
        """
    after = apply(NAME, compile_c(HEAD + program, "-O2", "-Xclang", "-disable-llvm-passes"))
    assert "noalias ptr @poolalloc" not in after
    assert behaviour(after, *runtime(), "-O2") == (0, "42")


@pytest.mark.parametrize("section", [".preinit_array", ".init_array.00000", ".ctors"])
def test_code_that_runs_before_a_global_pool_is_ready(section):
    program = f"""
        static long *kept;
        static void early(void) {{ kept = make(42); }}
        __attribute__((section("{section}"), used)) static void (*hook)(void) = early;
        int main() {{ printf("%ld", *kept); }}
        """
    assert "@hook may run code before" in refusal(NAME, compile_c(HEAD + program))[0]


def test_no_pool_is_destroyed_after_a_guaranteed_tail_call():
    text = ir("""
        declare ptr @malloc(i64)
        define swifttailcc void @spin() {
          %node = call ptr @malloc(i64 8)
          tail call swifttailcc void @spin()
          ret void
        }
        """)
    assert refusal(NAME, text)[0].endswith("nothing may follow a swifttailcc tail call")
