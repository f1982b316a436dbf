"""Code that can be compiled only if it is inlined, or only if it is not."""

from collections.abc import Callable, Iterable, Iterator

from irls.analysis.refusal import refuse, require
from irls.ir.assembly import immediate_arguments, labels_in
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module, per_module
from irls.ir.references import assembly_of, direct_calls
from irls.ir.types import ArrayType, StructType, VectorType


def is_always_inlined(function: Function, module: Module) -> bool:
    return "alwaysinline" in module.expand(function.attributes)


def _closure(
    first: Function, following: Callable[[Function], Iterable[Function]]
) -> list[Function]:
    found = {first: None}
    pending = [first]
    while pending:
        added = [each for each in following(pending.pop()) if each not in found]
        found |= dict.fromkeys(added)
        pending += added
    return list(found)


def _inlined_into(function: Function, module: Module, surely: bool) -> list[Function]:
    """Itself, and the definitions that will or may become part of it."""

    def callees(caller: Function) -> Iterator[Function]:
        for call in caller.calls:
            if (callee := module.callee(call)) and callee.is_definition:
                attributes = module.call_attributes(call)
                if "alwaysinline" in attributes or not (surely or "noinline" in attributes):
                    yield callee

    return _closure(function, callees)


def inlined_labels(module: Module, function: Function) -> list[tuple[str, CallBase]]:
    """The symbols that assembly code defines in it, once LLVM has inlined what it may."""
    if not (labels := _labels(module)):
        return []
    inlined = _inlined_into(function, module, surely=False)
    return [label for each in inlined for label in labels.get(each, ())]


@per_module
def _labels(module: Module) -> dict[Function, list[tuple[str, CallBase]]]:
    labels: dict[Function, list[tuple[str, CallBase]]] = {}
    for function in module.definitions:
        for assembly, call in assembly_of(function):
            for label in labels_in(assembly.code):
                labels.setdefault(function, []).append((label, call))
    return labels


@per_module
def forced_inlining(module: Module, function: Function) -> tuple[CallBase, str] | None:
    """A call that compiles only once LLVM has worked out a value, which a new call would hide."""
    for caller in _inlined_into(function, module, surely=True):
        for call in caller.calls:
            if caller is not function and not _passes_variables(module, function):
                return None
            if '"dontcall-error"' in module.call_attributes(call):
                return call, f"{call.description} must be optimized away, or it is an error"
            immediates = immediate_arguments(call.assembly) if call.assembly else ()
            for is_immediate, argument in zip(immediates, call.arguments, strict=False):
                if is_immediate and argument.is_local:
                    return call, f"assembly code needs {argument} to become a constant"
            if call.intrinsic.startswith("is.constant") and is_always_inlined(caller, module):
                return call, f"{call.description} may guard code that must be optimized away"
    return None


def need_for_constants(call: CallBase, module: Module) -> tuple[CallBase, str] | None:
    """Why its arguments must stay constants: without optimization, nothing folds them again."""
    callee = module.callee(call)
    is_forced = "alwaysinline" in module.call_attributes(call)
    return forced_inlining(module, callee) if callee and is_forced else None


def inlined_calls(call: CallBase, module: Module) -> list[CallBase]:
    """The calls that are sure to take its place."""
    callee = module.callee(call)
    if not callee or "alwaysinline" not in module.call_attributes(call):
        return []
    return _calls_once_inlined(module, callee)


@per_module
def _calls_once_inlined(module: Module, function: Function) -> list[CallBase]:
    return [call for each in _inlined_into(function, module, surely=True) for call in each.calls]


@per_module
def _passes_variables(module: Module, function: Function) -> bool:
    calls = (each for each in function.calls if "alwaysinline" in module.call_attributes(each))
    return any(argument.is_local for call in calls for argument in call.arguments)


def require_inlinable(callee: Function, caller: Function, module: Module, forced: bool) -> None:
    """For a call that becomes direct. `forced` is whether the call itself says `alwaysinline`."""
    name = callee.name
    if '"dontcall-error"' in module.expand(callee.attributes):
        refuse(callee, f"a direct call of {name} is an error")
    forced |= is_always_inlined(callee, module)
    if forced or "noinline" not in module.expand(callee.attributes):
        for label, call in inlined_labels(module, callee):
            refuse(
                call, f"assembly code defines {label}, and inlining {name} would define it again"
            )

    def hosts(function: Function) -> Iterator[Function]:
        for call in direct_calls(function, module):
            if "alwaysinline" in module.call_attributes(call):
                yield call.function

    # LLVM then inlines without asking whether the instructions exist in the caller.
    for host in _closure(caller, hosts) if forced and callee.is_definition else ():
        ours, theirs = _features(callee, module), _features(host, module)
        inlined = f"{name} would be inlined into {host.name}"
        for feature in sorted(ours - theirs):
            require(feature[0] == "-", callee, f"{inlined}, which lacks {feature}")
        for feature in sorted(theirs - ours):
            require(feature[0] != "-", callee, f"{inlined}, which lacks +{feature[1:]}")
        if _has_soft_float(callee, module) != _has_soft_float(host, module):
            refuse(callee, f"{inlined}, which passes floats in another way")
        for call in _calls_once_inlined(module, callee) if ours != theirs else ():
            if not call.intrinsic and _passes_vectors(call, module):
                refuse(call, f"{inlined}, which may pass vectors in another way")


def _has_soft_float(function: Function, module: Module) -> bool:
    return module.expand(function.attributes).string('"use-soft-float"') == "true"


def _passes_vectors(call: CallBase, module: Module) -> bool:
    """An aggregate may hold some."""
    types = (module.types.resolve(each.type) for each in (call, *call.arguments) if each.type)
    return any(isinstance(each, VectorType | StructType | ArrayType) for each in types)


def _features(function: Function, module: Module) -> set[str]:
    attributes = module.expand(function.attributes)
    listed = (attributes.string('"target-features"') or "").split(",")
    cpu = attributes.string('"target-cpu"')
    return set(filter(None, listed)) | ({f"the CPU {cpu}"} if cpu else set())
