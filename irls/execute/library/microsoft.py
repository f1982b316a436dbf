"""What Microsoft's headers turn the standard functions into, for `x86_64-pc-windows-msvc`.

They define `printf` and its kin in the program itself, over a few calls that also take options and
a locale.
"""

from irls.execute.library import scanf, stdio
from irls.execute.library.streams import files
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import AnyPointer, Size, model

#: Without this option, text that does not fit gives -1, as for `_snprintf`.
_STANDARD_SNPRINTF = 2


@model("__acrt_iob_func")
def standard_stream(machine: Machine, descriptor: int) -> Pointer:
    return files(machine).handles[descriptor] if 0 <= descriptor <= 2 else NULL


@model("__stdio_common_vfprintf")
def print_to_stream(
    machine: Machine, options: int, file: Pointer, template: Pointer, _: AnyPointer, rest: Pointer
) -> int:
    return stdio.vfprintf(machine, file, template, rest)


@model("__stdio_common_vsprintf")
def print_to_string(
    machine: Machine,
    options: int,
    to: Pointer,
    room: Size,
    template: Pointer,
    _: AnyPointer,
    rest: Pointer,
) -> int:
    length = stdio.vsnprintf(machine, to, room, template, rest)
    return length if length < room or to == NULL or options & _STANDARD_SNPRINTF else -1


@model("__stdio_common_vfscanf")
def scan_stream(
    machine: Machine, options: int, file: Pointer, template: Pointer, _: AnyPointer, rest: Pointer
) -> int:
    return scanf.vfscanf(machine, file, template, rest)


@model("__stdio_common_vsscanf")
def scan_string(
    machine: Machine,
    options: int,
    text: Pointer,
    size: Size,
    template: Pointer,
    _: AnyPointer,
    rest: Pointer,
) -> int:
    return scanf.vsscanf(machine, text, template, rest)
