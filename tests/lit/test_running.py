import json
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from irls.lit.results import Status
from irls.syntax.text import split_lines
from tests.helpers.cancelling import Job, eventually, has_ended
from tests.helpers.lit import (
    BARE,
    check_lines,
    codes_of_plain_lit,
    corpus_tests,
    failures,
    result_for,
    tools,
)
from tests.helpers.tools import IRLS, irls, read

PASSING = """; RUN: opt -S -passes=instcombine < %s | FileCheck %s
define i8 @f(i8 %x) {
; CHECK-LABEL: @f(
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[Y:%.*]] = shl i8 %x, 3
; CHECK-NEXT:    ret i8 [[Y]]
entry:
  %y = mul i8 %x, 8
  ret i8 %y
}
"""
FAILING = PASSING.replace("shl i8 %x, 3", "shl i8 %x, 2")


def test_a_failed_check_has_its_line_and_the_real_output():
    result = result_for(FAILING)
    message = (
        "CHECK-NEXT: expected string not found in input. Line 6 of the output is: %y = shl i8 %x, 3"
    )
    assert (result.status, failures(result, FAILING)) == (Status.FAILED, [(5, message)])
    assert (
        result.output.splitlines()[result.failures[0].output_line - 1].strip()
        == "%y = shl i8 %x, 3"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "status", "blamed"),
    [
        ("; RUN: true\n; RUN: nonesuch %s\n", Status.NOT_RUN, (2, "nonesuch is not installed")),
        ("\n; RUN: opt -S %s | FileCheck %s\n; CHECK: a\nbad\n", Status.FAILED, (2, "opt failed with exit status 1: opt: ")),
        ("; RUN: not opt -S %s\n", Status.FAILED, (1, "opt did not fail as `not` expects")),
        ("; RUN: echo a | FileCheck %s\n", Status.FAILED, (1, "FileCheck failed with exit status 2: error: no check strings")),
        ("; RUN: echo a | FileCheck %s\n; CHECK-NOT: a\n", Status.FAILED, (2, "CHECK-NOT: excluded string found in input. Line 1")),
        ("; RUN: true\n; XFAIL: *\n", Status.FAILED, (1, "the test passes, though XFAIL")),
        ("; RUN: true \\\n", Status.FAILED, (1, "lit: Test has unterminated 'RUN:' directive")),
        ("; RUN: false\n; XFAIL: target={{.*}}\n", Status.EXPECTED_FAILURE, None),
        ("; RUN: false\n; REQUIRES: nonesuch\n", Status.UNSUPPORTED, None),
        ("; RUN: true\n; REQUIRES: aarch64-registered-target\n", Status.PASSED, None),
    ],
)  # fmt: skip
def test_each_way_to_end(text, status, blamed):
    result = result_for(text)
    assert result.status is status
    found = [(line, message[: len(blamed[1])]) for line, message in failures(result, text)]
    assert found == ([blamed] if blamed else [])


def test_one_run_line_runs_with_what_prepares_for_it():
    text = "; RUN: echo a > %t\n; RUN: false\n; RUN: cat %t \\\n; RUN: | FileCheck %s\n; RUN: false\n; CHECK: a\n"
    assert result_for(text, line=3).status is Status.PASSED
    assert failures(result_for(text, line=5), text)[0][0] == 5


def test_unsaved_text_still_finds_the_files_beside_it(tmp_path):
    (tmp_path / "beside.txt").write_text("here")
    (tmp_path / "a.ll").write_text("; RUN: false\n")
    text = "; RUN: cat %S/beside.txt | FileCheck %s\n; CHECK: here\n"
    assert result_for(text, tmp_path / "a.ll").status is Status.PASSED


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_do_not_move_a_failure(tmp_path, ending):
    text = FAILING.replace("\n", ending)
    (tmp_path / "a.ll").write_bytes(text.encode())
    (failure,) = result_for(text, tmp_path / "a.ll").failures
    assert failure.diagnostic.message == result_for(FAILING).failures[0].diagnostic.message


def test_the_command_on_a_folder_leaves_nothing_behind(tmp_path):
    folder, scratch = tmp_path / "my tests", tmp_path / "tmp"
    folder.mkdir()
    scratch.mkdir()
    (folder / "bad.ll").write_text(FAILING)
    (folder / "input.ll").write_text("declare void @f()\n")
    (folder / "windows.ll").write_text("\ufeff; RUN: touch %t\n" + PASSING, newline="\r\n")
    arguments = "--test", folder, "--tools", tools(), "--format", "json"
    result = irls(*arguments, env={"TMPDIR": str(scratch), "PATH": "/usr/bin:/bin"})
    report = json.loads(result.stdout)
    assert [each["status"] for each in report["tests"]] == ["failed", "passed"]
    assert [(each["line"], each["code"]) for each in report["diagnostics"]] == [(5, "check-failed")]
    assert (result.returncode, result.stderr.splitlines()[-1]) == (
        1,
        "Checked 2 tests: 1 passed, 1 failed.",
    )
    assert (len(list(folder.iterdir())), list(scratch.iterdir())) == (3, [])


def test_with_no_llvm_the_common_test_runs_and_says_so():
    result = irls("--test", "-", stdin=PASSING, env=BARE)
    assert result.returncode == 0
    assert "opt is not installed, so the embedded LLVM stood in" in result.stderr
    assert "the FileCheck of irls stood in" in result.stderr
    result = irls("--test", "-", stdin=FAILING, env=BARE)
    assert result.returncode == 1
    assert re.match(r"-:5:3: error: .* Line 6 of the output is: %y = shl i8 %x, 3", result.stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("not opt -S -passes=gvn %s", "the pass 'gvn' needs an opt"),
        ("opt -S -debugify-each %s", "the option -debugify-each needs an opt"),
        ("opt %s", "bitcode needs an opt"),
        ("opt -S %s | FileCheck %s --allow-deprecated-dag-overlap", "--allow-deprecated-dag-overlap needs LLVM's FileCheck"),
        ("llc %s", "llc is not installed"),
    ],
)  # fmt: skip
def test_a_stand_in_gives_no_verdict_on_what_it_cannot_do(command, message):
    result = irls("--test", "-", stdin=f"; RUN: {command}\n; CHECK: a\n", env=BARE)
    assert (result.returncode, message in result.stdout) == (2, True)


def sleeper(tmp_path):
    """A test that never ends, and a way to learn the process that it starts."""
    noted = tmp_path / "pid"
    # `timeout` leaves its process group.
    text = f"; RUN: sh -c 'timeout 600 sleep 600 & echo $! > {noted}; wait'\n"
    return text, lambda: int(eventually(lambda: noted.exists() and noted.read_text()))


@pytest.mark.slow
def test_the_time_limit(tmp_path):
    text, pid = sleeper(tmp_path)
    result = result_for(text, timeout=3)
    assert failures(result, text) == [(1, "the test took more than 3 s; --timeout allows more")]
    assert eventually(lambda: has_ended(pid()))


def test_cancelling(tmp_path):
    text, pid = sleeper(tmp_path)
    job = Job(lambda: result_for(text))
    started = pid()
    job.cancel()
    assert job.was_cancelled()
    assert eventually(lambda: has_ended(started))


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_signal_leaves_no_process_or_file(tmp_path, number, copies):
    text, pid = sleeper(tmp_path)
    (tmp_path / "a.ll").write_text(text)
    (tmp_path / "tmp").mkdir()
    environment = {"TMPDIR": str(tmp_path / "tmp"), "PATH": "/usr/bin:/bin"}
    with subprocess.Popen(
        [*IRLS, "--test", *[tmp_path / "a.ll"] * copies], env=environment
    ) as process:
        started = pid()
        process.send_signal(number)
        assert process.wait(30) == (-number if number == signal.SIGKILL else 128 + number)
    assert eventually(lambda: has_ended(started))
    assert eventually(lambda: not list((tmp_path / "tmp").iterdir()))


def test_what_a_passing_test_leaves_running_is_killed(tmp_path):
    text, pid = sleeper(tmp_path)
    text = text.replace("600 &", "600 > /dev/null 2>&1 &").replace("; wait", "")
    assert result_for(text).status is Status.PASSED
    assert eventually(lambda: has_ended(pid()))


def test_a_suites_own_configuration_applies_and_gets_no_files(tmp_path):
    (tmp_path / "lit.cfg").write_text(
        "import lit.formats\nconfig.test_format = lit.formats.ShTest()\n"
        "config.substitutions.append(('%check', 'FileCheck'))\n"
    )
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/a.ll").write_text(text := FAILING.replace("FileCheck", "%check"))
    assert failures(result_for(text, tmp_path / "deep/a.ll"), text)[0][0] == 5
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["a.ll", "deep", "lit.cfg"]


@pytest.mark.slow
def test_it_agrees_with_lit_on_the_corpus_and_blames_a_broken_check(tmp_path, request):
    broken = {}
    for number, path in enumerate(
        corpus_tests("opt|llvm-as|llc")[:: request.config.getoption("--corpus-step")]
    ):
        text = read(path)
        if re.search("REQUIRES:|XFAIL:|UNSUPPORTED:|%llc_dwarf", text):
            continue  # Plain lit knows no features.
        shutil.copy(path, tmp_path / f"{number}.ll")
        positive = [(i, e) for i, e in check_lines(text).items() if e.suffix in ("", "NEXT")]
        if positive and text.count("FileCheck") == 1 and text.isascii():
            line, _ = positive[len(positive) // 2]
            lines = split_lines(text)
            lines[line] = lines[line].rstrip() + " never printed\n"
            (tmp_path / f"broken{number}.ll").write_text("".join(lines))
            broken[f"broken{number}.ll"] = f"{number}.ll", line + 1
    expected = codes_of_plain_lit(tmp_path)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda name: result_for(read(tmp_path / name), tmp_path / name), expected)
        results = dict(zip(expected, found, strict=True))
    assert {n: e.status is Status.PASSED for n, e in results.items()} == {
        n: c == "PASS" for n, c in expected.items()
    }
    blamed = {
        name: (failures(results[name], read(tmp_path / name))[0][0], line)
        for name, (whole, line) in broken.items()
        if expected[whole] == "PASS"
    }
    assert len(blamed) > 10
    assert {name: lines for name, lines in blamed.items() if lines[0] != lines[1]} == {}
