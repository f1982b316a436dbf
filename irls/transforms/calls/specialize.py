"""Clone a callee for the functions that a call passes to it, so that it calls them directly.

In the internal clone, each such parameter's uses are the function itself. The signature stays, and
calls that pass the same functions share one clone. It is offered on a call, and on the callee for
all its calls. The clone has no debug info. If it may read through such a parameter, it loses a
`memory(argmem: ...)` promise, since it now reads a global.

The callee must be defined here for good (not `weak`, `linkonce` or `available_externally`), match
the call's type and convention, and be safe to copy: no address-taken block, `noduplicate` call,
`llvm.localescape`, `naked` or unsplit coroutine. A `byval`, `inalloca`, `preallocated` or
`swifterror` parameter is never substituted.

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

from irls.analysis.cloning import find_obstacle_to_cloning
from irls.analysis.effects import declared_effects
from irls.analysis.references import direct_calls
from irls.ir.attributes import Attributes
from irls.ir.function import Function, Instruction
from irls.ir.module import Module
from irls.ir.operation import Operation
from irls.rewrite.draft import Line
from irls.rewrite.promises import drop_promises_from
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Refusal, Transformation

#: The function that each bound parameter, by its index, receives.
Bindings = tuple[tuple[int, str], ...]

# The parameter is then not the argument itself, or must stay a parameter.
_NEVER_BOUND = ("byval", "inalloca", "preallocated", "swifterror")


def find(query: Query) -> Iterator[Candidate]:
    module = query.module
    for function in query.definitions():
        if query.is_in_focus(function.place) and (calls := _passing_calls(function, module)):
            title = f"Specialize {function.name} at every call that passes it a function"
            details = partial(_received, function, calls, module)
            yield Candidate(
                function.place, title, partial(_plan_all, function, calls, query), details
            )
        for call in (each for block in query.blocks(function) for each in block.instructions):
            callee = module.function(call.op.callee_name)
            if (
                callee
                and not callee.name.startswith("@llvm.")
                and (passed := _passed(call.op, module))
            ):
                names = ", ".join(dict.fromkeys(name for _, name in passed))
                title = f"Specialize {callee.name} for {names}"
                yield Candidate(call.place, title, partial(_plan, callee, call, query))


def _passed(call: Operation, module: Module) -> Bindings:
    arguments = call.arguments if call.opcode != "callbr" else ()
    return tuple(
        (index, argument.name)
        for index, argument in enumerate(arguments)
        if argument.kind == "global" and argument.name and module.function(argument.name)
    )


def _passing_calls(callee: Function, module: Module) -> list[Instruction]:
    if "ptr" not in callee.statement.tokens and "*" not in callee.statement.tokens:
        return []
    return [call for call in direct_calls(callee, module) if _passed(call.op, module)]


def _received(callee: Function, calls: list[Instruction], module: Module) -> Iterator[str]:
    passed = [binding for call in calls for binding in _passed(call.op, module)]
    for parameter in callee.parameters:
        if names := dict.fromkeys(name for index, name in passed if index == parameter.index):
            yield f"{parameter.name} receives {', '.join(names)}"


def _plan_all(callee: Function, calls: list[Instruction], query: Query) -> "Specialize":
    planned: list[tuple[Instruction, Bindings]] = []
    refusals = []
    for call in calls:
        try:
            query.require_sound(call.function.entity)
            planned += _plan(callee, call, query).calls
        except Refusal as refusal:
            refusals.append(refusal)
    if not planned:
        raise refusals[0]
    return Specialize(callee, planned)


def _plan(callee: Function, call: Instruction, query: Query) -> "Specialize":
    module = query.module
    if not callee.is_definition:
        raise Refusal(f"{callee.name} is not defined in this module", callee.place)
    query.require_sound(callee.entity)
    if obstacle := find_obstacle_to_cloning(callee, module):
        raise Refusal(*obstacle)
    if not _has_type_of(call.op, callee):
        reason = (
            f"the call has type {call.op.function_type}, and {callee.name} {callee.function_type}"
        )
        raise Refusal(reason, call.place)
    ours, theirs = (
        call.op.leading_attributes.calling_convention,
        callee.attributes.calling_convention,
    )
    if ours != theirs:
        raise Refusal(
            f"the call's convention is {ours}, and that of {callee.name} {theirs}", call.place
        )

    passed = _passed(call.op, module)
    refusals = [_why_not_bound(callee, call.op, index, module) for index, _ in passed]
    bindings = tuple(
        binding for binding, refusal in zip(passed, refusals, strict=True) if not refusal
    )
    if not bindings:
        raise next(refusal for refusal in refusals if refusal)
    return Specialize(callee, [(call, bindings)])


def _has_type_of(call: Operation, callee: Function) -> bool:
    ours, theirs = call.function_type, callee.function_type
    if not theirs or (ours.vararg, len(ours.parameters)) != (theirs.vararg, len(theirs.parameters)):
        return False
    same = callee.types.same
    return same(ours.result, theirs.result) and all(map(same, ours.parameters, theirs.parameters))


def _why_not_bound(callee: Function, call: Operation, index: int, module: Module) -> Refusal | None:
    if index >= len(callee.parameters):
        return Refusal(
            f"the function is one of the variable arguments of {callee.name}", callee.place
        )
    parameter = callee.parameters[index]
    for attributes in (parameter.attributes, call.arguments[index].attributes):
        if attribute := attributes.first_of(_NEVER_BOUND):
            return Refusal(f"{parameter.name} is passed {attribute.name}", parameter.place)
    if not callee.uses(parameter):
        return Refusal(f"{callee.name} does not use {parameter.name}", parameter.place)
    target = module.function(call.arguments[index].name)
    assert target
    for user, operand in callee.uses(parameter):
        is_callee = user.op.is_call and operand is user.op.callee
        if is_callee and (reason := _why_not_direct(user, target, module)):
            return Refusal(f"the call of {parameter.name} {reason}", user.place)
    return None


def _why_not_direct(call: Instruction, target: Function, module: Module) -> str | None:
    """LLVM holds a direct call to its callee's attributes too, even if it never runs."""
    tags = [bundle.tag for bundle in call.op.bundles]
    if "ptrauth" in tags:
        return "has a ptrauth bundle, so it cannot be direct"
    for argument, parameter in zip(call.op.arguments, target.parameters, strict=False):
        for name in ("inalloca", "preallocated", "swifterror"):
            if name in parameter.attributes and name not in argument.attributes:
                return f"does not pass {parameter.name} of {target.name} as {name}"
    if (
        "convergent" in module.expand(target.attributes)
        and "convergencectrl" not in tags
        and "@llvm.experimental.convergence." in call.function.entity.text
    ):
        return f"has no convergence token, which {target.name} would need"
    return None


@dataclass(frozen=True)
class Specialize:
    callee: Function
    calls: Sequence[tuple[Instruction, Bindings]]

    def apply(self, rewriter: Rewriter) -> None:
        for call, bindings in self.calls:
            key = self.callee, bindings
            if key not in rewriter.shared:
                rewriter.shared[key] = self._clone(bindings, rewriter)
            line = rewriter.edit(call.function).line(call)
            if line.op.callee_name == self.callee.name:  # The callee's site covers this call too.
                self._redirect(line, str(rewriter.shared[key]), bindings, rewriter)

    def _clone(self, bindings: Bindings, rewriter: Rewriter) -> str:
        callee = self.callee
        name = rewriter.fresh_global(callee.name, "_SPEC")
        clone = rewriter.clone(callee, name)
        if self._breaks_promise(callee.attributes, bindings, rewriter.module):
            drop_promises_from(clone.header, rewriter)
        bound = {callee.parameters[index].name: function for index, function in bindings}
        for line in clone.lines:
            line.rename_uses(bound)
            if self._recurs_with(line.op, bindings, rewriter.module):
                self._redirect(line, name, bindings, rewriter)
        return name

    def _redirect(self, call: Line, clone: str, bindings: Bindings, rewriter: Rewriter) -> None:
        call.set_operand(call.op.callee, clone)
        if self._breaks_promise(call.op.attributes, bindings, rewriter.module):
            drop_promises_from(call, rewriter)

    def _breaks_promise(self, attributes: Attributes, bindings: Bindings, module: Module) -> bool:
        """What was reached through an argument, such as prefix data, is now other memory."""
        effects = declared_effects(module.expand(attributes))
        return effects.arguments not in effects.other and any(
            not (user.op.is_call and operand is user.op.callee)
            for index, _ in bindings
            for user, operand in self.callee.uses(self.callee.parameters[index])
        )

    def _recurs_with(self, op: Operation, bindings: Bindings, module: Module) -> bool:
        if op.callee_name != self.callee.name or not _has_type_of(op, self.callee):
            return False
        passed = _passed(op, module)
        bound = (each for each in passed if not _why_not_bound(self.callee, op, each[0], module))
        return bindings == tuple(bound)


TRANSFORMATION = Transformation("specialize", __doc__, find)
