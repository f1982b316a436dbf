"""`stdio.h`: writing, reading and files."""

import io
import os
from pathlib import Path
from typing import BinaryIO, cast

from irls.execute.faults import cannot_run
from irls.execute.library.allocation import copy_of, resize
from irls.execute.library.arguments import Arguments, ListedArguments
from irls.execute.library.formatting import formatted
from irls.execute.library.state import EINVAL, errno, set_errno
from irls.execute.library.streams import Stream, files
from irls.execute.machine import Machine
from irls.execute.models import Passed, Size, model
from irls.execute.objects import NULL, Pointer
from irls.execute.values import Datum
from irls.ir.types import I32, PTR, IntegerType

EOF = -1
_NO_LIMIT = 1 << 64


def flush_all(machine: Machine) -> None:
    for stream in files(machine).open.values():
        if stream.writes:
            stream.file.flush()


def _print(machine: Machine, stream: Stream, template: Pointer, arguments: Arguments) -> int:
    text = formatted(machine.memory.string(template), arguments)
    return len(text) if stream.write(text) else EOF


def _print_to(
    machine: Machine, to: Pointer, room: int, template: Pointer, arguments: Arguments
) -> int:
    text = formatted(machine.memory.string(template), arguments)
    if room:
        machine.memory.write(to, text[: room - 1] + b"\0")
    return len(text)


@model()
def printf(machine: Machine, template: Pointer, *rest: Passed) -> int:
    return _print(machine, files(machine).output, template, Arguments(machine, rest))


@model()
def vprintf(machine: Machine, template: Pointer, rest: Pointer) -> int:
    return _print(machine, files(machine).output, template, ListedArguments(machine, rest))


@model()
def fprintf(machine: Machine, file: Pointer, template: Pointer, *rest: Passed) -> int:
    return _print(machine, files(machine)[file], template, Arguments(machine, rest))


@model()
def vfprintf(machine: Machine, file: Pointer, template: Pointer, rest: Pointer) -> int:
    return _print(machine, files(machine)[file], template, ListedArguments(machine, rest))


@model()
def sprintf(machine: Machine, to: Pointer, template: Pointer, *rest: Passed) -> int:
    return _print_to(machine, to, _NO_LIMIT, template, Arguments(machine, rest))


@model()
def vsprintf(machine: Machine, to: Pointer, template: Pointer, rest: Pointer) -> int:
    return _print_to(machine, to, _NO_LIMIT, template, ListedArguments(machine, rest))


@model()
def snprintf(machine: Machine, to: Pointer, room: Size, template: Pointer, *rest: Passed) -> int:
    return _print_to(machine, to, room, template, Arguments(machine, rest))


@model()
def vsnprintf(machine: Machine, to: Pointer, room: Size, template: Pointer, rest: Pointer) -> int:
    return _print_to(machine, to, room, template, ListedArguments(machine, rest))


@model()
def asprintf(machine: Machine, result: Pointer, template: Pointer, *rest: Passed) -> int:
    text = formatted(machine.memory.string(template), Arguments(machine, rest))
    machine.store(PTR, result, copy_of(machine, text))
    return len(text)


@model("__printf_chk")
def printf_chk(machine: Machine, _: int, template: Pointer, *rest: Passed) -> int:
    return printf(machine, template, *rest)


@model("__fprintf_chk")
def fprintf_chk(machine: Machine, file: Pointer, _: int, template: Pointer, *rest: Passed) -> int:
    return fprintf(machine, file, template, *rest)


@model("__sprintf_chk")
def sprintf_chk(
    machine: Machine, to: Pointer, _: int, __: int, template: Pointer, *rest: Passed
) -> int:
    return sprintf(machine, to, template, *rest)


@model("__snprintf_chk")
def snprintf_chk(
    machine: Machine, to: Pointer, room: Size, _: int, __: int, template: Pointer, *rest: Passed
) -> int:
    return snprintf(machine, to, room, template, *rest)


@model()
def puts(machine: Machine, text: Pointer) -> int:
    line = machine.memory.string(text) + b"\n"
    files(machine).output.write(line)
    return len(line)


@model("fputs", "fputs_unlocked")
def fputs(machine: Machine, text: Pointer, file: Pointer) -> int:
    return 1 if files(machine)[file].write(machine.memory.string(text)) else EOF


@model("putchar", "putchar_unlocked")
def putchar(machine: Machine, character: int) -> int:
    return fputc(machine, character, files(machine).handles[1])


@model("fputc", "putc", "_IO_putc", "putc_unlocked", "fputc_unlocked")
def fputc(machine: Machine, character: int, file: Pointer) -> int:
    return character % 256 if files(machine)[file].write(bytes([character % 256])) else EOF


@model("fwrite", "fwrite_unlocked")
def fwrite(machine: Machine, data: Pointer, size: Size, count: Size, file: Pointer) -> int:
    return count * bool(
        files(machine)[file].write(machine.memory.read_bytes(data, size * count)) and size
    )


@model()
def perror(machine: Machine, prefix: Pointer) -> None:
    start = b"" if prefix == NULL else machine.memory.string(prefix)
    cause = os.strerror(machine.load_definite(I32, errno(machine))).encode()
    files(machine).errors.write(start + b": " * bool(start) + cause + b"\n")


@model()
def fflush(machine: Machine, file: Pointer) -> int:
    flush_all(machine) if file == NULL else files(machine)[file].file.flush()
    return 0


@model("setvbuf", "setbuf", "setlinebuf")
def setvbuf(machine: Machine, file: Pointer, *_: Datum) -> int:
    files(machine)[file].is_interactive = True
    return 0


# Reading


@model("getchar", "getchar_unlocked")
def getchar(machine: Machine) -> int:
    return fgetc(machine, files(machine).handles[0])


@model("fgetc", "getc", "_IO_getc", "getc_unlocked")
def fgetc(machine: Machine, file: Pointer) -> int:
    return next(iter(files(machine)[file].read(1)), EOF)


@model()
def ungetc(machine: Machine, character: int, file: Pointer) -> int:
    if character != EOF:
        stream = files(machine)[file]
        stream.ahead, stream.is_at_end = bytes([character % 256]) + stream.ahead, False
    return character


@model()
def fgets(machine: Machine, to: Pointer, room: int, file: Pointer) -> Pointer:
    line = files(machine)[file].read(room - 1, until=b"\n")
    if not line and room != 1:
        return NULL
    machine.memory.write(to, line + b"\0")
    return to


@model()
def getline(machine: Machine, holder: Pointer, room: Pointer, file: Pointer) -> int:
    return getdelim(machine, holder, room, ord("\n"), file)


@model("getdelim", "__getdelim")
def getdelim(machine: Machine, holder: Pointer, room: Pointer, end: int, file: Pointer) -> int:
    line, word = (
        files(machine)[file].read(_NO_LIMIT, bytes([end % 256])),
        IntegerType(8 * machine.word),
    )
    buffer = machine.load_definite(PTR, holder)
    if buffer == NULL or machine.load_definite(word, room) <= len(line):
        buffer = resize(machine, buffer, len(line) + 1)
        machine.store(PTR, holder, buffer)
        machine.store(word, room, len(line) + 1)
    machine.memory.write(buffer, line + b"\0")
    return len(line) or EOF


@model()
def fread(machine: Machine, to: Pointer, size: Size, count: Size, file: Pointer) -> int:
    data = files(machine)[file].read(size * count)
    machine.memory.write(to, data)
    return len(data) // size if size else 0


@model()
def feof(machine: Machine, file: Pointer) -> int:
    return files(machine)[file].is_at_end


@model()
def ferror(machine: Machine, file: Pointer) -> int:
    return files(machine)[file].has_failed


@model()
def clearerr(machine: Machine, file: Pointer) -> None:
    stream = files(machine)[file]
    stream.is_at_end = stream.has_failed = False


# The three descriptors


def _standard(machine: Machine, descriptor: int) -> Stream:
    if not 0 <= descriptor <= 2:
        raise cannot_run(f"code that uses the file descriptor {descriptor}")
    return files(machine).standard[descriptor]


@model()
def write(machine: Machine, descriptor: int, data: Pointer, size: Size) -> int:
    return (
        size if _standard(machine, descriptor).write(machine.memory.read_bytes(data, size)) else -1
    )


@model()
def read(machine: Machine, descriptor: int, to: Pointer, size: Size) -> int:
    stream = _standard(machine, descriptor)
    data = stream.read(min(size, len(stream.peek())) if stream.is_interactive else size)
    machine.memory.write(to, data)
    return len(data)


@model()
def isatty(machine: Machine, descriptor: int) -> int:
    return 0 <= descriptor <= 2 and _standard(machine, descriptor).file.isatty()


@model()
def fileno(machine: Machine, file: Pointer) -> int:
    handles = files(machine).handles
    return handles.index(file) if file in handles else files(machine)[file].file.fileno()


# Files


def _path(machine: Machine, name: Pointer) -> str:
    path, folder = os.fsdecode(machine.memory.string(name)), machine.streams.folder
    if folder is None:
        raise cannot_run(
            f"code that uses the file {path!r}, unless --files names a folder that has it"
        )
    if not Path(path).resolve().is_relative_to(Path(folder).resolve()):
        raise cannot_run(f"code that uses the file {path!r}, which is not in the folder of --files")
    return path


@model("fopen", "fopen64")
def fopen(machine: Machine, name: Pointer, mode: Pointer) -> Pointer:
    path, letters = _path(machine, name), machine.memory.string(mode).decode("latin-1")
    how = "x" if "x" in letters else letters[:1]
    try:
        file = open(path, f"{how}b{'+' * ('+' in letters)}")  # noqa: SIM115
    except (OSError, ValueError) as error:
        set_errno(machine, getattr(error, "errno", None) or EINVAL)
        return NULL
    return files(machine).add(Stream(cast(BinaryIO, file), file.readable(), file.writable()))


@model("tmpfile", "tmpfile64")
def tmpfile(machine: Machine) -> Pointer:
    return files(machine).add(Stream(io.BytesIO(), reads=True, writes=True))


@model("remove", "unlink")
def remove(machine: Machine, name: Pointer) -> int:
    try:
        os.remove(_path(machine, name))
    except OSError as error:
        set_errno(machine, error.errno or EINVAL)
        return -1
    return 0


@model()
def fclose(machine: Machine, file: Pointer) -> int:
    stream = files(machine)[file]
    stream.file.flush() if file in files(machine).handles else stream.file.close()
    del files(machine).open[file]
    return 0


@model("ftell", "ftello")
def ftell(machine: Machine, file: Pointer) -> int:
    stream = files(machine)[file]
    return stream.file.tell() - len(stream.ahead) if stream.file.seekable() else -1


@model("fseek", "fseeko")
def fseek(machine: Machine, file: Pointer, offset: int, whence: int) -> int:
    stream = files(machine)[file]
    try:
        stream.file.seek(offset - len(stream.ahead) * (whence == os.SEEK_CUR), whence)
    except (OSError, ValueError):
        set_errno(machine, EINVAL)
        return -1
    stream.ahead, stream.is_at_end = b"", False
    return 0


@model()
def rewind(machine: Machine, file: Pointer) -> None:
    fseek(machine, file, 0, os.SEEK_SET)
