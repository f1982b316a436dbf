"""Outside programs and data. A test that needs one that is missing skips, and names it."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from irls.syntax.text import from_bytes, to_bytes
from tests.helpers.cache import digest, kept, kept_with_headers

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
PROGRAMS = ROOT / "tests" / "programs"
IRLS = [sys.executable, "-m", "irls"]


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def need_header(path, package):
    if not Path("/usr/include", path).exists():
        pytest.skip(f"{package} is not installed")


def corpus(*folders):
    """The `.ll` files under these folders of the corpus."""
    root = os.environ.get("IRLS_CORPUS") or pytest.skip("IRLS_CORPUS does not name the corpus")
    files = [path for folder in folders for path in sorted(Path(root, folder).rglob("*.ll"))]
    assert files, f"nothing in {folders}"
    return files


def read(path):
    return from_bytes(Path(path).read_bytes())


def run(*command, stdin="", check=True, **options):
    """Text goes in and comes out with its line ends and stray bytes as they are."""
    done = subprocess.run(
        [str(part) for part in command],
        input=to_bytes(stdin),
        capture_output=True,
        timeout=300,
        **options,
    )
    done.stdout, done.stderr = from_bytes(done.stdout), from_bytes(done.stderr)
    assert not check or done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stderr}"
    return done


def irls(*arguments, **options):
    return run(*IRLS, *arguments, check=False, **options)


@cache
def _identity(program):
    """Two builds of one version differ in their bytes or in the package that they name."""
    path = need(program)
    return path, digest(Path(path)), run(path, "--version").stdout


def _compile(compiler, suffix, *arguments, stdin=""):
    def make(output, rule):
        run(need(compiler), *arguments, "-MD", "-MF", rule, "-o", output, stdin=stdin)

    # Debug info names the current folder.
    return kept_with_headers((_identity(compiler), arguments, stdin, Path.cwd()), suffix, make)


def clang_ir(source, *flags, version=22):
    """The IR of a C or C++ file, given by its path or its name in `tests/programs`."""
    source = PROGRAMS / source
    text = source.read_text()
    for header, package in (("stb/", "libstb-dev"), ("uthash.h", "uthash-dev")):
        if f"#include <{header}" in text:
            need_header(header, package)
    compiler = f"clang++-{version}" if source.suffix == ".cpp" else f"clang-{version}"
    return read(_compile(compiler, ".ll", "-S", "-emit-llvm", "-w", *flags, source))


def compile_c(text, *flags):
    """The IR of a C program, given as text."""
    arguments = "-w", "-S", "-emit-llvm", *flags, "-xc", "-"
    return read(_compile("clang-22", ".ll", *arguments, stdin=text))


def c_object(text):
    """The path of an object file to link with, from C given as text."""
    return _compile("clang-22", ".o", "-w", "-c", "-xc", "-", stdin=text)


def object_file(source, *flags):
    return _compile("clang-22", ".o", *flags, "-c", source)


def optimized(text, passes="default<O2>"):
    def make(output):
        run(need("opt-22"), "-S", f"-passes={passes}", "-o", output, stdin=text)

    return read(kept((_identity("opt-22"), passes, text), ".ll", make))


def build(text, *link):
    """The path of a program, from IR that is not optimized, and flags and object files."""
    arguments = "-w", "-xir", "-", "-xnone", *link, "-lstdc++", "-lm", "-pthread"
    files = [Path(each) for each in link if not str(each).startswith("-")]
    assert all(each.suffix == ".o" for each in files), "a source's headers would not be hashed"

    def make(output):
        run(need("clang-22"), *arguments, "-o", output, stdin=text)

    return kept((_identity("clang-22"), arguments, text, [*map(digest, files)]), "", make)


def behaviour(text, *link):
    """The exit status and output of a module that has a `main`. It runs anew each time."""
    done = run(build(text, *link), check=False)
    return done.returncode, done.stdout
