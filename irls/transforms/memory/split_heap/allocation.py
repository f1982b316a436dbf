"""The one allocation: how many structs it is for, and the allocations that take its place."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce
from math import gcd, prod
from typing import TypeGuard

from irls.analysis.library import library_function
from irls.analysis.refusal import refuse
from irls.ir.constants import Integer, Null
from irls.ir.instructions import (
    Add,
    And,
    Call,
    IntPredicate,
    Mul,
    Or,
    RightShift,
    Select,
    SExt,
    Shl,
    Sub,
    UDiv,
    URem,
    ZExt,
)
from irls.ir.module import Module
from irls.ir.types import PTR, VOID, FunctionType, IntegerType
from irls.ir.values import Value
from irls.rewrite.builder import Builder, Callee
from irls.rewrite.rewriter import Rewriter
from irls.transforms.memory.splitting.calls import calling_like

_ARGUMENT_COUNTS = {"malloc": 1, "calloc": 2}
_MAX_DEPTH = 6


def is_allocation(call: Value, module: Module) -> TypeGuard[Call]:
    if not isinstance(call, Call) or call.type != PTR:
        return False
    count = _ARGUMENT_COUNTS.get(library_function(call, module) or "")
    return len(call.arguments) == count and len({each.type for each in call.arguments}) == 1


def is_free(call: Value, module: Module) -> bool:
    return isinstance(call, Call) and library_function(call, module) == "free"


def free_for(allocation: Call, module: Module) -> Callee:
    """A call with another convention than its callee's is undefined, and is optimised away."""
    free = module.function("@free")
    convention = free.attributes.calling_convention if free else allocation.convention
    return Callee("@free", FunctionType(VOID, (PTR,)), convention)


@dataclass(frozen=True)
class Allocation:
    call: Call
    struct_size: int
    #: The number of structs, or if `in_bytes` their size.
    amount: Value
    in_bytes: bool = False
    #: How many structs each of a `calloc`'s elements is.
    group: int = 1

    def split(
        self, sizes: Mapping[int, int], arrays: Mapping[int, Value], rewriter: Rewriter
    ) -> None:
        """Allocate an array for each field, given its size: all of them, or none."""
        build = calling_like(self.call, rewriter)
        named = partial(build.named, self.call)
        count, type_ = self._count(build), self.amount.type
        raw = {}
        for field, size in sizes.items():
            if library_function(self.call, rewriter.module) == "calloc":
                amounts = [count, Integer(type_, self.group * size)]
            elif count.unsigned is not None:
                amounts = [Integer(type_, count.unsigned * size)]
            else:
                amounts = [named(f".{field}.size").binary(Mul, count, size)]
            raw[field] = named(f".{field}.raw").call(Callee.of(self.call), *amounts)

        tests = [named(f".{i}.null").icmp(IntPredicate.EQ, raw[i], Null()) for i in sizes]
        failed = reduce(partial(named(".failed").binary, Or), tests)
        # No block is split, since freeing null does nothing. What is freed did not exist when the
        # function was called, so `nofree` and `memory` stay true.
        for field, pointer in raw.items():
            spare = named(f".{field}.spare").select(failed, pointer, Null())
            build.call(free_for(self.call, rewriter.module), spare)
            build.defining(arrays[field]).select(failed, Null(), pointer)

    def _count(self, build: Builder) -> Value:
        if not self.in_bytes:
            return self.amount
        # The size may have wrapped around, and then ends with a part of a struct.
        named = partial(build.named, self.call)
        whole = named(".whole").binary(UDiv, self.amount, self.struct_size)
        rest = named(".rest").binary(URem, self.amount, self.struct_size)
        has_rest = named(".has_rest").icmp(IntPredicate.NE, rest, 0)
        return named(".count").binary(Add, whole, named(".extra").cast(ZExt, has_rest, rest.type))


def read_allocation(call: Call, struct_size: int) -> Allocation:
    """Refuses unless the size is a multiple of the struct's."""
    constants = [each.unsigned for each in call.arguments if each.unsigned is not None]
    total, first = prod(constants), call.arguments[0]
    match [each for each in call.arguments if each.unsigned is None]:
        case [] if total % struct_size == 0 and total >> _bits(first) == 0:
            return Allocation(call, struct_size, Integer(first.type, total // struct_size))
        case [amount] if total and total % struct_size == 0:
            return Allocation(call, struct_size, amount, group=total // struct_size)
        case [size] if total == 1:
            if count := _exact_count(size, struct_size):
                return Allocation(call, struct_size, count)
            if _known_factor(size, _MAX_DEPTH) % struct_size == 0:
                return Allocation(call, struct_size, size, in_bytes=True)
    reason = f"nothing proves that the size is a multiple of the struct's {struct_size} bytes"
    refuse(call.argument_uses[0], reason)


def _bits(value: Value) -> int:
    return value.type.bits if isinstance(value.type, IntegerType) else 64


def _exact_count(size: Value, struct_size: int) -> Value | None:
    """The `n` of `n * struct_size`, if that cannot wrap around to a size that could be had."""
    match size:
        case Mul(lhs=Integer(unsigned=by), rhs=count) | Mul(lhs=count, rhs=Integer(unsigned=by)):
            pass
        case Shl(lhs=count, rhs=Integer(unsigned=shift)):
            by = 1 << shift % _bits(size)
        case _:
            return None
    is_small = isinstance(count, SExt | ZExt) and _bits(
        count.source
    ) + struct_size.bit_length() < _bits(size)
    return count if by == struct_size and (is_small or size.nuw or size.nsw) else None


def _known_factor(value: Value, depth: int) -> int:
    """A number that divides the value, as long as nothing wraps."""
    if value.signed is not None:
        return abs(value.signed)
    factor = partial(_known_factor, depth=depth - 1)
    match value if depth else None:
        case Mul(lhs=lhs, rhs=rhs):
            return factor(lhs) * factor(rhs)
        case Shl(lhs=lhs, rhs=rhs):
            return factor(lhs) << (rhs.unsigned or 0) % _bits(value)
        case RightShift(lhs=lhs, rhs=Integer(unsigned=shift)):
            quotient, rest = divmod(factor(lhs), 1 << shift % _bits(value))
            return 1 if rest else quotient
        case (
            Add(lhs=one, rhs=other) | Sub(lhs=one, rhs=other) | Select(if_true=one, if_false=other)
        ):
            return gcd(factor(one), factor(other))
        case And(lhs=lhs, rhs=rhs):
            return max(each & -each for each in (factor(lhs), factor(rhs)))
        case SExt(source=source) | ZExt(source=source):
            return factor(source)
    return 1
