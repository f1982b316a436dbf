"""What LLVM knows of a target."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from irls.llvm.library import Library


class DataLayoutOf(NamedTuple):
    """The layout that `opt` gives a module with this triple, or None for an unknown target.

    `opt` also has a layout for a few targets that the embedded LLVM is built without, like m68k.
    """

    triple: str

    def serve(self, llvm: "Library") -> Iterator[str | None]:
        # llvmlite would stop at a NUL, and cannot encode a stray byte.
        is_plain = self.triple.isprintable()
        machine = llvm.target_machine(self.triple, code_model="default") if is_plain else None
        yield None if machine is None else str(machine.target_data)
