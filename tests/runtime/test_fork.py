"""Both runtimes across `fork`, through tests/programs/forks.c."""

import os
import signal

import pytest

from tests.helpers.pools import RUNTIME
from tests.helpers.tools import PROGRAMS, need, run

BUILDS = {"plain": ["gcc"], "tsan": ["clang-22", "-fsanitize=thread"]}
# By default ThreadSanitizer ends a child that starts a thread, and sleeps a second at exit.
ENVIRONMENT = {**os.environ, "TSAN_OPTIONS": "die_after_fork=0 atexit_sleep_ms=0"}


@pytest.fixture(scope="module", params=BUILDS)
def program(request, tmp_path_factory):
    compiler, *flags = BUILDS[request.param]
    program = tmp_path_factory.mktemp("forks") / "a"
    sources = PROGRAMS / "forks.c", *RUNTIME, f"-I{RUNTIME[0].parent}"
    run(need(compiler), "-O1", "-g", *flags, *sources, "-pthread", "-o", program)
    return program


@pytest.mark.parametrize(
    "case", ["writers", "readers", "pools", "jobs", "other-jobs", "in-a-job", "handlers", "alone"]
)
def test_parent_and_child_go_on(program, case):
    assert run(program, case, env=ENVIRONMENT).stderr == ""


def test_no_child_outruns_a_failing_job(program):
    done = run(program, "failing-job", check=False, env=ENVIRONMENT)
    assert (done.returncode, done.stdout) == (-signal.SIGABRT, "")
    assert "poolcheck failed" in done.stderr
