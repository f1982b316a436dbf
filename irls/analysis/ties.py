"""A function's ties: what holds it to its name, its frame, its callers or its place in the file.

Every clone, outline and insertion asks here. A tie is either carried over, or forbids the act.
"""

from collections.abc import Iterable, Iterator
from enum import Flag, auto
from typing import NamedTuple

from irls.analysis.frames import returns_twice
from irls.analysis.inlining import forced_inlining, inlined_labels
from irls.analysis.library import has_library_name
from irls.analysis.linkage import is_private_to_comdat, may_be_missing, require_fixed_body
from irls.analysis.refusal import Placed, refusal_of, refuse
from irls.ir.assembly import labels_in, names_in
from irls.ir.attributes import Attribute
from irls.ir.function import Function, Parameter
from irls.ir.instructions import CallBase, Instruction
from irls.ir.layout import UnsizedError
from irls.ir.module import Module, per_module
from irls.ir.references import address_taken_blocks
from irls.ir.survival import is_known_of_parameters
from irls.ir.symbol import Symbol
from irls.ir.types import PTR, Type
from irls.syntax.names import spell
from irls.syntax.outline import Place

#: With these, `tail` is a guarantee, or is one as the languages that use them are compiled.
_TAIL_CONVENTIONS = ("tailcc", "swifttailcc", "ghccc", "cc 11")
_PRIVATE_STATE = ('"aarch64_new_', '"aarch64_in_', '"aarch64_out_', '"aarch64_pstate_sm_body"')


class Act(Flag):
    COPY = auto()
    ADD_PARAMETER = auto()
    #: Add to its frame, and run code before each return.
    WRAP = auto()
    #: Have another function run some of its code.
    OUTLINE = auto()
    #: Likewise, on another thread.
    DELEGATE = auto()


class Tie(NamedTuple):
    forbids: Act
    at: Placed | Place
    reason: str


class Ties(NamedTuple):
    obstacles: list[Tie]
    #: What a copy or a part of it needs, beyond the attributes that it inherits.
    attributes: list[Attribute]
    #: Its `section`, which may be the only memory that can run at the time.
    section: Attribute | None
    comdat: str | None
    #: The symbols that go when the linker drops its comdat, and that no other module supplies.
    private_members: frozenset[str]

    def allow(self, act: Act) -> None:
        for tie in self.obstacles:
            if act & tie.forbids:
                refuse(tie.at, tie.reason)

    def comdat_for(self, code: Iterable[Instruction]) -> str | None:
        """The comdat that a new function must join, if it holds this code.

        Code that need not, does not: its caller may be inlined into a function outside.
        """
        for each in code if self.comdat else ():
            if not self.private_members.isdisjoint(_named(each)) or _defines_label(each):
                return self.comdat
        return None


@per_module
def ties(module: Module, function: Function) -> Ties:
    obstacles = [*_of_header(function, module), *_of_body(function, module)]
    # LLVM spares only a function that is named `memset` from becoming a call of `memset`.
    attributes = [Attribute.of('"no-builtins"')] if has_library_name(function) else []
    comdat = function.comdat
    named = {name for each in function.instructions for name in _named(each)} if comdat else ()
    private = (
        each.name
        for each in map(module.symbol, named)
        if each and comdat and is_private_to_comdat(each, comdat, module)
    )
    section = function.attributes.get("section")
    return Ties(obstacles, attributes, section, comdat, frozenset(private))


def _named(instruction: Instruction) -> list[str]:
    assembly = instruction.assembly if isinstance(instruction, CallBase) else None
    spelt = [spell("@", name) for name in names_in(assembly.code)] if assembly else []
    return [*instruction.named_globals, *spelt]


def _defines_label(instruction: Instruction) -> bool:
    assembly = instruction.assembly if isinstance(instruction, CallBase) else None
    return bool(assembly and labels_in(assembly.code))


def comdat_of_clone(function: Function, module: Module) -> str | None:
    return ties(module, function).comdat_for(function.instructions) if function.comdat else None


def require_clone_in_reach(function: Function, caller: Function, module: Module) -> None:
    """A clone that joins a comdat may be dropped with it, so only other members may call it."""
    comdat = comdat_of_clone(function, module)
    if comdat and caller.comdat != comdat and module.comdat_selection(comdat) != "nodeduplicate":
        reason = f"{function.name} uses what is private to the comdat {comdat}"
        refuse(function, f"{reason}, which {caller.name} is not in")


def require_nameable(symbol: Symbol, user: Function, cloned: Function, module: Module) -> None:
    """For a name that moves from `user` into a clone, which stays if `user` is dropped."""
    name, comdat = symbol.name, user.comdat
    if user.linkage == "available_externally" and may_be_missing(symbol):
        refuse(symbol, f"{user.name} is not emitted, so nothing may define {name}")
    if (
        comdat
        and is_private_to_comdat(symbol, comdat, module)
        and module.comdat_selection(comdat) != "nodeduplicate"
        and comdat_of_clone(cloned, module) != comdat
    ):
        refuse(symbol, f"{name} is private to the comdat {comdat}, which the clone is not in")


def is_guaranteed_tail_call(call: CallBase) -> bool:
    """Whether the program may count on it to take no stack."""
    return call.is_musttail or (call.is_tail and call.convention in _TAIL_CONVENTIONS)


def _of_header(function: Function, module: Module) -> Iterator[Tie]:
    name, attributes = function.name, module.expand(function.attributes)
    if refusal := refusal_of(require_fixed_body, function, module):
        yield Tie(Act.COPY, refusal.place, refusal.reason)
    if "naked" in attributes:
        reason = f"{name} is naked, so assembly code reads its parameters and keeps its frame"
        yield Tie(Act.COPY | Act.WRAP | Act.DELEGATE, function, reason)
    if function.linkage == "available_externally":
        for symbol in map(module.symbol, sorted(function.entity.mentioned_globals)):
            if symbol and symbol is not function and may_be_missing(symbol):
                reason = f"{name} is not emitted, so nothing may define {symbol.name}"
                yield Tie(Act.OUTLINE | Act.DELEGATE, function.name_place, reason)
    if '"no-realign-stack"' in attributes:
        values: list[Parameter | Instruction] = [*function.parameters, *function.instructions]
        for value in values:
            if _needs_realigned_slot(value.type, module):
                reason = f"{name} does not realign its stack, as a slot for {value} would need"
                yield Tie(Act.OUTLINE | Act.DELEGATE, value, reason)
    if "presplitcoroutine" in attributes or '"coroutine.presplit"' in attributes:
        yield Tie(Act.COPY | Act.WRAP, function, f"{name} is a coroutine that is not split yet")
    for each in attributes:
        if each.startswith(_PRIVATE_STATE):
            reason = f"{name} is {each}, so a call changes its processor state"
            yield Tie(Act.OUTLINE, function.name_place, reason)
        if each.startswith('"aarch64_'):  # Streaming mode and matrix state.
            reason = f"{name} is {each}, which the checking thread is not"
            yield Tie(Act.DELEGATE, function.name_place, reason)
    for parameter in function.parameters:
        for each in parameter.attributes:
            if each in ("inalloca", "preallocated"):
                yield Tie(Act.ADD_PARAMETER, parameter, f"{parameter} is {each}")
            elif not is_known_of_parameters(each):
                reason = f"{parameter} is {each}, an attribute that irls does not know"
                yield Tie(~Act(0), parameter, reason)


def _needs_realigned_slot(type_: Type | None, module: Module) -> bool:
    """No stack is aligned to less than two pointers, in code that has aligned vector moves."""
    try:
        return bool(type_ and module.layout.alignment(type_) > 2 * module.layout.size(PTR))
    except UnsizedError:
        return False


def _of_body(function: Function, module: Module) -> Iterator[Tie]:
    name = function.name
    for label, place in address_taken_blocks(function, module).items():
        yield Tie(Act.COPY, place, f"the address of {label} in {name} is taken")
    for label, call in inlined_labels(module, function):
        yield Tie(
            Act.COPY, call, f"assembly code defines {label}, and a copy would define it again"
        )
    if need := forced_inlining(module, function):
        yield Tie(Act.OUTLINE | Act.DELEGATE, *need)
    for call in function.calls:
        if call.is_musttail:
            yield Tie(Act.ADD_PARAMETER, call, "a musttail call fixes its signature")
        if is_guaranteed_tail_call(call):
            kind = "musttail" if call.is_musttail else f"{call.convention} tail"
            yield Tie(Act.WRAP, call, f"nothing may follow a {kind} call")
        if returns_twice(call, module):
            yield Tie(Act.WRAP, call, f"{call.description} may return twice")
        if "noduplicate" in module.call_attributes(call):
            yield Tie(Act.COPY, call, f"{call.description} is noduplicate")
        if call.intrinsic == "localescape":
            yield Tie(Act.COPY, call, f"other functions reach into the frame of {name} by its name")
        if call.intrinsic.startswith("coro.id"):
            yield Tie(Act.COPY | Act.WRAP, call, f"{name} is a coroutine that is not split yet")
        if call.intrinsic.startswith("experimental.deoptimize"):
            yield Tie(Act.WRAP, call, "nothing may follow deoptimizing")
