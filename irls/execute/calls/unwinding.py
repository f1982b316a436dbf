"""The ways to leave a function other than `ret`: exceptions, `longjmp` and tail calls."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from irls.execute.faults import Code, Fault, Remark
from irls.execute.frames import CallStack, Frame
from irls.execute.memory.globals import Globals
from irls.execute.memory.objects import NULL, LifetimeEnd, Pointer
from irls.execute.values.datum import Datum
from irls.execute.values.shapes import Shapes
from irls.ir.instructions import CallBase, Invoke, LandingPad
from irls.ir.module import Module
from irls.ir.types import ArrayType


class InFlight:
    """An exception that is being thrown.

    This base class is a foreign exception, which only `catch ptr null` catches. The C++ library
    derives typed exceptions from it.
    """

    def __init__(self, handle: Pointer) -> None:
        #: What a `landingpad` gives the program, and `resume` takes back.
        self.handle = handle
        #: The types listed by the last `filter` clause that rejected this exception.
        self.allowed: Sequence[Pointer] = ()

    def is_caught_by(self, type_info: Pointer) -> bool:
        return type_info == NULL

    def uncaught(self) -> NoReturn:
        raise Fault(Code.BROKEN_PROMISE, "this unwinds, and nothing catches the exception")


class Unwind(BaseException):
    """Carries the program's exception up through the Python frames of translated code."""

    def __init__(self, exception: InFlight) -> None:
        self.exception = exception


class Unwinder:
    """Two-phase unwinding, as in the Itanium ABI: first find a handler, then unwind the stack."""

    def __init__(
        self, module: Module, shapes: Shapes, globals_: Globals, call_stack: CallStack
    ) -> None:
        self._module, self._shapes = module, shapes
        self._globals, self._call_stack = globals_, call_stack
        self._evaluated_clauses: dict[LandingPad, list[tuple[bool, Datum]]] = {}
        self.in_flight: dict[Datum, InFlight] = {}
        self._selectors: dict[Pointer, int] = {}
        #: For each `attempt` under way, the frame that has called the library.
        self._callers: list[FrameType | None] = []

    def selector(self, type_info: Pointer) -> int:
        return self._selectors.setdefault(type_info, len(self._selectors) + 1)

    def throw(self, exception: InFlight) -> NoReturn:
        self.in_flight[exception.handle] = exception
        self._check_nounwind(exception)
        pads = (_pad_of(frame.instruction) for frame in self._frames())
        if not (self._callers or any(pad and self._choose(pad, exception) for pad in pads)):
            exception.uncaught()
        raise Unwind(exception)

    def attempt(self, action: Callable[[], Datum]) -> Datum:
        """Run `action` as if under `catch (...)`. Return its result, or the `InFlight` it threw."""
        memory, caller = self._shapes.memory, next(self._call_stack.frames(), None)
        height = len(memory.stack)
        self._callers.append(caller.python if caller else None)
        try:
            return action()
        except Unwind as unwind:
            memory.pop_to(height, LifetimeEnd(None, "was left by an exception"))
            return unwind.exception
        finally:
            self._callers.pop()

    def _frames(self) -> Iterator[Frame]:
        """The frames that an exception can unwind, which end at the innermost `attempt`."""
        last = self._callers[-1] if self._callers else None
        return takewhile(lambda frame: frame.python is not last, self._call_stack.frames())

    def resume(self, value: Datum) -> NoReturn:
        handle = value[0] if isinstance(value, tuple) and len(value) == 2 else NULL
        if (exception := self.in_flight.get(handle)) is None:
            self.throw(InFlight(handle))
        self._check_nounwind(exception)
        raise Unwind(exception)

    def land(self, pad: LandingPad, unwind: Unwind) -> Datum:
        """Compute the result of a `landingpad`, or unwind further if the pad does not apply."""
        exception = unwind.exception
        selector = self._choose(pad, exception)
        if not selector and not pad.is_cleanup:
            raise Unwind(exception)
        shape = self._shapes[pad.type]
        return (exception.handle, selector) if str(shape.type) == "{ ptr, i32 }" else shape.zero

    def _choose(self, pad: LandingPad, exception: InFlight) -> int:
        """The selector of the first clause that matches: -1 for a `filter`, and 0 if none does."""
        for is_filter, value in self._clauses(pad):
            if is_filter and not any(map(exception.is_caught_by, value)):
                exception.allowed = value
                return -1
            if not is_filter and exception.is_caught_by(value):
                return self.selector(value)
        return 0

    def _clauses(self, pad: LandingPad) -> list[tuple[bool, Datum]]:
        """For each clause, whether it is a `filter`, and the value of its operand."""
        if pad not in self._evaluated_clauses:
            self._evaluated_clauses[pad] = [
                (isinstance(each.type, ArrayType), self._globals.value(each, pad))
                for each in pad.clauses
            ]
        return self._evaluated_clauses[pad]

    def _check_nounwind(self, exception: InFlight) -> None:
        """Fault if the exception would pass a `nounwind` call or function before its next pad.

        Frames beyond that pad are not checked yet, because a cleanup might never resume.
        """
        module = self._module
        for frame in self._frames():
            call, function = frame.instruction, frame.function
            if isinstance(call, CallBase) and "nounwind" in module.expand(call.attributes):
                remark = Remark(call, "this call is `nounwind`")
                raise Fault(Code.BROKEN_PROMISE, "this unwinds through a `nounwind` call", [remark])
            if (pad := _pad_of(call)) and (pad.is_cleanup or self._choose(pad, exception)):
                return
            if "nounwind" in module.expand(function.attributes):
                message = f"this unwinds out of {function.name}, which is `nounwind`"
                raise Fault(Code.BROKEN_PROMISE, message, [Remark(function, "promised here")])


def _pad_of(instruction: object) -> LandingPad | None:
    pad = instruction.unwind.pad if isinstance(instruction, Invoke) else None
    return pad if isinstance(pad, LandingPad) else None


class Resumption(NamedTuple):
    """Where a `setjmp` returns again."""

    #: Identifies the call of the function that called `setjmp`. It is that frame's `activation`.
    activation: object
    label: int
    #: The length of `Memory.stack` at the `setjmp`. Later objects die in a `longjmp`.
    height: int


class LongJump(BaseException):
    def __init__(self, to: Resumption, value: int) -> None:
        self.to, self.value = to, value


class TailCall(NamedTuple):
    """Returned in place of making a guaranteed tail call, so that the stack does not grow."""

    callee: Any
    arguments: Sequence[Datum]


def trampolined(body: Callable[..., Datum]) -> Callable[..., Datum]:
    """Wrap a function so that the `TailCall`s that it returns are made in a loop."""

    def entry(*arguments: Datum) -> Datum:
        result = body(*arguments)
        while type(result) is TailCall:
            result = getattr(result.callee, "body", result.callee)(*result.arguments)
        return result

    entry.body = body  # type: ignore[attr-defined]
    return entry
