"""The embedded LLVM as `opt` and `llc`, with the common options of those programs.

LLVM's options last as long as its process does, and it reports on standard error. So each of these
runs once, in a process of its own, and callers treat it like the real one.
"""

from irls.support.process import python_command


def command_for(program: str) -> list[str]:
    return python_command(f"from irls.llvm.programs.{program} import main; main()")
