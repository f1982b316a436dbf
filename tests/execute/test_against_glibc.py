"""The models of the C library do what glibc does, on random calls from a seed.

`IRLS_LIBC_SEEDS=1000 pytest tests/execute/test_against_glibc.py` tries a thousand seeds.
"""

import os
import platform

import pytest

from tests.helpers.marks import slow
from tests.helpers.running import interpret
from tests.helpers.tools import PROGRAMS, build, clang_ir, run

SEEDS = int(os.environ.get("IRLS_LIBC_SEEDS", 4))
CASES = 500


@pytest.mark.skipif(
    (platform.machine(), *platform.libc_ver()) != ("x86_64", "glibc", "2.36"),
    reason="the models follow glibc 2.36 on x86-64, and other versions differ at the edges",
)
@pytest.mark.parametrize("seed", [0, *slow(*range(1, SEEDS))])
@pytest.mark.parametrize("family", sorted(each.stem for each in (PROGRAMS / "libc").glob("*.c")))
def test_random_calls(family, seed, tmp_path, monkeypatch):
    text = clang_ir(f"libc/{family}.c", "-O1", "-fno-builtin", "-ffp-contract=off")
    arguments = str(seed), str(CASES)
    expected = run(build(text), *arguments, cwd=tmp_path).stdout.split("\n")
    monkeypatch.chdir(tmp_path)
    ran = interpret(text, arguments=arguments, folder=".")
    assert (ran.status, ran.report and ran.report.message) == (0, None)
    assert len(expected) > CASES
    pairs = zip(ran.output.split("\n"), expected, strict=False)
    assert [f"irls:  {ours}\nglibc: {real}" for ours, real in pairs if ours != real][:3] == []
    assert ran.output.split("\n") == expected
