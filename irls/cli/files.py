"""Reading inputs, and writing results so that nothing is ever half written."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from irls.cli.status import UsageError
from irls.ir.module import Module
from irls.syntax.text import from_bytes, to_bytes
from irls.verify.llvm.judge import Judge
from irls.verify.llvm.process import LLVMDiedError, LLVMError

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


@dataclass(frozen=True)
class Input:
    path: str
    module: Module
    #: If so, `module` is its disassembly.
    is_bitcode: bool = False

    def encode(self, text: str) -> bytes:
        """Text in the form in which this file was saved."""
        return to_bytes(text)


def expand(paths: Iterable[str]) -> Iterator[str]:
    """The paths, with each folder replaced by the `.ll` and `.bc` files under it."""
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        unreadable: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=unreadable.append):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (
                os.path.join(folder, n) for n in sorted(names) if n.endswith((".ll", ".bc"))
            )
        yield from (error.filename for error in unreadable)  # Reading it will say why.


def read(path: str, judge: Judge | None) -> Input:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if not data.startswith(_BITCODE_MAGIC):
        return Input(path, Module.of(from_bytes(data)))
    if judge is None:
        raise UsageError(f"{path}: this is bitcode, which only LLVM can read")
    try:
        return Input(path, Module.of(judge.disassemble(data)), is_bitcode=True)
    except LLVMDiedError as death:
        raise UsageError(f"{path}: cannot read this bitcode: LLVM {death}") from None
    except LLVMError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise UsageError(f"{path}: cannot read this bitcode: {cause}") from None


def write(path: str, data: bytes) -> None:
    """Replace a file in one step, through any symbolic link and with its permissions."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null or a pipe.
            Path(path).write_bytes(data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise UsageError(f"{path}: cannot write: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    with tempfile.TemporaryDirectory(prefix=".irls-", dir=target.parent) as folder:
        fresh = Path(folder, target.name)
        with fresh.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(fresh, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, fresh)
        fresh.replace(target)
