"""Wraps a library model in a function that checks and converts the arguments of one call.

The wrapper is generated as Python source, so that the model's annotations are read only once.
"""

import inspect
from collections.abc import Sequence
from functools import cache
from types import CodeType
from typing import Any, NoReturn

from irls.execute.calls.signature import Callee, Signature
from irls.execute.faults import Code, Fault
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import AnyPointer, Model, Size, TypedValue, View
from irls.execute.values.datum import UndefOrPoison, narrowed
from irls.execute.values.shapes import FloatShape, IntegerShape, PointerShape, Shape
from irls.ir.types import PTR, VOID, IntegerType

_ACCEPTED: dict[object, type[Shape]] = {
    Pointer: PointerShape,
    int: IntegerShape,
    bool: IntegerShape,
    Size: IntegerShape,
    float: FloatShape,
}
_KINDS = {PointerShape: "a pointer", IntegerShape: "an integer", FloatShape: "a float"}


def adapted(model: Model, name: str, signature: Signature, machine: Machine) -> Callee:
    """Build the wrapper. Raises `Fault` if the call's types do not fit the model."""
    scope: dict[str, Any] = {"model": model, "machine": machine, "signature": signature}
    scope |= {
        "UndefOrPoison": UndefOrPoison,
        "TypedValue": TypedValue,
        "narrowed": narrowed,
        "name": name,
    }
    scope["call"], shapes = signature.call, machine.shapes
    lines, passed = ["machine.at = call"] if signature.call else [], ["machine"]
    for index, wanted in enumerate(_annotations(model, name, len(signature.arguments))):
        type_, argument = signature.arguments[index], f"a{index}"
        if _is_view(view := wanted):
            wanted, scope[f"View{index}"] = Pointer, view
        shape = shapes[type_]
        if cast := shapes.address_cast(shape, own := _own_shape(machine, wanted, shape)):
            shape, scope[f"cast{index}"] = own, cast
            lines.append(f"{argument} = cast{index}({argument})")
        _check(shape, wanted, f"argument {index + 1} of {name}")
        if wanted in _ACCEPTED:
            fault = f"{argument}.fault('argument {index + 1} of ' + name)"
            lines.append(f"if type({argument}) is UndefOrPoison: raise {fault}")
        if wanted == Size and isinstance(shape, IntegerShape):
            argument += f" & {shape.encode(-1):#x}"
        if view is not wanted:
            argument = f"View{index}(machine, {argument})"
        passed.append(
            f"TypedValue(signature.arguments[{index}], {argument})"
            if wanted is TypedValue
            else argument
        )
    result, returned = f"model({', '.join(passed)})", model.__annotations__["return"]
    if _is_view(returned):
        result, returned = f"{result}.at", Pointer
    if returned in (None, NoReturn) or signature.result == VOID:
        scope["nothing"] = signature.no_result(name, machine.shapes)
        lines, result = [*lines, result], "nothing"
    else:
        shape = shapes[signature.result]
        if cast := shapes.address_cast(_own_shape(machine, returned, shape), shape):
            scope["cast"], result = cast, f"cast({result})"
        else:
            _check(shape, returned, f"the result of {name}")
        if isinstance(shape, IntegerShape):
            result = f"narrowed({result}, {shape.width})"
        elif isinstance(shape, FloatShape) and returned is float:
            scope["rounded"], result = shape.format.rounded, f"rounded({result})"
    parameters = ", ".join(f"a{index}" for index in range(len(signature.arguments)))
    exec(_compiled("\n ".join([f"def adapter({parameters}):", *lines, f"return {result}"])), scope)
    adapter: Callee = scope["adapter"]
    return adapter


def _own_shape(machine: Machine, annotation: object, passed: Shape) -> Shape:
    """The shape that the model expects, if it is a pointer or an integer. Otherwise, `passed`."""
    if annotation in (Pointer, AnyPointer):
        return machine.shapes[PTR]
    if annotation in (int, Size):
        return machine.shapes[IntegerType(machine.memory.width)]
    return passed


def _is_view(annotation: object) -> bool:
    return type(annotation) is type and issubclass(annotation, View)


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<irls>", "exec")


@cache
def _annotations(model: Model, name: str, count: int) -> Sequence[object]:
    """The model's annotation for each of `count` arguments. Raises `Fault` for a wrong count."""
    _, *parameters = inspect.signature(model).parameters.values()
    least = sum(p.default is p.empty and p.kind is not p.VAR_POSITIONAL for p in parameters)
    if parameters and parameters[-1].kind is inspect.Parameter.VAR_POSITIONAL:
        parameters += parameters[-1:] * count
    if not least <= count <= len(parameters):
        raise Fault(Code.BAD_CALL, f"this passes {count} arguments to {name}, which takes {least}")
    return [each.annotation for each in parameters[:count]]


def _check(shape: Shape, annotation: object, subject: str) -> None:
    annotation = Pointer if annotation == AnyPointer else annotation
    if not isinstance(shape, accepted := _ACCEPTED.get(annotation, Shape)):
        raise Fault(Code.BAD_CALL, f"{subject} is {shape.type} here, but is {_KINDS[accepted]}")
