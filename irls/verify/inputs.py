"""Reads a file of text or bitcode as a module."""

import codecs
import os
from typing import NamedTuple

from irls.ir.module import Module
from irls.llvm.bitcode import BitcodeError, disassemble, is_bitcode
from irls.llvm.verifier import Verifier
from irls.syntax.limits import MAX_SIZE
from irls.syntax.text import from_bytes, to_bytes
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.unreadable import TOO_LARGE

# How a file starts, and the codec for it. The mark is not part of the text.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class InputError(Exception):
    """The message is for the user."""


class Input(NamedTuple):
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


def read_input(path: str, verifier: Verifier | None) -> Input:
    """`-` is standard input. Raises InputError."""
    data = _read_bytes(path)
    if not is_bitcode(data):
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        codec, data = _MARKS.get(mark, "utf-8"), data[len(mark) :]
        try:
            text = from_bytes(data) if codec == "utf-8" else data.decode(codec)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{path}: not valid UTF-16 at byte {error.start + len(mark)}"
            ) from None
        return Input(path, Module.of(text), mark=mark)
    try:
        return Input(path, Module.of(disassemble(data, verifier)), is_bitcode=True)
    except BitcodeError as error:
        raise InputError(f"{path}: {error}") from None


def _read_bytes(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
            size = os.fstat(stream.fileno()).st_size  # 0 for a pipe.
            data = bytearray()
            while max(size, len(data)) <= MAX_SIZE and (chunk := stream.read(size or 1 << 20)):
                data += chunk
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if max(size, len(data)) > MAX_SIZE:
        raise InputError(f"{path}: {TOO_LARGE}")
    return bytes(data)
