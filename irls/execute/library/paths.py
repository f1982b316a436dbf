"""The functions that take a file name. They can access only the folder given by `--files`."""

import errno
import io
import os
from pathlib import Path
from typing import Any, BinaryIO, cast

from irls.execute.faults import cannot_run
from irls.execute.library.errors import Errno, failed
from irls.execute.library.streams import Stream, files
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model

_CREATION = {b"r": 0, b"w": os.O_CREAT | os.O_TRUNC, b"a": os.O_CREAT | os.O_APPEND}
#: Without this flag, Windows translates line endings.
_BINARY = getattr(os, "O_BINARY", 0)


def _path(machine: Machine, name: Pointer, follows_link: bool) -> str:
    """Read a file name, and check that it leads into the allowed folder.

    Raises OSError if it cannot be resolved. `follows_link` is true for opening, which acts on a
    link's target, and false for removing or renaming, which act on the link itself.
    """
    path, folder = os.fsdecode(machine.memory.string(name)), machine.streams.folder
    if not path:
        raise OSError(errno.ENOENT, "the name is empty")
    subject = f"code that uses the file {path!r}"
    if folder is None:
        raise cannot_run(f"{subject}, unless --files names a folder that has it")
    parent, entry = os.path.split(path.rstrip("/") or path)
    places = [path]
    if not follows_link and entry not in ("", os.curdir, os.pardir):
        # With a slash after its name, some systems follow a link after all.
        places = [parent or os.curdir, path] if path.endswith("/") else [parent or os.curdir]
    if not all(_is_inside(each, folder) for each in places):
        raise cannot_run(f"{subject}, which is not in the folder of --files")
    return path


def _is_inside(path: str, folder: str) -> bool:
    """Raises OSError for a path inside that cannot be followed, such as a loop of links."""
    root = os.path.realpath(folder)
    try:
        return Path(os.path.realpath(path, strict=True)).is_relative_to(root)
    except OSError as error:
        seems_inside = Path(os.path.realpath(path)).is_relative_to(root)
        # A missing file may be about to be made. After any other error, this is only a guess.
        if seems_inside and not isinstance(error, FileNotFoundError):
            raise
        return seems_inside


class _Directory(io.RawIOBase):
    """An open directory. Linux lets a program open one for reading, and fails only the read."""

    def readinto(self, buffer: Any) -> int:
        raise OSError(errno.EISDIR, "it is a directory")


class _TemporaryFile(io.BytesIO):
    """The file of `tmpfile`. It is kept in memory, so it counts towards the memory limit."""

    def __init__(self, machine: Machine) -> None:
        self._memory, self._size = machine.memory, 0

    def write(self, data: Any) -> int:
        if (growth := self.tell() + len(data) - self._size) > 0:
            self._memory.account("a write to a temporary file", growth)
            self._size += growth
        return super().write(data)

    def close(self) -> None:
        self._memory.account("a temporary file", -self._size)
        self._size = 0
        super().close()


def _open(machine: Machine, stream: Stream, name: Pointer, mode: Pointer) -> bool:
    """Open a file. Like glibc, read only seven letters of the mode, and ignore unknown ones."""
    letters = machine.memory.string(mode)[:7]
    kind, updates = letters[:1], b"+" in letters
    if kind not in _CREATION:
        failed(machine, Errno.EINVAL)
        return False
    reads, writes = kind == b"r" or updates, kind != b"r" or updates
    access = os.O_RDWR if updates else os.O_RDONLY if reads else os.O_WRONLY
    flags = access | _CREATION[kind] | _BINARY | (os.O_EXCL if b"x" in letters else 0)
    file: io.RawIOBase
    try:
        path = _path(machine, name, follows_link=True)
        if not writes and os.path.isdir(path):
            file = _Directory()
        else:
            file = io.FileIO(os.open(path, flags, 0o666), "r+")
    except OSError as error:
        failed(machine, error)
        return False
    stream.attach(cast(BinaryIO, file), reads, writes)
    stream.appends = kind == b"a"
    if stream.appends and not reads and file.seekable():
        file.seek(0, os.SEEK_END)
    return True


def _has_room(machine: Machine) -> bool:
    if files(machine).is_full:
        failed(machine, Errno.EMFILE)
    return not files(machine).is_full


@model("fopen", "fopen64")
def fopen(machine: Machine, name: Pointer, mode: Pointer) -> Pointer:
    stream = Stream(machine, io.BytesIO(), reads=False, writes=False)
    is_open = _has_room(machine) and _open(machine, stream, name, mode)
    return files(machine).add(stream) if is_open else NULL


@model("freopen", "freopen64")
def freopen(machine: Machine, name: Pointer, mode: Pointer, file: Pointer) -> Pointer:
    if name == NULL:
        raise cannot_run("`freopen` without the name of a file")
    stream = files(machine)[file]
    stream.close()
    return file if _open(machine, stream, name, mode) else NULL


@model("tmpfile", "tmpfile64")
def tmpfile(machine: Machine) -> Pointer:
    if not _has_room(machine):
        return NULL
    return files(machine).add(Stream(machine, _TemporaryFile(machine), reads=True, writes=True))


@model()
def unlink(machine: Machine, name: Pointer) -> int:
    try:
        os.unlink(_path(machine, name, follows_link=False))
    except OSError as error:
        return failed(machine, error)
    return 0


@model()
def remove(machine: Machine, name: Pointer) -> int:
    """Unlike `unlink`, it also removes an empty directory."""
    try:
        path = _path(machine, name, follows_link=False)
        if os.path.isdir(path) and not os.path.islink(path):
            os.rmdir(path)
        else:
            os.unlink(path)
    except OSError as error:
        return failed(machine, error)
    return 0


@model()
def rename(machine: Machine, old: Pointer, new: Pointer) -> int:
    try:
        os.replace(_path(machine, old, follows_link=False), _path(machine, new, follows_link=False))
    except OSError as error:
        return failed(machine, error)
    return 0
