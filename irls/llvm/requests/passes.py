"""Running LLVM's passes."""

import os
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from irls.llvm.library import Library

#: A level of optimization, or llvmlite's name for a pass.
Step = int | str
#: With these, LLVM writes the module to standard error after each pass that has changed it.
TRACING = "-print-changed=quiet", "-print-module-scope"


class Optimized(NamedTuple):
    """Both texts are as LLVM prints them."""

    before: str
    after: str


class RunPasses(NamedTuple):
    """Raises LLVMError if the text is not valid."""

    text: str
    steps: tuple[Step, ...]

    def serve(self, llvm: "Library") -> Iterator[Optimized]:
        with (
            llvm.context() as context,
            llvm.parse(self.text, context, keep_debug_info=False) as module,
        ):
            module.verify()
            before = str(module)
            for step in self.steps:
                _run(llvm, step, module)
            yield Optimized(before, str(module))


class TracePasses(NamedTuple):
    """What LLVM writes under `TRACING`. The options stick, so it needs a worker of its own."""

    passes: RunPasses

    def serve(self, llvm: "Library") -> Iterator[tuple[Optimized, str]]:
        for option in TRACING:
            llvm.binding.set_option("irls", option)
        with TemporaryFile() as dumps:
            errors = os.dup(2)
            os.dup2(dumps.fileno(), 2)
            try:
                (texts,) = self.passes.serve(llvm)
            finally:
                os.dup2(errors, 2)
                os.close(errors)
            dumps.seek(0)
            yield texts, dumps.read().decode(errors="replace")


def _run(llvm: "Library", step: Step, module: Any) -> None:
    if isinstance(step, int):
        builder = _pass_builder(llvm, module.triple, step)
        manager = builder.getModulePassManager()
    else:
        builder = _pass_builder(llvm, module.triple, 2)
        manager = llvm.binding.create_new_module_pass_manager()
        getattr(manager, f"add_{step}_pass")()
    manager.run(module, builder)


def _pass_builder(llvm: "Library", triple: str, level: int) -> Any:
    """Set up as `opt` does it: with no target's cost model unless the module names one."""
    tuning = llvm.binding.create_pipeline_tuning_options(level)
    tuning.loop_vectorization = tuning.slp_vectorization = level > 1
    return llvm.binding.create_pass_builder(llvm.target_machine(triple), tuning)
