"""Operand, return and constant types."""

from collections.abc import Iterator
from functools import lru_cache

from irls.ir.floats import is_inexact
from irls.ir.function import Block, Function
from irls.ir.instructions import Instruction
from irls.ir.operation import Operand, Operation
from irls.ir.symbol import Variable
from irls.ir.types import (
    I1,
    UNKNOWN,
    VOID,
    ArrayType,
    FloatType,
    IntegerType,
    NamedType,
    PointerType,
    StructType,
    Type,
    TypeTable,
    VectorType,
)
from irls.syntax.names import unescape
from irls.syntax.text import abbreviate
from irls.syntax.tree import CACHED_STATEMENTS
from irls.verify.checks.names import repeated_names
from irls.verify.checks.opcodes import Fault, opcode_faults, type_span
from irls.verify.diagnostic import Diagnostic, Note, error


def check_operands(function: Function) -> Iterator[Diagnostic]:
    values, types, repeated = function.body.values, function.types, repeated_names(function)
    ill_typed: set[str | None] = set()  # Their uses would only repeat the complaint.
    for instruction in function.instructions:
        op = instruction.syntax
        faults = _faults_of(op, types)
        found = [error(instruction.at(s), "type", why) for s, why in faults] if faults else []
        for operand in (*op.operands, *op.targets) if op.targets else op.operands:
            value = values.get(operand.name) if operand.name else None
            if value is None or value.type is operand.type or value.type in (UNKNOWN, VOID):
                continue
            if found or operand.name in repeated or operand.name in ill_typed:
                continue
            if function.is_broken and isinstance(value, Block) and value.label is None:
                continue  # Its number depends on the parameters.
            if types.same(value.type, operand.type) or _is_callee(operand, op, value.type):
                continue
            found.append(_mismatch(instruction, operand))
        if found:
            ill_typed.add(instruction.name)
            yield from found
        elif op.opcode == "ret":
            yield from _check_return(instruction)


def _is_callee(operand: Operand, op: Operation, defined: Type) -> bool:
    """A callee's address space may come from the data layout, which is LLVM's to check."""
    return op.is_call and operand is op.callee and isinstance(defined, PointerType | NamedType)


def _mismatch(user: Instruction, operand: Operand) -> Diagnostic:
    value = user.function.body.values.get(operand.name or "")
    assert value
    if isinstance(value, Block):
        message = f"{operand.name} is a label, but a value of type {operand.type} is needed here"
    elif operand.kind == "block":
        message = f"{operand.name} is a value of type {value.type}, not a label"
    else:
        message = f"{operand.name} has type {value.type}, but is used as {operand.type}"
    note = Note(value.name_place, f"{operand.name} is defined here")
    return error(user.at(operand.span), "type", message, note)


def _check_return(ret: Instruction) -> Iterator[Diagnostic]:
    function = ret.function
    given = ret.syntax.operands[0].type if ret.syntax.operands else VOID
    if function.stated_type and not function.types.same(given, function.stated_type):
        message = f"{function.name} returns {function.stated_type}, not {given}"
        place = ret.at(
            type_span(ret.syntax.operands[0])
            if ret.syntax.operands
            else ret.statement.token_span(1)
        )
        yield error(place, "return-type", message, Note(function.name_place, "it is defined here"))


def check_initializer(variable: Variable) -> Iterator[Diagnostic]:
    if initializer := variable.initializer_syntax:
        for span, message in constant_faults(initializer, variable.types):
            yield error(variable.at(span), "type", message)


@lru_cache(CACHED_STATEMENTS)
def _faults_of(op: Operation, types: TypeTable) -> tuple[Fault, ...]:
    """What is wrong with an operation whatever its operands are defined as."""
    if fault := next(opcode_faults(op, types), None):
        return (fault,)
    return tuple(fault for operand in op.operands for fault in constant_faults(operand, types))


def constant_faults(operand: Operand, types: TypeTable) -> Iterator[Fault]:
    if operand.is_local:
        return
    wanted = types.resolve(operand.type)
    if isinstance(wanted, NamedType):
        return
    kind = operand.text if operand.kind == "constant" else operand.kind
    has = None
    if kind == "integer" and not isinstance(wanted, IntegerType):
        has = "is an integer"
    elif kind == "float" and not isinstance(wanted, FloatType):
        has = "is a floating-point constant"
    elif kind == "float" and isinstance(wanted, FloatType) and is_inexact(operand.text, wanted):
        advice = "only LLVM 23 rounds (--llvm names its llvm-as)"
        yield operand.span, f"{wanted} cannot hold {operand.text} exactly, and {advice}"
    elif kind in ("true", "false") and wanted != I1:
        has = "has type i1"
    elif kind in ("null", "global") and not isinstance(wanted, PointerType):
        has = "is a pointer"
    elif kind == "string":
        actual = ArrayType(len(unescape(operand.text[2:-1])), IntegerType(8))
        has = None if types.same(actual, wanted) else f"has type {actual}"
    elif kind == "aggregate":
        yield from _element_faults(operand, wanted, types)
    if has:
        yield operand.span, f"{abbreviate(operand.text, 30)} {has}, but is used as {operand.type}"


def _element_faults(operand: Operand, wanted: Type, types: TypeTable) -> Iterator[Fault]:
    if not isinstance(wanted, ArrayType | VectorType | StructType):
        return
    elements = operand.elements
    count = len(wanted.fields) if isinstance(wanted, StructType) else wanted.length
    if len(elements) != count:
        yield operand.span, f"{operand.type} has {count} elements, but this has {len(elements)}"
        return
    for index, element in enumerate(elements):
        expected = types.element(wanted, index)
        if expected and not types.same(element.type, expected):
            yield type_span(element), f"this element of {operand.type} must be {expected}"
        else:
            yield from constant_faults(element, types)
