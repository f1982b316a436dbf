import pytest

from tests.helpers.pools import RUNTIME
from tests.helpers.tools import need, run

FEATURES = [
    "-D_DEFAULT_SOURCE",
    "-D_GNU_SOURCE",
    "-D_POSIX_C_SOURCE=200809L",
    "-D_XOPEN_SOURCE=700",
]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("standard", ["c11", "gnu11"])
@pytest.mark.parametrize("features", [[], *([each] for each in FEATURES), FEATURES], ids=" ".join)
def test_the_runtime_compiles_without_warnings(compiler, standard, features):
    options = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-fsyntax-only"]
    assert run(need(compiler), *options, *features, *RUNTIME).stderr == ""
