"""`stdio.h`: writing to a stream, reading from it, and moving in it."""

import os

from irls.execute.library.allocation import allocate, copy_of, resize
from irls.execute.library.arguments import Arguments, ListedArguments
from irls.execute.library.errors import Errno, failed, get_errno, message_of
from irls.execute.library.printf import formatted
from irls.execute.library.streams import EOF, Stream, files
from irls.execute.library.strings import require_apart
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.memory.packed import chunks
from irls.execute.models import Size, TypedValue, model
from irls.ir.types import I64, PTR, IntegerType

_NO_LIMIT = 1 << 64
_FULLY_BUFFERED, _LINE_BUFFERED, _UNBUFFERED = range(3)
#: The size of the buffer that glibc's `getline` starts with.
_FIRST_LINE_BUFFER = 120


def _print(machine: Machine, stream: Stream, template: Pointer, arguments: Arguments) -> int:
    if not stream.writes:
        stream.fail(Errno.EBADF)
        return EOF
    text = formatted(machine.memory.string(template), arguments)
    return len(text) if stream.write(text) else EOF


def _print_to(
    machine: Machine, to: Pointer, room: int, template: Pointer, arguments: Arguments
) -> int:
    pattern = machine.memory.string(template)
    text = formatted(pattern, arguments)
    if room:
        for source, size in ((template, len(pattern) + 1), *arguments.strings):
            require_apart(to, source, size, min(len(text) + 1, room))
        machine.memory.write(to, text[: room - 1] + b"\0")
    return len(text)


@model()
def printf(machine: Machine, template: Pointer, *rest: TypedValue) -> int:
    return _print(machine, files(machine).output, template, Arguments(machine, rest))


@model()
def vprintf(machine: Machine, template: Pointer, rest: Pointer) -> int:
    return _print(machine, files(machine).output, template, ListedArguments(machine, rest))


@model()
def fprintf(machine: Machine, file: Pointer, template: Pointer, *rest: TypedValue) -> int:
    return _print(machine, files(machine)[file], template, Arguments(machine, rest))


@model()
def vfprintf(machine: Machine, file: Pointer, template: Pointer, rest: Pointer) -> int:
    return _print(machine, files(machine)[file], template, ListedArguments(machine, rest))


@model()
def sprintf(machine: Machine, to: Pointer, template: Pointer, *rest: TypedValue) -> int:
    return _print_to(machine, to, _NO_LIMIT, template, Arguments(machine, rest))


@model()
def vsprintf(machine: Machine, to: Pointer, template: Pointer, rest: Pointer) -> int:
    return _print_to(machine, to, _NO_LIMIT, template, ListedArguments(machine, rest))


@model()
def snprintf(
    machine: Machine, to: Pointer, room: Size, template: Pointer, *rest: TypedValue
) -> int:
    return _print_to(machine, to, room, template, Arguments(machine, rest))


@model()
def vsnprintf(machine: Machine, to: Pointer, room: Size, template: Pointer, rest: Pointer) -> int:
    return _print_to(machine, to, room, template, ListedArguments(machine, rest))


def _print_new(machine: Machine, result: Pointer, template: Pointer, arguments: Arguments) -> int:
    text = formatted(machine.memory.string(template), arguments)
    machine.store(PTR, result, copy_of(machine, text))
    return len(text)


@model()
def asprintf(machine: Machine, result: Pointer, template: Pointer, *rest: TypedValue) -> int:
    return _print_new(machine, result, template, Arguments(machine, rest))


@model()
def vasprintf(machine: Machine, result: Pointer, template: Pointer, rest: Pointer) -> int:
    return _print_new(machine, result, template, ListedArguments(machine, rest))


@model("__printf_chk")
def printf_chk(machine: Machine, _: int, template: Pointer, *rest: TypedValue) -> int:
    return printf(machine, template, *rest)


@model("__fprintf_chk")
def fprintf_chk(
    machine: Machine, file: Pointer, _: int, template: Pointer, *rest: TypedValue
) -> int:
    return fprintf(machine, file, template, *rest)


@model("__sprintf_chk")
def sprintf_chk(
    machine: Machine, to: Pointer, _: int, __: int, template: Pointer, *rest: TypedValue
) -> int:
    return sprintf(machine, to, template, *rest)


@model("__snprintf_chk")
def snprintf_chk(
    machine: Machine, to: Pointer, room: Size, _: int, __: int, template: Pointer, *rest: TypedValue
) -> int:
    return snprintf(machine, to, room, template, *rest)


@model()
def puts(machine: Machine, text: Pointer) -> int:
    line = machine.memory.string(text) + b"\n"
    return len(line) if files(machine).output.write(line) else EOF


@model("fputs", "fputs_unlocked")
def fputs(machine: Machine, text: Pointer, file: Pointer) -> int:
    return 1 if files(machine)[file].write(machine.memory.string(text)) else EOF


@model("putchar", "putchar_unlocked")
def putchar(machine: Machine, character: int) -> int:
    return _put(files(machine).output, character)


@model("fputc", "putc", "_IO_putc", "putc_unlocked", "fputc_unlocked")
def fputc(machine: Machine, character: int, file: Pointer) -> int:
    return _put(files(machine)[file], character)


def _put(stream: Stream, character: int) -> int:
    return character % 256 if stream.write(bytes([character % 256])) else EOF


@model("fwrite", "fwrite_unlocked")
def fwrite(machine: Machine, data: Pointer, size: Size, count: Size, file: Pointer) -> int:
    is_written = files(machine)[file].write(machine.memory.read_raw(data, size * count))
    return count if is_written and size else 0


@model()
def perror(machine: Machine, prefix: Pointer) -> None:
    start = b"" if prefix == NULL else machine.memory.string(prefix)
    cause = message_of(get_errno(machine))
    files(machine).errors.write(b"%s: %s\n" % (start, cause) if start else cause + b"\n")


# Buffering


@model("fflush", "fflush_unlocked")
def fflush(machine: Machine, file: Pointer) -> int:
    is_flushed = files(machine).flush_all() if file == NULL else files(machine)[file].synchronize()
    return 0 if is_flushed else EOF


@model()
def setvbuf(machine: Machine, file: Pointer, _: Pointer, mode: int, __: Size) -> int:
    stream = files(machine)[file]
    if mode not in (_FULLY_BUFFERED, _LINE_BUFFERED, _UNBUFFERED):
        return EOF
    stream.is_line_buffered, stream.is_unbuffered = mode == _LINE_BUFFERED, mode == _UNBUFFERED
    return 0


@model("setbuf", "setbuffer")
def setbuf(machine: Machine, file: Pointer, buffer: Pointer, size: Size = 0) -> None:
    setvbuf(machine, file, buffer, _UNBUFFERED if buffer == NULL else _FULLY_BUFFERED, size)


@model()
def setlinebuf(machine: Machine, file: Pointer) -> None:
    setvbuf(machine, file, NULL, _LINE_BUFFERED, 0)


@model()
def fclose(machine: Machine, file: Pointer) -> int:
    return 0 if files(machine).close(file) else EOF


# Reading


@model("getchar", "getchar_unlocked")
def getchar(machine: Machine) -> int:
    return files(machine).input.take()


@model("fgetc", "getc", "_IO_getc", "getc_unlocked", "fgetc_unlocked")
def fgetc(machine: Machine, file: Pointer) -> int:
    return files(machine)[file].take()


@model()
def ungetc(machine: Machine, character: int, file: Pointer) -> int:
    stream = files(machine)[file]
    if character == EOF:
        return EOF
    stream.take_back(character % 256)
    return character % 256


@model("fgets", "fgets_unlocked")
def fgets(machine: Machine, to: Pointer, room: int, file: Pointer) -> Pointer:
    line = files(machine)[file].read(room - 1, until=ord("\n"))
    if not line and room != 1:
        return NULL
    machine.memory.write(to, line + b"\0")
    return to


@model()
def getline(machine: Machine, holder: Pointer, room: Pointer, file: Pointer) -> int:
    return getdelim(machine, holder, room, ord("\n"), file)


@model("getdelim", "__getdelim")
def getdelim(machine: Machine, holder: Pointer, room: Pointer, end: int, file: Pointer) -> int:
    """The buffer grows as glibc's does, since the program sees its size and may use all of it."""
    stream, memory, word = files(machine)[file], machine.memory, IntegerType(machine.memory.width)
    if NULL in (holder, room):
        return failed(machine, Errno.EINVAL)
    if stream.has_failed:
        return EOF
    buffer = machine.load_noundef(PTR, holder)
    size = 0 if buffer == NULL else machine.load_noundef(word, room) % (1 << word.bits)

    def keep(new: Pointer, new_size: int) -> tuple[Pointer, int]:
        machine.store(PTR, holder, new)
        machine.store(word, room, new_size)
        return new, new_size

    if not size:
        buffer, size = keep(allocate(machine, _FIRST_LINE_BUFFER), _FIRST_LINE_BUFFER)
    length = 0
    while piece := stream.read_some(_NO_LIMIT, until=end % 256):
        if (needed := length + len(piece) + 1) > size:
            larger = max(needed, 2 * size)
            buffer, size = keep(resize(machine, buffer, larger), larger)
        memory.write(memory.moved(buffer, length), piece + b"\0")
        length += len(piece)
        if piece[-1] == end % 256:
            break
    return length or EOF


@model("fread", "fread_unlocked")
def fread(machine: Machine, to: Pointer, size: Size, count: Size, file: Pointer) -> int:
    stream, done = files(machine)[file], 0
    for start, length in chunks(size * count):
        data = stream.read(length)
        machine.memory.write(machine.memory.moved(to, start), data)
        done += len(data)
        if len(data) < length:
            break
    return done // size if size else 0


@model("feof", "feof_unlocked")
def feof(machine: Machine, file: Pointer) -> int:
    return files(machine)[file].is_at_end


@model("ferror", "ferror_unlocked")
def ferror(machine: Machine, file: Pointer) -> int:
    return files(machine)[file].has_failed


@model("clearerr", "clearerr_unlocked")
def clearerr(machine: Machine, file: Pointer) -> None:
    stream = files(machine)[file]
    stream.is_at_end = stream.has_failed = False


# Positions


@model("ftell", "ftello", "ftello64")
def ftell(machine: Machine, file: Pointer) -> int:
    return files(machine)[file].tell()


@model("fseek", "fseeko", "fseeko64")
def fseek(machine: Machine, file: Pointer, offset: int, whence: int) -> int:
    return 0 if files(machine)[file].seek(offset, whence) else -1


@model()
def rewind(machine: Machine, file: Pointer) -> None:
    fseek(machine, file, 0, os.SEEK_SET)
    clearerr(machine, file)


@model("fgetpos", "fgetpos64")
def fgetpos(machine: Machine, file: Pointer, position: Pointer) -> int:
    if (offset := ftell(machine, file)) < 0:
        return -1
    machine.store(I64, position, offset)
    return 0


@model("fsetpos", "fsetpos64")
def fsetpos(machine: Machine, file: Pointer, position: Pointer) -> int:
    return fseek(machine, file, machine.load_noundef(I64, position), os.SEEK_SET)
