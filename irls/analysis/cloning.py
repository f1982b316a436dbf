"""Whether a function's body is known for good, and whether a copy of it would behave the same."""

from irls.analysis.refusal import Refusal, refusal_of, refuse, uphold
from irls.ir.function import Function
from irls.ir.module import Module, per_module
from irls.ir.references import address_taken_blocks


def require_fixed_body(function: Function, module: Module) -> None:
    """Refuse if the body that runs may be another than the one that we see."""
    name = function.name
    if function.is_replaceable:
        refuse(function, f"{name} is {function.linkage}, so the linker may choose another body")
    is_fixed = function.attributes.first_of(("dso_local", "hidden", "protected"))
    if not is_fixed and function.linkage == "external" and module.flag("SemanticInterposition"):
        refuse(function, f"{name} is not dso_local, and the module allows semantic interposition")


def require_cloneable(function: Function, module: Module) -> None:
    uphold(_obstacle(module, function))


@per_module
def _obstacle(module: Module, function: Function) -> Refusal | None:
    return refusal_of(_require_cloneable, function, module)


def _require_cloneable(function: Function, module: Module) -> None:
    name, attributes = function.name, module.expand(function.attributes)
    require_fixed_body(function, module)
    if "naked" in attributes:
        refuse(function, f"{name} is naked, so its parameters are read by assembly code")
    if "presplitcoroutine" in attributes or '"coroutine.presplit"' in attributes:
        refuse(function, f"{name} is a coroutine that is not split yet")
    for label, place in address_taken_blocks(function, module).items():
        refuse(place, f"the address of {label} in {name} is taken")
    for call in function.calls:
        if "noduplicate" in module.call_attributes(call):
            refuse(call, f"{call.description} is noduplicate")
        if call.intrinsic == "localescape":
            refuse(call, f"other functions reach into the frame of {name} by its name")
        if call.intrinsic.startswith("coro.id"):
            refuse(call, f"{name} is a coroutine that is not split yet")
