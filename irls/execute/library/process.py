"""Program startup and exit, signals and `setjmp`. The program's environment is empty."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from irls.execute.calls.unwinding import LongJump, Resumption
from irls.execute.faults import Code, Exit, Fault, Remark, aborted
from irls.execute.library.clocks import clocks
from irls.execute.library.errors import Errno, set_errno
from irls.execute.library.state import static_pointers, static_string
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer, address_of
from irls.execute.models import AnyPointer, model
from irls.execute.values.datum import Datum
from irls.ir.instructions import Instruction
from irls.ir.types import I32, I64, PTR, VOID

_LAST_SIGNAL = 64
#: SIGKILL, SIGSTOP, and the two that glibc keeps for its threads.
_UNCATCHABLE = 9, 19, 32, 33


@per_machine
def _at_exit(_: Machine) -> list[Callable[[], object]]:
    return []


@per_machine
def _at_thread_exit(_: Machine) -> list[Callable[[], object]]:
    return []


def start(machine: Machine, arguments: Sequence[bytes]) -> Sequence[Datum]:
    """Run the global constructors, and return the arguments for `main`."""
    clocks(machine)  # The program's processor time counts from here.
    strings = [static_string(machine, each) for each in arguments]
    argv = static_pointers(machine, "list argv", [*strings, NULL])
    passed = len(arguments), argv, static_pointers(machine, "list envp", [NULL])
    _at_exit(machine).extend(_listed(machine, "@llvm.global_dtors", ()))
    for constructor in _listed(machine, "@llvm.global_ctors", passed):
        constructor()
    return passed


def _listed(machine: Machine, name: str, passed: Sequence[Datum]) -> list[Callable[[], object]]:
    def call(pointer: Pointer) -> None:
        function = machine.module.function(pointer[0].site.name)
        count = len(function.parameters) if function and passed else 0
        machine.callback(pointer, VOID, *(I32, PTR, PTR)[:count])(*passed[:count])

    variable = machine.module.variable(name)
    listed = (
        machine.globals.value(variable.initializer, variable)
        if variable and variable.initializer
        else ()
    )
    in_order = sorted(listed, key=lambda entry: entry[0] % (1 << 32))
    return [partial(call, entry[1]) for entry in in_order if entry[1] != NULL]


@model()
def exit_(machine: Machine, status: int) -> NoReturn:
    while handlers := _at_thread_exit(machine) or _at_exit(machine):
        handlers.pop()()
    raise Exit(status)


@model("_exit", "_Exit", "quick_exit")
def exit_at_once(machine: Machine, status: int) -> None:
    raise Exit(status)


@model()
def atexit(machine: Machine, handler: Pointer) -> int:
    _at_exit(machine).append(machine.callback(handler, VOID))
    return 0


@model("__cxa_thread_atexit")
def cxa_thread_atexit(machine: Machine, handler: Pointer, argument: AnyPointer, _: Datum) -> int:
    _at_thread_exit(machine).append(lambda: machine.callback(handler, VOID, PTR)(argument))
    return 0


@model("__cxa_atexit")
def cxa_atexit(machine: Machine, handler: Pointer, argument: AnyPointer, _: Datum) -> int:
    _at_exit(machine).append(lambda: machine.callback(handler, VOID, PTR)(argument))
    return 0


@model("abort", "__stack_chk_fail")
def abort(machine: Machine) -> None:
    raise aborted("the program aborts")


@model("llvm.trap", "llvm.debugtrap", "llvm.ubsantrap")
def trap(machine: Machine, _: int = 0) -> None:
    raise Exit(128 + 4, "the program traps")


@model("__assert_fail")
def assert_fail(machine: Machine, claim: Pointer, file: Pointer, line: int, _: Datum) -> None:
    claimed, path = (os.fsdecode(machine.memory.string(each)) for each in (claim, file))
    raise aborted(f"the assertion `{claimed}` at {path}:{line} fails")


@model("__assert_rtn")
def assert_rtn(machine: Machine, function: Datum, file: Pointer, line: int, claim: Pointer) -> None:
    assert_fail(machine, claim, file, line, function)


@model("getenv", "secure_getenv")
def getenv(machine: Machine, name: Pointer) -> Pointer:
    machine.memory.string(name)
    return NULL


@model()
def setlocale(machine: Machine, category: int, name: Pointer) -> Pointer:
    is_plain = name == NULL or machine.memory.string(name) in (b"", b"C", b"POSIX")
    return static_string(machine, b"C") if is_plain else NULL


@per_machine
def _handlers(_: Machine) -> dict[int, Pointer]:
    return {}


@model("signal", "__sysv_signal", "bsd_signal")
def signal(machine: Machine, number: int, handler: Pointer) -> Pointer:
    """No signal is ever delivered, so the handler is stored only for the next call to return."""
    error = machine.memory.pointer_at((1 << machine.memory.width) - 1)
    is_error = address_of(handler) == address_of(error)
    if is_error or not 1 <= number <= _LAST_SIGNAL or number in _UNCATCHABLE:
        set_errno(machine, Errno.EINVAL)
        return error
    previous = _handlers(machine).get(number, NULL)
    _handlers(machine)[number] = handler
    return previous


@model()
def getpid(machine: Machine) -> int:
    return 2


# `setjmp` and `longjmp`. A `jmp_buf` holds an index into a list that irls keeps.


@per_machine
def _resumptions(_: Machine) -> list[tuple[Resumption, Instruction]]:
    return []


@model("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "llvm.eh.sjlj.setjmp")
def setjmp(machine: Machine, buffer: Pointer, _: Datum = None) -> int:
    frame = next(machine.call_stack.frames())
    if "resumption" not in (held := frame.python.f_locals):
        raise Fault(Code.BAD_CALL, "`setjmp` may be called only directly")
    _resumptions(machine).append((held["resumption"], frame.instruction))
    machine.store(I64, buffer, len(_resumptions(machine)), 8)
    return 0


@model("longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "llvm.eh.sjlj.longjmp")
def longjmp(machine: Machine, buffer: Pointer, value: int = 1) -> None:
    index, known = machine.load_noundef(I64, buffer, 8), _resumptions(machine)
    if not 0 < index <= len(known):
        raise Fault(
            Code.BAD_CALL, "no `setjmp` has filled this buffer", buffer[0].provenance.history
        )
    resumption, call = known[index - 1]
    frames = (each for each in machine.call_stack.frames() if each.function is call.function)
    if not any(each.python.f_locals["activation"] is resumption.activation for each in frames):
        message = f"this jumps into a call of {call.function.name} that has returned"
        raise Fault(Code.DEAD_OBJECT, message, [Remark(call, "the buffer was filled here")])
    raise LongJump(resumption, value or 1)
