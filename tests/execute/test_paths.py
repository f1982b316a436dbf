"""`--files` keeps a program inside its folder, whatever links there are."""

import os
from itertools import chain

import pytest

from tests.helpers.running import interpret
from tests.helpers.tools import compile_c

#: It makes the call that its first argument names, and exits with `errno` if that fails.
PROGRAM = """
    #include <errno.h>
    #include <stdio.h>
    #include <string.h>
    #include <unistd.h>
    int main(int count, char **words) {
      char *call = words[1], *path = words[2];
      int failed = !strcmp(call, "remove") ? remove(path)
                 : !strcmp(call, "unlink") ? unlink(path)
                 : !strcmp(call, "rename") ? rename(path, words[3])
                 : !strcmp(call, "freopen") ? !freopen(path, "w", stdout) || puts("new") < 0
                 : !strcmp(call, "read") ? fgetc(fopen(path, "r")) < 0
                 : !fopen(path, call);
      return failed ? errno : 0;
    }"""
LINKS = {
    "inward": "in/file",
    "door": "in",
    "loop": "loop",
    "in/outward": "../file",
    "in/dangling": "../new",
    "in/up": "..",
    "in/loop": "pool",
    "in/pool": "loop",
}
REFUSED, ENOENT, EISDIR, ELOOP = 126, 2, 21, 40


def contents(root):
    paths = (os.path.join(at, name) for at, *lists in os.walk(root) for name in chain(*lists))
    return {os.path.relpath(each, root): os.lstat(each).st_size for each in paths}


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Gives the exit status, and the names that have come, gone or changed."""
    monkeypatch.chdir(tmp_path)
    for folder in ("in", "in/empty", "in-too"):
        os.mkdir(folder)
    for file in ("file", "in/file"):
        (tmp_path / file).write_text("contents")
    for link, target in LINKS.items():
        os.symlink(target, link)

    def call(words, folder="in"):
        before = contents(tmp_path)
        status = interpret(compile_c(PROGRAM), arguments=words.split(" "), folder=folder).status
        changed = {name for name, _ in before.items() ^ contents(tmp_path).items()}
        return status, sorted(changed - {"in"})

    return call


@pytest.mark.parametrize(
    "words",
    [
        "remove inward",
        "unlink inward",
        "unlink in/../inward",
        "unlink in/up/inward",
        "remove door",
        "remove door/",
        "remove in/up/in-too/",
        "remove loop",
        "rename inward in/new",
        "rename in/file inward",
        "rename in/file in/up/new",
        "w in/outward",
        "a in/dangling",
        "w in-too/new",
        "r loop",
        "freopen in/outward",
    ],
)
def test_nothing_outside_is_touched(call, words):
    assert call(words) == (REFUSED, [])


@pytest.mark.parametrize("path", ["in/empty", "in/empty/"])
def test_the_folder_itself_stays(call, path):
    assert call(f"remove {path}", folder="in/empty") == (REFUSED, [])


@pytest.mark.parametrize(
    ("words", "status", "changed"),
    [
        ("remove in/outward", 0, ["in/outward"]),
        ("remove in/up", 0, ["in/up"]),
        ("unlink in/loop", 0, ["in/loop"]),
        ("remove door/file", 0, ["in/file"]),
        ("remove in/empty", 0, ["in/empty"]),
        ("rename in/outward in/new", 0, ["in/new", "in/outward"]),
        ("w inward", 0, ["in/file"]),
        ("freopen in/new", 0, ["in/new"]),
        ("r in/loop", ELOOP, []),
        ("w in/loop/new", ELOOP, []),
        ("w in/loop/../outward", ELOOP, []),
        ("remove in/loop/file", ELOOP, []),
        ("w in/missing/new", ENOENT, []),
        ("r ", ENOENT, []),
        ("read in/empty", EISDIR, []),
    ],
)
def test_what_is_inside_behaves_as_natively(call, words, status, changed):
    assert call(words) == (status, changed)
