"""From a call and the address that it calls to a Python function, if the two fit together."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from irls.execute.faults import Code, Fault, Remark, cannot_run
from irls.execute.models import Model, Passed, Size, function_model
from irls.execute.objects import Pointer, Storage, describe
from irls.execute.shapes import Composite, FloatShape, IntegerShape, PointerShape, Shape
from irls.execute.values import Datum, Indefinite, narrowed
from irls.execute.varargs import Extra, Variadic
from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.types import VOID, FunctionType, Type

if TYPE_CHECKING:
    from irls.execute.machine import Machine

Callee = Callable[..., Datum]
_ACCEPTED: dict[object, type[Shape]] = {
    Pointer: PointerShape,
    int: IntegerShape,
    bool: IntegerShape,
    Size: IntegerShape,
    float: FloatShape,
}
_KIND_NAMES = {PointerShape: "a pointer", IntegerShape: "an integer", FloatShape: "a float"}


class Signature(NamedTuple):
    """What a call really passes. Old C gives a variadic type to calls of any function."""

    result: Type
    arguments: tuple[Type, ...]
    #: None if the library makes the call.
    call: CallBase | None = None

    @classmethod
    def of(cls, call: CallBase) -> "Signature":
        return cls(call.type, tuple(each.type for each in call.arguments), call)

    def attributes(self, index: int) -> Attributes:
        return self.call.use(1 + index).attributes if self.call else Attributes()

    def __str__(self) -> str:
        return str(FunctionType(self.result, self.arguments))


class Targets(dict[Datum, Callee]):
    """What one indirect call has called so far."""

    def __init__(self, machine: "Machine", signature: Signature) -> None:
        self._link = partial(link, machine, signature)

    def __missing__(self, target: Datum) -> Callee:
        self[target] = self._link(target)
        return self[target]


def link(machine: "Machine", signature: Signature, target: Datum) -> Callee:
    if type(target) is Indefinite:
        raise target.fault("the address that this calls")
    site = target[0].site
    if site.storage is not Storage.FUNCTION or target[0].size:
        message = f"this calls {describe(target)}, which is not a function"
        raise Fault(Code.BAD_CALL, message, target[0].home.history)
    function = machine.module.function(site.name)
    if function and function.is_definition:
        return _to_definition(machine, signature, function)
    if (model := function_model(site.name)) is None:
        raise cannot_run(f"{site.name}: the module does not define it, and irls has no model of it")
    return _to_model(machine, signature, site.name, model)


def _to_definition(machine: "Machine", signature: Signature, function: Function) -> Callee:
    if mismatch := _mismatch(machine, signature, function):
        raise Fault(Code.BAD_CALL, mismatch, [Remark(function, f"{function.name} is defined here")])
    entry, fixed = machine.entry(function), len(function.parameters)
    if function.function_type and function.function_type.vararg:
        entry = partial(_pass_variadic, entry, signature, fixed)
    if function.stated_type == VOID != signature.result:
        return partial(_giving, entry, _no_result(machine, signature, function.name))
    return entry


def _mismatch(machine: "Machine", signature: Signature, function: Function) -> str | None:
    """Old C takes an undeclared function to return an `int`, so a result may be missing."""
    name, stated, shapes = function.name, function.function_type, machine.shapes
    assert stated
    passed = signature.arguments[: len(stated.parameters)] if stated.vararg else signature.arguments
    pairs = [*zip(passed, stated.parameters, strict=False)]
    pairs += [(signature.result, stated.result)] * (VOID not in (signature.result, stated.result))
    if len(passed) != len(stated.parameters) or not all(
        _alike(shapes[a], shapes[b]) for a, b in pairs
    ):
        return f"this calls {name} as `{signature}`, but it is `{stated}`"
    if (call := signature.call) is None:
        return None
    if call.convention != (own := function.attributes.calling_convention):
        return f"this calls {name} with the convention {call.convention}, but it has {own}"
    for index, parameter in enumerate(function.parameters if not call.callee_name else ()):
        if ("byval" in parameter.attributes) != ("byval" in signature.attributes(index)):
            return f"this call and {name} disagree on whether {parameter.name} is `byval`"
    return None


def _alike(one: Shape, other: Shape) -> bool:
    if isinstance(one, Composite) and isinstance(other, Composite):
        is_same = type(one) is type(other) and list(one.offsets) == list(other.offsets)
        return is_same and all(map(_alike, one.parts, other.parts))
    return one is other


def _pass_variadic(entry: Callee, signature: Signature, fixed: int, *values: Datum) -> Datum:
    extras = [
        Extra(signature.arguments[index], values[index], signature.attributes(index))
        for index in range(len(values))
    ]
    return entry(*values[:fixed], Variadic(extras[:fixed], extras[fixed:]))


def _no_result(machine: "Machine", signature: Signature, name: str) -> Datum:
    origin = Remark(signature.call, f"the bits come from {name}, which returns nothing")
    return machine.shapes[signature.result].filled(Indefinite(origin))


def _giving(entry: Callee, result: Datum, *values: Datum) -> Datum:
    entry(*values)
    return result


def _to_model(machine: "Machine", signature: Signature, name: str, model: Model) -> Callee:
    converters = _converters(machine, signature, name, model)
    finish = _finisher(machine, signature, name, model.__annotations__["return"])
    call = signature.call

    def run(*values: Datum) -> Datum:
        if call:
            machine.at = call
        return finish(model(machine, *[convert(v) for convert, v in zip(converters, values)]))  # noqa: B905

    return run


def _converters(
    machine: "Machine", signature: Signature, name: str, model: Model
) -> Sequence[Callee]:
    _, *parameters = inspect.signature(model).parameters.values()
    count = len(signature.arguments)
    least = sum(p.default is p.empty and p.kind is not p.VAR_POSITIONAL for p in parameters)
    if parameters and parameters[-1].kind is inspect.Parameter.VAR_POSITIONAL:
        parameters += parameters[-1:] * count
    if not least <= count <= len(parameters):
        raise Fault(Code.BAD_CALL, f"this passes {count} arguments to {name}, which takes {least}")
    converters: list[Callee] = []
    for number, (type_, parameter) in enumerate(
        zip(signature.arguments, parameters, strict=False), 1
    ):
        wanted, shape = parameter.annotation, machine.shapes[type_]
        subject = f"argument {number} of {name}"
        if not isinstance(shape, accepted := _ACCEPTED.get(wanted, Shape)):
            raise Fault(Code.BAD_CALL, f"{subject} is {type_}, but must be {_KIND_NAMES[accepted]}")
        if wanted in _ACCEPTED:
            converters.append(_definite(subject, shape.encode if wanted == Size else None))  # type: ignore[attr-defined]
        else:
            converters.append(partial(Passed, type_) if wanted is Passed else _same)
    return converters


def _same(value: Datum) -> Datum:
    return value


def _definite(subject: str, convert: Callee | None) -> Callee:
    def checked(value: Datum) -> Datum:
        if type(value) is Indefinite:
            raise value.fault(subject)
        return convert(value) if convert else value

    return checked


def _finisher(machine: "Machine", signature: Signature, name: str, returned: Any) -> Callee:
    shape = machine.shapes[signature.result]
    if returned in (None, NoReturn) or signature.result == VOID:
        missing = _no_result(machine, signature, name)
        return lambda _: missing
    if not isinstance(shape, accepted := _ACCEPTED.get(returned, Shape)):
        message = f"this takes {name} to return {signature.result}, but it returns"
        raise Fault(Code.BAD_CALL, f"{message} {_KIND_NAMES[accepted]}")
    if isinstance(shape, IntegerShape):
        return partial(narrowed, width=shape.width)
    return shape.format.rounded if isinstance(shape, FloatShape) and returned is float else _same
