"""Whether a function's body is known for good, and whether a copy of it would behave the same."""

from irls.analysis.references import address_taken_blocks
from irls.ir.function import Function
from irls.ir.module import Module, per_module
from irls.syntax.outline import Kind, Place

Obstacle = tuple[str, Place]


def why_replaceable(function: Function, module: Module) -> str | None:
    """Why the body that runs may be another than the one that we see."""
    if function.is_replaceable:
        return f"{function.name} is {function.linkage}, so the linker may choose another body"
    is_fixed = function.is_internal or function.attributes.first_of(
        ("dso_local", "hidden", "protected")
    )
    if not is_fixed and function.linkage == "external" and _allows_interposition(module):
        return f"{function.name} is not dso_local, and the module allows semantic interposition"
    return None


@per_module
def _allows_interposition(module: Module) -> bool:
    runs = (entity.text for entity in module.entities if entity.kind is Kind.METADATA)
    return any(
        '"SemanticInterposition"' in text and 'position", i32 0' not in text for text in runs
    )


def find_obstacle_to_cloning(function: Function, module: Module) -> Obstacle | None:
    key = find_obstacle_to_cloning, function
    if key not in module.memo:
        module.memo[key] = _find_obstacle(function, module)
    return module.memo[key]  # type: ignore[return-value]


def _find_obstacle(function: Function, module: Module) -> Obstacle | None:
    name, attributes = function.name, module.expand(function.attributes)
    if reason := why_replaceable(function, module):
        return reason, function.place
    if "naked" in attributes:
        return f"{name} is naked, so its parameters are read by assembly code", function.place
    if "presplitcoroutine" in attributes or '"coroutine.presplit"' in attributes:
        return f"{name} is a coroutine that is not split yet", function.place
    for label, place in address_taken_blocks(function, module).items():
        return f"the address of {label} in {name} is taken", place
    for call in (each for each in function.instructions if each.op.is_call):
        if "noduplicate" in module.call_attributes(call):
            return f"{call.description} is noduplicate", call.place
        if call.op.callee_name == "@llvm.localescape":
            return f"other functions reach into the frame of {name} by its name", call.place
        if (call.op.callee_name or "").startswith("@llvm.coro.id"):
            return f"{name} is a coroutine that is not split yet", call.place
    return None
