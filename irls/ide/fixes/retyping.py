"""Gives an instruction's operands other types, with the casts that this takes.

Types are chosen for all operands at once and checked against the opcode's rules. So a fix leaves
the whole instruction well typed, or is not offered.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from irls.ide.fixes.base import Problem, derived_name
from irls.ide.fixes.casts import Conversion, constant_as, conversions
from irls.ir.attributes import Attributes
from irls.ir.instructions import Alloca, Instruction
from irls.ir.module import Module
from irls.ir.opcodes import Family
from irls.ir.operation import Operand, Operation
from irls.ir.types import (
    I1,
    I32,
    PTR,
    TYPE_RULES,
    VOID,
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    SimpleType,
    Type,
    read_address_space,
    scalar,
    with_scalar,
)
from irls.syntax.text import Edit, Span
from irls.verify.checks.names import repeated_names
from irls.verify.checks.opcodes import opcode_faults, type_span
from irls.verify.checks.operands import constant_faults

#: The attributes of an argument that suit every type.
_FOR_ANY_TYPE = {"noundef", "inreg"}


class Retyped(NamedTuple):
    edits: list[Edit]
    #: Each converted value, with the opcode that converts it.
    casts: list[tuple[str, str]]
    #: Each written type that changes, followed by its operand if that is a constant.
    changes: list[str]
    #: Whether some constant is spelt anew.
    respells: bool
    #: The names of the new instructions.
    names: set[str]


def actual_type(operand: Operand, user: Instruction, module: Module) -> Type | None:
    """The type of the value that an operand names. None for a constant, and if it is unknown."""
    if operand.kind == "global":
        symbol = module.symbol(operand.name)
        if symbol is None or (user.syntax.is_call and operand is user.syntax.callee):
            return None
        return PointerType(read_address_space(symbol.statement, symbol.statement.tree))
    value = user.function.body.values.get(operand.name or "")
    if value is None or value is user or operand.name in repeated_names(user.function):
        return None
    return value.type if value.type and value.type is not VOID else None


def _required_types(problem: Problem, user: Instruction) -> dict[int, Type]:
    """The types that the function or the callee dictates, by the index of the operand."""
    op = user.syntax
    if op.opcode == "ret":
        result = user.function.stated_type
        return {0: result} if result and result is not VOID else {}
    if not op.is_call:
        return {}
    signature = op.stated_type
    if not isinstance(signature, FunctionType):
        callee = problem.module.function(op.callee_name)
        signature = callee.function_type if callee else None
        if signature is None and (op.callee_name or "").startswith("@llvm."):
            signature = op.function_type  # An intrinsic's name spells its types.
    parameters = signature.parameters[: op.argument_count] if signature else ()
    return dict(enumerate([op.callee.type, *parameters]))


class Retyping:
    """The ways to retype one instruction. With `op`, it also gets another opcode."""

    def __init__(self, problem: Problem, user: Instruction, op: Operation | None = None) -> None:
        self._problem, self._user, self._op = problem, user, op or user.syntax
        self._types, self._operands = problem.module.types, user.syntax.operands
        self.required = _required_types(problem, user)
        self.written = [each.type for each in self._operands]
        self.actual = [actual_type(each, user, problem.module) for each in self._operands]

    @property
    def has_right_types(self) -> bool:
        """Whether the written types suit the values, the opcode, and the callee or function."""
        known = [*enumerate(self.actual), *self.required.items()]
        agrees = all(self._types.same(self.written[at], each) for at, each in known if each)
        return agrees and self.accepted(self.written) == self.written

    def with_type(self, types: Sequence[Type], index: int, type_: Type) -> list[Type]:
        """`add` and `phi` write one type for all their operands, so those change together."""
        if self._shares_one_type:
            return [type_] * len(types)
        return [*types[:index], type_, *types[index + 1 :]]

    @property
    def _shares_one_type(self) -> bool:
        op = self._op
        binary = Family.INTEGER_BINARY, Family.FLOAT_BINARY, Family.COMPARE
        return op.family in binary or op.opcode == "phi"

    def accepted(self, types: list[Type]) -> list[Type] | None:
        """The types, with another for each that the opcode cannot take. None if there is none."""
        places = {type_span(each): index for index, each in enumerate(self._operands)}
        settled = set()
        while faults := self._faults(types):
            index = places.get(faults[0])
            if index is None or index in settled:
                return None
            settled.add(index)
            trials = (self.with_type(types, index, each) for each in self._likely(types, index))
            types = next((each for each in trials if faults[0] not in self._faults(each)), types)
        return types if self._suits_layout(types) else None

    def _suits_layout(self, types: Sequence[Type]) -> bool:
        """`ptrtoaddr` alone has a rule that depends on the data layout."""
        op = self._op
        pointer = scalar(types[0]) if op.opcode == "ptrtoaddr" else None
        if not op.stated_type or not isinstance(pointer, PointerType):
            return True
        address_bits = self._problem.module.layout.index_bits(pointer)
        return self._types.integer_bits(op.stated_type) == address_bits

    def _faults(self, types: Sequence[Type]) -> list[Span]:
        op = copy(self._op)
        op.operands = list(map(_as_type, self._operands, types))
        return [span for span, _ in opcode_faults(op, self._types)]

    def _likely(self, types: Sequence[Type], index: int) -> Iterator[Type]:
        """The types that an operand may be meant to have, the likeliest first."""
        own = self._types.resolve(self.actual[index] or types[index])
        likely = [own, *filter(None, self.actual)] if self._shares_one_type else [own]
        if self._op.opcode in ("select", "switch", "cmpxchg", "shufflevector"):
            likely += types[:index]
        elif self._op.opcode in ("insertelement", "insertvalue") and index == 1:
            element: Type | None = types[0]
            for each in self._op.indices or [0]:
                element = element and self._types.element(element, each)
            likely += filter(None, [element])
        lane = self._types.resolve(scalar(own))
        bits = self._problem.module.layout.bits(lane if isinstance(lane, PointerType) else PTR)
        if isinstance(lane, FloatType):
            bits = 32 if lane.bits <= 32 else 64
        lanes = IntegerType(bits), I32, PTR, FloatType("double"), I1
        likely += [with_scalar(own, each) for each in lanes]
        return (each for each in likely if not isinstance(each, SimpleType))

    def results(self, types: list[Type], taken: set[str] | None = None) -> Iterator[Retyped]:
        """One for each way to convert the first operand that needs it. The others follow suit.

        `taken` has the names that other edits of the same fix give to values.
        """
        ways = {
            index: self._conversions(index, actual, types[index])
            for index, actual in enumerate(self.actual)
            if actual and not self._types.same(actual, types[index])
        }
        base = self._respelt(types)
        if base is None or not all(ways.values()):
            return
        if not ways:
            yield base
        for first in next(iter(ways.values()), ()):
            chosen = {
                index: next((each for each in options if each.opcode == first.opcode), options[0])
                for index, options in ways.items()
            }
            yield self._converted(base, chosen, taken or set())

    def _respelt(self, types: Sequence[Type]) -> Retyped | None:
        """The edits of the written types and of the constants."""
        edits, changes, respells = [], [], False
        for operand, type_ in zip(self._operands, types, strict=True):
            text, is_same = operand.text, self._types.same(operand.type, type_)
            if not is_same and not keeps_attributes(operand.attributes, operand.type, type_):
                return None
            is_wrong = not is_same or any(constant_faults(operand, self._types))
            if is_wrong and not operand.name:
                if (text := constant_as(operand, type_, self._types) or "") == "":
                    return None
                if text != operand.text:
                    edits.append(self._replace(operand.span, text))
                    respells = True
            if not is_same and (span := self._written_type(operand)):
                edits.append(self._replace(span, str(type_)))
                is_shown = not operand.name and not self._shares_one_type
                changes.append(f"{type_} {text}" if is_shown else str(type_))
        return Retyped(edits, [], changes, respells, set())

    def _written_type(self, operand: Operand) -> Span | None:
        op = self._op
        if op.opcode == "phi" and operand is self._operands[0]:
            return op.statement.span(op.node.each(*TYPE_RULES)[0])
        return type_span(operand) if operand.whole.rule == "operand" else None

    def _conversions(self, index: int, actual: Type, wanted: Type) -> list[Conversion]:
        operand = self._operands[index]
        if self._anchor(index) is None:
            return []
        found = list(conversions(operand.text, actual, wanted, self._types))
        if self._op.opcode in ("br", "select") and index == 0:
            found = found[:1]  # As in C, a condition holds if it is not zero.
        if self._stored_type(operand) == wanted:
            found.insert(0, Conversion("load", f"load {wanted}, {actual} {operand.text}"))
        return found

    def _stored_type(self, operand: Operand) -> Type | None:
        """People who know C use a variable's address where they mean its value."""
        if variable := self._problem.module.variable(operand.name):
            return variable.stated_type
        value = self._user.function.body.values.get(operand.name or "")
        return value.syntax.stated_type if isinstance(value, Alloca) else None

    def _anchor(self, index: int) -> Instruction | None:
        """The instruction before which an operand is converted. None if nothing may stand there."""
        anchor: Instruction | None = self._user
        function = self._user.function
        if self._op.opcode == "phi":
            source = function.block(self._op.targets[index].name)
            anchor = source.terminator if source else None
        if anchor is None or anchor is function.body.values.get(self._operands[index].name or ""):
            return None
        before = (each for each in anchor.block.instructions[-3:] if each.offset < anchor.offset)
        follows_musttail = any("musttail" in each.syntax.flags for each in before)
        return None if follows_musttail or anchor.syntax.family is Family.PAD else anchor

    def _converted(self, base: Retyped, chosen: dict[int, Conversion], taken: set[str]) -> Retyped:
        edits, casts = list(base.edits), list[tuple[str, str]]()
        names: dict[tuple[Instruction, Conversion], str] = {}
        for index, conversion in chosen.items():
            operand, anchor = self._operands[index], self._anchor(index)
            assert anchor
            if (anchor, conversion) not in names:
                suffix = "bool" if "cmp" in conversion.opcode else conversion.opcode
                name = derived_name(anchor.function, operand, suffix, {*taken, *names.values()})
                names[anchor, conversion] = name
                line = f"{name} = {conversion.text}"
                edits.insert(len(casts), self._problem.insert_before(anchor.place, line))
                casts.append((operand.text, conversion.opcode))
            edits.append(self._replace(operand.span, names[anchor, conversion]))
        return base._replace(edits=edits, casts=casts, names=set(names.values()))

    def _replace(self, span: Span, text: str) -> Edit:
        return self._problem.replace(self._user.at(span), text)


def _as_type(operand: Operand, type_: Type) -> Operand:
    return Operand(operand.statement, operand.node, type_, operand.whole)


def keeps_attributes(attributes: Attributes, old: Type, new: Type) -> bool:
    """Whether those of an argument or a result, such as `nonnull`, also suit another type."""
    names = set(attributes) - {attributes.calling_convention, "cc"}
    if new is not VOID:
        names -= _FOR_ANY_TYPE
    kinds = IntegerType, PointerType
    is_same_kind = any(isinstance(old, kind) and isinstance(new, kind) for kind in kinds)
    return not names or (is_same_kind and "range" not in names)
