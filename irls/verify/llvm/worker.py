"""The process that holds LLVM, which can abort, crash or hang on bad input.

It is run as a script and imports nothing from irls. Each request on standard input is the name of
a function here and its arguments; each reply is `(succeeded, result or message)`. Only
`anticipate` gets none.
"""

import marshal
import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

_ANTICIPATED_SIZE = 1 << 28
_IDLE = 0.2  # Seconds.


def send(stream: BinaryIO, message: Any) -> None:
    data = marshal.dumps(message)
    stream.write(len(data).to_bytes(8, "little"))
    stream.write(data)
    stream.flush()


def receive(stream: BinaryIO) -> Any:
    """Raises EOFError when the other side has gone."""
    return marshal.loads(stream.read(int.from_bytes(stream.read(8), "little")))


def _operations(spent: list[Any]) -> dict[str, Callable[..., object]]:
    """An operation leaves a module in `spent` to have it freed after the reply, as that is slow."""
    from llvmlite import binding as llvm

    accepted: list[str] = []

    def parse(text: str, context: Any, keep_debug_info: bool = True) -> Any:
        # Unless this is set, LLVM verifies while it parses, and aborts at the first fault.
        llvm.set_option("irls", f"-disable-auto-upgrade-debug-info={str(keep_debug_info).lower()}")
        return llvm.parse_assembly(text, context)

    def judge(text: str, keep_debug_info: bool) -> None:
        context = llvm.create_context()
        module = parse(text, context, keep_debug_info)
        spent.append(module)
        module.verify()

    def anticipate(path: str) -> None:
        with suppress(OSError, UnicodeDecodeError), open(path, "rb") as file:
            if (
                file.peek(2).startswith(b"BC")
                or os.fstat(file.fileno()).st_size > _ANTICIPATED_SIZE
            ):
                return
            text = file.read().decode()
            with suppress(RuntimeError):
                judge(text, keep_debug_info=True)
                accepted.append(text)

    def verify(text: str, keep_debug_info: bool) -> None:
        if not (accepted and accepted.pop() == text):
            judge(text, keep_debug_info)

    def disassemble(bitcode: bytes) -> str:
        llvm.set_option("irls", "-disable-auto-upgrade-debug-info=true")
        with llvm.create_context() as context, llvm.parse_bitcode(bitcode, context) as module:
            return str(module)

    def pass_builder(triple: str, level: int) -> Any:
        """Set up as `opt` does it: with no target's cost model unless the module names one."""
        llvm.initialize_all_targets()
        try:
            machine = llvm.Target.from_triple(triple).create_target_machine()
        except RuntimeError:
            machine = None
        tuning = llvm.create_pipeline_tuning_options(level)
        tuning.loop_vectorization = tuning.slp_vectorization = level > 1
        return llvm.create_pass_builder(machine, tuning)

    def optimize(text: str, steps: list[int | str]) -> tuple[str, str]:
        """The module as LLVM prints it, before and after. A step is a level, or llvmlite's pass."""
        with llvm.create_context() as context, parse(text, context, False) as module:
            module.verify()
            before = str(module)
            for step in steps:
                if isinstance(step, int):
                    builder = pass_builder(module.triple, step)
                    manager = builder.getModulePassManager()
                else:
                    builder = pass_builder(module.triple, 2)
                    manager = llvm.create_new_module_pass_manager()
                    getattr(manager, f"add_{step}_pass")()
                manager.run(module, builder)
            return before, str(module)

    def version() -> str:
        return ".".join(map(str, llvm.llvm_version_info))

    operations = anticipate, verify, disassemble, optimize, version
    return {operation.__name__: operation for operation in operations}


def _listen(requests: "queue.SimpleQueue[Any]") -> None:
    """Runs beside LLVM, so that even a hung worker ends as soon as its parent does."""
    try:
        with open(0, "rb", closefd=False) as stream:
            while True:
                requests.put(receive(stream))
    finally:
        os._exit(0)


def _free(modules: list[Any]) -> None:
    while modules:
        modules.pop().close()


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that LLVM prints may pass for a reply.
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    spent: list[Any] = []
    operations = _operations(spent)
    while True:
        try:
            # A check often ends with a small question, which need not wait for the freeing.
            name, arguments = requests.get(timeout=_IDLE if spent else None)
        except queue.Empty:
            _free(spent)
            continue
        try:
            reply = True, operations[name](*arguments)
        except RuntimeError as error:
            reply = False, str(error)
        except UnicodeDecodeError as error:  # LLVM's message quotes bytes from the file.
            reply = False, error.object.decode(errors="replace")
        if name != "anticipate":
            send(replies, reply)
        if len(spent) > 1:
            _free(spent)


if __name__ == "__main__":
    main()
