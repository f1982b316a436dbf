"""Each scenario in `scenarios.el` runs in an Emacs of its own, against a real server."""

import re
from pathlib import Path

import pytest

from tests.helpers.tools import need, run

SCRIPT = Path(__file__).with_name("scenarios.el")


@pytest.mark.slow
@pytest.mark.parametrize("scenario", re.findall(r"\(ert-deftest (\S+)", SCRIPT.read_text()))
def test_scenario(scenario, workspace, environment):
    emacs = need("emacs"), "--batch", "--funcall", "package-initialize"
    options = {"cwd": workspace, "env": environment | {"HOME": str(workspace.parent)}}
    if run(*emacs, "--load", "eglot", check=False, **options).returncode:
        pytest.skip("Emacs has no eglot (Debian: elpa-eglot)")
    test = f"(ert-run-tests-batch-and-exit '{scenario})"
    assert (
        "1 results as expected" in run(*emacs, "--load", SCRIPT, "--eval", test, **options).stderr
    )
