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
    "through a table": """
        unsigned char same[256];
        static APART void hide(unsigned char *to, unsigned char *table) {
          long *p = make(42);
          for (int i = 0; i < 8; i++) to[i] = table[((unsigned char *)&p)[i]];
        }
        int main() {
          long other, *p = &other;
          for (int i = 0; i < 256; i++) same[i] = i;
          hide((void *)&p, same);
          printf("%ld", *p);
        }
        """,
    "copied as strings": """
        static APART void hide(char *to, int n) {
          long *p = make(42);
          for (int i = 0; i < 8; i++) strncpy(to + i, (char *)&p + i, n);
        }
        int main(int n, char **_) {
          long other, *p = &other;
          hide((char *)&p, n);
          printf("%ld", *p);
        }
        """,
    "printed as a number": """
        static APART void hide(char *to) { sprintf(to, "%*s%lx", 1, "", make(42)); }
        int main() { char s[32]; hide(s); printf("%ld", *(long *)strtoul(s, 0, 16)); }
        """,
    "parsed over another": """
        static APART void hide(char *to) { sprintf(to, "%p", make(42)); }
        int main() {
          char s[32]; hide(s);
          long *p = make(1); sscanf(s, "%lx", &p); printf("%ld", *p); free(p);
        }
        """,
    "bytes in a file": """
        static APART void hide(FILE *f) {
          long *p = make(42);
          for (int i = 0; i < 8; i++) putc(((char *)&p)[i], f);
        }
        int main() {
          FILE *f = tmpfile(); hide(f); rewind(f);
          long *p; fread(&p, 8, 1, f); printf("%ld", *p);
        }
        """,
    "only used as a link": """
        static APART void hide(FILE *f) {
          long *volatile *p = malloc(8); *p = make(42); fprintf(f, "%p", p);
        }
        static APART long *follow(long *volatile *link) { return *link; }
        int main() {
          FILE *f = tmpfile(); hide(f); rewind(f);
          long **p; fscanf(f, "%lx", &p); printf("%ld", *follow(p));
        }
        """,
    "only written out": """
        static APART void hide(FILE *f) { fprintf(f, "%p", strcpy(malloc(3), "42")); }
        int main() {
          FILE *f = tmpfile(); hide(f); rewind(f);
          char *p; fscanf(f, "%lx", &p); fwrite(p, 1, 2, stdout);
        }
        """,
    "halves for unknown code": """
        #include <ucontext.h>
        union halves { long *p; int h[2]; };
        static ucontext_t ours, theirs;
        static void show(int a, int b) { printf("%ld", *(union halves){.h = {a, b}}.p); }
        static APART void hide(void) {
          volatile union halves u = {make(42)};
          makecontext(&theirs, (void (*)())show, 2, u.h[0], u.h[1]);
        }
        int main() {
          static char stack[1 << 16];
          getcontext(&theirs);
          theirs.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
          theirs.uc_link = &ours;
          hide(); swapcontext(&ours, &theirs);
        }
        """,
    "a word cut up for unknown code": """
        static long *kept;
        static void keep(uint32_t low, uint32_t high) {
          volatile union { uint32_t h[2]; long *p; } u = {{low, high}}; kept = u.p;
        }
        static void (*volatile unknown)(uint32_t, uint32_t) = keep;
        static APART void hide(void) {
          volatile union { long *p; uint64_t word; } u = {make(42)};
          unknown(u.word, u.word >> 32);
        }
        int main() { hide(); printf("%ld", *kept); }
        """,
    "a conversion of its own": """
        #include <printf.h>
        static long *kept;
        static int keep(FILE *f, const struct printf_info *i, const void *const *arguments) {
          kept = *(long **)*arguments; return 0;
        }
        static int one(const struct printf_info *i, size_t n, int *type, int *size) {
          *type = PA_POINTER; return 1;
        }
        static APART void hide(void) { printf("%W", make(42)); }
        int main() { register_printf_specifier('W', keep, one); hide(); printf("%ld", *kept); }
        """,
    "section by pragma": """
        #pragma clang section bss="slots"
        static long *volatile slot;
        #pragma clang section bss=""
        extern long *__start_slots[];
        int main() { slot = make(42); printf("%ld", **__start_slots); free(*__start_slots); }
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


def test_printing_one_structure_and_parsing_numbers_leaves_it_its_pool():
    program = """
        int main() {
          struct { int x, y; } at = {4, 2};
          long *node = make(atol("40"));
          char shown[32];
          sprintf(shown, "%p", node);
          printf("%ld", *node + at.y);
        }
        """
    _, strict = pool_and_compare(compile_c(HEAD + program))
    assert (strict.output, strict.objects) == ("42", 1)


def keeping(above, line="store ptr %node, ptr @cell"):
    return ir(f"""
        @cell = internal global ptr null
        {above}
        declare ptr @malloc(i64)
        define void @keep() {{
          %node = call ptr @malloc(i64 8)
          {line}
          ret void
        }}
        """)


def test_a_global_is_reached_by_the_name_that_the_assembler_has_for_it():
    assert "names cell" in refusal(NAME, keeping('@"\\01cell" = external global ptr'))[0]


def test_a_library_function_is_defined_under_the_assemblers_name():
    own = 'declare i32 @puts(ptr)\ndefine i32 @"\\01puts"(ptr %text) {\n  ret i32 0\n}'
    assert "@puts" in refusal(NAME, keeping(own, "call i32 @puts(ptr %node)"))[0]


@pytest.mark.parametrize(
    "own", ['module asm "poolinit: ret"', 'define void @"\\01poolinit"() {\n  ret void\n}']
)
def test_a_name_of_the_runtime_is_taken_without_a_declaration(own):
    assert refusal(NAME, keeping(own))[0] == "the module has a @poolinit that is not the runtime's"


def test_a_new_global_avoids_the_labels_of_assembly_code():
    assert "@pool.1 = internal" in apply(NAME, keeping('module asm "pool: .quad 0"'))


@pytest.mark.parametrize("address", ["@cell", "%found"])
def test_prefix_data_leads_to_a_global(address):
    marked = "define internal void @marked() prefix ptr @cell {\n  ret void\n}"
    find = "%found = load ptr, ptr getelementptr (ptr, ptr @marked, i64 -1)"
    text = keeping(marked, f"{find}\n  store ptr %node, ptr {address}")
    assert "@marked" in refusal(NAME, text)[0]


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (
            """void keep(unsigned, unsigned);
            int main() {
              struct { long tag; union { long *p; unsigned halves[2]; }; } u = {0, {make(1)}};
              keep(u.halves[0], u.halves[1]);
            }""",
            "@keep",
        ),
        ('int main() { fprintf(fopen("log", "w"), "%p", make(1)); }', "writes it to a file"),
        ("__attribute__((pure)) int room(void *); int main() { return room(make(1)); }", "@room"),
    ],
)
def test_unknown_code_gets_a_node_by_a_detour(program, reason):
    assert reason in refusal(NAME, compile_c(HEAD + program))[0]


def test_an_address_may_be_printed_for_a_person():
    program = 'int main() { fprintf(stderr, "%p", make(1)); }'
    assert "@poolalloc" in apply(NAME, compile_c(HEAD + program))
