import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from irls.syntax.limits import RECURSION_LIMIT
from tests.helpers.ir import embedded_llvm

sys.setrecursionlimit(RECURSION_LIMIT)  # As the command line does.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every outside program, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


def pytest_sessionfinish():
    if embedded_llvm.cache_info().currsize:
        embedded_llvm().close()


def pytest_addoption(parser):
    parser.addoption("--corpus-step", type=int, default=30, help="take each Nth lit test")
