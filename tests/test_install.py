"""irls works when it is installed away from the checkout."""

import os
import site
import sys

import pytest

from tests.helpers.ir import apply
from tests.helpers.tools import ROOT, SAMPLES, need, read, run


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.slow
def test_installed(origin, tmp_path):
    if origin == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        need("git")
        if not (ROOT / ".git").exists():
            pytest.skip("this is not a git checkout")
        requirement = f"git+{ROOT.as_uri()}"
    target = tmp_path / "installed"
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    run(sys.executable, "-m", "pip", "install", *offline, "--target", target, requirement)

    # Without `site`, the editable install of the checkout is out of reach.
    paths = os.pathsep.join([str(target), *site.getsitepackages()])
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": paths}, "check": False}
    installed = sys.executable, "-S", target / "bin" / "irls"
    assert run(*installed, "--check", SAMPLES / "errors.ll", **options).stdout.count("error:") == 5
    sample = SAMPLES / "fold-phi.ll"
    folded = run(*installed, "--apply", "fold-phi", sample, **options).stdout
    assert folded == apply("fold-phi", read(sample))
    runtime = run(*installed, "--runtime", **options).stdout.split()
    assert runtime
    assert all(path.startswith(str(target)) for path in runtime)
