"""Whoever opens an LLVM lends it here, for `implied`. It loads before LLVM starts, so is light."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Intrinsic(NamedTuple):
    """Each attribute is spelt as LLVM prints it: `nounwind`, `align 4`, `memory(argmem: read)`."""

    #: Without its sigil. An old intrinsic is upgraded, which may change its name and parameters.
    name: str
    function: tuple[str, ...]
    result: tuple[str, ...]
    parameters: tuple[tuple[str, ...], ...]


class Authority(Protocol):
    def data_layout(self, triple: str) -> str | None: ...

    def intrinsics(self, declarations: Sequence[str]) -> list[Intrinsic | None]: ...


#: The last is asked.
authorities: list[Authority] = []
