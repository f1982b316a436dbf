"""The instructions that allocate, address, read and write memory."""

from collections.abc import Sequence
from enum import StrEnum
from typing import ClassVar, NamedTuple

from irls.ir.instructions.arithmetic import Computation
from irls.ir.instructions.base import FlagField, Instruction, OperandField, TypeField
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.types import I8, ArrayType, PointerType, StructType, Type, VectorType, scalar, signed
from irls.ir.values import Value


class Alloca(Instruction, opcode="alloca"):
    __slots__ = ()

    allocated_type = TypeField()
    is_inalloca = FlagField("inalloca")
    is_swifterror = FlagField("swifterror")

    @property
    def count(self) -> Value | None:
        return self.operands[0] if self.syntax.operands else None

    @property
    def alignment(self) -> int | None:
        return self.syntax.alignment

    def alignment_in(self, layout: DataLayout) -> int:
        return self.alignment or layout.alignment(self.allocated_type, is_preferred=True)


# Accesses


class Ordering(StrEnum):
    UNORDERED = "unordered"
    MONOTONIC = "monotonic"
    ACQUIRE = "acquire"
    RELEASE = "release"
    ACQ_REL = "acq_rel"
    SEQ_CST = "seq_cst"


_ORDERINGS = {each.value: each for each in Ordering}


def _orderings(instruction: Instruction) -> list[Ordering]:
    return [_ORDERINGS[word] for word in instruction.syntax.flags if word in _ORDERINGS]


class Dereference(Instruction):
    """It reads or writes through a pointer."""

    __slots__ = ()

    address_position: ClassVar[int] = 0

    @property
    def address(self) -> Value:
        return self.operands[self.address_position]


class MemoryAccess(Dereference):
    """It touches the bytes of one value, and no others."""

    __slots__ = ()

    is_volatile = FlagField("volatile")

    @property
    def accessed_type(self) -> Type:
        return self.syntax.operands[-1].type

    @property
    def alignment(self) -> int | None:
        """None if it states none."""
        return self.syntax.alignment

    @property
    def ordering(self) -> Ordering | None:
        """None unless it is atomic."""
        return next(iter(_orderings(self)), None)


class Load(MemoryAccess, opcode="load"):
    __slots__ = ()

    @property
    def accessed_type(self) -> Type:
        return self.type


class Store(MemoryAccess, opcode="store"):
    __slots__ = ()

    address_position = 1
    value = OperandField(0)

    @property
    def accessed_type(self) -> Type:
        return self.syntax.operands[0].type

    @property
    def description(self) -> str:
        return f"the store to {name}" if (name := self.address.name) else "the store"


class CmpXchg(MemoryAccess, opcode="cmpxchg"):
    __slots__ = ()

    expected = OperandField(1)
    value = OperandField(2)
    is_weak = FlagField("weak")

    @property
    def failure_ordering(self) -> Ordering:
        return _orderings(self)[-1]


class Combiner(StrEnum):
    XCHG, ADD, SUB, AND, NAND, OR, XOR = "xchg", "add", "sub", "and", "nand", "or", "xor"
    MAX, MIN, UMAX, UMIN = "max", "min", "umax", "umin"
    FADD, FSUB, FMAX, FMIN = "fadd", "fsub", "fmax", "fmin"
    FMAXIMUM, FMINIMUM = "fmaximum", "fminimum"
    UINC_WRAP, UDEC_WRAP, USUB_COND, USUB_SAT = "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"


class AtomicRMW(MemoryAccess, opcode="atomicrmw"):
    __slots__ = ()

    value = OperandField(1)

    @property
    def combiner(self) -> Combiner | None:
        """None for one of a later LLVM."""
        return next((each for each in Combiner if each in self.syntax.flags), None)


class VaArg(Dereference, opcode="va_arg"):
    __slots__ = ()


class Fence(Instruction, opcode="fence"):
    __slots__ = ()

    @property
    def ordering(self) -> Ordering:
        return _orderings(self)[0]


# Addresses


class GepIndex(NamedTuple):
    """One index of a GEP."""

    by: Value
    #: What the index picks from. None for the first, which steps over whole objects.
    container: Type | None
    selected: Type
    is_field: bool

    def unit(self, layout: DataLayout) -> Type:
        """A type whose size is the stride. Unlike an array, a vector pads no element."""
        if self.container and isinstance(layout.types.resolve(self.container), VectorType):
            size = layout.store_size(self.selected)
            if size != layout.size(self.selected):
                return ArrayType(size, I8)
        return self.selected


class Term(NamedTuple):
    """A variable index, with what it steps over."""

    by: Value
    unit: Type
    stride: int


class Offset(NamedTuple):
    """In bytes: a constant, plus each variable index times its stride."""

    constant: int
    terms: list[Term]


class Gep(Computation, opcode="getelementptr"):
    __slots__ = ()

    source_type = TypeField()
    base = OperandField(0)
    inbounds = FlagField("inbounds")
    nusw = FlagField("nusw", "inbounds")
    nuw = FlagField("nuw")

    @property
    def indices(self) -> Sequence[Value]:
        return self.operands[1:]

    @property
    def steps(self) -> list[GepIndex]:
        """One for each index, as far as the indices fit the types."""
        types = self.types
        found: list[GepIndex] = []
        for index in self.indices:
            container = found[-1].selected if found else None
            selected = types.element(container, index.unsigned) if container else self.source_type
            if selected is None:
                break
            is_field = container is not None and isinstance(types.resolve(container), StructType)
            found.append(GepIndex(index, container, selected, is_field))
        return found

    def distance(self, layout: DataLayout) -> Offset | None:
        """From its base. None if it is ill-typed, or steps over a type without a fixed size."""
        steps, pointer = self.steps, scalar(self.syntax.operands[0].type)
        if len(steps) != len(self.operands) - 1 or not isinstance(pointer, PointerType):
            return None
        constant, terms = 0, []
        try:
            for step in steps:
                if (count := step.by.signed) is None:
                    terms.append(Term(step.by, unit := step.unit(layout), layout.size(unit)))
                elif step.container and step.is_field:
                    constant += layout.field_offsets(step.container)[count]
                elif count:
                    constant += count * layout.size(step.unit(layout))
        except UnsizedError:
            return None
        return Offset(signed(constant, layout.index_bits(pointer)), terms)
