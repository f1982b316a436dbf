"""Resolves the target of a call to a Python function, and checks that the types match."""

from functools import partial

from irls.execute.calls.memory_effects import guarded
from irls.execute.calls.model_adapter import adapted
from irls.execute.calls.signature import Callee, Signature
from irls.execute.calls.varargs import Argument, Variadic
from irls.execute.faults import Code, Fault, Remark, cannot_run
from irls.execute.machine import Machine
from irls.execute.memory.objects import Storage, describe
from irls.execute.models import function_model
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.execute.values.shapes import Composite, Shape
from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.types import VOID
from irls.semantics.calls import byval_differs


class Targets(dict[Datum, Callee]):
    """The inline cache of one indirect call: each address that it has called, already linked."""

    def __init__(self, machine: Machine, signature: Signature) -> None:
        self._link = partial(link, machine, signature)

    def __missing__(self, target: Datum) -> Callee:
        self[target] = self._link(target)
        return self[target]


def link(machine: Machine, signature: Signature, target: Datum) -> Callee:
    if type(target) is UndefOrPoison:
        raise target.fault("the address that this calls")
    site = target[0].site
    function = machine.module.function(site.name) if site.storage is Storage.FUNCTION else None
    is_defined = function and function.is_definition
    if not is_defined and (stand_in := machine.stand_in(signature, target)):
        return stand_in
    if site.storage is not Storage.FUNCTION or target[0].size:
        message = f"this calls {describe(target)}, which is not a function"
        raise Fault(Code.BAD_CALL, message, target[0].provenance.history)
    if function and is_defined:
        return _to_definition(machine, signature, function)
    if (model := function_model(site.name)) is None:
        raise cannot_run(f"{site.name}: the module does not define it, and irls has no model of it")
    return adapted(model, site.name, signature, machine)


def _to_definition(machine: Machine, signature: Signature, function: Function) -> Callee:
    if signature.call is None and (callback := _with_address_casts(machine, signature, function)):
        return callback
    if mismatch := _mismatch(machine, signature, function):
        raise Fault(Code.BAD_CALL, mismatch, [Remark(function, f"{function.name} is defined here")])
    entry, fixed = machine.entry(function), len(function.parameters)
    if function.function_type and function.function_type.vararg:
        entry = partial(_pass_variadic, entry, signature, fixed)
    if call := signature.call:
        own, stated = (machine.module.expand(each.attributes).memory for each in (call, function))
        if stated.within(own) != stated:
            entry = guarded(machine, entry, own, Remark(call, "promised here"))
    if function.stated_type == VOID != signature.result:
        return partial(_with_result, entry, signature.no_result(function.name, machine.shapes))
    return entry


def _with_address_casts(
    machine: Machine, signature: Signature, function: Function
) -> Callee | None:
    """Adapt a callback that takes integers where the library passes pointers, or the reverse.

    Returns None if no argument needs such a cast.
    """
    shapes, types = machine.shapes, tuple(each.type for each in function.parameters)
    if len(types) != len(signature.arguments):
        return None
    pairs = [*zip(signature.arguments, types, strict=True)]
    casts = [shapes.address_cast(shapes[passed], shapes[own]) for passed, own in pairs]
    if not any(casts):
        return None
    arguments = tuple(pair[1] if cast else pair[0] for pair, cast in zip(pairs, casts, strict=True))
    callee = _to_definition(machine, signature._replace(arguments=arguments), function)
    return lambda *values: callee(
        *(cast(value) if cast else value for cast, value in zip(casts, values, strict=True))
    )


def _mismatch(machine: Machine, signature: Signature, function: Function) -> str | None:
    """Say why the call does not match the definition, or return None if it does.

    Either side may lack a result, because old C assumes that an undeclared function returns `int`.
    """
    name, stated, shapes = function.name, function.function_type, machine.shapes
    assert stated
    passed = signature.arguments[: len(stated.parameters)] if stated.vararg else signature.arguments
    pairs = [*zip(passed, stated.parameters, strict=False)]
    if VOID not in (signature.result, stated.result):
        pairs.append((signature.result, stated.result))
    if len(passed) != len(stated.parameters) or not all(
        _same_layout(shapes[a], shapes[b]) for a, b in pairs
    ):
        return f"this calls {name} as `{signature}`, but it is `{stated}`"
    if (call := signature.call) is None:
        return None
    if call.convention != (own := function.attributes.calling_convention):
        return f"this calls {name} with the convention {call.convention}, but it has {own}"
    for index, parameter in enumerate(function.parameters):
        given, taken = signature.attributes(index), parameter.attributes
        if byval_differs(given, taken, function.types):
            return (
                f"this passes argument {index + 1} {_byval(given)},"
                f" but {name} takes {parameter.name} {_byval(taken)}"
            )
    return None


def _byval(attributes: Attributes) -> str:
    if "byval" not in attributes:
        return "without `byval`"
    alignment = attributes.integer("align")
    return f"as `{attributes['byval']}{f' align {alignment}' if alignment else ''}`"


def _same_layout(one: Shape, other: Shape) -> bool:
    if isinstance(one, Composite) and isinstance(other, Composite):
        is_same = type(one) is type(other) and list(one.offsets) == list(other.offsets)
        return is_same and all(map(_same_layout, one.parts, other.parts))
    return one is other


def _pass_variadic(entry: Callee, signature: Signature, fixed: int, *values: Datum) -> Datum:
    extras = [
        Argument(signature.arguments[index], values[index], signature.attributes(index))
        for index in range(len(values))
    ]
    return entry(*values[:fixed], Variadic(extras[:fixed], extras[fixed:]))


def _with_result(entry: Callee, result: Datum, *values: Datum) -> Datum:
    entry(*values)
    return result
