"""What Windows has in place of signals and process groups. Only Windows imports this."""

import ctypes
import signal
import sys
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

#: For `subprocess`: the process must join its job before it can start others.
CREATE_SUSPENDED = 0x4

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_PROCESS_ALL_ACCESS = 0x1F0FFF
_NO_ERROR_DIALOGS = 0x8003
#: The signal that POSIX has for each status with which Windows ends a faulty process.
_SIGNALS = {
    0x80000003: signal.SIGILL,  # A breakpoint instruction.
    0xC0000005: signal.SIGSEGV,
    0xC000001D: signal.SIGILL,
    0xC0000094: signal.SIGFPE,
    0xC0000095: signal.SIGFPE,
    0xC00000FD: signal.SIGSEGV,  # A stack overflow.
    0xC000013A: signal.SIGINT,
    0xC0000409: signal.SIGABRT,
}

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """`JOBOBJECT_EXTENDED_LIMIT_INFORMATION` on 64 bits, of which we set only the flags."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("rest", ctypes.c_byte * 124),
    )


class Job:
    """A process with all that it starts. The system kills them if we end first."""

    def __init__(self, suspended: int) -> None:
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = _Limits(flags=_KILL_ON_CLOSE)
        _kernel.SetInformationJobObject(
            self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        process = wintypes.HANDLE(_kernel.OpenProcess(_PROCESS_ALL_ACCESS, False, suspended))
        _kernel.AssignProcessToJobObject(self._handle, process)
        ctypes.WinDLL("ntdll").NtResumeProcess(process)
        _kernel.CloseHandle(process)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        handle, self._handle = self._handle, wintypes.HANDLE()
        _kernel.CloseHandle(handle)


def as_on_posix(status: int) -> int:
    """Minus a signal, for a process that has crashed."""
    return -_SIGNALS[status] if status in _SIGNALS else status


def show_no_crash_dialog() -> None:
    _kernel.SetErrorMode(_NO_ERROR_DIALOGS)


def _on_exception(record: Any) -> int:
    if (status := record[0][0]) in _SIGNALS:
        _kernel.TerminateProcess(wintypes.HANDLE(-1), wintypes.DWORD(status))
    return 0


_HANDLER = ctypes.WINFUNCTYPE(wintypes.LONG, ctypes.POINTER(ctypes.POINTER(wintypes.DWORD)))(
    _on_exception
)


def die_of_faults() -> None:
    """End at once, as a C program does. ctypes would try to unwind code that has no tables."""
    _kernel.AddVectoredExceptionHandler(True, _HANDLER)
