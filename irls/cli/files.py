"""Reading inputs, and writing results so that nothing is ever half written."""

import codecs
import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from irls.cli.projects import included
from irls.cli.status import UsageError
from irls.ir.module import Module
from irls.llvm.bitcode import BitcodeError, disassemble, is_bitcode
from irls.llvm.judge import Judge
from irls.syntax.limits import MAX_SIZE
from irls.syntax.text import from_bytes, to_bytes
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.unreadable import TOO_LARGE

_WRITABLE = 0o222
# How a file starts, and the codec for it. The mark is not part of the text.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class Input:
    path: str
    module: Module
    #: If so, `module` is its disassembly.
    is_bitcode: bool = False
    #: The byte order mark that it was saved with.
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """Text in the form in which this file was saved."""
        codec = _MARKS.get(self.mark, "utf-8")
        return self.mark + (to_bytes(text) if codec == "utf-8" else text.encode(codec))

    @property
    def warnings(self) -> list[Diagnostic]:
        if not self.mark:
            return []
        form = "a byte order mark" if self.mark == codecs.BOM_UTF8 else "UTF-16"
        message = f"LLVM's tools reject {form}: save the file as UTF-8 without a byte order mark"
        return [warning(self.module.source.place_at(0), "encoding", message)]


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


def read(path: str, judge: Judge | None) -> Input:
    data = _read_bytes(path)
    if not is_bitcode(data):
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        codec, data = _MARKS.get(mark, "utf-8"), data[len(mark) :]
        try:
            text = from_bytes(data) if codec == "utf-8" else data.decode(codec)
        except UnicodeDecodeError as error:
            raise UsageError(
                f"{path}: not valid UTF-16 at byte {error.start + len(mark)}"
            ) from None
        return Input(path, Module.of(text), mark=mark)
    try:
        return Input(path, Module.of(disassemble(data, judge)), is_bitcode=True)
    except BitcodeError as error:
        raise UsageError(f"{path}: {error}") from None


def _read_bytes(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
            size = os.fstat(stream.fileno()).st_size  # 0 for a pipe.
            data = bytearray()
            while max(size, len(data)) <= MAX_SIZE and (chunk := stream.read(size or 1 << 20)):
                data += chunk
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if max(size, len(data)) > MAX_SIZE:
        raise UsageError(f"{path}: {TOO_LARGE}")
    return bytes(data)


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


def _replace(target: Path, data: bytes, expected: bytes | None) -> None:
    with tempfile.TemporaryDirectory(prefix=".irls-", dir=target.parent) as folder:
        fresh = Path(folder, target.name)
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


def _write_through(target: Path, data: bytes) -> None:
    """For a file with hard links, which renaming would leave with the old text."""
    old = target.read_bytes()
    try:
        _overwrite(target, data)
    except BaseException:
        _overwrite(target, old)
        raise


def _overwrite(path: Path, data: bytes) -> None:
    """It truncates last, so on a full disk the old text still has its room."""
    with path.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())
