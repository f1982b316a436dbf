"""Running a module on the embedded LLVM's JIT, in a process that is the program's own."""

import ctypes
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from irls.llvm.host_runtime import Runtime, WindowsRuntime
from irls.support.process import python_command, run_attached
from irls.support.scratch import scratch_folder

#: A module may define this, to be run in place of `@main`. It writes its result to its parameter.
ENTRY = "irls.entry"
# The JIT has no thread-local storage. With one thread, a plain global does the same.
_THREAD_LOCAL = re.compile(
    r'^([ \t]*@(?:"[^"]*"|[^"=]*)\s*=[^"]*?)\bthread_local(?:\(\w+\))?', re.M
)


class NativeRun(NamedTuple):
    #: Minus the signal, if one ended it.
    status: int
    #: Why it could not start.
    obstacle: str | None
    result: bytes | None


def run_natively(text: str, arguments: Sequence[str], result_size: int = 0) -> NativeRun:
    with scratch_folder() as folder:
        (folder / "module").write_bytes(text.encode(errors="replace"))
        statement = "from irls.llvm.native import host; host()"
        status = run_attached(python_command(statement, str(folder), str(result_size), *arguments))
        obstacle, result = folder / "obstacle", folder / "result"
        return NativeRun(
            status,
            obstacle.read_text("utf-8") if obstacle.exists() else None,
            result.read_bytes() if result.exists() else None,
        )


def host() -> NoReturn:
    from irls.llvm.library import Library

    _, name, result_size, *arguments = sys.argv
    folder = Path(name)
    text = (folder / "module").read_bytes().decode()
    runtime = (WindowsRuntime if sys.platform == "win32" else Runtime)(text)
    # It stays if LLVM dies, which is how that is told from a crash of the program.
    obstacle = folder / "obstacle"
    obstacle.write_text("LLVM cannot compile it for this machine")
    try:
        engine = _compile(Library(), text, runtime)
    except LookupError as missing:
        obstacle.write_text(str(missing), "utf-8")
        os._exit(1)
    except RuntimeError:
        os._exit(1)
    obstacle.unlink()

    def program() -> int:
        runtime.at_exit(engine.run_static_destructors)
        engine.run_static_constructors()
        if entry := engine.get_function_address(ENTRY):
            result = ctypes.create_string_buffer(int(result_size))
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(entry)(result)
            (folder / "result").write_bytes(result.raw)
            return 0
        argv = (ctypes.c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments))
        signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        main = signature(engine.get_function_address("main"))
        status: int = main(len(arguments), argv, runtime.environment())
        return 0 if re.search(r"\bvoid\s+@main\b", text) else status

    runtime.run(program)


def _compile(llvm: Any, text: str, runtime: Runtime) -> Any:
    """Raises LookupError with a message for the user."""
    binding = llvm.binding
    if "@pthread_create" not in text and "_M_start_thread" not in text:
        text = _THREAD_LOCAL.sub(r"\1", text)
        text = text.replace("@llvm.threadlocal.address", "@llvm.strip.invariant.group")
    module, host = llvm.parse(text, binding.create_context(), False), binding.get_process_triple()
    if module.triple.partition("-")[0] not in ("", "unknown", host.partition("-")[0]):
        raise LookupError(f"it is for {module.triple}, and this machine is {host}")
    if obstacle := runtime.obstacle(module.triple, text):
        raise LookupError(obstacle)
    module.triple = runtime.triple(host)
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    machine = llvm.target_machine(module.triple)
    if module.triple != host:  # The object format decides how names are mangled.
        module.data_layout = str(machine.target_data)
    engine = binding.create_mcjit_compiler(module, machine)
    declared = [e for e in (*module.functions, *module.global_variables) if e.is_declaration]
    runtime.supply(binding, [symbol.name for symbol in declared])
    for symbol in declared:
        name = symbol.name
        is_needed = symbol.linkage != binding.Linkage.external_weak
        is_used = text.count(name) > 1 and not name.startswith("llvm.")
        if is_needed and is_used and not binding.address_of_symbol(name):
            raise LookupError(f"nothing defines @{name}")
    engine.finalize_object()
    return engine
