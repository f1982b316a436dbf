import pytest

from tests.helpers.pools import runtime
from tests.helpers.tools import PROGRAMS, need, run

DRIVER = PROGRAMS / "pool" / "runtime.c"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    program = tmp_path_factory.mktemp("runtime") / "driver"
    run(need("clang-22"), "-O1", "-fno-builtin", DRIVER, *runtime(), "-pthread", "-o", program)
    return program


@pytest.mark.parametrize("case", ["sizes", "reuse", "exhaustion", "threads"])
def test_the_runtime(driver, case):
    assert run(driver, case, check=False).returncode == 0


def test_destroying_a_pool_frees_its_large_objects(driver):
    checked = [need("valgrind"), "-q", "--leak-check=full", "--show-leak-kinds=all"]
    assert run(*checked, driver, "sizes").stderr == ""
