"""A module as LLVM prints it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from irls.llvm.library import Library


class Reprint(NamedTuple):
    """Raises LLVMError if the text is not valid."""

    text: str

    def serve(self, llvm: "Library") -> Iterator[str]:
        with (
            llvm.context() as context,
            llvm.parse(self.text, context, keep_debug_info=False) as module,
        ):
            module.verify()
            yield str(module)
