"""The `memory(...)` attribute and its forerunners, as a value."""

from collections.abc import Container, Sequence
from enum import Flag, auto
from typing import NamedTuple


class Access(Flag):
    NONE = 0
    READ = auto()
    WRITE = auto()
    ANY = READ | WRITE


class Effects(NamedTuple):
    """Accesses by kind of location."""

    arguments: Access = Access.ANY
    inaccessible: Access = Access.ANY
    other: Access = Access.ANY

    @classmethod
    def everywhere(cls, access: Access) -> "Effects":
        return cls(access, access, access)

    @property
    def overall(self) -> Access:
        return self.arguments | self.inaccessible | self.other

    def within(self, bound: "Effects") -> "Effects":
        return Effects(*(mine & theirs for mine, theirs in zip(self, bound, strict=True)))


_ACCESSES = {"none": Access.NONE, "read": Access.READ, "write": Access.WRITE}
_BEFORE_LLVM_16 = {
    "readnone": Effects.everywhere(Access.NONE),
    "readonly": Effects.everywhere(Access.READ),
    "writeonly": Effects.everywhere(Access.WRITE),
    "argmemonly": Effects(Access.ANY, Access.NONE, Access.NONE),
    "inaccessiblememonly": Effects(Access.NONE, Access.ANY, Access.NONE),
    "inaccessiblemem_or_argmemonly": Effects(Access.ANY, Access.ANY, Access.NONE),
}


def named_accesses(memory: Sequence[str]) -> dict[str, Access]:
    """What the tokens of a `memory(...)` allow in each place. The empty name is for all others."""
    entries = [entry.rpartition(":") for entry in "".join(memory).split(",")]
    return {"": Access.NONE} | {place: _ACCESSES.get(e, Access.ANY) for place, _, e in entries}


def read_effects(names: Container[str], memory: Sequence[str] | None) -> Effects:
    """From the names of a function's attributes, and the tokens in its `memory(...)`."""
    effects = Effects()
    for name, bound in _BEFORE_LLVM_16.items():
        if name in names:
            effects = effects.within(bound)
    if memory is None:
        return effects
    named = named_accesses(memory)
    other = named.pop("")
    arguments, inaccessible = named.pop("argmem", other), named.pop("inaccessiblemem", other)
    for access in named.values():  # `errnomem`, and whatever a later LLVM splits off.
        other |= access
    return effects.within(Effects(arguments, inaccessible, other))
