"""`errno`, with the numbers that Linux gives it, whatever the host is."""

import errno as host
import os
from enum import IntEnum

from irls.execute.library.state import static, static_string
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import model
from irls.ir.types import I32


class Errno(IntEnum):
    """The errors that a model sets, or that the host may report for an operation on a file."""

    EPERM = 1
    ENOENT = 2
    EIO = 5
    ENXIO = 6
    EBADF = 9
    EAGAIN = 11
    ENOMEM = 12
    EACCES = 13
    EBUSY = 16
    EEXIST = 17
    EXDEV = 18
    ENOTDIR = 20
    EISDIR = 21
    EINVAL = 22
    ENFILE = 23
    EMFILE = 24
    ENOTTY = 25
    ETXTBSY = 26
    EFBIG = 27
    ENOSPC = 28
    ESPIPE = 29
    EROFS = 30
    EDOM = 33
    ERANGE = 34
    ENAMETOOLONG = 36
    ENOTEMPTY = 39
    ELOOP = 40
    EILSEQ = 84
    EDQUOT = 122


def from_host(error: OSError) -> Errno:
    return Errno.__members__.get(host.errorcode.get(error.errno or 0, ""), Errno.EIO)


@model("__errno_location", "__error", "_errno")
@per_machine
def errno_location(machine: Machine) -> Pointer:
    return static(machine, "variable errno", bytes(4))


def get_errno(machine: Machine) -> int:
    number: int = machine.shapes[I32].frozen(machine.shapes[I32].load(*errno_location(machine)))
    return number


def set_errno(machine: Machine, number: int) -> None:
    machine.shapes[I32].store(*errno_location(machine), int(number))


def failed(machine: Machine, error: Errno | OSError) -> int:
    """Set `errno`, and give the -1 that most functions then return."""
    set_errno(machine, from_host(error) if isinstance(error, OSError) else error)
    return -1


def message_of(number: int) -> bytes:
    """The text of `strerror`. It is looked up by name, since the host's number may differ."""
    name = next((each.name for each in Errno if each == number), "")
    return os.strerror(getattr(host, name, number)).encode()


@model()
def strerror(machine: Machine, number: int) -> Pointer:
    return static_string(machine, message_of(number))
