"""`std::locale`. It is always the C locale, and its only facet is `ctype<char>`."""

from irls.execute.library.ctype import classes
from irls.execute.library.cxx.records import opaque
from irls.execute.library.state import static
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import model
from irls.ir.types import PTR

_CLASSES_AT = 48


@model("locale::locale()", "locale::locale(locale&)")
def construct(machine: Machine, this: Pointer, *_: Pointer) -> None:
    machine.store(PTR, this, opaque(machine, "locale"))


@model("locale::~locale()")
def destroy(machine: Machine, _: Pointer) -> None:
    return


@per_machine
def ctype(machine: Machine) -> Pointer:
    """The `ctype<char>` facet, with only the tables that `is`, `widen` and `narrow` read."""
    made = static(machine, "ctype facet", bytes(56) + b"\1" + bytes(range(256)) * 2 + b"\1" * 7)
    machine.store(PTR, made, opaque(machine, "vtable of the ctype facet"))
    machine.store(PTR, made, machine.load(PTR, classes(machine)), _CLASSES_AT)
    return made


@model("use_facet<ctype<char>>(locale&)")
def use_ctype(machine: Machine, _: Pointer) -> Pointer:
    return ctype(machine)
