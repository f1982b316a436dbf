"""The buffers of the standard streams, and `std::filebuf`. Both go straight to stdio's streams."""

import os

from irls.execute.library import paths, stdio
from irls.execute.library.cxx.buffers import (
    APPEND,
    AT_THE_END,
    IN,
    OUT,
    TRUNCATE,
    Buffer,
    define_buffer,
    stdio_streams,
)
from irls.execute.library.cxx.records import Field
from irls.execute.library.state import static, static_string
from irls.execute.library.streams import EOF, Stream, files
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model
from irls.ir.types import I32, PTR

_STDIO = "N9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE"
_FILEBUF = "St13basic_filebufIcSt11char_traitsIcEE"
_LETTERS = {
    IN: b"r",
    IN | OUT: b"r+",
    IN | OUT | TRUNCATE: b"w+",
    **dict.fromkeys([OUT, OUT | TRUNCATE], b"w"),
    **dict.fromkeys([APPEND, OUT | APPEND], b"a"),
    **dict.fromkeys([IN | APPEND, IN | OUT | APPEND], b"a+"),
}
#: Where a `filebuf` has its `__basic_file`, which starts with a `FILE *`.
_FILE_AT = 104

_OVERRIDDEN = "seekoff", "seekpos", "sync", "xsgetn", "underflow", "uflow", "pbackfail", "overflow"
define_buffer(_STDIO, "stdio_sync_filebuf", *_OVERRIDDEN)
define_buffer(_FILEBUF, "filebuf", *_OVERRIDDEN)


class _StdioBuffer(Buffer):
    last_taken = Field[int](I32, 64)

    @property
    def stream(self) -> Stream | None:
        return stdio_streams(self.machine).get(self.at)


@per_machine
def standard_buffer(machine: Machine, descriptor: int) -> Pointer:
    made = _StdioBuffer(machine, static(machine, "buffer of a standard stream", bytes(72)))
    made.construct(_STDIO)
    made.last_taken = EOF
    stdio_streams(machine)[made.at] = files(machine).standard[descriptor]
    return made.at


def _both(member: str) -> tuple[str, str]:
    return f"stdio_sync_filebuf::{member}", f"filebuf::{member}"


@model(*_both("sync()"))
def sync(machine: Machine, this: _StdioBuffer) -> int:
    return this.sync() if this.stream else 0


@model(*_both("underflow()"))
def peek(machine: Machine, this: _StdioBuffer) -> int:
    return this.stream.peek() if this.stream else EOF


@model(*_both("uflow()"))
def take(machine: Machine, this: _StdioBuffer) -> int:
    this.last_taken = this.stream.take() if this.stream else EOF
    return this.last_taken


@model(*_both("overflow(int)"))
def put(machine: Machine, this: _StdioBuffer, character: int) -> int:
    if not this.stream:
        return EOF
    if character == EOF:
        return this.sync()
    return character if this.stream.write(bytes([character])) else EOF


@model("stdio_sync_filebuf::pbackfail(int)")
def take_back(machine: Machine, this: _StdioBuffer, character: int) -> int:
    character, this.last_taken = this.last_taken if character == EOF else character, EOF
    if this.stream and character != EOF:
        this.stream.take_back(character)
    return character


class FileBuffer(Buffer):
    SIZE = 240
    file = Field[Pointer](PTR, _FILE_AT)

    def construct_closed(self) -> None:
        self.construct(_FILEBUF)
        self.file = NULL

    def open(self, name: Pointer, mode: int) -> bool:
        machine, letters = self.machine, _LETTERS.get(mode & (IN | OUT | TRUNCATE | APPEND))
        if self.file != NULL or not letters:
            return False
        self.file = paths.fopen(machine, name, static_string(machine, letters))
        if self.file != NULL:
            stdio_streams(machine)[self.at] = files(machine)[self.file]
            if mode & AT_THE_END:
                stdio.fseek(machine, self.file, 0, os.SEEK_END)
        return self.file != NULL

    def dispose(self) -> None:
        if self.file != NULL:
            stdio.fclose(self.machine, self.file)
            del stdio_streams(self.machine)[self.at]
            self.file = NULL


@model("filebuf::open(char*, _Ios_Openmode)")
def open_(machine: Machine, this: FileBuffer, name: Pointer, mode: int) -> Pointer:
    return this.at if this.open(name, mode) else NULL


@model("filebuf::close()", "filebuf::~filebuf()")
def close(machine: Machine, this: FileBuffer) -> Pointer:
    result = NULL if this.file == NULL else this.at
    this.dispose()
    return result


@model("__basic_file<char>::is_open()", "__basic_file<char>::~__basic_file()")
def is_open(machine: Machine, this: Pointer) -> bool:
    """By the time that it is destroyed, it has been closed."""
    return bool(machine.load_noundef(PTR, this) != NULL)
