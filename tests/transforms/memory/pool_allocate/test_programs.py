"""The samples and other people's code do the same with pools as without."""

import pytest

from tests.helpers.ir import apply, apply_counting, sites
from tests.helpers.marks import slow
from tests.helpers.pools import STRICT, compiled, pool_and_compare, run_strictly, runtime
from tests.helpers.tools import (
    SAMPLES,
    behaviour,
    build,
    clang_ir,
    compile_c,
    corpus,
    need,
    read,
    run,
)

NAME = "pool-allocate"
# The pools that each creates, and those that it never destroys.
POOLS = {"list": (1, 0), "tree": (1, 0), "two-lists": (2, 0), "hash-table": (3, 3)}


@pytest.mark.parametrize("flags", [*slow("-O0", "-O2", "-O0 -g"), "-O2 -g"])
@pytest.mark.parametrize("sample", POOLS)
def test_a_sample_is_pooled_and_clean(sample, flags):
    before = clang_ir(SAMPLES / "pool" / f"{sample}.c", *flags.split())
    assert all(site.plan for site in sites(NAME, before))
    after, strict = pool_and_compare(before)
    assert (strict.pools, strict.live_pools) == POOLS[sample]
    assert strict.objects >= 700
    valgrind = [need("valgrind"), "-q", "--error-exitcode=9", "--leak-check=full"]
    assert run(*valgrind, build(after, *runtime())).stdout == strict.output


@pytest.mark.parametrize("sample", POOLS)
def test_the_ir_beside_a_sample_is_pooled_too(sample):
    assert (
        apply(NAME, read(SAMPLES / "pool" / f"{sample}.ll")).count("call void @poolinit")
        == (POOLS[sample][0])
    )


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -g"])
def test_the_last_sample_escapes(flags):
    found = sites(NAME, clang_ir(SAMPLES / "pool" / "escape.c", *flags.split()))
    assert ["@pthread_create" in site.refusal.place.text for site in found] == [True, True]


def test_the_commented_sample_runs():
    _, strict = pool_and_compare(read(SAMPLES / f"{NAME}.ll"))
    assert strict == (0, "55 5050\n", 2, 0, 110)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
@pytest.mark.parametrize("program", ["pool/uthash.c", *slow("pool/stb_ds.c", "images.c")])
def test_real_code_behaves_the_same(program, flags):
    before = clang_ir(program, *flags.split())
    after, strict = pool_and_compare(before, whole_program=flags != "-O0")
    assert strict.objects > 0
    assert behaviour(after, "-O1" if "stb_ds" in program else "-O0", *runtime()) == strict[:2]


def test_structures_can_be_pooled_one_after_the_other():
    text = clang_ir(SAMPLES / "pool" / "hash-table.c", "-O0")
    for pools in (1, 2, 3):
        site = next(each for each in sites(NAME, text) if each.plan)
        at = text.index(site.place.entity.text) + site.place.start
        text = apply(NAME, f"{text[:at]}<|>{text[at:]}")
        assert run_strictly(text)[:3] == (0, "351 words, at most 9 times\n", pools)
    assert apply_counting(NAME, text) == (text, 0)


def test_an_exception_destroys_the_pool_on_its_way_out(tmp_path):
    source = tmp_path / "unwind.cpp"
    source.write_text("""
        #include <cstdio>
        #include <cstdlib>
        struct Buffer {
          int *data = (int *)malloc(40);
          ~Buffer() { free(data); }
        };
        static int risky(int n) { Buffer b; b.data[0] = n; if (n) throw n; return b.data[0]; }
        int main() { try { risky(0); risky(3); } catch (int n) { printf("%d", n); } }
    """)
    assert pool_and_compare(clang_ir(source, "-O0"))[1] == (0, "3", 2, 0, 2)


@pytest.mark.parametrize(
    ("misuse", "signal"),
    [("poolfree(b, p)", 6), ("pooldestroy(a); *p = 1", 11), ("free(p)", 6)],
    ids=["another pool", "a destroyed pool", "libc"],
)
def test_the_strict_runtime_catches_a_pointer_given_to(misuse, signal):
    source = f"""
        void poolinit(void *, long, int), poolfree(void *, void *), pooldestroy(void *);
        void *poolalloc(void *, long), free(void *);
        int main(void) {{
          void *a[16], *b[16];
          poolinit(a, 0, 16), poolinit(b, 0, 16);
          char *p = poolalloc(a, 8);
          {misuse};
        }}"""
    assert behaviour(compile_c(source), compiled(STRICT))[0] == -signal


@pytest.mark.slow
def test_poolallocs_own_tests_pass_the_gate():
    paths = corpus("typed/poolalloc-3.7", "legacy/poolalloc-3.5")
    texts = [apply_counting("upgrade", read(path))[0] for path in paths]
    assert sum(apply_counting(NAME, text, whole_program=True)[1] for text in texts) > 0
