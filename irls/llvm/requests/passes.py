"""Running LLVM's passes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from irls.llvm.library import Library

#: A level of optimization, or llvmlite's name for a pass.
Step = int | str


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
