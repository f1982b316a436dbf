"""Running a module from start to end."""

import gc
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from os import fsencode
from traceback import walk_tb
from typing import NamedTuple

from irls.execute.calls.linker import link
from irls.execute.calls.signature import Signature
from irls.execute.faults import Code, Exit, Fault, Remark, cannot_run
from irls.execute.frames import Frame
from irls.execute.interpreter import Interpreter
from irls.execute.library import process
from irls.execute.library.streams import files
from irls.execute.machine import Machine, Streams, Watcher
from irls.execute.replay import Replay
from irls.execute.values.datum import Datum, UseOfUndefOrPoison, undef_or_poison_parts
from irls.execute.written_call import WrittenCall, defined_function
from irls.ir.function import Function
from irls.ir.instructions import Br, Instruction, Switch
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.types import I32, PTR, VOID, IntegerType

MAX_STEPS = 1_000_000_000
MAX_DEPTH = 200_000
#: A step limit up to this is enforced exactly. A higher one is tested only at jumps and returns,
#: which is faster.
_EXACT_STEPS = 1_000_000
#: On Windows, Python refuses 256 MiB or more.
_STACK_BYTES = (255 if sys.platform == "win32" else 512) << 20
#: What stops a run, other than the program's own exit.
FAULTS = Fault, UseOfUndefOrPoison, RecursionError, MemoryError, UnsizedError


class Request(NamedTuple):
    #: All of `argv`.
    arguments: Sequence[str] = ("a.out",)
    #: What to run in place of `@main`.
    call: WrittenCall | None = None
    max_steps: int | None = None
    #: Extra bytes between objects. Varying it shows whether a program depends on their addresses.
    spread: int = 0


class Stop(NamedTuple):
    """Why and where a program was stopped. An `abort` has no code."""

    code: Code | None
    message: str
    remarks: Sequence[Remark]
    #: The frames, innermost first. Each still has its values.
    stack: Sequence[Frame]


class Outcome(NamedTuple):
    status: int
    machine: Machine
    #: The printed result of `Request.call`, such as `i8 poison`.
    result: str | None = None
    #: Where any undef or poison in the result comes from.
    origins: Sequence[Remark] = ()
    stop: Stop | None = None


class StepCounter:
    """A watcher that does nothing. Having one makes the translator count every step separately."""

    def before(self, machine: Machine, instruction: Instruction) -> None: ...
    def after(self, machine: Machine, instruction: Instruction, value: Datum) -> None: ...


def run(
    module: Module, request: Request, streams: Streams, watcher: Watcher | None = None
) -> Outcome:
    """The module must be valid. This takes over the process's limits, so give it one of its own."""
    steps = request.max_steps or MAX_STEPS
    watcher = watcher or (StepCounter() if steps <= _EXACT_STEPS else None)
    machine: Machine
    if request.call and request.call.scene:
        machine = Replay(module, streams, steps, watcher, request.call.scene)
    else:
        machine = Interpreter(module, streams, steps, watcher)
    machine.memory.spread = request.spread
    outcome: Future[Outcome] = Future()

    def work() -> None:
        try:
            outcome.set_result(_run(machine, request))
        except BaseException as error:
            outcome.set_exception(error)

    limit, stack, collects = (
        sys.getrecursionlimit(),
        threading.stack_size(_STACK_BYTES),
        gc.isenabled(),
    )
    sys.setrecursionlimit(MAX_DEPTH + 200)
    # The garbage collector would traverse the program's whole heap again and again.
    gc.disable()
    try:
        threading.Thread(target=work, daemon=True).start()
        while not outcome.done():  # On Windows, Ctrl-C does not end a wait that has no limit.
            wait([outcome], timeout=0.2)
        return outcome.result()
    finally:
        threading.stack_size(stack)
        if outcome.done():
            sys.setrecursionlimit(limit)
        if collects:
            gc.enable()


def _run(machine: Machine, request: Request) -> Outcome:
    try:
        argv = process.start(machine, [*map(fsencode, request.arguments)])
        if request.call:
            return _call(machine, request.call)
        process.exit_(machine, _main(machine, argv))
    except Exit as end:
        stop = Stop(None, end.cause, (), stack_of(machine, end)) if end.cause else None
        return Outcome(end.status % 256, machine, stop=stop)
    except FAULTS as error:
        stack = stack_of(machine, error)
        fault = fault_of(error, stack)
        stop = Stop(fault.code, fault.message, fault.remarks, stack)
        return Outcome(fault.code.verdict, machine, stop=stop)
    finally:
        files(machine).flush_all()


def _main(machine: Machine, argv: Sequence[Datum]) -> int:
    main = machine.main = defined_function(machine.module, "@main")
    assert main
    count = len(main.parameters)
    # Hand-written programs give `argc` whatever width they like.
    types = [
        p.type if isinstance(p.type, IntegerType) and not p.index else PTR
        for p in main.parameters[:3]
    ]
    if types != [each.type for each in main.parameters]:
        raise cannot_run("a @main with these parameters, unless --call gives their values")
    signature = Signature(main.stated_type or I32, tuple(types))
    status = link(machine, signature, machine.globals.address("@main"))(*argv[:count])
    return status if isinstance(status, int) else 0


def _call(machine: Machine, call: WrittenCall) -> Outcome:
    function: Function = call.function
    type_ = function.stated_type or VOID
    if isinstance(machine, Replay):
        signature = Signature(type_, tuple(each.type for each in function.parameters))
        values = machine.set_up(signature.arguments)
    else:
        signature = Signature(type_, tuple(each.type for each in call.arguments))
        values = [machine.globals.value(each, None) for each in call.arguments]
    result = link(machine, signature, machine.globals.address(function.name))(*values)
    shown = "void" if type_ == VOID else f"{type_} {machine.shapes[type_].show(result)}"
    origins = {id(part.origin): part.origin for part in undef_or_poison_parts(result)}
    return Outcome(0, machine, shown, list(origins.values()))


def stack_of(machine: Machine, error: BaseException) -> list[Frame]:
    frames = (machine.call_stack.frame_of(*each) for each in walk_tb(error.__traceback__))
    return [each for each in frames if each][::-1]


def fault_of(error: Exception, stack: Sequence[Frame]) -> Fault:
    match error:
        case Fault():
            return error
        case UseOfUndefOrPoison():
            op = stack[0].instruction if stack else None
            if isinstance(op, Br | Switch):
                return error.value.fault(f"the condition {op.condition} of this branch")
            return error.value.fault("a value that this depends on")
        case RecursionError():
            return Fault(Code.RUN_LIMIT, f"calls nest too deeply: the limit is {MAX_DEPTH:,}")
        case MemoryError():
            return Fault(Code.RUN_LIMIT, "this machine is out of memory")
    return cannot_run(f"this: {error}")
