"""Running a module on the embedded LLVM's JIT, in a process that is the program's own."""

import ctypes
import ctypes.util
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from irls.support.process import python_command, run_attached
from irls.support.scratch import scratch_folder

#: A module may define this, to be run in place of `@main`. It writes its result to its parameter.
ENTRY = "irls.entry"
_LIBRARIES = ("m", "gcc_s", "stdc++", "atomic")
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
        (folder / "module").write_text(text, "utf-8", "replace")
        statement = "from irls.llvm.native import host; host()"
        status = run_attached(python_command(statement, str(folder), str(result_size), *arguments))
        obstacle, result = folder / "obstacle", folder / "result"
        return NativeRun(
            status,
            obstacle.read_text() if obstacle.exists() else None,
            result.read_bytes() if result.exists() else None,
        )


def host() -> NoReturn:
    from irls.llvm.library import Library

    _, name, result_size, *arguments = sys.argv
    folder, libc = Path(name), ctypes.CDLL(None)
    text = (folder / "module").read_text("utf-8")
    # It stays if LLVM dies, which is how that is told from a crash of the program.
    obstacle = folder / "obstacle"
    obstacle.write_text("LLVM cannot compile it for this machine")
    try:
        engine = _compile(Library(), text, libc)
    except LookupError as missing:
        obstacle.write_text(str(missing))
        os._exit(1)
    except RuntimeError:
        os._exit(1)
    obstacle.unlink()
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    at_exit = ctypes.CFUNCTYPE(None)(engine.run_static_destructors)
    libc.__cxa_atexit(at_exit, None, None)
    engine.run_static_constructors()
    status = 0
    if entry := engine.get_function_address(ENTRY):
        result = ctypes.create_string_buffer(int(result_size))
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(entry)(result)
        (folder / "result").write_bytes(result.raw)
    else:
        argv = (ctypes.c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments))
        signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        environment = ctypes.c_void_p.in_dll(libc, "environ")
        status = signature(engine.get_function_address("main"))(len(arguments), argv, environment)
        status = 0 if re.search(r"\bvoid\s+@main\b", text) else status
    libc.exit(status)
    raise AssertionError


def _compile(llvm: Any, text: str, libc: Any) -> Any:
    """Raises LookupError with a message for the user."""
    binding = llvm.binding
    for path in filter(None, map(ctypes.util.find_library, _LIBRARIES)):
        binding.load_library_permanently(path)
    if "@pthread_create" not in text and "_M_start_thread" not in text:
        text = _THREAD_LOCAL.sub(r"\1", text)
        text = text.replace("@llvm.threadlocal.address", "@llvm.strip.invariant.group")
    module, host = llvm.parse(text, binding.create_context(), False), binding.get_process_triple()
    if module.triple.partition("-")[0] not in ("", "unknown", host.partition("-")[0]):
        raise LookupError(f"it is for {module.triple}, and this machine is {host}")
    module.triple = host
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    engine = binding.create_mcjit_compiler(module, llvm.target_machine(host))
    # A static linker supplies these two. The handler's argument does no harm.
    engine.atexit = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(
        lambda handler: libc.__cxa_atexit(ctypes.c_void_p(handler), None, None)
    )
    for name in ("atexit", "__dso_handle"):
        binding.add_symbol(name, ctypes.cast(engine.atexit, ctypes.c_void_p).value)
    for symbol in (*module.functions, *module.global_variables):
        name = symbol.name
        is_needed = symbol.is_declaration and symbol.linkage != binding.Linkage.external_weak
        is_used = text.count(name) > 1 and not name.startswith("llvm.")
        if is_needed and is_used and not binding.address_of_symbol(name):
            raise LookupError(f"nothing defines @{name}")
    engine.finalize_object()
    return engine
