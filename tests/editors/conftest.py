import os
import shlex
import shutil

import pytest

from tests.helpers.tools import IRLS, ROOT, SAMPLES


@pytest.fixture
def workspace(tmp_path):
    """A folder with a copy of the samples."""
    return shutil.copytree(SAMPLES, tmp_path / "samples")


@pytest.fixture
def environment(tmp_path):
    """An editor's environment: this checkout's `irls` is on the PATH, and nobody's settings are."""
    program = tmp_path / "bin" / "irls"
    program.parent.mkdir()
    root = shlex.quote(str(ROOT))
    program.write_text(f'#!/bin/sh\nPYTHONPATH={root} exec {shlex.join(IRLS)} "$@"\n')
    program.chmod(0o755)
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE")}
    return {**os.environ, **homes, "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
