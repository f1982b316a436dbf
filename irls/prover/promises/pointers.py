"""What a function does with the pointers that are based on a parameter or an alloca."""

from collections.abc import Iterator
from typing import NamedTuple, TypeGuard

from irls.analysis.effects import call_effects, may_write
from irls.ir.constants import Null
from irls.ir.effects import Access
from irls.ir.function import Parameter
from irls.ir.instructions import (
    CallBase,
    Gep,
    ICmp,
    Instruction,
    Load,
    Phi,
    Ret,
    Select,
    Store,
    Use,
    calls_intrinsic,
)
from irls.ir.module import Module, per_module
from irls.ir.types import I1, PTR, ArrayType, PointerType, StructType, Type, TypeTable, scalar
from irls.ir.values import Value
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import Captured, Captures


class Usage(NamedTuple):
    """The most that the function may do with them."""

    accesses: Access
    captures: Captures
    #: The origin, and all that may be based on it.
    pointers: frozenset[Value]


@per_module
def usage_of(module: Module, origin: Parameter | Instruction) -> Usage:
    accesses, in_result, elsewhere = Access.NONE, Captured.NONE, Captured.NONE
    pointers: list[Parameter | Instruction] = [origin]
    for use in (each for pointer in pointers for each in pointer.uses):
        user, is_passed_on = use.user, False
        if isinstance(user, Gep | Phi | Select) and user.type == PTR:
            is_passed_on = True
        elif isinstance(user, Load | Store) and use.is_address and not user.is_volatile:
            accesses |= Access.READ if isinstance(user, Load) else Access.WRITE
        elif isinstance(user, Ret):
            in_result = Captured.ALL
        elif isinstance(user, ICmp):
            elsewhere |= Captured.IS_NULL if _tests_for_null(user, origin) else Captured.ADDRESS
        elif isinstance(user, CallBase):
            access, (returned, captured) = _passed(use, user, module)
            accesses, elsewhere = accesses | access, elsewhere | captured
            is_passed_on = bool(returned & ~captured) and bool(user.uses)
            if is_passed_on and user.type != PTR:
                elsewhere |= returned
        else:
            elsewhere = Captured.ALL
        if is_passed_on and user not in pointers:
            pointers.append(user)
    if elsewhere & Captured.PROVENANCE:
        is_writer = any(may_write(each, module) for each in origin.function.instructions)
        accesses |= Access.ANY if Captured.WRITING in elsewhere and is_writer else Access.READ
    return Usage(accesses, Captures(in_result | elsewhere, elsewhere), frozenset(pointers))


def _tests_for_null(test: ICmp, origin: Value) -> bool:
    is_direct = any(each is origin for each in test.operands)
    return (
        is_direct and test.predicate.is_equality and any(isinstance(e, Null) for e in test.operands)
    )


def _passed(use: Use, call: CallBase, module: Module) -> tuple[Access, Captures]:
    nothing = Captures(Captured.NONE, Captured.NONE)
    if use.is_callee or call.is_debug or calls_intrinsic(call, "lifetime."):
        return Access.READ if use.is_callee else Access.NONE, nothing
    if use.position > len(call.arguments):
        return Access.ANY, Captures()
    attributes = module.argument_attributes(call, use.position - 1)
    if "byval" in attributes:
        return Access.READ, nothing
    effects, captures = call_effects(call, module), Captures.of(attributes)
    # A call that writes nothing and cannot unwind or hang has only its result to tell anything by.
    if (
        Access.WRITE not in effects.overall
        and {"nounwind", "willreturn"} <= module.call_attributes(call).keys()
    ):
        captures = captures._replace(elsewhere=Captured.NONE)
    if is_volatile_call(call):
        captures = Captures(*(each | Captured.ADDRESS for each in captures))
    if "returned" in attributes:
        captures = captures._replace(in_result=Captured.ALL)
    return allowed_through(attributes) & effects.arguments, captures


def keeps_to_captures(parameter: Parameter, module: Module) -> bool:
    """Whether the body plainly captures no more of it than its attributes allow."""
    if (allowed := Captures.of(parameter.attributes)) == Captures():
        return True
    made = usage_of(module, parameter).captures
    return all(each in limit for each, limit in zip(made, allowed, strict=True))


def is_kept_private(alloca: Instruction, module: Module) -> bool:
    """Whether no pointer into it can come out of memory or a call."""
    usage = usage_of(module, alloca)
    is_returned = any(isinstance(each, CallBase) for each in usage.pointers)
    return not is_returned and not usage.captures.elsewhere & Captured.PROVENANCE


def roots_of(pointer: Value) -> Iterator[Value]:
    """The values that a pointer may have been computed from."""
    pending = [pointer]
    for each in pending:
        match op := each.operation:
            case Gep():
                sources = [op.base]
            case Phi() | Select():
                sources = [e for e in op.operands if e.type == op.type]
            case _:
                yield each
                continue
        pending += [e for e in sources if not any(e is seen for seen in pending)]


def has_pointers(type_: Type, types: TypeTable) -> bool:
    match resolved := types.resolve(type_):
        case StructType(fields):
            return any(has_pointers(each, types) for each in fields)
        case ArrayType(_, element):
            return has_pointers(element, types)
    return isinstance(scalar(resolved), PointerType)


def is_allocation(value: Value, module: Module) -> bool:
    """Whether it is a call whose result is a new object."""
    if not isinstance(value, CallBase):
        return False
    return any("noalias" in e.result_attributes for e in (value, module.callee(value)) if e)


def is_volatile_call(op: Instruction) -> bool:
    """Whether it is an intrinsic whose flag may make it do more than its attributes say."""
    if not calls_intrinsic(op, "memset", "memcpy", "memmove", "experimental.memset", "matrix.col"):
        return False
    return any(each.type == I1 and each.unsigned != 0 for each in op.arguments)


def is_plain_bulk(op: Instruction) -> TypeGuard[CallBase]:
    """Whether it is a `memset`, `memcpy` or `memmove` that is not volatile."""
    if not calls_intrinsic(op, "memset.p0", "memcpy.p", "memmove.p") or op.bundles:
        return False
    return len(op.arguments) == 4 and op.arguments[3].unsigned == 0
