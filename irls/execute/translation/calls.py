"""Translates calls.

A defined function checks the attributes in its own header, so a call checks only the others.
"""

from collections.abc import Iterator
from functools import partial

from irls.analysis.ties import is_guaranteed_tail_call
from irls.execute.calls import byval, member_calls
from irls.execute.calls.linker import Targets, link
from irls.execute.calls.signature import Callee, Signature
from irls.execute.calls.varargs import convention_of
from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.monitors.scopes import DECLARATION
from irls.execute.translation import monitoring
from irls.execute.translation.arithmetic import (
    check_annotations,
    check_assumptions,
    check_at_definition,
    check_fast_math,
    compute,
)
from irls.execute.translation.returned import check_returned
from irls.execute.translation.source import Source
from irls.execute.translation.terms import Operand
from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Ret
from irls.ir.types import METADATA, VOID
from irls.ir.values import Value
from irls.semantics import meaning_of
from irls.semantics.annotations import (
    Annotations,
    attribute_annotations,
    metadata_annotations,
)


def call(source: Source, op: CallBase) -> None:
    if op.assembly:
        _assembly(source, op)
    elif meaning_of(op):
        compute(source, op, [*_intrinsic_arguments(source, op)])
        if op.intrinsic == "assume":
            check_assumptions(source, op)
        _check_result(source, op)
    elif op.intrinsic == DECLARATION:
        monitoring.start_scope(source, op)
    elif op.intrinsic.startswith("va_start"):
        start = partial(convention_of(source.machine).start, op)
        source.add(f"{source.name(start)}({source.code(op.arguments[0])}, rest)")
    else:
        callee, arguments = callee_and_arguments(source, op)
        callee = monitoring.monitored_callee(source, op, callee)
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
        targets = Targets(machine, signature)
        return f"{source.name(targets)}[{source.code(op.callee)}]", arguments

    def linked() -> Callee:
        return link(machine, signature, machine.globals.value(op.callee, op))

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


def _declaration(source: Source, op: CallBase) -> Function | None:
    """The callee whose attributes bind the call. LLVM discards those of an intrinsic."""
    return None if op.intrinsic else source.machine.module.callee(op)


def _arguments(source: Source, op: CallBase) -> Iterator[str]:
    callee = _declaration(source, op)
    for index, use in enumerate(op.argument_uses):
        if use.value.type == METADATA:
            yield "None"
            continue
        has_parameter = callee and index < len(callee.parameters)
        stated = callee.parameters[index].attributes if callee and has_parameter else Attributes()
        annotations = _left_to_check(source, op, use.attributes, stated)
        if "byval" in use.attributes or _is_aligned_by_model(op, annotations):
            annotations -= {each for each in annotations if each.name == "align"}
        what, excuse = _argument_name(op, index), None
        if annotations and member_calls.may_be_this(source.machine, op, index):
            is_base = source.name(partial(member_calls.is_base_object, use.attributes))
            excuse = f"{is_base}({source.listed([op.callee, use.value])})"
        code = check_annotations(source, annotations, use.value, what, unless=excuse)
        if "byval" in use.attributes:
            pass_ = source.name(
                byval.passing(source.machine, use, is_jump(op) or op.function_type.vararg)
            )
            source.add(f"passed{index} = {pass_}({code})")
            code = f"passed{index}"
        yield code


def _is_aligned_by_model(op: CallBase, annotations: Annotations) -> bool:
    """Whether a memory intrinsic's own check of its accesses covers an argument's `align`.

    With a length of zero nothing is accessed, so a misaligned pointer is only poison.
    """
    return op.intrinsic.startswith("mem") and (
        bool(op.arguments[2].unsigned) or not any(each.forbids_poison for each in annotations)
    )


def _intrinsic_arguments(source: Source, op: CallBase) -> Iterator[Operand]:
    """Check the call's own attributes. LLVM ignores those of an intrinsic's declaration."""
    for index, use in enumerate(op.argument_uses):
        operand = source.operand(use.value)
        if annotations := attribute_annotations(use.attributes):
            code = check_annotations(source, annotations, use.value, _argument_name(op, index))
            operand = operand if code == operand.code else Operand(code)
        yield operand


def _argument_name(op: CallBase, index: int) -> str:
    return f"argument {index + 1} of {op.callee_name or 'this call'}"


def _check_result(source: Source, op: CallBase) -> None:
    if op.type != VOID:
        callee = _declaration(source, op)
        stated = callee.result_attributes if callee else Attributes()
        annotations = _left_to_check(source, op, op.result_attributes, stated)
        annotations |= metadata_annotations(op, source.machine.module)
        check_at_definition(
            source, annotations, op, f"the result of {op.callee_name or 'this call'}"
        )
        # A defined callee checks its own `returned`.
        declared = callee.parameters if callee and not callee.is_definition else ()
        for index, use in enumerate(op.argument_uses):
            if "returned" in use.attributes:
                check_returned(source, op, use.value, _argument_name(op, index), use)
            elif index < len(declared) and "returned" in declared[index].attributes:
                check_returned(source, op, use.value, _argument_name(op, index), callee)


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
