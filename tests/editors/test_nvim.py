"""Each scenario in `nvim/` runs in a headless Neovim of its own, against a real server."""

import re
from pathlib import Path

import pytest

from tests.helpers.tools import ROOT, need, run

FOLDER = Path(__file__).with_name("nvim")
SLOW = "exploring.lua", "testing.lua"
SCENARIOS = [
    pytest.param(path.name, name, marks=[pytest.mark.slow] if path.name in SLOW else [])
    for path in sorted(FOLDER.glob("*.lua"))
    for name in re.findall(r"^function scenarios\.(\w+)", path.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize(("file", "scenario"), SCENARIOS)
def test_scenario(file, scenario, workspace, environment):
    nvim = need("nvim")
    if tuple(map(int, re.findall(r"\d+", run(nvim, "--version").stdout)[:2])) < (0, 11):
        pytest.skip("nvim is older than 0.11")
    if "graphviz" in scenario:
        need("dot")
    if "with_opt" in scenario:
        need("opt-22")
    load = f"lua vim.opt.runtimepath:append([[{ROOT / 'editors' / 'nvim'}]])"
    script = FOLDER / "harness.lua", FOLDER / file, scenario
    command = nvim, "--headless", "--clean", "-n", "--cmd", load, "-l", *script
    run(*command, cwd=workspace, env=environment)
