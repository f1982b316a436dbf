"""The types that each opcode takes. Only the types that an operation spells count here."""

from collections.abc import Iterator

from irls.ir.opcodes import FAST_MATH_FLAGS, PREDICATES, Family
from irls.ir.operation import Operand, Operation
from irls.ir.types import (
    I1,
    I32,
    TYPE_RULES,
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
    with_scalar,
)
from irls.syntax.text import Span

Fault = tuple[Span, str]

_NOUNS: dict[type, str] = {
    IntegerType: "an integer",
    FloatType: "a floating-point value",
    PointerType: "a pointer",
    VectorType: "a vector",
    ArrayType: "an array",
    StructType: "a struct",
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


def opcode_faults(op: Operation, types: TypeTable) -> Iterator[Fault]:
    """A fault of an operand is at its `type_span`. Later faults may follow from the first."""
    return _Rules(op, types).faults()


def type_span(operand: Operand) -> Span:
    """Where its type is written. An operand whose type is implied stands for that itself."""
    typed = operand.whole.rule == "operand"
    return operand.statement.span(operand.whole.children[0] if typed else operand.node)


def can_bitcast(source: Type, result: Type) -> bool:
    """Neither may be a named type."""
    if isinstance(scalar(source), PointerType) or isinstance(scalar(result), PointerType):
        return scalar(source) == scalar(result) and _lanes(source) == _lanes(result)
    (lanes, is_scalable), (other_lanes, is_other_scalable) = _lanes(source), _lanes(result)
    size, other_size = lanes * _bits(scalar(source)), other_lanes * _bits(scalar(result))
    return size > 0 and size == other_size and is_scalable == is_other_scalable


def _lanes(type_: Type) -> tuple[int, bool]:
    return (type_.length, type_.scalable) if isinstance(type_, VectorType) else (1, False)


def _bits(type_: Type) -> int:
    return type_.bits if isinstance(type_, IntegerType | FloatType) else 0


class _Rules:
    def __init__(self, op: Operation, types: TypeTable) -> None:
        self._op, self._types = op, types

    def faults(self) -> Iterator[Fault]:
        op = self._op
        if op.family is Family.INTEGER_BINARY:
            yield from self._need(op.operands[0], IntegerType)
        elif op.family is Family.FLOAT_BINARY or op.opcode in ("fneg", "fcmp"):
            yield from self._need(op.operands[0], FloatType)
        elif op.opcode == "icmp":
            yield from self._need(op.operands[0], IntegerType, PointerType)
        elif op.opcode == "bitcast":
            yield from self._bitcast()
        elif op.family is Family.CAST:
            yield from self._cast()
        elif op.family is Family.CONTROL and op.operands:
            yield from self._branch()
        elif op.opcode == "select":
            yield from self._select()
        elif op.opcode == "getelementptr":
            yield from self._getelementptr()
        elif op.opcode in ("extractvalue", "insertvalue"):
            yield from self._aggregate()
        elif op.family is Family.ELEMENT:
            yield from self._vector()
        elif op.family is Family.MEMORY and op.operands:
            yield from self._memory()
        elif op.is_call:
            yield from self._call()
        if op.opcode in ("select", "phi") and op.operands:
            yield from self._fast_math(op.operands[-1])
        if op.predicate and op.predicate not in PREDICATES[op.opcode]:
            known = ", ".join(PREDICATES[op.opcode])
            span = op.statement.span(op.node.each("flag")[-1])
            yield span, f"'{op.predicate}' is not a predicate of {op.opcode}, which has {known}"

    def _type_of(self, operand: Operand) -> Type:
        return self._types.resolve(operand.type)

    def _need(self, operand: Operand, *kinds: type, vectors: bool = True) -> Iterator[Fault]:
        """`vectors` also allows a vector of one of the kinds."""
        given = self._type_of(operand)
        given = self._types.resolve(scalar(given)) if vectors else given
        if not isinstance(given, (*kinds, NamedType)):
            wanted = " or ".join(_NOUNS[kind] for kind in kinds)
            yield type_span(operand), f"'{self._op.opcode}' needs {wanted} here, not {operand.type}"

    def _match(self, operand: Operand, wanted: Type, why: str) -> Iterator[Fault]:
        if not self._types.same(operand.type, wanted):
            yield type_span(operand), f"{why} {wanted}, not {operand.type}"

    def _constant(self, operand: Operand, role: str) -> Iterator[Fault]:
        if operand.name:
            yield operand.span, f"{role} must be a constant, not {operand.name}"

    def _result_span(self) -> Span:
        return self._op.statement.span(self._op.node.each(*TYPE_RULES)[0])

    def _cast(self) -> Iterator[Fault]:
        op, resolve = self._op, self._types.resolve
        assert op.stated_type
        takes, gives, direction = _CASTS[op.opcode]
        yield from self._need(op.operands[0], takes)
        given, stated = self._type_of(op.operands[0]), resolve(op.stated_type)
        source, result = resolve(scalar(given)), resolve(scalar(stated))
        span = self._result_span()
        if not isinstance(result, (gives, NamedType)):
            yield span, f"'{op.opcode}' gives {_NOUNS[gives]}, not {op.stated_type}"
        elif direction and _bits(source) and _bits(result) * direction <= _bits(source) * direction:
            size = "wider" if direction > 0 else "narrower"
            yield span, f"'{op.opcode}' needs a type {size} than {source}, not {result}"
        elif with_scalar(given, I1) != with_scalar(stated, I1):
            yield span, f"'{op.opcode}' cannot change the number of lanes of {given}"
        elif op.opcode == "addrspacecast" and source == result:
            yield span, f"'addrspacecast' needs another address space than that of {source}"

    def _bitcast(self) -> Iterator[Fault]:
        assert self._op.stated_type
        source = self._type_of(self._op.operands[0])
        result = self._types.resolve(self._op.stated_type)
        # The rules for other types, such as `x86_amx`, are left to LLVM.
        known = IntegerType | FloatType | PointerType | ArrayType | StructType
        is_known = isinstance(scalar(source), known) and isinstance(scalar(result), known)
        if is_known and not self._types.same(source, result) and not can_bitcast(source, result):
            yield self._result_span(), f"'bitcast' cannot turn {source} into {result}"

    def _branch(self) -> Iterator[Fault]:
        opcode, (first, *cases) = self._op.opcode, self._op.operands
        if opcode == "br":
            yield from self._match(first, I1, "a branch condition must be")
        elif opcode == "indirectbr":
            yield from self._need(first, PointerType, vectors=False)
        elif opcode == "switch":
            yield from self._need(first, IntegerType, vectors=False)
            for case in cases:
                yield from self._match(case, first.type, "this switch is on")
                yield from self._constant(case, "a case")

    def _select(self) -> Iterator[Fault]:
        condition, one, other = self._op.operands
        is_by_lane = isinstance(self._type_of(condition), VectorType)
        wanted = with_scalar(self._type_of(one), I1) if is_by_lane else I1
        yield from self._match(condition, wanted, "a select condition must be")
        yield from self._match(other, one.type, "the other value of this select is")

    def _fast_math(self, value: Operand) -> Iterator[Fault]:
        has_flags = not {"fast", *FAST_MATH_FLAGS}.isdisjoint(self._op.flags)
        given = self._type_of(value)
        parts = given.fields if isinstance(given, StructType) else (given,)
        if has_flags and any(isinstance(scalar(e), IntegerType | PointerType) for e in parts):
            yield type_span(value), f"fast-math flags need a floating-point type, not {value.type}"

    def _getelementptr(self) -> Iterator[Fault]:
        operands = self._op.operands
        yield from self._need(operands[0], PointerType)
        for index in operands[1:]:
            yield from self._need(index, IntegerType)
        vectors = [each for each in operands if isinstance(self._type_of(each), VectorType)]
        for each in vectors[1:]:
            wanted = with_scalar(self._type_of(vectors[0]), scalar(self._type_of(each)))
            yield from self._match(each, wanted, "the lanes of the first vector make this")
        indexed = self._op.stated_type
        for index in operands[2:]:
            if indexed and isinstance(self._types.resolve(indexed), StructType):
                is_scalable = _lanes(self._type_of(index))[1]
                wanted = I32 if is_scalable else with_scalar(self._type_of(index), I32)
                yield from self._match(index, wanted, "the index of a field must be")
                yield from self._constant(index, "the index of a field")
                if index.integer is not None and not self._types.element(indexed, index.integer):
                    yield index.span, f"{indexed} has no field {index.integer}"
            indexed = indexed and self._types.element(indexed, index.integer)

    def _aggregate(self) -> Iterator[Fault]:
        aggregate, *inserted = self._op.operands
        yield from self._need(aggregate, StructType, ArrayType, vectors=False)
        element = aggregate.type
        for index in self._op.indices:
            outer = self._types.resolve(element)
            if not isinstance(outer, StructType | ArrayType):
                return
            if index >= (len(outer.fields) if isinstance(outer, StructType) else outer.length):
                yield type_span(aggregate), f"{element} has no element {index}"
                return
            element = self._types.element(outer, index) or element
        for each in inserted:
            yield from self._match(each, element, f"this element of {aggregate.type} is")

    def _vector(self) -> Iterator[Fault]:
        opcode, operands = self._op.opcode, self._op.operands
        vector, last = self._type_of(operands[0]), operands[-1]
        yield from self._need(operands[0], VectorType, vectors=False)
        if opcode == "shufflevector":
            yield from self._match(operands[1], operands[0].type, "the other vector is")
            yield from self._need(last, VectorType, vectors=False)
            yield from self._match(last, with_scalar(self._type_of(last), I32), "a mask must be")
            yield from self._constant(last, "a mask")
            if (last.integer or 0) >= 2 * _lanes(vector)[0]:
                yield last.span, f"two vectors of type {vector} have no lane {last.integer}"
            if _lanes(vector)[1] != _lanes(self._type_of(last))[1]:
                yield type_span(last), "a mask must be scalable just if its vectors are"
            return
        if opcode == "insertelement" and isinstance(vector, VectorType):
            yield from self._match(operands[1], vector.element, f"a lane of {vector} is")
        yield from self._need(last, IntegerType, vectors=False)

    def _memory(self) -> Iterator[Fault]:
        op, operands = self._op, self._op.operands
        if op.address is None:  # It is an `alloca` with a count.
            yield from self._need(operands[0], IntegerType, vectors=False)
            return
        yield from self._need(op.address, PointerType, vectors=False)
        if op.opcode == "cmpxchg":
            yield from self._atomic(operands[1], IntegerType, PointerType, vectors=False)
            yield from self._match(operands[2], operands[1].type, "the compared value is")
        elif op.opcode == "store" and "atomic" in op.flags:
            yield from self._atomic(operands[0], IntegerType, FloatType, PointerType, vectors=True)
        elif op.opcode == "atomicrmw" and "xchg" in op.flags:
            yield from self._atomic(operands[1], IntegerType, FloatType, PointerType, vectors=False)
        elif op.opcode == "atomicrmw":
            is_float = any(flag.startswith(("fadd", "fsub", "fm")) for flag in op.flags)
            kind = FloatType if is_float else IntegerType
            yield from self._atomic(operands[1], kind, vectors=is_float)

    def _atomic(self, value: Operand, *kinds: type, vectors: bool) -> Iterator[Fault]:
        yield from self._need(value, *kinds, vectors=vectors)
        lanes, is_scalable = _lanes(self._type_of(value))
        bits = lanes * _bits(scalar(self._type_of(value)))
        if is_scalable or (bits and (bits < 8 or bits.bit_count() != 1)):
            why = "the size of an atomic access must be a power of two of bytes"
            yield type_span(value), f"{why}, and that of {value.type} is not"

    def _call(self) -> Iterator[Fault]:
        op, signature = self._op, self._op.stated_type
        if not isinstance(signature, FunctionType):
            return
        count, given = len(signature.parameters), len(op.arguments)
        if given < count or (given > count and not signature.vararg):
            yield op.callee.span, f"the type {signature} takes {count} arguments, not {given}"
        for argument, wanted in zip(op.arguments, signature.parameters, strict=False):
            yield from self._match(argument, wanted, "the call's type makes this argument")
