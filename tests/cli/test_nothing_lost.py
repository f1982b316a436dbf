"""Writing never costs the user a file, and never claims more than it did."""

import os
import resource
import signal
import subprocess

import pytest

from irls.cli import files
from tests.helpers.ir import apply
from tests.helpers.tools import IRLS, SAMPLES, irls, read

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
            [*IRLS, *command, *[path] * (command[0] == "--apply")],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.returncode == 2
    assert b"cannot write" in done.stderr
