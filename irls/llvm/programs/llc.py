"""`llc`, as far as it writes assembly."""

from irls.llvm.programs.common import Program

_OPTIONS = {"mcpu": "cpu", "mattr": "features", "relocation-model": "relocation"}


def main() -> None:
    program = Program("llc", _OPTIONS, {})
    given, binding = program.given, program.llvm.binding
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    triple = given.triple = given.triple or binding.get_default_triple()
    try:
        target = binding.Target.from_triple(triple)
    except RuntimeError:
        program.fail(f"unknown target '{triple}'")
    is_native = given.cpu == "native"
    machine = target.create_target_machine(
        cpu=binding.get_host_cpu_name() if is_native else given.cpu or "",
        features=given.features or (binding.get_host_cpu_features().flatten() if is_native else ""),
        reloc=given.relocation or "default",
        codemodel="default",
    )
    if given.cpu == "help":
        program.finish("")
    machine.set_asm_verbosity(True)
    module = program.read(str(machine.target_data))
    program.finish(machine.emit_assembly(module))
