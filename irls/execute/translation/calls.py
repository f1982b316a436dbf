"""Translates calls.

A defined function checks the attributes in its own header, so a call checks only the others.
"""

from collections.abc import Iterator
from functools import partial

from irls.analysis.ties import is_guaranteed_tail_call
from irls.execute.calls.linker import Targets, link
from irls.execute.calls.memory_effects import guarded
from irls.execute.calls.signature import Callee, Signature
from irls.execute.calls.varargs import convention_of
from irls.execute.faults import Code, Fault, Remark, cannot_run
from irls.execute.machine import Machine
from irls.execute.translation.arithmetic import (
    check_annotations,
    check_at_definition,
    check_fast_math,
    compute,
)
from irls.execute.translation.source import Source
from irls.ir.attributes import Attributes
from irls.ir.effects import Effects
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Ret
from irls.ir.types import METADATA, VOID
from irls.ir.values import Value
from irls.semantics import meaning_of
from irls.semantics.annotations import (
    Annotation,
    Annotations,
    attribute_annotations,
    metadata_annotations,
)
from irls.support.caches import kept

_ASSUMED = ("nonnull", "noundef", "align", "dereferenceable")


def call(source: Source, op: CallBase) -> None:
    if op.assembly:
        _assembly(source, op)
    elif meaning_of(op):
        compute(source, op)
        _check_assumptions(source, op)
        _check_result(source, op)
    elif op.intrinsic.startswith("va_start"):
        start = partial(convention_of(source.machine).start, op)
        source.add(f"{source.name(start)}({source.code(op.arguments[0])}, rest)")
    else:
        callee, arguments = callee_and_arguments(source, op)
        source.add(
            (f"{source.variable(op)} = " if op.type != VOID else "") + f"{callee}({arguments})"
        )
        if "noreturn" in source.machine.module.call_attributes(op):
            source.fail(Fault(Code.BROKEN_PROMISE, f"{op.description} is `noreturn`, but returns"))
        _check_result(source, op)
        check_fast_math(source, op)


def is_jump(op: CallBase) -> bool:
    """Whether a call is a guaranteed tail call, which is made after its caller has returned."""
    after = op.block.instructions[op.index + 1 :]
    return (
        is_guaranteed_tail_call(op)
        and len(after) == 1
        and isinstance(after[0], Ret)
        and after[0].value in (op, None)
    )


def callee_and_arguments(source: Source, op: CallBase) -> tuple[str, str]:
    """Return the code for the callee and for its arguments, having emitted their checks."""
    machine, signature = source.machine, Signature.of(op)
    arguments = ", ".join(_arguments(source, op))
    if op.callee.is_local:
        return f"{source.name(Targets(machine, signature))}[{source.code(op.callee)}]", arguments

    def linked() -> Callee:
        callee = link(machine, signature, machine.globals.value(op.callee, op))
        own, definition = machine.module.expand(op.attributes).memory, _definition(source, op)
        stated = machine.module.expand(definition.attributes).memory if definition else own
        if own != Effects() and stated.within(own) != stated:
            return guarded(machine, callee, own, Remark(op, "promised here"))
        return callee

    return source.lazy(linked), arguments


def _definition(source: Source, op: CallBase) -> Function | None:
    callee = source.machine.module.callee(op)
    return callee if callee and callee.is_definition else None


def _left_to_check(
    source: Source, op: CallBase, own: Attributes, stated: Attributes
) -> Annotations:
    """The annotations to check at the call. A defined callee checks its `stated` ones itself."""
    if _definition(source, op):
        return attribute_annotations(own) - attribute_annotations(stated)
    return attribute_annotations(own) | attribute_annotations(stated)


def _may_call_member(machine: Machine, op: CallBase) -> bool:
    """Whether the callee may be a C++ member function, so that `this` must not be checked here.

    In a call through a pointer to a member, clang passes a base object, but claims the size and
    alignment of the whole class. The callee still checks its own attributes.
    """
    if op.callee.is_local:
        return _is_cxx(machine)
    callee = machine.module.callee(op)
    return bool(callee and callee.is_definition and callee.name.startswith("@_ZN"))


@kept
def _is_cxx(machine: Machine) -> bool:
    return any(each.name.startswith("@_Z") for each in machine.module.functions)


def _arguments(source: Source, op: CallBase) -> Iterator[str]:
    callee = source.machine.module.callee(op)
    for index, use in enumerate(op.argument_uses):
        if use.value.type == METADATA:
            yield "None"
            continue
        has_parameter = callee and index < len(callee.parameters)
        stated = callee.parameters[index].attributes if callee and has_parameter else Attributes()
        annotations = _left_to_check(source, op, use.attributes, stated)
        if "byval" in use.attributes or op.intrinsic.startswith("mem"):
            # With `byval`, `align` describes the copy. A memory intrinsic checks its own alignment,
            # which does not matter for zero bytes.
            annotations -= {each for each in annotations if each.name == "align"}
        if not index and _may_call_member(source.machine, op):
            annotations -= {
                each for each in annotations if each.name in ("align", "dereferenceable")
            }
        what = f"argument {index + 1} of {op.callee_name or 'this call'}"
        yield check_annotations(source, annotations, use.value, what)


def _check_result(source: Source, op: CallBase) -> None:
    if op.type != VOID:
        callee = source.machine.module.callee(op)
        stated = callee.result_attributes if callee else Attributes()
        annotations = _left_to_check(source, op, op.result_attributes, stated)
        annotations |= metadata_annotations(op, source.machine.module)
        check_at_definition(
            source, annotations, op, f"the result of {op.callee_name or 'this call'}"
        )


def _check_assumptions(source: Source, op: CallBase) -> None:
    """Check the operand bundles of `llvm.assume`, such as `"nonnull"(ptr %p)`."""
    for tag, inputs in op.bundles:
        name, numbers = tag.strip('"'), [each.unsigned for each in inputs[1:]]
        if name in _ASSUMED and len(numbers) <= 1 and None not in numbers:
            annotations = frozenset(
                [Annotation(name, tuple(n or 0 for n in numbers)), Annotation("noundef")]
            )
            check_annotations(source, annotations, inputs[0], f"the assumed {inputs[0]}")


def _assembly(source: Source, op: CallBase) -> None:
    """Translate empty inline assembly, which programs use as a barrier to the optimizer.

    Each output must be tied to an input, and takes its value. Any other assembly cannot run.
    """
    assert op.assembly
    constraints = op.assembly.constraints
    inputs = [each for each in constraints if each[0] not in "=~!" or each.startswith("=*")]
    outputs = [each for each in constraints if each[0] == "=" and each[1] != "*"]
    tied: dict[int, Value] = {
        int(c): v for c, v in zip(inputs, op.arguments, strict=True) if c.isdigit()
    }
    if op.assembly.code.strip() or any(index not in tied for index in range(len(outputs))):
        raise cannot_run("inline assembly")
    if outputs:
        values = [tied[index] for index in range(len(outputs))]
        if len(values) == 1 and values[0].type != op.type:
            raise cannot_run("inline assembly")
        source.add(f"{source.variable(op)} = {source.listed(values)}")
