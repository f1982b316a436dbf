"""`irls.toml`: the settings of the files at and below its folder."""

import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

from irls.settings.editor import value_of
from irls.settings.options import OPTIONS

FILE_NAME = "irls.toml"
_KEYS = {each.flag.removeprefix("--"): each for each in OPTIONS.values()}
_EXCLUDE, _PER_FILE = "exclude", "per-file-ignores"


class Mistake(NamedTuple):
    #: From 1.
    line: int
    message: str


class Project(NamedTuple):
    file: str
    #: By the names of the fields of `Settings`. Programs are apart, since they need trust.
    values: Mapping[str, Any]
    programs: Mapping[str, str]
    exclude: Sequence[str]
    per_file_ignores: Mapping[str, Sequence[str]]
    mistakes: Sequence[Mistake]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.file)

    def excludes(self, path: str) -> bool:
        return any(self._matches(path, each) for each in self.exclude)

    def ignored_in(self, path: str) -> tuple[str, ...]:
        listed = self.per_file_ignores.items()
        return tuple(code for glob, codes in listed if self._matches(path, glob) for code in codes)

    def _matches(self, path: str, glob: str) -> bool:
        """As in `.gitignore`, a glob with no slash is for any depth, and a folder for all in it."""
        parts = os.path.relpath(path, self.folder).split(os.sep)
        pieces = glob.removeprefix("./").strip("/").split("/")
        if "/" not in glob.rstrip("/"):
            pieces.insert(0, "**")
        return _glob_matches([*pieces, "**"], parts)


def _glob_matches(pieces: list[str], parts: list[str]) -> bool:
    reached = {0}  # How many of the parts the pieces so far can stand for.
    for piece in pieces:
        if piece == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], piece)}
    return len(parts) in reached


def project_of(path: str) -> Project | None:
    """That of a file or a folder. It is read again when it has changed."""
    folder = os.path.abspath(path)
    while True:
        if os.path.isfile(file := os.path.join(folder, FILE_NAME)):
            status = os.stat(file)
            return _read(file, status.st_mtime_ns, status.st_size)
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None


def unknown_codes(project: Project, known: Container[str]) -> Iterator[Mistake]:
    """The codes belong to a later layer, so the caller brings them."""
    listed = (project.values.get("ignore", ()), *project.per_file_ignores.values())
    for code in dict.fromkeys(code for codes in listed for code in codes if code not in known):
        yield Mistake(_line_of(code, _text_of(project.file)), f"{code!r} is not a diagnostic code")


def _text_of(file: str) -> str:
    with open(file, encoding="utf-8-sig") as stream:
        return stream.read()


@lru_cache(256)
def _read(file: str, *_version: int) -> Project:
    import tomllib

    try:
        table = tomllib.loads(text := _text_of(file))
    except (OSError, ValueError) as error:
        message = error.strerror or "" if isinstance(error, OSError) else str(error)
        message, _, place = message.partition(" (at ")
        line = re.search(r"line (\d+)", place)
        number = int(line[1]) if line else text.rstrip().count("\n") + 1 if place else 1
        return Project(file, {}, {}, (), {}, [Mistake(number, message)])
    values: dict[str, Any] = {}
    mistakes = []
    for key, given in table.items():
        try:
            values |= _setting(key, given)
        except ValueError as error:
            mistakes.append(Mistake(_line_of(key, text), f"{key}: {error}"))
    exclude, per_file = values.pop(_EXCLUDE, ()), values.pop(_PER_FILE, {})
    programs = {
        name: _program(values.pop(name), os.path.dirname(file), is_folder=name == "tools")
        for name in list(values)
        if OPTIONS[name].about.is_program
    }
    return Project(file, values, programs, exclude, per_file, mistakes)


def _setting(key: str, given: object) -> dict[str, object]:
    if key == _EXCLUDE:
        return {key: _strings(given)}
    if key == _PER_FILE:
        if not isinstance(given, dict):
            raise ValueError("it takes a table of globs, each with a list of codes")
        return {key: {glob: _strings(codes) for glob, codes in given.items()}}
    if (option := _KEYS.get(key)) is None:
        from difflib import get_close_matches

        close = get_close_matches(key, [*_KEYS, _EXCLUDE, _PER_FILE], n=1)
        raise ValueError(
            "there is no such setting" + "".join(f". Did you mean {e}?" for e in close)
        )
    if option.about.is_per_run:
        raise ValueError("only the command line takes this option")
    return {option.name: value_of(option, given)}


def _strings(given: object) -> Sequence[str]:
    if not (isinstance(given, list) and all(isinstance(each, str) for each in given)):
        raise ValueError("it takes a list of strings")
    return given


def _program(given: str, folder: str, is_folder: bool) -> str:
    """A bare name is for the PATH."""
    is_path = is_folder or os.path.dirname(given)
    return os.path.join(folder, os.path.expanduser(given)) if is_path else given


def _line_of(word: str, text: str) -> int:
    """tomllib keeps no places. A key starts its line, and a code stands in quotes."""
    word = re.escape(word)
    key = re.search(rf"""(?m)^[ \t\[]*["']?{word}["']?[ \t]*[=.\]]""", text)
    found = key or re.search(rf"""(?m)^[^#\n]*["',] ?{word}["',]""", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
