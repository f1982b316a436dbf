"""Cleans up after a process that is killed, since no handler of its own can run after SIGKILL.

The janitor is a small process that reads a pipe from us. We tell it of each program and temporary
folder that we make, and again when we have dealt with one. The pipe closes when we end, however we
end, and the janitor then removes what is still on its list.

It runs as a script, and imports nothing of irls so that it starts at once.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

PROCESS, FOLDER = b"P", b"F"
ADD, REMOVE = b"+", b"-"
END = b"\0"


def kill_family(leader: int) -> None:
    """Kill a process, with those that it has started, directly or not."""
    if sys.platform == "win32":
        raise NotImplementedError("a job object does this on Windows")
    # A stopped process starts no others, so the search comes to an end.
    family: set[int] = set()
    while found := _family_of(leader) - family:
        family |= found
        for member in found:
            with suppress(OSError):
                os.kill(member, signal.SIGSTOP)
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for member in family | {leader}:
        with suppress(OSError):
            os.kill(member, signal.SIGKILL)


def _family_of(leader: int) -> set[int]:
    """Its descendants and its session. A group is not enough: `timeout`, for one, leaves it.

    Only Linux lists processes in /proc. Elsewhere this finds nothing.
    """
    family, children = [], dict[int, list[int]]()
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as status:
            _, parent, _, session, *_ = status.read().rpartition(b")")[2].split()
            children.setdefault(int(parent), []).append(int(name))
            if leader in (int(name), int(session)):
                family.append(int(name))
    for member in family:
        family += children.pop(member, ())
    return set(family)


def _serve() -> None:
    duties: set[bytes] = set()
    unread = b""
    while data := os.read(0, 1 << 16):
        *messages, unread = (unread + data).split(END)
        for message in messages:
            (duties.add if message[:1] == ADD else duties.discard)(message[1:])
    for duty in duties:
        if duty[:1] == PROCESS:
            kill_family(int(duty[1:]))
    for duty in duties:
        if duty[:1] == FOLDER:
            _remove(os.fsdecode(duty[1:]))


def _remove(folder: str) -> None:
    """A process that is being killed may still write there, or on Windows hold a file open."""
    for _ in range(20):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
        time.sleep(0.1)


if __name__ == "__main__":
    _serve()
