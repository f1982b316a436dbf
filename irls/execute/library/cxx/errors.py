"""The standard exception classes, and the functions that throw them."""

import os
from typing import NoReturn

from irls.execute.faults import aborted
from irls.execute.library.arguments import Arguments
from irls.execute.library.cxx import exceptions
from irls.execute.library.cxx.records import (
    Dynamic,
    Field,
    Record,
    delete,
    function,
    new,
    opaque,
    symbol,
)
from irls.execute.library.cxx.typeinfo import define_simple_class
from irls.execute.library.errors import message_of
from irls.execute.library.printf import formatted
from irls.execute.library.state import static_string
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import TypedValue, model
from irls.ir.types import I32, I64, PTR

FAILURE = "ios_base::failure"
#: The exception classes that have no fields, each with its base class.
_PLAIN = {
    "exception": None,
    "bad_array_new_length": "bad_alloc",
    **dict.fromkeys(["bad_alloc", "bad_cast", "bad_typeid", "bad_exception"], "exception"),
    **dict.fromkeys(["bad_function_call", "bad_weak_ptr"], "exception"),
}
_WITH_MESSAGE = {
    **dict.fromkeys(["logic_error", "runtime_error"], "exception"),
    **dict.fromkeys(["domain_error", "invalid_argument"], "logic_error"),
    **dict.fromkeys(["length_error", "out_of_range"], "logic_error"),
    **dict.fromkeys(["range_error", "overflow_error", "underflow_error"], "runtime_error"),
    "system_error": "runtime_error",
    FAILURE: "system_error",
}
#: The offset of a message's text, after the reference count that copies of an exception share.
_TEXT = 24


class Error(Dynamic):
    message = Field[Pointer](PTR, 8)
    code = Field[int](I32, 16)
    category = Field[Pointer](PTR, 24)

    def hold(self, text: bytes) -> None:
        shared = _Shared(self.machine, new(self.machine, _TEXT + len(text) + 1))
        shared.uses, self.message = 1, shared.inner(_TEXT)
        self.machine.memory.write(self.message, text + b"\0")

    @property
    def shared(self) -> "_Shared":
        return _Shared(self.machine, self.machine.memory.moved(self.message, -_TEXT))


class _Shared(Record):
    uses = Field[int](I64, 0)


class Text(Record):
    """The first two fields of a `std::string`, which are enough to read it."""

    data = Field[Pointer](PTR, 0)
    size = Field[int](I64, 8)

    @property
    def text(self) -> bytes:
        return self.machine.memory.read_bytes(self.data, self.size)


def _mangled(name: str) -> str:
    return "NSt8ios_base7failureB5cxx11E" if name == FAILURE else f"St{len(name)}{name}"


def _destructor(name: str) -> str:
    return f"{name}::~{name.rpartition('::')[2]}()"


def throw(machine: Machine, name: str, message: bytes = b"", code: int = 0) -> NoReturn:
    size = 32 if code else 16 if name in _WITH_MESSAGE else 8
    error = Error(machine, exceptions.allocate_exception(machine, size))
    error.become(_mangled(name))
    if name in _WITH_MESSAGE:
        error.hold(message)
    if code:
        error.code, error.category = code, opaque(machine, "error category")
    type_info = symbol(machine, f"_ZTI{_mangled(name)}")
    exceptions.throw(machine, error.at, type_info, function(machine, _destructor(name)))


def _define_plain(name: str) -> None:
    text = name if name in ("bad_function_call", "bad_weak_ptr") else f"std::{name}"

    @model(f"{name}::what()")
    def what(machine: Machine, _: Pointer) -> Pointer:
        return static_string(machine, text.encode())

    @model(_destructor(name))
    def destroy(machine: Machine, _: Pointer) -> None:
        return

    @model(f"__throw_{name}()", f"__cxa_{name}", f"__cxa_throw_{name}")
    def throw_it(machine: Machine) -> NoReturn:
        throw(machine, name)


@model(*(f"{name}::what()" for name in _WITH_MESSAGE))
def what(machine: Machine, this: Error) -> Pointer:
    return this.message


@model(*map(_destructor, _WITH_MESSAGE))
def destroy(machine: Machine, this: Error) -> None:
    this.shared.uses -= 1
    if not this.shared.uses:
        delete(machine, this.shared.at)


def _define_with_message(name: str) -> None:
    @model(f"{name}::{name}(char*)")
    def from_characters(machine: Machine, this: Error, text: Pointer) -> None:
        this.become(_mangled(name))
        this.hold(machine.memory.string(text))

    @model(f"{name}::{name}(string&)")
    def from_string(machine: Machine, this: Error, text: Text) -> None:
        this.become(_mangled(name))
        this.hold(text.text)

    @model(f"{name}::{name}({name}&)", f"{name}::{name}({name}&&)")
    def copy(machine: Machine, this: Error, other: Error) -> None:
        this.become(_mangled(name))
        this.message = other.message
        this.shared.uses += 1

    @model(f"{name}::operator=({name}&)", f"{name}::operator=({name}&&)")
    def assign(machine: Machine, this: Error, other: Error) -> Error:
        other.shared.uses += 1
        destroy(machine, this)
        this.message = other.message
        return this

    @model(f"__throw_{name}(char*)")
    def throw_it(machine: Machine, text: Pointer) -> NoReturn:
        throw(machine, name, machine.memory.string(text))


for _name, _base in (_PLAIN | _WITH_MESSAGE).items():
    define_simple_class(_mangled(_name), _base and _mangled(_base), _name, [f"{_name}::what()"])
    (_define_plain if _name in _PLAIN else _define_with_message)(_name)

define_simple_class(_mangled("nested_exception"), None, "nested_exception", [])


@model(_destructor("nested_exception"))
def destroy_nested(machine: Machine, this: Record) -> None:
    exceptions.drop_use(machine, exceptions.ExceptionPointer(machine, this.inner(8)))


@model("__throw_out_of_range_fmt(char*, ...)")
def throw_formatted(machine: Machine, template: Pointer, *rest: TypedValue) -> NoReturn:
    text = formatted(machine.memory.string(template), Arguments(machine, rest))
    throw(machine, "out_of_range", text)


@model("__throw_system_error(int)")
def throw_system_error(machine: Machine, code: int) -> NoReturn:
    throw(machine, "system_error", message_of(code), code)


@model("__glibcxx_assert_fail(char*, int, char*, char*)")
def assert_fail(machine: Machine, file: Pointer, line: int, _: Pointer, claim: Pointer) -> NoReturn:
    claimed, path = (os.fsdecode(machine.memory.string(each)) for each in (claim, file))
    raise aborted(f"the assertion `{claimed}` at {path}:{line} fails")
