"""docs/tutorial.md shows what irls really prints."""

import re
import shlex

from tests.helpers.tools import ROOT, irls, read


def test_each_command_prints_what_the_tutorial_shows(tmp_path):
    page = read(ROOT / "docs/tutorial.md")
    for name, text in re.findall(r"(?s)Save this as `(.*?)`.*?```llvm\n(.*?)```", page):
        (tmp_path / name).write_text(text)
    steps = re.findall(r"(?m)^\$ irls (.*)\n((?:[^$`].*\n)*)", page)
    assert len(steps) == 5
    for command, shown in steps:
        result = irls(*shlex.split(command), cwd=tmp_path)
        assert result.stdout + result.stderr == shown

    (tmp_path / "better.ll").write_text(read(tmp_path / "better.ll").replace("lshr", "ashr"))
    assert "[wrong]" in irls(*shlex.split(steps[-1][0]), cwd=tmp_path).stdout
