"""What LLVM knows of the C library's functions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from irls.llvm.library import Library


class InferAttributes(NamedTuple):
    """Print a module after `inferattrs`, which llvmlite offers only as part of a pipeline."""

    text: str

    def serve(self, llvm: "Library") -> Iterator[str]:
        with llvm.context() as context, llvm.parse(self.text, context) as module:
            tuning = llvm.binding.create_pipeline_tuning_options(1)
            builder = llvm.binding.create_pass_builder(llvm.target_machine(module.triple), tuning)
            builder.getModulePassManager().run(module, builder)
            yield str(module)
