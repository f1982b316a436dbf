"""`opt`, for the passes in `irls.llvm.passes`. It writes only text."""

from typing import Any

from irls.llvm.library import Library
from irls.llvm.passes import PASSES, Step, names_in
from irls.llvm.programs.common import Program

OPTIONS = {"passes": "passes", "p": "passes", "data-layout": "layout"}
SWITCHES = {"S": "is_text", "disable-output": "is_silent", "verify-each": "verifies"} | {
    f"O{level}": "level" for level in (1, 2, 3)
}


def main() -> None:
    optimize(Program("opt", OPTIONS, SWITCHES))


def optimize(program: Program) -> None:
    given = program.given
    names = [name for name in names_in(given.passes or given.level or "") if name]
    for name in names:
        if name not in PASSES:
            program.fail(f"unknown pass name '{name}'")
    module = program.read(given.layout)
    for name in names:
        _run(program.llvm, PASSES[name].step, module)
    text = str(module)
    if 'source_filename = "<string>"' in text[:200]:
        text = text.replace("<string>", module.name, 1)
    program.finish("" if given.is_silent else text)


def _run(llvm: Library, step: Step, module: Any) -> None:
    """Set up as `opt` does it: with no target's cost model unless the module names one."""
    level = step if isinstance(step, int) else 2
    tuning = llvm.binding.create_pipeline_tuning_options(level)
    tuning.loop_vectorization = tuning.slp_vectorization = level > 1
    builder = llvm.binding.create_pass_builder(llvm.target_machine(module.triple), tuning)
    if isinstance(step, int):
        manager = builder.getModulePassManager()
    else:
        manager = llvm.binding.create_new_module_pass_manager()
        getattr(manager, f"add_{step}_pass")()
    manager.run(module, builder)
