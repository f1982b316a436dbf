"""The check runtime, through tests/programs/check_runtime.c."""

import re
import signal

import pytest

from tests.helpers.tools import PROGRAMS, ROOT, need, run

RUNTIME = ROOT / "irls" / "runtime"
SOURCES = [PROGRAMS / "check_runtime.c", RUNTIME / "checks.c", RUNTIME / "worker.c"]
ADDRESS = "0x[0-9a-f]+"
OUTSIDE = f"{ADDRESS} is in no object of pool {ADDRESS}"


def compiled(folder, compiler, *flags):
    strict = "-O1", "-g", "-Wall", "-Wextra", "-Werror"
    run(need(compiler), *strict, *flags, f"-I{RUNTIME}", *SOURCES, "-pthread", "-o", folder / "a")
    return folder / "a"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("checks"), "gcc")


def test_threads_share_it(program):
    assert run(program).stderr == ""


def test_a_child_process_gets_a_worker_of_its_own(program):
    assert run(program, "fork").stderr == ""


@pytest.mark.parametrize("sanitizer", ["thread", "address,undefined"])
def test_it_is_clean_under_a_sanitizer(sanitizer, tmp_path):
    assert run(compiled(tmp_path, "clang-22", f"-fsanitize={sanitizer}")).stderr == ""


@pytest.mark.parametrize(
    ("violation", "report"),
    [
        *(
            (name, f"poolcheck failed: {OUTSIDE}")
            for name in ("past", "before", "empty", "other-pool")
        ),
        *(
            (name, f"poolcheck failed: {OUTSIDE}")
            for name in ("unregistered", "replaced", "released")
        ),
        ("null", "poolcheckui failed: the pointer is null"),
        ("align", "poolcheckalign failed: .* is 5 bytes into the object at .*, not 4"),
        ("alignui", "poolcheckalignui failed: .* is 5 bytes into the object at .*, not 4"),
        ("bounds", "boundscheck failed: .* is at offset 17 of the 16-byte object at .*"),
        ("boundsui", "boundscheckui failed: .* is at offset -1 of the 16-byte object at .*"),
        ("function", "funccheck failed: .* is none of the 1 functions that may be called here"),
        ("index", "exactcheck failed: index -1 is outside an array of 4"),
        ("exact", "exactcheck2 failed: .* is at offset 4 of the 4-byte object at .*"),
        ("job", f"poolcheck.serial failed: {OUTSIDE}"),
    ],
)
def test_a_violation_says_what_and_where_and_aborts(program, violation, report):
    done = run(program, violation, check=False)
    assert done.returncode == -signal.SIGABRT
    assert re.fullmatch(rf"irls: {report}\n  called from {program}\(\+{ADDRESS}\).*\n", done.stderr)
