"""The ways to get a value of one type from a value of another."""

from collections.abc import Iterator
from typing import NamedTuple

from irls.ir.constants import spelt_zero
from irls.ir.floats import nearest_literal
from irls.ir.operation import Operand
from irls.ir.types import (
    I1,
    FloatType,
    IntegerType,
    PointerType,
    Type,
    TypeTable,
    VectorType,
    scalar,
    with_scalar,
)
from irls.verify.checks.opcodes import can_bitcast


class Conversion(NamedTuple):
    opcode: str
    #: The instruction, without a name for its result.
    text: str


def conversions(value: str, actual: Type, wanted: Type, types: TypeTable) -> Iterator[Conversion]:
    """The instructions that convert a value, the likeliest first."""
    actual, wanted = types.resolve(actual), types.resolve(wanted)
    lane = scalar(actual)
    is_comparable = lane != I1 and isinstance(lane, IntegerType | FloatType | PointerType)
    if is_comparable and wanted == with_scalar(actual, I1):
        compare = "fcmp une" if isinstance(lane, FloatType) else "icmp ne"
        yield Conversion(compare[:4], f"{compare} {actual} {value}, {spelt_zero(actual, types)}")
    for cast in cast_opcodes(actual, wanted):
        yield Conversion(cast, f"{cast} {actual} {value} to {wanted}")


def cast_opcodes(actual: Type, wanted: Type) -> list[str]:
    has_same_lanes = with_scalar(actual, I1) == with_scalar(wanted, I1)
    casts = _lane_casts(scalar(actual), scalar(wanted)) if has_same_lanes else []
    # Nobody means to read the bits of a `half` as a `bfloat`.
    are_floats = isinstance(scalar(actual), FloatType) and isinstance(scalar(wanted), FloatType)
    if actual != wanted and can_bitcast(actual, wanted) and not (are_floats and has_same_lanes):
        casts.append("bitcast")
    return casts


def _lane_casts(actual: Type, wanted: Type) -> list[str]:
    match actual, wanted:
        case IntegerType(bits), IntegerType(goal) if bits != goal:
            return ["trunc"] if bits > goal else ["zext"] if bits == 1 else ["sext", "zext"]
        case FloatType(), FloatType() if actual.bits != wanted.bits:
            return ["fptrunc"] if actual.bits > wanted.bits else ["fpext"]
        case IntegerType(bits), FloatType():
            return ["uitofp"] if bits == 1 else ["sitofp", "uitofp"]
        case FloatType(), IntegerType():
            return ["fptosi", "fptoui"]
        case PointerType(), IntegerType():
            return ["ptrtoint"]
        case IntegerType(), PointerType():
            return ["inttoptr"]
        case PointerType(), PointerType() if actual != wanted:
            return ["addrspacecast"]
    return []


def constant_as(constant: Operand, wanted: Type, types: TypeTable) -> str | None:
    """The same number as a constant of another type. None if that type has no such value."""
    wanted, text = types.resolve(wanted), constant.text
    if text in ("undef", "poison", "zeroinitializer"):
        return text
    if isinstance(wanted, VectorType) and constant.elements:
        return _vector_as(constant, wanted, types)
    if constant.kind not in ("integer", "float", "constant"):
        return None
    if isinstance(wanted, VectorType):
        lane = constant_as(constant, wanted.element, types)
        return lane and f"splat ({wanted.element} {lane})"
    if isinstance(wanted, FloatType):
        return nearest_literal(text, wanted)
    number = _whole_number(constant)
    if number is None:
        return None
    if wanted == I1:
        return "true" if number else "false"
    if isinstance(wanted, IntegerType):
        fits = (number if number >= 0 else ~number << 1).bit_length() <= wanted.bits
        return str(number) if fits else None
    if isinstance(wanted, PointerType):
        return f"inttoptr (i64 {number} to {wanted})" if number else "null"
    return None


def _vector_as(vector: Operand, wanted: VectorType, types: TypeTable) -> str | None:
    lanes = [constant_as(each, wanted.element, types) for each in vector.elements]
    if None in lanes:
        return None
    listed = ", ".join(f"{wanted.element} {each}" for each in lanes)
    if vector.kind == "splat":
        return f"splat ({listed})"
    return f"<{listed}>" if len(lanes) == wanted.length and not wanted.scalable else None


def _whole_number(constant: Operand) -> int | None:
    if constant.text == "null":
        return 0
    whole, point, fraction = constant.text.partition(".")
    if point and not fraction.strip("0") and len(whole) < 100:
        return int(whole)
    return constant.integer
