"""Makes instructions. It is the one place that knows how each is written.

    build = draft.before(load)
    wide = build.named(index, ".wide").cast(SExt, index, I64)
    address = build.defining(old).gep(I8, base, [wide])

A builder carries a place, a debug location and a way to name results. Each method that changes one
of them gives a new builder, which goes on at the same place.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from irls.ir.attributes import Attribute, Attributes
from irls.ir.constants import Expression, Global, Integer, Metadata
from irls.ir.instructions import (
    Binary,
    Bundle,
    CallBase,
    Cast,
    Compare,
    Instruction,
    IntPredicate,
)
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.operation import read_operation
from irls.ir.survival import Change, metadata_survives
from irls.ir.types import I32, PTR, VOID, FunctionType, PointerType, Type, TypeTable
from irls.ir.values import Local, Value
from irls.rewrite.line import Entry, Line, format_incoming
from irls.syntax.statements import parse_statement

if TYPE_CHECKING:
    from irls.rewrite.draft import FunctionDraft

_IMPLIED_FLAGS = {"fast": FAST_MATH_FLAGS, "inbounds": ("nusw",)}


class Built(Local):
    """The result of a new instruction."""

    __slots__ = ("line",)

    def __init__(self, line: Line) -> None:
        super().__init__(line.instruction.type, line.name or "")
        self.line = line


class Passed(Local):
    """An argument or a parameter with attributes."""

    __slots__ = ("attributes",)

    def __init__(self, value: Value, attributes: Iterable[Attribute]) -> None:
        super().__init__(value.type, str(value))
        self.attributes = list(attributes)

    @property
    def typed(self) -> str:
        return " ".join(map(str, (self.type, *self.attributes, self.name)))


class Callee(NamedTuple):
    """What it takes to call a function, and to declare it."""

    name: str
    type: FunctionType
    convention: str = "ccc"
    parameter_attributes: Sequence[Attributes] = ()

    @classmethod
    def of(cls, call: CallBase) -> "Callee":
        return cls(str(call.callee), call.function_type, call.convention)

    @property
    def address(self) -> Global:
        return Global(self.name)

    @property
    def declaration(self) -> str:
        attributes = self.parameter_attributes or [Attributes()] * len(self.type.parameters)
        pairs = zip(self.type.parameters, attributes, strict=True)
        listed = [" ".join(map(str, (type_, *each.values()))) for type_, each in pairs]
        if self.type.vararg:
            listed.append("...")
        return f"declare {self.prefix}{self.type.result} {self.name}({', '.join(listed)})"

    @property
    def prefix(self) -> str:
        return "" if self.convention == "ccc" else f"{self.convention} "


class Surroundings(NamedTuple):
    """What every call at some point of a function must carry."""

    is_strictfp: bool = False
    bundles: Sequence[Bundle] = ()


@dataclass(frozen=True)
class Builder:
    draft: "FunctionDraft"
    #: Places one more instruction.
    put_text: Callable[[str], Line]
    location: Metadata | None = None
    surroundings: Surroundings = Surroundings()  # noqa: RUF009
    #: Without it, results are numbered.
    next_name: Callable[[], str] | None = None

    def named(self, like: Value | str | None, suffix: str = "") -> "Builder":
        """Results get fresh names from a local's. A numbered value or a constant gives numbers."""
        return replace(self, next_name=lambda: self.draft.fresh(like, suffix))

    def defining(self, value: Value) -> "Builder":
        """The next result takes over a value's name, and so its uses."""
        return replace(self, next_name=lambda: str(value))

    def located(self, location: Metadata | None) -> "Builder":
        return replace(self, location=location)

    def within(self, surroundings: Surroundings) -> "Builder":
        return replace(self, surroundings=surroundings)

    # After a model

    def like(
        self,
        models: Sequence[Instruction],
        operands: Sequence[Value],
        alignment: int | None = None,
    ) -> Built:
        """The models' operation on other operands, with the flags and facts that all share."""
        model = models[0]
        stated = model.syntax.stated_type
        pairs = zip(model.syntax.operands, operands, strict=True)
        parts = [f"{old.type} {new}" for old, new in pairs]
        if isinstance(model, Binary | Compare):
            parts[1] = str(operands[1])
        elif isinstance(model, Cast):
            parts[0] += f" to {stated}"
        elif stated:
            parts.insert(0, str(stated))
        parts += map(str, model.syntax.indices)
        head = " ".join([model.opcode, *_shared_flags(models)])
        text = f"{head} {', '.join(parts)}{_aligned(alignment)}"
        others = [each.attachments.items() for each in models]
        shared = (pair for pair in others[0] if all(pair in each for each in others))
        kept = (
            f", {kind} {node}" for kind, node in shared if metadata_survives(kind, Change.MERGED)
        )
        return self._value(text + "".join(kept))

    # Computations

    def binary(self, kind: type[Binary], lhs: Value, rhs: Value | int) -> Built:
        return self._value(f"{kind.opcode} {lhs.typed}, {rhs}")

    def icmp(self, predicate: IntPredicate, lhs: Value, rhs: Value | int) -> Built:
        return self._value(f"icmp {predicate} {lhs.typed}, {rhs}")

    def cast(self, kind: type[Cast], source: Value, to: Type) -> Built:
        return self._value(f"{kind.opcode} {source.typed} to {to}")

    def freeze(self, value: Value) -> Built:
        return self._value(f"freeze {value.typed}")

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Built:
        return self._value(f"select {_listed(condition, if_true, if_false)}")

    def phi(self, type_: Type, entries: Iterable[Entry]) -> Built:
        return self._value(f"phi {type_} {format_incoming(entries)}")

    def insert_value(self, aggregate: Value, element: Value, index: int) -> Built:
        return self._value(f"insertvalue {_listed(aggregate, element)}, {index}")

    def insert_element(self, vector: Value, element: Value, lane: int) -> Built:
        return self._value(f"insertelement {_listed(vector, element, Integer(I32, lane))}")

    def shuffle(self, first: Value, second: Value, mask: Value) -> Built:
        return self._value(f"shufflevector {_listed(first, second, mask)}")

    # Memory

    def alloca(self, type_: Type, pointer: PointerType = PTR) -> Built:
        space = f", addrspace({pointer.address_space})" if pointer.address_space else ""
        return self._value(f"alloca {type_}{space}")

    def gep(
        self, source: Type, base: Value, indices: Iterable[Value], inbounds: bool = False
    ) -> Built:
        flag = "inbounds " if inbounds else ""
        return self._value(f"getelementptr {flag}{source}, {_listed(base, *indices)}")

    def load(self, type_: Type, address: Value, alignment: int | None = None) -> Built:
        return self._value(f"load {type_}, {address.typed}{_aligned(alignment)}")

    def store(self, value: Value, address: Value, alignment: int | None = None) -> Line:
        return self._put(f"store {_listed(value, address)}{_aligned(alignment)}")

    # Control

    def call(self, callee: Callee, *arguments: Value) -> Built:
        type_ = callee.type if callee.type.vararg else callee.type.result
        text = f"call {callee.prefix}{type_} {callee.name}({_listed(*arguments)})"
        is_strictfp, bundles = self.surroundings
        if is_strictfp:
            text += " strictfp"
        if bundles:
            listed = ", ".join(f'"{tag}"({_listed(*inputs)})' for tag, inputs in bundles)
            text += f" [ {listed} ]"
        return Built(self._put(text)) if callee.type.result == VOID else self._value(text)

    def br(self, label: str) -> Line:
        return self._put(f"br label {label}")

    def switch(self, condition: Value, default: str, cases: Iterable[Entry]) -> Line:
        lead = self.draft.newline + self.draft.indent
        listed = "".join(f"{lead}  {value.typed}, label {label}" for value, label in cases)
        return self._put(f"switch {condition.typed}, label {default} [{listed}{lead}]")

    def ret(self, value: Value | None = None) -> Line:
        return self._put(f"ret {value.typed if value else VOID}")

    def unreachable(self) -> Line:
        return self._put("unreachable")

    def _value(self, text: str) -> Built:
        name = self.next_name() if self.next_name else self.draft.fresh()
        return Built(self._put(f"{name} = {text}"))

    def _put(self, text: str) -> Line:
        return self.put_text(f"{text}, !dbg {self.location}" if self.location else text)


def constant_gep(source: Type, base: Value, indices: Iterable[Value], types: TypeTable) -> Value:
    """An address within a global, as a constant expression."""
    text = f"getelementptr inbounds ({source}, {_listed(base, *indices)})"
    ret = Instruction.unplaced(read_operation(parse_statement(f"ret {base.type} {text}")), types)
    assert isinstance(ret.operands[0], Expression)
    return ret.operands[0]


def _listed(*values: Value) -> str:
    return ", ".join(value.typed for value in values)


def _aligned(alignment: int | None) -> str:
    return f", align {alignment}" if alignment else ""


def _shared_flags(models: Sequence[Instruction]) -> list[str]:
    """In the order of the first. A predicate counts as a flag, and stays last."""
    each = [
        [
            implied
            for flag in model.syntax.flags
            for implied in (flag, *_IMPLIED_FLAGS.get(flag, ()))
        ]
        for model in models
    ]
    shared = [flag for flag in dict.fromkeys(each[0]) if all(flag in flags for flags in each)]
    redundant = {implied for flag in shared for implied in _IMPLIED_FLAGS.get(flag, ())}
    return [flag for flag in shared if flag not in redundant]
