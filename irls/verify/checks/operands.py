"""Operand, return and constant types."""

from collections.abc import Iterator
from functools import lru_cache

from irls.ir.floats import is_inexact
from irls.ir.function import Block, Function
from irls.ir.instructions import Instruction
from irls.ir.opcodes import PREDICATES, Family
from irls.ir.operation import Operand, Operation
from irls.ir.symbol import Variable
from irls.ir.types import (
    I1,
    TYPE_RULES,
    UNKNOWN,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntegerType,
    NamedType,
    PointerType,
    StructType,
    Type,
    TypeTable,
    VectorType,
    scalar,
)
from irls.syntax.names import unescape
from irls.syntax.text import Span, abbreviate
from irls.syntax.tree import CACHED_STATEMENTS
from irls.verify.checks.names import repeated_names
from irls.verify.diagnostic import Diagnostic, Note, error

Fault = tuple[Span, str]

_NOUNS: dict[type, str] = {
    IntegerType: "an integer",
    FloatType: "a floating-point value",
    PointerType: "a pointer",
}
# What each cast takes and gives, and whether it must widen (1) or narrow (-1).
_CASTS: dict[str, tuple[type, type, int]] = {
    "trunc": (IntegerType, IntegerType, -1),
    "zext": (IntegerType, IntegerType, 1),
    "sext": (IntegerType, IntegerType, 1),
    "fptrunc": (FloatType, FloatType, -1),
    "fpext": (FloatType, FloatType, 1),
    "fptoui": (FloatType, IntegerType, 0),
    "fptosi": (FloatType, IntegerType, 0),
    "uitofp": (IntegerType, FloatType, 0),
    "sitofp": (IntegerType, FloatType, 0),
    "ptrtoint": (PointerType, IntegerType, 0),
    "ptrtoaddr": (PointerType, IntegerType, 0),
    "inttoptr": (IntegerType, PointerType, 0),
    "addrspacecast": (PointerType, PointerType, 0),
}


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
            _type_span(ret.syntax.operands[0])
            if ret.syntax.operands
            else ret.statement.token_span(1)
        )
        yield error(place, "return-type", message, Note(function.name_place, "it is defined here"))


def check_initializer(variable: Variable) -> Iterator[Diagnostic]:
    if initializer := variable.initializer_syntax:
        for span, message in _constant_faults(initializer, variable.types):
            yield error(variable.at(span), "type", message)


@lru_cache(CACHED_STATEMENTS)
def _faults_of(op: Operation, types: TypeTable) -> tuple[Fault, ...]:
    """What is wrong with an operation whatever its operands are defined as."""
    if fault := next(_opcode_faults(op, types), None):
        return (fault,)
    return tuple(fault for operand in op.operands for fault in _constant_faults(operand, types))


def _opcode_faults(op: Operation, types: TypeTable) -> Iterator[Fault]:
    def need(operand: Operand, *kinds: type, vectors: bool = True) -> Iterator[Fault]:
        given = types.resolve(operand.type)
        given = types.resolve(scalar(given)) if vectors else given
        if not isinstance(given, (*kinds, NamedType)):
            wanted = " or ".join(_NOUNS[kind] for kind in kinds)
            yield _type_span(operand), f"'{op.opcode}' needs {wanted} here, not {operand.type}"

    def match(operand: Operand, wanted: Type, why: str) -> Iterator[Fault]:
        if not types.same(operand.type, wanted):
            yield _type_span(operand), f"{why} {wanted}, not {operand.type}"

    operands = op.operands
    if op.family is Family.INTEGER_BINARY:
        yield from need(operands[0], IntegerType)
    elif op.family is Family.FLOAT_BINARY or op.opcode in ("fneg", "fcmp"):
        yield from need(operands[0], FloatType)
    elif op.opcode == "icmp":
        yield from need(operands[0], IntegerType, PointerType)
    elif op.opcode in _CASTS:
        yield from need(operands[0], _CASTS[op.opcode][0])
        yield from _cast_faults(op, types)
    elif op.opcode == "br" and operands:
        yield from match(operands[0], I1, "a branch condition must be")
    elif op.opcode == "switch":
        yield from need(operands[0], IntegerType, vectors=False)
        for case in operands[1:]:
            yield from match(case, operands[0].type, "this switch is on")
    elif op.opcode == "select":
        if not isinstance(types.resolve(operands[0].type), VectorType):
            yield from match(operands[0], I1, "a select condition must be")
        yield from match(operands[2], operands[1].type, "the other value of this select is")
    elif op.opcode == "getelementptr":
        yield from need(operands[0], PointerType)
        for index in operands[1:]:
            yield from need(index, IntegerType)
    elif op.address:
        yield from need(op.address, PointerType, vectors=False)
    elif op.is_call and isinstance(signature := op.stated_type, FunctionType):
        count, given = len(signature.parameters), len(op.arguments)
        if given < count or (given > count and not signature.vararg):
            yield op.callee.span, f"the type {signature} takes {count} arguments, not {given}"
        for argument, wanted in zip(op.arguments, signature.parameters, strict=False):
            yield from match(argument, wanted, "the call's type makes this argument")
    if op.predicate and op.predicate not in PREDICATES[op.opcode]:
        known = ", ".join(PREDICATES[op.opcode])
        span = op.statement.span(op.node.each("flag")[-1])
        yield span, f"'{op.predicate}' is not a predicate of {op.opcode}, which has {known}"


def _cast_faults(op: Operation, types: TypeTable) -> Iterator[Fault]:
    assert op.stated_type
    _, gives, direction = _CASTS[op.opcode]
    source, result = (
        types.resolve(scalar(types.resolve(each))) for each in (op.operands[0].type, op.stated_type)
    )
    span = op.statement.span(op.node.each(*TYPE_RULES)[0])
    if not isinstance(result, (gives, NamedType)):
        yield span, f"'{op.opcode}' gives {_NOUNS[gives]}, not {op.stated_type}"
    elif direction and _bits(source) and _bits(result) * direction <= _bits(source) * direction:
        size = "wider" if direction > 0 else "narrower"
        yield span, f"'{op.opcode}' needs a type {size} than {source}, not {result}"


def _bits(type_: Type) -> int:
    return type_.bits if isinstance(type_, IntegerType | FloatType) else 0


def _constant_faults(operand: Operand, types: TypeTable) -> Iterator[Fault]:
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
            yield _type_span(element), f"this element of {operand.type} must be {expected}"
        else:
            yield from _constant_faults(element, types)


def _type_span(operand: Operand) -> Span:
    typed = operand.whole.rule == "operand"
    return operand.statement.span(operand.whole.children[0] if typed else operand.node)
