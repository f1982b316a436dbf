"""What a function's own code shows about its pointers, so that most annotations need no monitor.

It trusts the attributes of the function's calls, which are checked when those calls are made.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from irls.analysis.effects import call_effects
from irls.ir.effects import Access
from irls.ir.function import Parameter
from irls.ir.instructions import (
    AddrSpaceCast,
    BitCast,
    CallBase,
    Freeze,
    Gep,
    ICmp,
    Instruction,
    Load,
    MemoryAccess,
    Phi,
    PtrToAddr,
    PtrToInt,
    Ret,
    Select,
    Store,
    Use,
    VaArg,
    calls_intrinsic,
)
from irls.ir.module import Module
from irls.ir.types import PointerType, scalar
from irls.ir.values import Value
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import Captured, Captures

_KEEP_POINTER = Gep, BitCast, AddrSpaceCast, Freeze
#: These take a pointer, but do not access or keep it.
INERT = "lifetime.", "assume", "experimental.noalias.", "invariant.", "prefetch", "objectsize"


class Usage(NamedTuple):
    """The most that a function may do with the pointers that are based on one value."""

    accesses: Access
    captures: Captures
    #: The calls that are given such a pointer, other than `byval`.
    receivers: set[CallBase]
    #: The instructions after which code may find such a pointer without being given it.
    escapes: set[Instruction]


class Pointers:
    """`variables` are the allocas that are only ever loaded and stored whole."""

    def __init__(self, module: Module, variables: Collection[Value]) -> None:
        self._module, self._variables = module, variables
        self._roots: dict[Value, frozenset[Value]] = {}

    def usage(self, origin: Parameter | Instruction) -> Usage:
        accesses, in_result, elsewhere = Access.NONE, Captured.NONE, Captured.NONE
        receivers, escapes = set[CallBase](), set[Instruction]()
        pending, seen = [origin], {origin}
        while pending:
            for use in pending.pop().uses:
                user, based, captured = use.user, list[Instruction](), Captured.NONE
                if isinstance(user, (*_KEEP_POINTER, Phi, Select)):
                    based = [user]
                elif isinstance(user, MemoryAccess) and use.is_address:
                    accesses |= _access_of(user)
                elif isinstance(user, Store) and user.address in self._variables:
                    based = [each for each in _users(user.address) if isinstance(each, Load)]
                elif isinstance(user, Ret):
                    in_result = Captured.ALL
                elif isinstance(user, PtrToInt | PtrToAddr):
                    # A pointer that is made from an integer has no tag, so no monitor would help.
                    elsewhere |= Captured.ADDRESS if self._leaves(user) else Captured.NONE
                    if isinstance(user, PtrToInt):
                        escapes.add(user)
                elif isinstance(user, CallBase):
                    access, (returned, captured) = self._passed(use, user)
                    accesses |= access
                    based = [user] if returned and user.uses else []
                    if access and "byval" not in use.attributes:
                        receivers.add(user)
                elif not isinstance(user, ICmp):
                    captured = Captured.ALL
                elsewhere |= captured
                if captured & Captured.PROVENANCE:
                    accesses |= Access.ANY if Captured.WRITING in captured else Access.READ
                    escapes.add(user)
                pending += [each for each in based if each not in seen]
                seen.update(based)
        return Usage(accesses, Captures(in_result, elsewhere), receivers, escapes)

    def _leaves(self, integer: Instruction) -> bool:
        """Whether an address is stored, returned or passed on as it is."""
        return any(
            self._leaves(use.user)
            if isinstance(use.user, BitCast | Freeze)
            else isinstance(use.user, Store | Ret | CallBase)
            for use in integer.uses
        )

    def _passed(self, use: Use, call: CallBase) -> tuple[Access, Captures]:
        nothing = Captures(Captured.NONE, Captured.NONE)
        if use.is_callee or calls_intrinsic(call, *INERT) or call.is_debug:
            return Access.NONE, nothing
        if use.position > len(call.arguments):
            return Access.ANY, Captures()
        attributes = self._module.argument_attributes(call, use.position - 1)
        if "byval" in attributes:
            return Access.READ, nothing
        captures = Captures.of(attributes)
        if "returned" in attributes:
            captures = captures._replace(in_result=Captured.ALL)
        return allowed_through(attributes) & call_effects(call, self._module).arguments, captures

    def roots(self, pointer: Value) -> frozenset[Value]:
        """The values that a pointer may have been computed from, such as parameters and loads."""
        if pointer not in self._roots:
            found, pending, seen = set[Value](), [pointer], {pointer}
            while pending:
                value = pending.pop()
                if value in self._roots:
                    found |= self._roots[value]
                elif (sources := self._sources(value)) is None:
                    found.add(value)
                else:
                    pending += [each for each in sources if each not in seen]
                    seen.update(sources)
            self._roots[pointer] = frozenset(found)
        return self._roots[pointer]

    def _sources(self, value: Value) -> list[Value] | None:
        match step := value.operation:
            case Gep() | BitCast() | AddrSpaceCast() | Freeze():
                return [step.operands[0]]
            case Phi():
                return list(step.inputs)
            case Select():
                return [step.if_true, step.if_false]
            case Load() if step.address in self._variables:
                return [each.value for each in _users(step.address) if isinstance(each, Store)]
        return None

    def accesses(self, op: Instruction) -> Iterator[tuple[Value | None, Access]]:
        """Yield the root and the kind of each access that an instruction may make.

        A root of None stands for any memory that the program can reach.
        """
        if isinstance(op, MemoryAccess):
            if op.address not in self._variables:
                yield from ((root, _access_of(op)) for root in self.roots(op.address))
        elif isinstance(op, VaArg):
            yield None, Access.ANY
        elif isinstance(op, CallBase) and not (calls_intrinsic(op, *INERT) or op.is_debug):
            if other := call_effects(op, self._module).other:
                yield None, other
            for use in op.argument_uses:
                is_pointer = isinstance(scalar(use.value.type), PointerType)
                if is_pointer and (access := self._passed(use, op)[0]):
                    yield from ((root, access) for root in self.roots(use.value))


def _users(variable: Value) -> Iterator[Instruction]:
    assert isinstance(variable, Instruction)
    return (use.user for use in variable.uses)


def _access_of(op: MemoryAccess) -> Access:
    if isinstance(op, Load):
        return Access.READ
    return Access.WRITE if isinstance(op, Store) else Access.ANY
