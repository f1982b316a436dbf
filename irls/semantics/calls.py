"""When a call is undefined behaviour, apart from what its callee's instructions do."""

from collections.abc import Iterator
from enum import Flag, IntEnum, auto
from typing import NamedTuple

from irls.ir.attributes import ABI_ATTRIBUTES, Attribute, Attributes
from irls.ir.instructions import CallBase
from irls.ir.types import TypeTable


class Ending(IntEnum):
    """How a call ends."""

    RETURNS = 0
    #: It exits the program, traps or runs for ever.
    HALTS = 1
    UNWINDS = 2


#: The function attribute that makes each ending undefined.
FORBIDDING = {Ending.RETURNS: "noreturn", Ending.HALTS: "willreturn", Ending.UNWINDS: "nounwind"}


def forbids_callers_frame(call: CallBase) -> bool:
    """Whether the callee may not access the caller's allocas and `byval` parameters.

    An argument that the call itself passes `byval` is exempt, since it is copied first.
    """
    return call.is_tail or call.is_musttail


def abi_mismatches(passed: Attributes, taken: Attributes, types: TypeTable) -> Iterator[str]:
    """Name each ABI attribute on which an argument and its parameter disagree."""
    return (name for name in ABI_ATTRIBUTES if not _agree(passed.get(name), taken.get(name), types))


def byval_differs(passed: Attributes, taken: Attributes, types: TypeTable) -> bool:
    """Whether a call and its callee disagree on `byval`, on its type or on its stated alignment."""
    alignments = {passed.integer("align"), taken.integer("align")} - {None}
    is_unequal = "byval" in passed and len(alignments) > 1
    return is_unequal or not _agree(passed.get("byval"), taken.get("byval"), types)


def _agree(one: Attribute | None, other: Attribute | None, types: TypeTable) -> bool:
    if one is None or other is None:
        return one is other
    if one.type is None or other.type is None:
        return True
    return types.same(types.resolve(one.type), types.resolve(other.type))


class Captured(Flag):
    """The components of a pointer that may outlive a call."""

    NONE = 0
    IS_NULL = auto()
    OTHER_BITS = auto()
    READING = auto()
    WRITING = auto()
    ADDRESS = IS_NULL | OTHER_BITS
    PROVENANCE = READING | WRITING
    ALL = ADDRESS | PROVENANCE


_COMPONENTS = {
    "address": Captured.ADDRESS,
    "address_is_null": Captured.IS_NULL,
    "provenance": Captured.PROVENANCE,
    "read_provenance": Captured.READING,
}


class Captures(NamedTuple):
    """What `captures(...)` lets a callee keep of a pointer argument.

    A pointer is captured by being in the result, or in memory that outlives the call. A store that
    is overwritten before the call ends captures nothing.
    """

    in_result: Captured = Captured.ALL
    elsewhere: Captured = Captured.ALL

    @classmethod
    def of(cls, parameter: Attributes) -> "Captures":
        if "nocapture" in parameter:
            return cls(Captured.NONE, Captured.NONE)
        if "captures" not in parameter:
            return cls()
        general, has_result, result = "".join(parameter["captures"].words).partition("ret:")
        return cls(_components(result if has_result else general), _components(general))


def _components(listed: str) -> Captured:
    found = Captured.NONE
    for word in listed.split(","):
        found |= _COMPONENTS.get(word, Captured.NONE)
    return found
