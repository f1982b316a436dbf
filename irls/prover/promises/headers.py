"""Checks what the target's header promises, given that its body simulates the source's.

A simulation makes the same calls, ends in the same way, and accesses no more through a `noalias`
parameter. So some promises carry over from the source. Any other must be plain from the body.
"""

from collections.abc import Callable, Iterator

from irls.analysis.effects import call_effects
from irls.analysis.loops import loop_forest
from irls.ir.attributes import Attributes
from irls.ir.constants import Global, Null, Poison, Undef
from irls.ir.effects import Access
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Dereference,
    Fence,
    Instruction,
    Load,
    MemoryAccess,
    Pad,
    Resume,
    Ret,
    Store,
    calls_intrinsic,
)
from irls.ir.module import Module
from irls.ir.types import PointerType, scalar
from irls.ir.values import Value
from irls.prover.comparing.annotations import (
    Unchecked,
    objection,
    unchecked_attributes,
    unchecked_metadata,
)
from irls.prover.promises.initializing import initializes
from irls.prover.promises.pointers import keeps_to_captures, roots_of, usage_of
from irls.prover.symbolic.frame import Frame
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import FORBIDDING, Captured

_ON_POINTERS = "captures", "nocapture", "initializes", "returned"


def unkept_promise(source: Frame, target: Frame) -> str | None:
    """Say what the target promises without cause. It completes "whether the target may"."""
    function, module = target.function, target.module
    if stated := target.attributes.first_of(
        ("naked", "presplitcoroutine", "allocsize", "allockind", "vscale_range")
    ):
        return f"keep {stated.name}"
    confirmed = {
        Unchecked(name)
        for name, holds in _BY_BODY.items()
        if name in target.attributes and holds(function, module)
    }
    old, new = _stated(source), _stated(target)
    confirmed = {each for each in new if Unchecked(each.name) in confirmed}
    if found := objection(old | confirmed, new):
        return found
    broken = (
        f"{name} on {each.name}"
        for each in function.parameters
        for name in _broken(each, source, module)
    )
    return next((f"promise {each}" for each in (*broken, *_broken_by_whole(target))), None)


def _stated(frame: Frame) -> set[Unchecked]:
    function, content = frame.function, frame.content
    found = unchecked_attributes(frame.attributes, content, but=["noalias"])
    found |= unchecked_metadata(function.attachments, frame.module, content, of_global=True)
    for each in function.parameters:
        found |= unchecked_attributes(
            each.attributes, content, f" on {each.index + 1}", _ON_POINTERS
        )
    if "willreturn" in frame.attributes:
        found |= unchecked_attributes(Attributes.of("mustprogress"), content)
    return found | {Unchecked(each) for each in FORBIDDING.values() if each in frame.attributes}


def _broken(parameter: Parameter, source: Frame, module: Module) -> Iterator[str]:
    attributes, function = parameter.attributes, parameter.function
    if "writable" in attributes and [*map(str, attributes.values())] != [
        *map(str, source.function.parameters[parameter.index].attributes.values())
    ]:
        yield "writable"
    if "returned" in attributes and not all(e is parameter for e in _results(function)):
        yield "returned"
    if isinstance(scalar(parameter.type), PointerType):
        if usage_of(module, parameter).accesses not in allowed_through(attributes):
            yield "limits on accesses"
        if not keeps_to_captures(parameter, module):
            yield "captures"
        if "initializes" in attributes and not initializes(parameter, module):
            yield "initializes"


def _results(function: Function) -> list[Value]:
    return [each.value for each in function.instructions if isinstance(each, Ret) and each.value]


def _broken_by_whole(frame: Frame) -> Iterator[str]:
    function, module = frame.function, frame.module
    # The frame is gone once the result is used.
    has_frame = any(map(function.spells, ("alloca", "byval")))
    if has_frame and function.result_attributes.first_of(
        ("dereferenceable", "dereferenceable_or_null")
    ):
        yield "that its result is dereferenceable"
    if "noalias" in function.result_attributes and not all(
        _is_fresh(e, module) for value in _results(function) for e in roots_of(value)
    ):
        yield "noalias of its result"
    if {*_places(frame.attributes).values()} != {Access.ANY} and not all(
        _keeps_to(e, frame.attributes, module) for e in function.instructions
    ):
        yield "its `memory`"


def _is_fresh(root: Value, module: Module) -> bool:
    if not isinstance(root, CallBase):
        return isinstance(root, Null | Undef | Poison)
    is_new = any("noalias" in e.result_attributes for e in (root, module.callee(root)) if e)
    return is_new and not usage_of(module, root).captures.elsewhere & Captured.PROVENANCE


def _keeps_to(op: Instruction, attributes: Attributes, module: Module) -> bool:
    """Whether an instruction keeps to the function's `memory`."""
    places = _places(attributes)
    if isinstance(op, CallBase):
        if op.is_debug or calls_intrinsic(op, "assume", "experimental.noalias."):
            return True
        effects = call_effects(op, module)
        of_callee, of_call = (
            _places(module.callee_attributes(op)),
            _places(module.expand(op.attributes)),
        )
        others = {*places, *of_callee, *of_call} - {"argmem"}
        made = {
            e: _at(of_call, e) & (Access.ANY if op.bundles else _at(of_callee, e)) for e in others
        }
        # A pointer that has been captured may be based on an argument.
        made["argmem"] = made[""]
        passed = (
            (
                use.value,
                Access.READ
                if "byval" in use.attributes
                else effects.arguments
                & allowed_through(module.argument_attributes(op, use.position - 1)),
            )
            for use in op.argument_uses
            if isinstance(scalar(use.value.type), PointerType)
        )
        return all(access in _at(places, e) for e, access in made.items()) and all(
            _may_access(*each, places, module) for each in passed
        )
    if isinstance(op, Load | Store) and not op.is_volatile and not op.ordering:
        return _may_access(
            op.address, Access.READ if isinstance(op, Load) else Access.WRITE, places, module
        )
    return not isinstance(op, Dereference | Fence | Pad | Resume)


def _places(attributes: Attributes) -> dict[str, Access]:
    """What `memory(...)` allows in each place that it names. The empty name is for all others."""
    coarse = attributes.memory
    places = {"argmem": coarse.arguments, "inaccessiblemem": coarse.inaccessible, "": coarse.other}
    if stated := attributes.get("memory"):
        words = {"none": Access.NONE, "read": Access.READ, "write": Access.WRITE}
        entries = [each.rpartition(":") for each in "".join(stated.words).split(",")]
        named = {"": Access.NONE} | {e[0]: words.get(e[2], Access.ANY) for e in entries}
        places = {e: access & _at(places, e) for e, access in named.items()} | {
            e: places[e] for e in ("argmem", "inaccessiblemem")
        }
    return places


def _at(places: dict[str, Access], name: str) -> Access:
    return places.get(name, places[""])


def _may_access(pointer: Value, access: Access, places: dict[str, Access], module: Module) -> bool:
    def allowed(root: Value) -> Access:
        if isinstance(root, Alloca | Null | Undef | Poison):
            return Access.ANY
        if isinstance(root, Parameter):
            return places["argmem"]
        if (
            isinstance(root, Global)
            and (variable := module.variable(root.name))
            and not variable.is_alias
        ):
            return places[""] | (Access.READ if variable.is_constant else Access.NONE)
        is_new = isinstance(root, CallBase) and any(
            "noalias" in e.result_attributes for e in (root, module.callee(root)) if e
        )
        return places[""] if is_new else places[""] & places["argmem"] & _at(places, "errnomem")

    return all(access in allowed(each) for each in roots_of(pointer))


def _calls_have(name: str, function: Function, module: Module) -> bool:
    return all(each.is_debug or name in module.call_attributes(each) for each in function.calls)


def _is_nosync(function: Function, module: Module) -> bool:
    def is_quiet(op: Instruction) -> bool:
        if isinstance(op, CallBase):
            is_bulk = (
                calls_intrinsic(op, "memcpy.p", "memmove.p", "memset.p")
                and op.arguments[-1].unsigned == 0
            )
            return is_bulk or op.is_debug or "nosync" in module.call_attributes(op)
        return not (
            isinstance(op, Fence)
            or (isinstance(op, MemoryAccess) and (op.is_volatile or op.ordering))
        )

    return all(map(is_quiet, function.instructions))


def _is_norecurse(function: Function, module: Module) -> bool:
    def is_leaf(call: CallBase) -> bool:
        callee, attributes = module.callee(call), module.call_attributes(call)
        is_outside = callee and not callee.is_definition and "nocallback" in attributes
        return bool(
            call.is_debug
            or (
                callee
                and callee.name != function.name
                and ("norecurse" in attributes or is_outside)
            )
        )

    return all(map(is_leaf, function.calls))


def _will_return(function: Function, module: Module) -> bool:
    loops = loop_forest(function)
    has_traps = any(
        isinstance(each, MemoryAccess) and each.is_volatile for each in function.instructions
    )
    return (
        not (loops.loops or loops.irreducible or has_traps)
        and _calls_have("willreturn", function, module)
        and _is_not_recursive(function, module)
    )


def _is_not_recursive(function: Function, module: Module) -> bool:
    return all(each.callee_name != function.name for each in function.calls)


def _is_nounwind(function: Function, module: Module) -> bool:
    return not any(isinstance(e, Resume | Pad) for e in function.instructions) and _calls_have(
        "nounwind", function, module
    )


def _is_nofree(function: Function, module: Module) -> bool:
    return all(
        "nofree" in module.call_attributes(e) or Access.WRITE not in call_effects(e, module).overall
        for e in function.calls
    )


_BY_BODY: dict[str, Callable[[Function, Module], bool]] = {
    "nounwind": _is_nounwind,
    "nofree": _is_nofree,
    "nosync": _is_nosync,
    "norecurse": _is_norecurse,
    "willreturn": _will_return,
    "mustprogress": _will_return,
    "noreturn": lambda function, _: not any(isinstance(e, Ret) for e in function.instructions),
}
