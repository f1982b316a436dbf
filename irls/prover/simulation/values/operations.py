"""Turns instructions that only compute into nodes, in one spelling for each computation."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from irls.ir.constants import Constant, Integer, Null
from irls.ir.instructions import (
    CallBase,
    Cast,
    Compare,
    FNeg,
    Freeze,
    Gep,
    ICmp,
    Instruction,
    IntPredicate,
    IntToPtr,
    OnAggregate,
    PtrToAddr,
    Select,
    ShuffleVector,
    Unary,
)
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.operation import read_operation
from irls.ir.types import (
    I1,
    PTR,
    ArrayType,
    FloatType,
    IntegerType,
    StructType,
    Type,
    TypeTable,
    scalar,
)
from irls.prover.proof import NotModelled
from irls.prover.simulation.values.graph import Graph, Kind, Node
from irls.semantics import meaning_of
from irls.semantics.annotations import Annotations
from irls.semantics.denormals import BITWISE
from irls.semantics.rules import stem
from irls.syntax.statements import parse_statement

_COMMUTATIVE = frozenset("add mul and or xor fadd fmul smin smax umin umax".split())  # noqa: SIM905
_NO_FLAGS = frozenset[str]()


class Template(NamedTuple):
    """An instruction without its operands."""

    #: For an intrinsic, its stem.
    opcode: str
    #: Its text, with `{flags}` for those that make poison, and `%x` for each operand.
    text: str
    type: Type
    flags: frozenset[str] = _NO_FLAGS

    def __repr__(self) -> str:
        return self.text.replace("{flags}", " ".join(sorted(self.flags)))

    def implies(self, other: "Template") -> bool:
        """Whether `other` may replace it, because at most flags are dropped."""
        return self.text == other.text and other.flags <= self.flags

    def instruction(self, types: TypeTable) -> Instruction:
        return Instruction.unplaced(read_operation(parse_statement(repr(self))), types)


class Operations:
    def __init__(
        self, graph: Graph, layout: DataLayout, fold: Callable[[Node], Constant | None]
    ) -> None:
        """`fold` evaluates a node whose operands are constants."""
        self.graph, self.layout, self._fold = graph, layout, cache(fold)
        self.index_type = IntegerType(layout.index_bits(PTR))

    def apply(self, template: Template, *operands: Node) -> Node:
        graph, opcode = self.graph, template.opcode
        operands = commuted(template, operands)
        if opcode == "xor" and operands[1] is graph.true:
            return graph.negated(operands[0])
        made = graph.node(Kind.APPLY, template.type, *operands, data=template)
        if all(e.kind is Kind.CONSTANT for e in operands) and (value := self._fold(made)):
            return graph.constant(value)
        return made

    def binary(self, opcode: str, one: Node, other: Node | int) -> Node:
        assert one.type
        template = Template(opcode, f"{opcode} {{flags}} {one.type} %x, %x", one.type)
        second = other if isinstance(other, Node) else self.graph.integer(one.type, other)
        return self.apply(template, one, second)

    def cast(self, opcode: str, value: Node, to: Type) -> Node:
        if value.type == to:
            return value
        return self.apply(
            Template(opcode, f"{opcode} {{flags}} {value.type} %x to {to}", to), value
        )

    def compare(
        self, predicate: IntPredicate, one: Node, other: Node, flags: frozenset[str] = _NO_FLAGS
    ) -> Node:
        """Only `eq`, `ult` and `slt` are kept, so that a branch and its inverse share a node."""
        if predicate[1:] in ("gt", "le"):
            return self.compare(predicate.swapped, other, one, flags)
        if predicate is IntPredicate.NE or predicate[1:] == "ge":
            return self.graph.negated(self.compare(predicate.negated, one, other, flags))
        text = f"icmp {{flags}} {predicate} {one.type} %x, %x"
        return self.apply(Template(str(predicate), text, I1, flags), one, other)

    def annotated(self, value: Node, annotations: Annotations) -> Node:
        """Apply those that make poison. The others are facts, which the caller must state."""
        if poisoning := frozenset(each for each in annotations if not each.forbids_poison):
            return self.graph.node(Kind.ANNOTATED, value.type, value, data=poisoning)
        return value

    def offset(
        self, base: Node, index: Node, stride: int, flags: frozenset[str] = _NO_FLAGS
    ) -> Node:
        """One step of a `getelementptr`."""
        if (count := index.signed) == 0:
            return base
        limit = 1 << self.index_type.bits - 1
        if count and (0 if "nuw" in flags else -limit) <= count * stride < limit:
            index, stride = self.graph.integer(self.index_type, count * stride), 1
        return self.graph.node(Kind.OFFSET, PTR, base, index, data=(stride, flags))

    def gep(self, op: Gep, operands: Sequence[Node], layout: DataLayout) -> Node:
        """A chain of steps is poison just where the whole is, but for the cases refused here."""
        (pointer, *indices), flags = operands, frozenset(op.syntax.flags)
        if op.type != PTR or op.statement.tokens.count("inrange"):
            raise NotModelled("this kind of `getelementptr`")
        if op.nusw and not op.inbounds and len(indices) > 1:
            raise NotModelled("`nusw` on several indices")
        for step, index in zip(op.steps, indices, strict=True):
            if index.signed == 0:
                continue
            if step.container and step.is_field:
                stride = layout.field_offsets(step.container)[index.signed or 0]
                index = self.graph.integer(self.index_type, 1)
            else:
                stride = layout.size(step.unit(layout))
            assert index.type
            if not stride or layout.bits(index.type) > self.index_type.bits:
                raise NotModelled("this kind of index")
            pointer = self.offset(pointer, self.cast("sext", index, self.index_type), stride, flags)
        return pointer

    def compute(self, op: Instruction, template: Template, operands: Sequence[Node]) -> Node:
        if isinstance(op, Select) and operands[0].type == I1:
            return self.graph.select(*operands)
        if isinstance(op, ICmp) and op.type == I1:
            return self.compare(op.predicate, operands[0], operands[1], template.flags)
        return self.apply(template, *operands)

    def reinterpreted(self, value: Node, start: int, type_: Type) -> Node | None:
        """What a load of `type_` gives, `start` bytes into a stored value, if that is plain."""
        if value.type == type_ and not start:
            return value
        if (
            isinstance(value.data, Integer | Null)
            and value.type
            and not has_spare_bits(value.type, self.layout)
        ):
            return self._part_of_constant(value, start, type_)
        if not (value.type and is_plain_number(value.type) and is_whole_bytes(type_)):
            return None
        whole, part = self.layout.bits(value.type), self.layout.bits(type_)
        shift = whole - part - 8 * start if self.layout.big_endian else 8 * start
        bits = self.cast("bitcast", value, IntegerType(whole))
        bits = self.binary("lshr", bits, shift) if shift else bits
        return self.cast("bitcast", self.cast("trunc", bits, IntegerType(part)), type_)

    def _part_of_constant(self, value: Node, start: int, type_: Type) -> Node | None:
        assert value.type
        order: Literal["big", "little"] = "big" if self.layout.big_endian else "little"
        data = (value.data.unsigned or 0).to_bytes(self.layout.store_size(value.type), order)
        number = int.from_bytes(data[start : start + self.layout.store_size(type_)], order)
        if type_ == PTR:
            return None if number else self.graph.constant(Null())
        if not is_whole_bytes(type_):
            return None
        return self.cast(
            "bitcast", self.graph.integer(IntegerType(self.layout.bits(type_)), number), type_
        )


def is_whole_bytes(type_: Type) -> bool:
    return is_plain_number(type_) or (isinstance(type_, IntegerType) and type_.bits % 8 == 0)


def is_plain_number(type_: Type) -> bool:
    return isinstance(type_, IntegerType | FloatType) and type_.bits in (8, 16, 32, 64, 128)


def commuted(template: Template, operands: Sequence[Node]) -> tuple[Node, ...]:
    if is_commutative(template):
        return tuple(sorted(operands, key=lambda each: (each.kind is Kind.CONSTANT, each.number)))
    return tuple(operands)


def is_commutative(template: Template) -> bool:
    return template.opcode in _COMMUTATIVE or template.opcode == "eq"


def literal(type_: Type, types: TypeTable) -> Type:
    """The type without names, which mean other things in another module."""
    match resolved := types.resolve(type_):
        case StructType(fields, packed):
            return StructType(tuple(literal(each, types) for each in fields), packed)
        case ArrayType(length, element):
            return ArrayType(length, literal(element, types))
    return resolved


def is_chosen(op: Instruction, has_odd_floats: bool) -> bool:
    """Whether equal operands may give different results, if only in the bits of a NaN."""
    if isinstance(op, Freeze | IntToPtr) or op.fast_math or "!fpmath" in op.attachments:
        return True
    takes, gives = (
        any(isinstance(scalar(each.type), FloatType) for each in listed)
        for listed in (op.operands, [op])
    )
    if not takes or not meaning_of(op) or isinstance(op, FNeg):
        return False
    if isinstance(op, CallBase):
        return stem(op) not in BITWISE
    return gives or has_odd_floats


def template_of(op: Instruction, module: Module) -> Template:
    """Its operands are those of `inputs_of`."""
    if isinstance(op, PtrToAddr):
        raise NotModelled("`ptrtoaddr`")
    type_ = literal(op.type, op.types)
    words = [each.name or "" for each in op.fast_math]
    inputs = inputs_of(op, module)
    typed = [
        f"{literal(each.type, op.types)} {'%x' if n in inputs else each}"
        for n, each in enumerate(op.operands)
    ]
    if isinstance(op, CallBase):
        text = f"call {' '.join(words)} {type_} {op.callee_name}({', '.join(typed[1:])})"
        return Template(stem(op), text, type_)
    flags = _NO_FLAGS if op.fast_math else frozenset(op.syntax.flags)
    if isinstance(op, Compare):
        words.append(op.predicate)
        flags -= {op.predicate}
    if isinstance(op, Cast):
        rest = f"{typed[0]} to {type_}"
    elif isinstance(op, OnAggregate):
        rest = ", ".join([*typed, *map(str, op.indices)])
    elif meaning_of(op) and not isinstance(op, Unary):
        rest = f"{typed[0]}, %x"
    else:
        rest = ", ".join(typed)
    return Template(op.opcode, " ".join([op.opcode, "{flags}", *words, rest]), type_, flags)


def inputs_of(op: Instruction, module: Module) -> list[int]:
    """The positions of its operands, apart from those that must be constants."""
    if isinstance(op, CallBase):
        indices = range(len(op.arguments))
        return [1 + n for n in indices if "immarg" not in module.parameter_attributes(op, n)]
    return [*range(2 if isinstance(op, ShuffleVector) else len(op.operands))]


def has_spare_bits(type_: Type, layout: DataLayout) -> bool:
    match type_:
        case StructType(fields):
            return any(has_spare_bits(each, layout) for each in fields)
        case ArrayType(_, element):
            return has_spare_bits(element, layout)
    return bool(layout.bits(type_) % 8)
