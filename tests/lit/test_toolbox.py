"""Which tools a test runs with, and what it finds in lit's configuration."""

import os
import re

import pytest

from irls.lit.results import Status
from tests.helpers.lit import failures, result_for
from tests.helpers.tools import irls, need

RUN = "; RUN: opt -S -passes=instcombine < %s | FileCheck %s\n"
#: LLVM 16 cannot read the first, and LLVM 22 cannot read the second.
NEW = RUN + "; CHECK: captures\ndeclare void @f(ptr captures(none))\n"
OLD = RUN + "; CHECK: @g\n@g = global i1 icmp ult (ptr @g, ptr @f)\ndeclare void @f()\n"


def with_path(tmp_path, text, **programs):
    for name, program in programs.items():
        (tmp_path / name.replace("_", "-")).symlink_to(os.path.realpath(need(program)))
    return irls("--test", "-", stdin=text, env={"PATH": str(tmp_path)})


@pytest.mark.parametrize("text", [NEW, pytest.param(OLD, marks=pytest.mark.slow)])
def test_the_opt_that_can_read_the_file_runs_it(tmp_path, text):
    result = with_path(tmp_path, text, opt="opt-16", opt_22="opt-22")
    assert (result.returncode, result.stderr) == (0, "Checked 1 test: 1 passed.\n")


@pytest.mark.slow
def test_the_opt_that_knows_the_passes_runs_them(tmp_path):
    run = RUN.replace("instcombine", "'instcombine<no-verify-fixpoint>'")
    text = run + "; CHECK: @f\ndeclare void @f()\n"
    assert with_path(tmp_path, text, opt="opt-16", opt_22="opt-22").returncode == 0


@pytest.mark.slow
def test_the_embedded_llvm_reads_what_the_only_opt_cannot(tmp_path):
    result = with_path(tmp_path, NEW, opt="opt-16")
    assert result.returncode == 0
    assert "opt cannot read the file, so the embedded LLVM stood in" in result.stderr


@pytest.mark.slow
def test_a_failure_names_the_program_and_its_version(tmp_path):
    result = with_path(tmp_path, OLD.replace("CHECK: @g", "CHECK: @h"), opt="opt-16")
    assert re.search(rf"opt is {tmp_path}/opt, LLVM 16\.", result.stderr)
    ((_, message),) = failures(result_for(OLD), OLD)
    assert re.match(r"opt failed with exit status 1: .*error: .*/opt, LLVM 22\.", message)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "status"), [("X86", Status.PASSED), ("Z80", Status.UNSUPPORTED)]
)
def test_a_local_configuration_finds_what_a_build_would_give_it(tmp_path, target, status):
    (tmp_path / "lit.local.cfg").write_text(
        f"config.unsupported = '{target}' not in config.root.targets_to_build.split()\n"
        "assert config.root.host_triple and config.llvm_tools_dir and not config.has_plugins\n"
    )
    (tmp_path / "a.ll").write_text(text := "; RUN: true\n")
    assert result_for(text, tmp_path / "a.ll").status is status


def test_the_messages_of_the_system_are_substituted():
    text = "; RUN: not opt %t.gone 2>&1 | FileCheck -DWHY=%errc_ENOENT %s\n; CHECK: [[WHY]]\n"
    assert result_for(text).status is Status.PASSED


@pytest.mark.parametrize("victim", ["0", "$PPID"], ids=["all of it", "its worker"])
def test_a_killed_lit_says_what_to_do(victim):
    text = f"; RUN: sh -c 'kill -KILL {victim}'\n"
    result = result_for(text)
    assert result.status is Status.NOT_RUN
    assert re.match("lit crashed .SIGKILL.*run the test again", failures(result, text)[0][1])
