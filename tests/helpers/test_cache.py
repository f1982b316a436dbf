"""A stale file in the tests' cache would hide a fault, so a change to any input must miss."""

import os

import pytest

from tests.helpers import cache, tools
from tests.helpers.tools import behaviour, build, clang_ir, need, object_file, optimized

MAIN = "declare i32 @f()\ndefine i32 @main() {\n  %r = call i32 @f()\n  ret i32 %r\n}\n"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "the cache")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a header.h").write_text("#define N 1\n")
    (tmp_path / "f.c").write_text('#include "a header.h"\nint f(void) { return N; }\n')
    return tmp_path / "f.c"


def test_the_same_input_is_compiled_once(source, monkeypatch):
    def everything():
        return build(MAIN, object_file(source)), optimized(clang_ir(source))

    first = everything()
    monkeypatch.setattr(tools, "run", lambda *command, **_: pytest.fail(f"ran {command}"))
    assert everything() == first


def test_a_changed_header_source_flag_or_module_is_seen(source):
    assert behaviour(MAIN, object_file(source)) == (1, "")
    source.with_name("a header.h").write_text("#define N 2\n")
    assert behaviour(MAIN, object_file(source)) == (2, "")
    source.write_text("int f(void) { return N; }\n")
    source.with_name("a header.h").unlink()
    assert behaviour(MAIN, object_file(source, "-DN=3")) == (3, "")
    assert behaviour(MAIN, object_file(source, "-DN=4")) == (4, "")
    assert behaviour(MAIN.replace("ret i32 %r", "ret i32 5"), object_file(source, "-DN=4"))[0] == 5


def test_a_changed_compiler_is_seen(source, tmp_path, monkeypatch, request):
    real, wrapper = need("clang-22"), tmp_path / "clang-22"
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    request.addfinalizer(tools._identity.cache_clear)
    for value in (6, 7):
        wrapper.write_text(f'#!/bin/sh\nexec {real} -Df=f{value} "$@"\n')
        wrapper.chmod(0o755)
        tools._identity.cache_clear()  # As in a new run.
        assert f"@f{value}(" in clang_ir(source)


def test_a_failure_leaves_nothing_behind():
    def make(output):
        output.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.kept("inputs", ".ll", make)
    assert list(cache.FOLDER.iterdir()) == []
