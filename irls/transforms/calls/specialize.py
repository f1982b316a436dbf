"""Clone a callee for the functions that a call passes to it, so that it calls them directly.

In the internal clone, each such parameter's uses are the function itself. The signature stays, and
calls that pass the same functions share one clone. It is offered on a call, and on the callee for
all its calls. If the clone may read through such a parameter, it loses a
`memory(argmem: ...)` attribute, since it now reads a global.

The callee must be defined in this module, and may not be `weak`, `linkonce` or
`available_externally`. It must match the call's type and convention. It must also be safe to copy,
so it may not be `naked` or an unsplit coroutine, nor hold an address-taken block, a `noduplicate`
call, `llvm.localescape`, or assembly code that defines a symbol. If it uses what is private to its
comdat, the clone joins that comdat, and only other members may call it.

A `byval`, `inalloca`, `preallocated` or `swifterror` parameter is never substituted. Nor is an
`alwaysinline` function that would be compiled for other target features in the clone, or a function
that the linker may drop with the caller.

Before:

    declare i32 @twice(i32)

    define i32 @apply(ptr %f, i32 %x) {
      %y = call i32 %f(i32 %x)
      ret i32 %y
    }

    define i32 @main() {
      %r = call i32 @apply(ptr @twice, i32 21)
      ret i32 %r
    }

After:

    declare i32 @twice(i32)

    define i32 @apply(ptr %f, i32 %x) {
      %y = call i32 %f(i32 %x)
      ret i32 %y
    }

    define internal i32 @apply_SPEC(ptr %f, i32 %x) {
      %y = call i32 @twice(i32 %x)
      ret i32 %y
    }

    define i32 @main() {
      %r = call i32 @apply_SPEC(ptr @twice, i32 21)
      ret i32 %r
    }
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from irls.analysis.inlining import require_inlinable
from irls.analysis.linkage import not_defined_here
from irls.analysis.refusal import Refusal, prefaced, refusal_of, refuse, require, uphold
from irls.analysis.ties import Act, require_clone_in_reach, require_nameable, ties
from irls.ir.constants import Global
from irls.ir.function import Function
from irls.ir.instructions import CallBase, CallBr, Instruction
from irls.ir.module import Module
from irls.ir.references import direct_calls
from irls.ir.survival import Change
from irls.rewrite.clones import clone
from irls.rewrite.line import Line
from irls.rewrite.promises import keep_true
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.transforms.base import Candidate, Query, Transformation

#: The function that each bound parameter, by its index, receives.
Bindings = tuple[tuple[int, Function], ...]

# The parameter is then not the argument itself, or must stay a parameter.
_NEVER_BOUND = ("byval", "inalloca", "preallocated", "swifterror")


def find(query: Query) -> Iterator[Candidate]:
    module = query.module
    for function in query.definitions():
        if query.is_in_focus(function.place) and (calls := _passing_calls(function, module)):
            title = f"Specialize {function.name} at every call that passes it a function"
            plan = partial(_plan_all, function, calls, query)
            yield Candidate(
                function.place, title, plan, partial(_received, function, calls, module)
            )
        for call in query.instructions(function):
            if not isinstance(call, CallBase) or call.intrinsic:
                continue
            if (callee := module.callee(call)) and (passed := _passed(call, module)):
                names = ", ".join(dict.fromkeys(each.name for _, each in passed))
                title = f"Specialize {callee.name} for {names}"
                yield Candidate(call.place, title, partial(_plan, callee, call, query))


def _passed(call: CallBase, module: Module) -> Bindings:
    if isinstance(call, CallBr):
        return ()
    return tuple(
        (index, function)
        for index, argument in enumerate(call.arguments)
        if isinstance(argument, Global) and (function := module.function(argument.name))
    )


def _passing_calls(callee: Function, module: Module) -> list[CallBase]:
    if not (callee.spells("ptr") or callee.spells("*")):
        return []
    return [call for call in direct_calls(callee, module) if _passed(call, module)]


def _received(callee: Function, calls: list[CallBase], module: Module) -> Iterator[str]:
    passed = [binding for call in calls for binding in _passed(call, module)]
    for parameter in callee.parameters:
        if names := dict.fromkeys(each.name for index, each in passed if index == parameter.index):
            yield f"{parameter} receives {', '.join(names)}"


def _plan_all(callee: Function, calls: list[CallBase], query: Query) -> "Specialize":
    planned: list[tuple[CallBase, Bindings]] = []

    def plan(call: CallBase) -> None:
        query.require_sound(call.function.entity)
        planned.extend(_plan(callee, call, query).calls)

    refusals = [refusal_of(plan, call) for call in calls]
    if not planned:
        uphold(refusals[0])
    return Specialize(callee, planned)


def _plan(callee: Function, call: CallBase, query: Query) -> "Specialize":
    module, name = query.module, callee.name
    require(callee.is_definition, callee, not_defined_here(callee))
    query.require_sound(callee.entity)
    ties(module, callee).allow(Act.COPY)
    require_clone_in_reach(callee, call.function, module)
    if not _has_type_of(call, callee):
        refuse(call, f"the call has type {call.function_type}, and {name} {callee.function_type}")
    if call.convention != (theirs := callee.attributes.calling_convention):
        refuse(call, f"the call's convention is {call.convention}, and that of {name} {theirs}")
    refusals = _refusals(callee, call, call.function, module)
    if all(refusals.values()):
        uphold(next(iter(refusals.values())))
    return Specialize(callee, [(call, _bindings(refusals))])


def _refusals(
    callee: Function, call: CallBase, caller: Function, module: Module
) -> dict[tuple[int, Function], Refusal | None]:
    """For each function that the call passes, why it cannot be bound."""
    return {
        (index, target): refusal_of(_require_bindable, callee, call, caller, index, target, module)
        for index, target in _passed(call, module)
    }


def _bindings(refusals: dict[tuple[int, Function], Refusal | None]) -> Bindings:
    return tuple(binding for binding, refusal in refusals.items() if not refusal)


def _has_type_of(call: CallBase, callee: Function) -> bool:
    ours, theirs = call.function_type, callee.function_type
    if not theirs or (ours.vararg, len(ours.parameters)) != (theirs.vararg, len(theirs.parameters)):
        return False
    same = callee.types.same
    return same(ours.result, theirs.result) and all(map(same, ours.parameters, theirs.parameters))


def _require_bindable(
    callee: Function, call: CallBase, caller: Function, index: int, target: Function, module: Module
) -> None:
    if index >= len(callee.parameters):
        refuse(callee, f"the function is one of the variable arguments of {callee.name}")
    parameter = callee.parameters[index]
    if attribute := module.argument_attributes(call, index).first_of(_NEVER_BOUND):
        refuse(parameter, f"{parameter} is passed {attribute.name}")
    require(parameter.uses, parameter, f"{callee.name} does not use {parameter}")
    calls = (use.user for use in parameter.uses if isinstance(use.user, CallBase))
    is_forced = any("alwaysinline" in module.expand(each.attributes) for each in calls)
    require_inlinable(target, callee, module, is_forced)
    require_nameable(target, caller, callee, module)
    for use in parameter.uses:
        if use.is_callee and isinstance(use.user, CallBase):
            with prefaced(f"the call of {parameter}"):
                _require_direct(use.user, target, module)


def _require_direct(call: CallBase, target: Function, module: Module) -> None:
    """LLVM holds a direct call to its callee's attributes too, even if it never runs."""
    tags = [bundle.tag for bundle in call.bundles]
    require("ptrauth" not in tags, call, "has a ptrauth bundle, so it cannot be direct")
    for argument, parameter in zip(call.argument_uses, target.parameters, strict=False):
        for name in ("inalloca", "preallocated", "swifterror"):
            if name in parameter.attributes and name not in argument.attributes:
                refuse(call, f"does not pass {parameter} of {target.name} as {name}")
    if (
        "convergent" in module.expand(target.attributes)
        and "convergencectrl" not in tags
        and call.function.spells("@llvm.experimental.convergence.")
    ):
        refuse(call, f"has no convergence token, which {target.name} would need")


@dataclass(frozen=True)
class Specialize:
    callee: Function
    calls: Sequence[tuple[CallBase, Bindings]]

    def apply(self, rewriter: Rewriter) -> None:
        for call, bindings in self.calls:
            made = _clone(rewriter, self.callee, bindings)
            # The callee's site covers this call too, and may have redirected it.
            if _calls((line := rewriter.line(call)).instruction, self.callee):
                made.redirect(line)


class _Clone:
    def __init__(self, rewriter: Rewriter, callee: Function, bindings: Bindings) -> None:
        self._rewriter, self._module = rewriter, rewriter.module
        self._callee, self._bindings = callee, bindings
        self._name = rewriter.fresh_global(callee.name, "_SPEC")
        draft = clone(callee, self._name, rewriter)
        self._keep_promises_true(draft.header)
        bound = {callee.parameters[index].name: target.address for index, target in bindings}
        # Debug records keep the parameter, since code generation loses a function's address.
        for line in (e for e in draft.lines if e.is_instruction and not e.instruction.is_debug):
            line.replace_uses(bound)
            if self._recurs(line.instruction):
                self.redirect(line)

    def redirect(self, call: Line) -> None:
        call.set_operand(0, Global(self._name))
        self._keep_promises_true(call)

    def _keep_promises_true(self, line: Line) -> None:
        """What was reached through an argument, such as prefix data, is now other memory."""
        effects = self._module.expand(line.function_attributes).memory
        uses = (use for index, _ in self._bindings for use in self._callee.parameters[index].uses)
        if effects.arguments not in effects.other and not all(use.is_callee for use in uses):
            keep_true(line, Change.BOUND, self._rewriter)

    def _recurs(self, call: Instruction) -> bool:
        return (
            isinstance(call, CallBase)
            and _calls(call, self._callee)
            and _has_type_of(call, self._callee)
            and self._bindings
            == _bindings(_refusals(self._callee, call, self._callee, self._module))
        )


_clone = per_rewrite(_Clone)


def _calls(call: Instruction, callee: Function) -> bool:
    return isinstance(call, CallBase) and call.callee_name == callee.name


TRANSFORMATION = Transformation("specialize", __doc__, find)
