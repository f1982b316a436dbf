import pytest

from tests.helpers.ir import apply
from tests.helpers.marks import slow
from tests.helpers.pools import RUNTIME, runtime
from tests.helpers.tools import PROGRAMS, ROOT, behaviour, build, compile_c, need, run

DRIVER = PROGRAMS / "pool" / "runtime.c"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    program = tmp_path_factory.mktemp("runtime") / "driver"
    run(need("clang-22"), "-O1", "-fno-builtin", DRIVER, *runtime(), "-pthread", "-o", program)
    return program


@pytest.mark.parametrize(
    "case", ["sizes", "reuse", "packing", "chunks", "exhaustion", "threads", *slow("merging")]
)
def test_the_runtime(driver, case):
    assert run(driver, case, check=False).returncode == 0


def test_what_the_first_release_pooled_still_runs():
    plain = (ROOT / "samples" / "pool" / "hash-table.ll").read_text()
    pooled = (PROGRAMS / "pool" / "hash-table-21fb03b.ll").read_text()
    assert behaviour(pooled, *runtime(), "-pthread") == behaviour(plain)


def test_destroying_a_pool_frees_its_large_objects(driver):
    checked = [need("valgrind"), "-q", "--leak-check=full", "--show-leak-kinds=all"]
    assert run(*checked, driver, "sizes").stderr == ""


@pytest.mark.slow
def test_threads_do_not_race(tmp_path):
    flags = "-O1", "-fsanitize=thread", "-pthread"
    run(need("clang-22"), *flags, DRIVER, *RUNTIME, "-o", tmp_path / "a")
    assert run(tmp_path / "a", "threads").stderr == ""


FAULTY = """
    #include <stdlib.h>
    int main(void) {
      volatile char *nodes[3];
      for (int i = 0; i < 3; i++) nodes[i] = malloc(24);
      FAULT;
      return 0;
    }
"""
# What each checker says of it.
FAULTS = {
    "nodes[1][24] = 1": ("0 bytes after a block of size 24", "0 bytes after 24-byte region"),
    "free((char *)nodes[1]), nodes[1][8] = 1": ("block of size 24 free'd", "heap-use-after-free"),
    "free((char *)nodes[1]), free((char *)nodes[1])": ("Invalid free", "double-free"),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_checkers_see_nodes(fault):
    def pooled(*flags):
        uninstrumented = "-Xclang", "-disable-llvm-passes"
        text = apply(
            "pool-allocate", compile_c(FAULTY, f"-DFAULT={fault}", *uninstrumented, *flags)
        )
        assert "@poolalloc" in text
        return build(text, *flags, *runtime())

    memcheck, sanitizer = FAULTS[fault]
    assert memcheck in run(need("valgrind"), "-q", pooled(), check=False).stderr
    assert sanitizer in run(pooled("-fsanitize=address"), check=False).stderr
