import json
import re
import shutil

import pytest

from tests.helpers.ir import apply
from tests.helpers.tools import ROOT, SAMPLES, irls, need, read, run

FOLD = SAMPLES / "fold-phi.ll"
ERRORS = SAMPLES / "errors.ll"


def test_check_shows_the_line_and_underlines_the_token():
    done = irls("--check", "samples/errors.ll", cwd=ROOT)
    assert done.returncode == 1
    assert done.stdout.split("\n")[:3] == [
        "samples/errors.ll:5:19: error: %cuont is not defined in @misspelt [undefined]",
        "  %next = add i32 %cuont, 1",
        "                  ^~~~~~",
    ]
    assert done.stderr == "Checked 1 file: 5 errors, 0 warnings.\n"


def test_check_as_json_from_standard_input():
    done = irls("--check", "--format", "json", "-", stdin='@"\U0001f600" = global ptr @x\n')
    assert json.loads(done.stdout)["diagnostics"] == [
        {
            "file": "-",
            "line": 1,
            "column": 19,
            "end_line": 1,
            "end_column": 21,
            "severity": "error",
            "code": "undefined",
            "message": "@x is not declared",
        }
    ]


def test_strict_and_ignore():
    text = "@one = global float f0x3F800000\n"
    assert irls("--check", "-", stdin=text).returncode == 0
    assert irls("--check", "--strict", "-", stdin=text).returncode == 1
    done = irls("--check", "--strict", "--ignore", "newer-syntax", "-", stdin=text)
    assert (done.returncode, done.stdout) == (0, "")


def test_one_bad_file_does_not_stop_a_folder(tmp_path):
    (tmp_path / "a.bc").write_bytes(b"BC\xc0\xde garbage")
    (tmp_path / "b.ll").symlink_to("nowhere")
    (tmp_path / "deep").mkdir()
    shutil.copy(ERRORS, tmp_path / "deep")
    done = irls("--check", tmp_path)
    assert done.returncode == 2
    assert "a.bc: cannot read this bitcode" in done.stderr
    assert "b.ll: No such file or directory" in done.stderr
    assert done.stdout.count(": error: ") == 5


def test_bitcode(tmp_path):
    path = tmp_path / "a.bc"
    run(need("llvm-as-22"), FOLD, "-o", path)
    assert irls("--check", path).returncode == 0
    assert "%value.in = phi ptr" in irls("--apply", "fold-phi", path).stdout
    assert irls("--apply", "fold-phi", "--in-place", path).returncode == 2
    invalid = "define i8 @f() {\n  %x = add i8 %x, 1\n  ret i8 %x\n}"
    run(need("llvm-as-22"), "-disable-verify", "-o", path, stdin=invalid)
    assert "%x uses itself" in irls("--check", path).stdout


def test_list():
    eligible = f"{FOLD}:23:3: fold-phi: Fold %value into one load"
    assert [line for line in irls("--list", FOLD).stdout.split("\n") if "fold-phi:" in line] == [
        eligible
    ]
    sites = json.loads(irls("--list", "--all", "--format", "json", FOLD).stdout)["sites"]
    assert [each for each in sites if each["transform"] == "fold-phi"][1] == {
        "file": str(FOLD),
        "line": 42,
        "column": 3,
        "transform": "fold-phi",
        "eligible": False,
        "title": "Fold %value into one load",
        "reason": "the store to @reads may write memory after %x (line 34)",
    }


@pytest.mark.parametrize("at", [[], ["--at", "23"], ["--at", "23:20"]])
def test_apply_prints_the_whole_result(at):
    done = irls("--apply", "fold-phi,specialize" if not at else "fold-phi", *at, FOLD)
    assert (done.returncode, done.stdout) == (0, apply("fold-phi", read(FOLD)))


@pytest.mark.parametrize(("line", "reason"), [("42", "the store to @reads"), ("1", "no such site")])
def test_a_refused_site_prints_nothing(line, reason):
    done = irls("--apply", "fold-phi", "--at", line, FOLD)
    assert (done.returncode, done.stdout) == (1, "")
    assert reason in done.stderr


def test_with_no_site_the_input_comes_back_byte_for_byte():
    text = "; \udcff\r\n\t@g = global i8 0"
    done = irls("--apply", "specialize", "-", stdin=text)
    assert (done.returncode, done.stdout) == (0, text)
    assert "no eligible site" in done.stderr


def test_errors_elsewhere_do_not_block_but_set_the_status():
    done = irls("--apply", "fold-phi", "-", stdin=read(FOLD) + read(ERRORS))
    assert (done.returncode, done.stdout) == (1, apply("fold-phi", read(FOLD)) + read(ERRORS))


def test_the_diff_applies(tmp_path):
    (tmp_path / "a.ll").write_text(read(FOLD).rstrip())
    diff = irls("--apply", "fold-phi", "--diff", "a.ll", cwd=tmp_path).stdout
    run(need("patch"), "a.ll", stdin=diff, cwd=tmp_path)
    assert read(tmp_path / "a.ll") == apply("fold-phi", read(FOLD).rstrip())


def test_explain_and_version():
    assert "%v.in = phi ptr" in irls("--explain", "fold-phi").stdout
    assert "ret i32 %x" in irls("--explain", "dominance").stdout
    assert re.fullmatch(r"irls \d\S+\nLLVM 22\S+ \(embedded\)\n", irls("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--check"], "name a file"),
        ([FOLD], "Try --check"),
        (["--apply", "fold-pi", FOLD], "Did you mean 'fold-phi'?"),
        (["--apply", "fold-phi", FOLD, FOLD], "takes one file"),
        (["--apply", "fold-phi", "--at", "9-2", FOLD], "is not LINE"),
        (["--apply", "fold-phi", "--at", "999", FOLD], "past the end"),
        (["--apply", "fold-phi", "-o", "/no/such/folder/a.ll", FOLD], "cannot write"),
        (["--check", "--llvm", "no-such-llvm-as", FOLD], "no such program"),
        (["--explain", "everything"], "There are: "),
    ],
)
def test_wrong_usage(arguments, message):
    done = irls(*arguments)
    assert done.returncode == 2
    assert message in done.stderr
