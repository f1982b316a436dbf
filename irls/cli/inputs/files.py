"""Reading inputs, and writing results so that nothing is ever half written."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from irls.cli.inputs.projects import included
from irls.cli.status import UsageError
from irls.llvm.verifier import Verifier
from irls.verify.inputs import Input, InputError, read_input

if TYPE_CHECKING:  # It is slow to import, and only writing needs it.
    from pathlib import Path

_WRITABLE = 0o222


def expand(paths: Iterable[str]) -> Iterator[str]:
    """The paths, with the `.ll` and `.bc` files that no project excludes for each folder."""
    for path in chain.from_iterable(map(_matching, paths)):
        if not os.path.isdir(path):
            yield path
            continue
        unreadable: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=unreadable.append):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from included(
                os.path.join(folder, n) for n in sorted(names) if n.endswith((".ll", ".bc"))
            )
        yield from (error.filename for error in unreadable)  # Reading it will say why.


def _matching(pattern: str) -> list[str]:
    """The shells of Windows leave `*.ll` for the program to expand."""
    if sys.platform == "win32" and ("*" in pattern or "?" in pattern):
        from glob import glob

        return sorted(glob(pattern.replace("[", "[[]"))) or [pattern]
    return [pattern]


def read(path: str, verifier: Verifier | None) -> Input:
    try:
        return read_input(path, verifier)
    except InputError as error:
        raise UsageError(str(error)) from None


def is_overwritten_by(output: str | None, path: str) -> bool:
    """Whether `-o output` names the input file `path`, by any spelling or link."""
    if output in (None, "-"):
        return False
    try:
        read = os.fstat(0) if path == "-" else os.stat(path)
        # `write` resolves the path in this way, which also accepts `missing/../a.ll`.
        written = os.stat(os.path.realpath(output))
    except OSError:
        return False
    return stat.S_ISREG(read.st_mode) and os.path.samestat(read, written)


def write(path: str, data: bytes, original: Input | None = None) -> None:
    """Replace a file, through any symbolic link and with its permissions and other names.

    If it is the file of `original`, it must still hold what was read from it.
    """
    from pathlib import Path

    target = Path(os.path.realpath(path))
    is_input = original and not original.is_bitcode and target == Path(original.path).resolve()
    expected = original.encode(original.module.source.text) if original and is_input else None
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null or a pipe.
            Path(path).write_bytes(data)
        else:
            _replace(target, data, expected)
    except OSError as error:
        raise UsageError(f"{path}: cannot write: {error.strerror}") from None


def _replace(target: "Path", data: bytes, expected: bytes | None) -> None:
    with tempfile.TemporaryDirectory(prefix=".irls-", dir=target.parent) as folder:
        fresh = target.parent / os.path.basename(folder) / target.name
        fresh.touch()
        _overwrite(fresh, data)
        # As late as can be, since an editor may save at any moment.
        if expected is not None and not (target.exists() and target.read_bytes() == expected):
            raise OSError(errno.EBUSY, "it has changed since irls read it")
        if target.exists():
            status = target.stat()
            # Renaming asks only the folder's permission, and root needs none.
            if not os.access(target, os.W_OK) or not status.st_mode & _WRITABLE:
                raise OSError(errno.EACCES, "it is read-only")
            if status.st_nlink > 1:
                _write_through(target, data)  # If irls is killed meanwhile, `fresh` is left.
                return
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(fresh, status.st_uid, status.st_gid)
            shutil.copymode(target, fresh)
        fresh.replace(target)


def _write_through(target: "Path", data: bytes) -> None:
    """For a file with hard links, which renaming would leave with the old text."""
    old = target.read_bytes()
    try:
        _overwrite(target, data)
    except BaseException:
        _overwrite(target, old)
        raise


def _overwrite(path: "Path", data: bytes) -> None:
    """It truncates last, so on a full disk the old text still has its room."""
    with path.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())
