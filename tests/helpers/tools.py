"""Outside programs and data. A test that needs one that is missing skips, and names it."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from irls.syntax.text import from_bytes, to_bytes

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
PROGRAMS = ROOT / "tests" / "programs"
IRLS = [sys.executable, "-m", "irls"]

_COMPILED = ROOT / "build" / "test-ir"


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


def clang_ir(source, *flags, version=22):
    """The IR of a C or C++ file, given by its path or its name in `tests/programs`."""
    source = PROGRAMS / source
    text = source.read_text()
    for header, package in (("stb/", "libstb-dev"), ("uthash.h", "uthash-dev")):
        if f"#include <{header}" in text:
            need_header(header, package)
    compiler = need(f"clang++-{version}" if source.suffix == ".cpp" else f"clang-{version}")
    key = hashlib.sha256(repr((text, flags, compiler)).encode()).hexdigest()[:16]
    cached = _COMPILED / f"{source.stem}-{key}.ll"
    if not cached.exists():
        _COMPILED.mkdir(parents=True, exist_ok=True)
        fresh = cached.with_suffix(f".{os.getpid()}")
        run(compiler, "-S", "-emit-llvm", "-w", *flags, source, "-o", fresh)
        fresh.replace(cached)
    return read(cached)


def optimized(text, passes="default<O2>"):
    return run(need("opt-22"), "-S", f"-passes={passes}", stdin=text).stdout


def build(text, folder, *link):
    """Compile IR, without optimizing it, and return the program's path."""
    source, program = Path(folder, "module.ll"), Path(folder, "program")
    source.write_bytes(to_bytes(text))
    run(need("clang-22"), "-w", source, *link, "-o", program, "-lstdc++", "-lm", "-pthread")
    return program


def behaviour(text, *link):
    """The exit status and output of a module that has a `main`."""
    with tempfile.TemporaryDirectory() as folder:
        done = run(build(text, folder, *link), check=False)
    return done.returncode, done.stdout
