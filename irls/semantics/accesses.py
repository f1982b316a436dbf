"""When an access to memory is undefined behaviour, and when a read gives poison.

The interpreter, the prover and the lints each have their own model of memory. Each describes an
access by the facts below, and these rules draw the conclusions. A fact is a `bool` for a run or a
lint, and a symbolic `Truth` for a proof, so the rules combine facts only with `&`, `|` and `^`.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

from irls.ir.attributes import Attributes
from irls.ir.effects import Access
from irls.ir.instructions import Instruction
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module


class _Logical(Protocol):
    def __and__(self, other: Any, /) -> Self: ...
    def __or__(self, other: Any, /) -> Self: ...
    def __xor__(self, other: Any, /) -> Self: ...


Fact = TypeVar("Fact", bound=_Logical)


class Violation(Enum):
    """A reason why an access is undefined. The value completes "this load ..."."""

    NO_OBJECT = "goes through a pointer to no object"
    DEAD_OBJECT = "uses a dead object"
    OUT_OF_BOUNDS = "is out of bounds"
    CONSTANT_WRITE = "writes a constant"
    MISALIGNED = "is misaligned"


class Location(NamedTuple, Generic[Fact]):
    """The facts about the bytes that an access touches. The pointer is neither undef nor poison."""

    #: Whether the pointer has the provenance of some object.
    has_object: Fact
    is_alive: Fact
    #: Whether the object is an alloca of a function that has not returned.
    is_on_stack: Fact
    is_in_bounds: Fact
    is_constant: Fact
    is_aligned: Fact


def violations(access: Access, at: Location[Fact]) -> Iterator[tuple[Violation, Fact]]:
    """Yield each way in which an access may be undefined, with the condition that it is.

    The first that holds is the one to report.
    """
    yield Violation.NO_OBJECT, at.has_object ^ True
    # A read of an alloca outside its lifetime gives poison, so that loads can be hoisted.
    is_usable = at.is_alive | at.is_on_stack if access is Access.READ else at.is_alive
    yield Violation.DEAD_OBJECT, is_usable ^ True
    yield Violation.OUT_OF_BOUNDS, at.is_in_bounds ^ True
    if Access.WRITE in access:
        yield Violation.CONSTANT_WRITE, at.is_constant
    yield Violation.MISALIGNED, at.is_aligned ^ True


def allowed_through(parameter: Attributes) -> Access:
    """What `readonly`, `writeonly` or `readnone` allows through pointers based on a parameter."""
    allowed = Access.NONE if "readnone" in parameter else Access.ANY
    if "readonly" in parameter:
        allowed &= Access.READ
    if "writeonly" in parameter:
        allowed &= Access.WRITE
    return allowed


def is_forbidden(access: Access, allowed: Access) -> bool:
    """Whether an access is undefined where an attribute such as `memory(...)` allows `allowed`.

    The function's own allocas and all constants are exempt from `memory(...)`.
    """
    return access not in allowed and not reads_poison(access, allowed)


def reads_poison(access: Access, allowed: Access) -> bool:
    """Whether a read gives poison for each byte that the function has not written first."""
    return access is Access.READ and allowed is Access.WRITE


def breaks_noalias(one: Access, other: Access, overlap: Fact, only_one_is_based: Fact) -> Fact:
    """Whether two accesses during one call break the `noalias` of one of its parameters.

    `only_one_is_based` says that exactly one of the two addresses is based on that parameter.
    """
    return overlap & only_one_is_based & (Access.WRITE in one | other)


class Scopes(NamedTuple):
    """An instruction's `!alias.scope` and `!noalias` lists."""

    own: frozenset[MetadataNode]
    excluded: frozenset[MetadataNode]

    @classmethod
    def of(cls, instruction: Instruction, module: Module) -> "Scopes":
        attached = instruction.attachments
        return cls(*(scopes_in(module.node(attached.get(e))) for e in ("!alias.scope", "!noalias")))

    def separating(self, other: "Scopes") -> Iterator[frozenset[MetadataNode]]:
        """Yield each set of scopes by which the two instructions claim not to alias.

        The claim holds only within one instance of those scopes. A new instance starts with each
        call of the function, and with each `llvm.experimental.noalias.scope.decl` of the scope.
        """
        for first, second in ((self, other), (other, self)):
            for domain in {_domain(each) for each in first.own}:
                scopes = frozenset(each for each in first.own if _domain(each) is domain)
                if scopes <= second.excluded:
                    yield scopes


def scopes_in(listed: MetadataNode | None) -> frozenset[MetadataNode]:
    elements = listed.elements if listed else ()
    return frozenset(each for each in elements if isinstance(each, MetadataNode))


def is_from_versioning(scope: MetadataNode) -> bool:
    """Whether a scope stands for the run-time checks before a loop, as the vectorizer's scopes do.

    LLVM declares no such scope, yet it holds only for one execution of the loop that was checked.
    """
    domain = _domain(scope)
    return isinstance(domain, MetadataNode) and "LVerDomain" in domain.elements


def _domain(scope: MetadataNode) -> object:
    return scope.elements[1] if len(scope.elements) > 1 else None
