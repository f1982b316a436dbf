"""`operator new` and `operator delete`."""

from itertools import product
from typing import NoReturn

from irls.execute.calls.unwinding import InFlight
from irls.execute.faults import Code, Fault
from irls.execute.library.allocation import ALIGNMENT, FREE, allocate, owned, release
from irls.execute.library.cxx.errors import throw
from irls.execute.library.cxx.exceptions import swallow
from irls.execute.library.cxx.names import signature
from irls.execute.library.cxx.records import symbol
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Allocation, Pointer, in_bytes
from irls.execute.models import Size, model, variable
from irls.execute.values.datum import Datum
from irls.ir.types import PTR, VOID, IntegerType, signed

_ALIGNED, _NOTHROW = "St11align_val_t", "RKSt9nothrow_t"
_REPLACEABLE = set[str]()


@per_machine
def _is_replaced(machine: Machine) -> bool:
    """Whether the program defines an operator. If so, it may expect the others to use `malloc`."""
    functions = map(machine.module.function, _REPLACEABLE)
    return any(each and each.is_definition for each in functions)


@per_machine
def _handler(_: Machine) -> list[Pointer]:
    return [NULL]


@model("get_new_handler()")
def get_new_handler(machine: Machine) -> Pointer:
    return _handler(machine)[0]


@model("set_new_handler(void(void)*)")
def set_new_handler(machine: Machine, handler: Pointer) -> Pointer:
    old, _handler(machine)[0] = get_new_handler(machine), handler
    return old


@variable("_ZSt7nothrow")
def nothrow(machine: Machine, _: str) -> list[Datum]:
    return []


def _name(mangled: str) -> str:
    _REPLACEABLE.add(f"@{mangled}")
    return signature(mangled) or mangled


def _define_new(size_code: str, is_array: bool, aligned: str) -> None:
    """Where the program replaces an operator, each of the others calls the next simpler one."""
    single = f"_Znw{size_code}{aligned}"
    own = f"_Zna{size_code}{aligned}" if is_array else single

    def forward(machine: Machine, name: str, *numbers: int) -> Pointer:
        word = IntegerType(machine.memory.width)
        callee = machine.callback(symbol(machine, name), PTR, *[word] * len(numbers))
        made: Pointer = callee(*(signed(each, word.bits) for each in numbers))
        return made

    @model(_name(own))
    def new(machine: Machine, size: Size, *alignment: Size) -> Pointer:
        if is_array and _is_replaced(machine):
            return forward(machine, single, size, *alignment)
        family = FREE if _is_replaced(machine) else _family(is_array)
        while (made := allocate(machine, size, family, max((ALIGNMENT, *alignment)))) == NULL:
            if (handler := get_new_handler(machine)) == NULL:
                throw(machine, "bad_alloc")
            machine.callback(handler, VOID)()
        return made

    @model(_name(own + _NOTHROW))
    def new_or_null(machine: Machine, size: Size, *rest: Datum) -> Pointer:
        made = machine.unwinder.attempt(lambda: forward(machine, own, size, *rest[:-1]))
        if isinstance(made, InFlight):
            swallow(machine, made)
        return NULL if isinstance(made, InFlight) else made


def _define_delete(is_array: bool, sized: str, aligned: str, nothrow: str) -> None:
    start = "_ZdaPv" if is_array else "_ZdlPv"
    simpler = start + aligned if sized or nothrow else f"_ZdlPv{aligned}" if is_array else None

    @model(_name(start + sized + aligned + nothrow))
    def delete(machine: Machine, pointer: Pointer, *rest: Datum) -> None:
        if not _is_replaced(machine):
            if sized and pointer[0] is not NULL[0] and rest[0] != pointer[0].size:
                _reject_size(owned(pointer, _family(is_array)), rest[0])
            release(machine, pointer, _family(is_array))
        elif simpler:
            alignment = [rest[bool(sized)]] if aligned else []
            types = [IntegerType(machine.memory.width)] * len(alignment)
            machine.callback(symbol(machine, simpler), VOID, PTR, *types)(pointer, *alignment)
        else:
            release(machine, pointer)


def _reject_size(target: Allocation, size: int) -> NoReturn:
    message = f"this frees {in_bytes(size)} of {target.site}, which has {in_bytes(target.size)}"
    raise Fault(Code.BAD_FREE, message, target.history)


def _family(is_array: bool) -> str:
    return "delete[]" if is_array else "delete"


for _is_array, _aligned in product((False, True), ("", _ALIGNED)):
    for _size_code in "mj":
        _define_new(_size_code, _is_array, _aligned)
    for _sized, _nothrow in (("", ""), ("m", ""), ("j", ""), ("", _NOTHROW)):
        _define_delete(_is_array, _sized, _aligned, _nothrow)
