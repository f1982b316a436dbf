"""Writing never costs the user a file, and never claims more than it did."""

import os
import resource
import signal
import subprocess

import pytest

from irls.cli.inputs import files
from tests.helpers.ir import apply
from tests.helpers.tools import IRLS, SAMPLES, irls, need, read, run

FOLD = read(SAMPLES / "fold-phi.ll")
IN_PLACE = "--apply", "fold-phi", "--in-place"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.ll"
    path.write_text(FOLD)
    return path


def assembler(folder, script):
    """An `llvm-as` that runs a script, and accepts everything."""
    program = folder / "llvm-as"
    program.write_text(f"#!/bin/sh\ncat >/dev/null\n{script}\n")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("output", [["--in-place"], ["-o", "./a.ll"]])
@pytest.mark.parametrize(
    ("meanwhile", "left"), [("echo saved >a.ll", "saved\n"), ("rm -f a.ll", None)]
)
def test_a_save_made_meanwhile_stays(output, meanwhile, left, path):
    llvm = assembler(path.parent, meanwhile)
    done = irls("--apply", "fold-phi", *output, "--llvm", llvm, "a.ll", cwd=path.parent)
    assert (done.returncode, read(path) if path.exists() else None) == (2, left)
    assert "a.ll: cannot write: it has changed since irls read it" in done.stderr


def test_a_read_only_file_stays(path):
    path.chmod(0o444)
    done = irls(*IN_PLACE, path)
    assert (done.returncode, read(path), os.listdir(path.parent)) == (2, FOLD, ["a.ll"])
    assert "it is read-only" in done.stderr


def test_hard_links_stay_one_file(path):
    other = path.with_name("b.ll")
    other.hardlink_to(path)
    assert irls(*IN_PLACE, path).returncode == 0
    assert other.samefile(path)
    assert read(other) == apply("fold-phi", FOLD)


def test_an_interrupted_write_through_a_hard_link_is_undone(path, monkeypatch):
    path.with_name("b.ll").hardlink_to(path)
    monkeypatch.setattr(
        os, "fsync", lambda _: read(path) == "new" and signal.raise_signal(signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt):
        files.write(str(path), b"new")
    assert read(path) == FOLD


@pytest.mark.slow
def test_nothing_is_written_after_a_timeout(path):
    llvm, hurried = assembler(path.parent, "exec sleep 60"), {"IRLS_LLVM_TIMEOUT": "0.2"}
    done = irls(*IN_PLACE, "--llvm", llvm, path, env=os.environ | hurried)
    assert (done.returncode, read(path)) == (2, FOLD)
    assert "nothing was written: the result could not be verified" in done.stderr


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize("command", [["--apply", "fold-phi"], ["--explain", "fold-phi"]])
def test_output_that_is_cut_short_fails(command, unbuffered, path):
    with path.with_name("out").open("wb") as output:
        done = subprocess.run(
            [*IRLS, *command, path] if command[0] == "--apply" else [*IRLS, *command],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.returncode == 2
    assert b"cannot write" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "--remarks O2",
        "--asm",
        "--passes O2",
        "--passes O2 --step 1",
        "--cfg pick",
        "--extract pick",
    ],
)
def test_a_report_never_replaces_its_input(command, path):
    done = irls(*command.split(), "a.ll", "-o", "a.ll", cwd=path.parent)
    assert (done.returncode, read(path)) == (2, FOLD)
    assert f"-o a.ll is the input, which {command.split()[0]} would destroy" in done.stderr


@pytest.mark.parametrize(
    ("given", "output"),
    [("a.ll", "soft"), ("soft", "a.ll"), ("a.ll", "hard"), (".", "missing/../a.ll"), ("-", "a.ll")],
)
def test_the_input_is_recognized_under_any_name(given, output, path):
    path.with_name("soft").symlink_to(path)
    path.with_name("hard").hardlink_to(path)
    with path.open() as stdin:
        command = [*IRLS, "--asm", given, "-o", output]
        done = subprocess.run(command, stdin=stdin, cwd=path.parent, capture_output=True)
    assert (done.returncode, read(path)) == (2, FOLD)
    assert b"is the input" in done.stderr


def test_a_transformation_may_replace_text_but_not_bitcode(path):
    bitcode = path.with_suffix(".bc")
    run(need("llvm-as-22"), path, "-o", bitcode)
    before = bitcode.read_bytes()
    done = irls("--apply", "fold-phi", bitcode, "-o", bitcode)
    assert (done.returncode, bitcode.read_bytes()) == (2, before)
    assert irls("--apply", "fold-phi", path, "-o", path).returncode == 0
    assert read(path) == apply("fold-phi", FOLD)
