"""A function's ties: what holds it to its name, its frame, its callers or its place in the file.

Every clone, outline and insertion asks here. A tie is either carried over, or forbids the act.
"""

from collections.abc import Iterable, Iterator
from enum import Flag, auto
from typing import NamedTuple

from irls.analysis.frames import returns_twice
from irls.analysis.inlining import forced_inlining, inlined_labels
from irls.analysis.library import has_library_name
from irls.analysis.linkage import require_fixed_body
from irls.analysis.refusal import Placed, refusal_of, refuse
from irls.ir.attributes import Attribute
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module, per_module
from irls.ir.references import address_taken_blocks
from irls.ir.survival import is_known_of_parameters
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
    comdat: str | None
    #: The symbols that go when the linker drops its comdat, and that no other module supplies.
    private_members: frozenset[str]

    def allow(self, act: Act) -> None:
        for tie in self.obstacles:
            if act & tie.forbids:
                refuse(tie.at, tie.reason)

    def comdat_for(self, named: Iterable[str]) -> str | None:
        """The comdat that new code must join, if it names these globals.

        Code that need not, does not: its caller may be inlined into a function outside.
        """
        return None if self.private_members.isdisjoint(named) else self.comdat


@per_module
def ties(module: Module, function: Function) -> Ties:
    obstacles = [*_of_header(function, module), *_of_body(function, module)]
    # LLVM spares only a function that is named `memset` from becoming a call of `memset`.
    attributes = [Attribute.of('"no-builtins"')] * has_library_name(function)
    comdat = function.comdat
    named = map(module.symbol, function.entity.mentioned_globals if comdat else ())
    private = (each.name for each in named if each and each.is_internal and each.comdat == comdat)
    return Ties(obstacles, attributes, comdat, frozenset(private))


def comdat_of_clone(function: Function, module: Module) -> str | None:
    named = (name for each in function.instructions for name in each.named_globals)
    return ties(module, function).comdat_for(named) if function.comdat else None


def require_clone_in_reach(function: Function, caller: Function, module: Module) -> None:
    """A clone that joins a comdat may be dropped with it, so only other members may call it."""
    comdat = comdat_of_clone(function, module)
    if comdat and caller.comdat != comdat and module.comdat_selection(comdat) != "nodeduplicate":
        reason = f"{function.name} uses what is private to the comdat {comdat}"
        refuse(function, f"{reason}, which {caller.name} is not in")


def is_guaranteed_tail_call(call: CallBase) -> bool:
    """Whether the program may count on it to take no stack."""
    return call.is_musttail or (call.is_tail and call.convention in _TAIL_CONVENTIONS)


def _of_header(function: Function, module: Module) -> Iterator[Tie]:
    name, attributes = function.name, module.expand(function.attributes)
    if refusal := refusal_of(require_fixed_body, function, module):
        yield Tie(Act.COPY, refusal.place, refusal.reason)
    if "naked" in attributes:
        reason = f"{name} is naked, so assembly code reads its parameters and keeps its frame"
        yield Tie(Act.COPY | Act.WRAP, function, reason)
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
