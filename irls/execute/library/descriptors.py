"""The system calls on the descriptors of open streams."""

from irls.execute.faults import cannot_run
from irls.execute.library.errors import Errno, failed
from irls.execute.library.streams import Stream, files
from irls.execute.machine import Machine
from irls.execute.memory.address_space import MEMORY_LIMIT
from irls.execute.memory.objects import Pointer
from irls.execute.models import Size, model
from irls.ir.types import PTR, IntegerType


def _stream(machine: Machine, descriptor: int) -> Stream | None:
    """Find a descriptor's stream, or return None if it is closed.

    An unknown descriptor above 2 stops the run, because a real process might have inherited it.
    """
    stream = files(machine).descriptors.get(descriptor)
    if stream is None and descriptor > 2:
        raise cannot_run(f"code that uses the file descriptor {descriptor}")
    return stream


def _write(machine: Machine, descriptor: int, data: bytes) -> int:
    stream = _stream(machine, descriptor)
    if not (stream and stream.writes):
        return failed(machine, Errno.EBADF)
    try:
        stream.write_file(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        return failed(machine, error)
    return len(data)


@model()
def write(machine: Machine, descriptor: int, data: Pointer, size: Size) -> int:
    return _write(machine, descriptor, machine.memory.read_raw(data, size))


@model()
def writev(machine: Machine, descriptor: int, vectors: Pointer, count: int) -> int:
    if count < 0:
        return failed(machine, Errno.EINVAL)
    pieces, word, width = [], machine.word, machine.memory.width
    for offset in range(0, 2 * word * count, 2 * word):
        size = machine.load_noundef(IntegerType(width), vectors, offset + word) % (1 << width)
        pieces.append(machine.memory.read_raw(machine.load_noundef(PTR, vectors, offset), size))
    return _write(machine, descriptor, b"".join(pieces))


@model()
def read(machine: Machine, descriptor: int, to: Pointer, size: Size) -> int:
    stream = _stream(machine, descriptor)
    if not (stream and stream.reads):
        return failed(machine, Errno.EBADF)
    try:
        data = stream.read_file(min(size, MEMORY_LIMIT))
    except OSError as error:
        return failed(machine, error)
    machine.memory.write(to, data)
    return len(data)


@model("lseek", "lseek64")
def lseek(machine: Machine, descriptor: int, offset: int, whence: int) -> int:
    stream = _stream(machine, descriptor)
    return stream.seek_file(offset, whence) if stream else failed(machine, Errno.EBADF)


@model()
def isatty(machine: Machine, descriptor: int) -> int:
    stream = files(machine).descriptors.get(descriptor)
    if stream and stream.file.isatty():
        return 1
    failed(machine, Errno.ENOTTY if stream else Errno.EBADF)
    return 0


@model("fileno", "fileno_unlocked")
def fileno(machine: Machine, file: Pointer) -> int:
    return files(machine).descriptor(file)
