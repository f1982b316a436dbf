"""Packages the extension and runs its own tests, which are in `editors/vscode/test`."""

import json
import subprocess
import sys

import pytest

from irls import __version__
from tests.helpers.tools import ROOT, need

EXTENSION = ROOT / "editors" / "vscode"


@pytest.mark.slow
def test_the_packaged_extension_works_in_the_editor(environment):
    npm, *_ = map(need, ("npm", "code-server", "chromium", "opt-22"))
    if not (EXTENSION / "node_modules").is_dir():
        pytest.skip("the extension's packages are not installed: run `make vsix`")
    environment["IRLS_PYTHON"] = sys.executable
    # Its report goes to our standard output, which pytest shows on failure.
    assert subprocess.run([npm, "test"], cwd=EXTENSION, env=environment).returncode == 0


def test_the_extension_has_the_servers_version():
    assert json.loads((EXTENSION / "package.json").read_text())["version"] == __version__
