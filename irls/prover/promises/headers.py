"""Checks what the target's header promises, given that its body simulates the source's.

A simulation makes the same calls, ends in the same way, and accesses no more through a `noalias`
parameter. So some promises carry over from the source. Any other must be plain from the body.
"""

from collections.abc import Iterator

from irls.ir.attributes import Attributes
from irls.ir.constants import Null, Poison, Undef
from irls.ir.function import Function, Parameter
from irls.ir.instructions import Instruction, Ret
from irls.ir.module import Module
from irls.ir.types import PointerType, scalar
from irls.ir.values import Value
from irls.prover.comparing.annotations import (
    Unchecked,
    objection,
    unchecked_attributes,
    unchecked_metadata,
)
from irls.prover.promises.behaviour import BY_BODY
from irls.prover.promises.effects import keeps_to_memory
from irls.prover.promises.initializing import initializes
from irls.prover.promises.pointers import is_allocation, keeps_to_captures, roots_of, usage_of
from irls.prover.symbolic.frame import Frame
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import FORBIDDING, Captured

#: What these say could be true of a source, and false of a target that simulates it.
_NEVER_KEPT = "naked", "presplitcoroutine", "allocsize", "allockind", "vscale_range"
_CHECKED_ON_PARAMETERS = "captures", "nocapture", "initializes", "returned"
_DEREFERENCEABLE = "dereferenceable", "dereferenceable_or_null"


def unkept_promise(source: Frame, target: Frame) -> str | None:
    """Say what the target promises without cause. It completes "whether the target may"."""
    function, module = target.function, target.module
    if stated := target.attributes.first_of(_NEVER_KEPT):
        return f"keep {stated.name}"
    old, new = _stated(source), _stated(target)
    old |= {e for e in new - old if e.name in BY_BODY and BY_BODY[e.name](function, module)}
    broken = [*_of_result(function, source.function, module)]
    broken += [] if keeps_to_memory(function, module) else ["its `memory`"]
    for was, now in zip(source.function.parameters, function.parameters, strict=True):
        broken += (f"{each} on {now.name}" for each in _of_parameter(now, was, module))
    return objection(old, new) or next((f"promise {each}" for each in broken), None)


def _stated(frame: Frame) -> set[Unchecked]:
    """The promises that may carry over."""
    function, content = frame.function, frame.content
    found = unchecked_attributes(frame.attributes, content, but=["noalias"])
    found |= unchecked_metadata(function.attachments, frame.module, content, of_global=True)
    for each in function.parameters:
        where = f" on parameter {each.index + 1}"
        found |= unchecked_attributes(each.attributes, content, where, _CHECKED_ON_PARAMETERS)
    if "willreturn" in frame.attributes:
        found |= unchecked_attributes(Attributes.of("mustprogress"), content)
    return found | {Unchecked(each) for each in FORBIDDING.values() if each in frame.attributes}


def _of_parameter(parameter: Parameter, old: Parameter, module: Module) -> Iterator[str]:
    attributes, results = parameter.attributes, _results(parameter.function)
    # The stores that it implies depend on the other attributes.
    if "writable" in attributes and _spelt(attributes) != _spelt(old.attributes):
        yield "writable"
    if "returned" in attributes and any(each is not parameter for each in results):
        yield "returned"
    if isinstance(scalar(parameter.type), PointerType):
        if usage_of(module, parameter).accesses not in allowed_through(attributes):
            yield "limits on accesses"
        if not keeps_to_captures(parameter, module):
            yield "captures"
        if "initializes" in attributes and not initializes(parameter, module):
            yield "initializes"


def _of_result(function: Function, old: Function, module: Module) -> Iterator[str]:
    was, now = (_spelt(each.result_attributes, _DEREFERENCEABLE) for each in (old, function))
    # The frame is gone by the time that the result is used.
    if now - was and any(map(function.spells, ("alloca", "byval"))):
        yield "that its result is dereferenceable"
    roots = (root for each in _results(function) for root in roots_of(each))
    if "noalias" in function.result_attributes and not all(_is_fresh(e, module) for e in roots):
        yield "noalias of its result"


def _spelt(attributes: Attributes, names: tuple[str, ...] = ()) -> set[str]:
    return {str(each) for name, each in attributes.items() if name in names or not names}


def _results(function: Function) -> list[Value]:
    return [each.value for each in function.instructions if isinstance(each, Ret) and each.value]


def _is_fresh(root: Value, module: Module) -> bool:
    if isinstance(root, Instruction) and is_allocation(root, module):
        return not usage_of(module, root).captures.elsewhere & Captured.PROVENANCE
    return isinstance(root, Null | Undef | Poison)
