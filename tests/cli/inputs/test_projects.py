import json
import os

import pytest

from irls.settings.project import Project
from tests.helpers.tools import SAMPLES, irls, read

WIDE = "@g = global i8 300\n"
UNDEFINED = "define i8 @f() {\n  ret i8 %x\n}\n"


def tree(folder, **files):
    for name, text in files.items():
        path = folder / name.replace("__", "/").replace("_", ".")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def found(folder, *arguments, **options):
    result = irls("--check", "--format", "json", *arguments, cwd=folder, **options)
    listed = json.loads(result.stdout)["diagnostics"]
    return [(os.path.normpath(each["file"]), each["line"], each["code"]) for each in listed]


def test_each_file_has_the_nearest_project_and_flags_win(tmp_path):
    toml = '\ufeffexclude = ["old/**"]\r\nignore = ["undefined"]\r\n[per-file-ignores]\r\n"wide/*.ll" = ["integer-overflow"]\r\n'
    both = WIDE + UNDEFINED
    tree(tmp_path, irls_toml=toml, a_ll=both, old__a_ll=both, wide__a_ll=both)
    tree(tmp_path, own__irls_toml='ignore = ["integer-overflow"]', own__a_ll=both)
    assert found(tmp_path, ".") == [("a.ll", 1, "integer-overflow"), ("own/a.ll", 3, "undefined")]
    assert found(tmp_path, "old/a.ll", "wide/a.ll", "--ignore", "type,phi") == [
        ("old/a.ll", 1, "integer-overflow"),
        ("old/a.ll", 3, "undefined"),
        ("wide/a.ll", 3, "undefined"),
    ]
    assert found(tmp_path / "own", "-", stdin=both) == [("-", 3, "undefined")]


@pytest.mark.parametrize(
    ("glob", "matches", "others"),
    [
        ("old/**", "old/a.ll old/b/a.ll", "older/a.ll b/old/a.ll"),
        ("old", "old/a.ll b/old/a.ll", "old.ll"),
        ("wide/*.ll", "wide/a.ll", "wide/b/a.ll"),
        ("*.gen.ll", "a.gen.ll b/a.gen.ll", "a.ll"),
        ("a/**/b.ll", "a/b.ll a/x/y/b.ll", "b.ll"),
    ],
)
def test_globs(glob, matches, others):
    project = Project("/p/irls.toml", {}, {}, [glob], {}, [])
    paths = f"{matches} {others}".split()
    assert [each for each in paths if project.excludes(f"/p/{each}")] == matches.split()


def test_long_options_are_keys(tmp_path):
    tree(tmp_path, irls_toml='strict = true\nformat = "github"\nonly = ["fold-phi"]\n', a_ll=WIDE)
    result = irls("--check", "a.ll", cwd=tmp_path)
    assert (result.returncode, result.stdout[:10]) == (1, "::warning ")
    listed = irls("--list", "--all", "-", cwd=tmp_path, stdin=read(SAMPLES / "fold-phi.ll")).stdout
    assert {line.split(": ")[1] for line in listed.splitlines()} == {"fold-phi"}
    assert (
        "Did you mean 'fold-phi'?"
        in irls("--list", "--only", "fold-pi", "a.ll", cwd=tmp_path).stderr
    )


def test_each_mistake_has_its_line(tmp_path):
    toml = (
        '# strict\nstrct = true\njobs = "2"\nin-place = true\nignore = [\n  "type",\n  "tpye",\n]\n'
    )
    tree(tmp_path, irls_toml=toml, a_ll="")
    result = irls("--check", "a.ll", cwd=tmp_path)
    assert (result.returncode, result.stderr.splitlines()) == (
        2,
        [
            "irls: irls.toml:2: strct: there is no such setting. Did you mean strict?",
            "irls: irls.toml:3: jobs: it takes a number",
            "irls: irls.toml:4: in-place: only the command line takes this option",
            "irls: irls.toml:7: 'tpye' is not a diagnostic code",
        ],
    )
    tree(tmp_path, irls_toml="strict = true\nignore = nothing\n")
    assert irls("--check", ".", cwd=tmp_path).stderr == "irls: irls.toml:2: Invalid value\n"


def test_a_program_runs_only_in_a_trusted_folder(tmp_path):
    project, environment = tmp_path / "p", os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    tree(
        project,
        irls_toml='llvm = "./as"\n',
        a_ll="",
        deep__b_ll="",
        **{"as": f"#!/bin/sh\necho >> {tmp_path}/ran\n"},
    )
    (project / "as").chmod(0o755)
    tree(tmp_path, plain_ll="")
    said = irls("--check", project, env=environment).stderr
    assert (said.count("irls --trust"), (tmp_path / "ran").exists()) == (1, False)
    for _ in range(2):
        assert irls("--trust", project, env=environment).returncode == 0
    assert read(tmp_path / "irls/trusted") == str(project)
    said = irls("--check", tmp_path / "plain.ll", project / "deep/b.ll", env=environment).stderr
    assert ("--trust" in said, read(tmp_path / "ran")) == (False, "\n")


def test_comments_that_silence(tmp_path):
    text = """; irls-ignore-file: undefined
@a = global i8 300 ; irls-ignore: type, integer-overflow
@b = global i8 300
; irls-ignore: integer-overflow

; Why it is so.
@c = global i8 300
@d = global i8 300 ; irls-ignore: integer-overflw
@e = global [29 x i8] c"; irls-ignore-file: type, phi"
"""
    assert found(tmp_path, "-", stdin=text + UNDEFINED) == [
        ("-", 3, "integer-overflow"),
        ("-", 8, "integer-overflow"),
        ("-", 8, "unknown-code"),
    ]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("not llvm-as %s 2>&1", 0),
        ("not --crash opt-22 %s", 0),
        ("opt %s | not grep opt", 1),
        pytest.param("not llvm-as<%s", 0, marks=pytest.mark.slow),
        pytest.param("not env A=1 %{opt} %s", 0, marks=pytest.mark.slow),
    ],
)
def test_expected_failures(command, status):
    text = f"; RUN: {command}\n{UNDEFINED}"
    assert irls("--check", "--expect-failures", "-", stdin=text).returncode == status


DAMAGED = '@s = constant [9 x i8] c"abc"\n@t = constant [1 x i8] c"ab"\ndefine i8 @f() {\n  %0 = add i8 1, 2\n  ret i8 %0\n}\n'


def test_fix_applies_only_what_is_no_guess(tmp_path):
    tree(tmp_path, a_ll=DAMAGED + UNDEFINED.replace("@f", "@g"))
    path, mended = (
        tmp_path / "a.ll",
        DAMAGED.replace("[9", "[3").replace("[1", "[2").replace("%0", "%1"),
    )
    shown = irls("--check", "--fix", "--diff", path)
    assert '+@s = constant [3 x i8] c"abc"' in shown.stdout
    assert ("[undefined]" in shown.stderr, read(path).startswith(DAMAGED)) == (True, True)
    result = irls("--check", "--fix", path)
    assert (result.returncode, read(path)) == (1, mended + UNDEFINED.replace("@f", "@g"))
    result = irls("--check", "--fix", "-", stdin=DAMAGED)
    assert (result.returncode, result.stdout) == (0, mended)


def test_fix_leaves_the_errors_that_a_test_is_about():
    text = f"; RUN: not llvm-as %s\n{DAMAGED}"
    assert irls("--check", "--fix", "-", stdin=text).stdout == text
