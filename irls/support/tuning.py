"""Settings of the Python interpreter, for a process that is all ours."""

import gc
import sys
import threading


def tune_interpreter(recursion_limit: int) -> None:
    sys.setrecursionlimit(recursion_limit)
    threading.stack_size(64 << 20)
    # A thread that computes must not keep the others waiting.
    sys.setswitchinterval(0.0002)
    # Parsing makes many objects that live long, and each collection would walk them again.
    gc.freeze()
    gc.set_threshold(50_000, 5, 5)


def collect_seldom() -> None:
    """For a command that soon ends. Walking what it has parsed would take a tenth of its time."""
    gc.set_threshold(50_000, 100, 5)


def return_large_blocks() -> None:
    """For a long life. glibc would keep a freed copy of the file in the heap of each thread."""
    import ctypes

    mmap_threshold = -3
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(mmap_threshold, 1 << 20)


def crash_quietly() -> None:
    """For a process that bad input may crash: it leaves no core file, and opens no dialog."""
    if sys.platform == "win32":
        from irls.support.windows import show_no_crash_dialog

        show_no_crash_dialog()
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
