"""A program together with all that it starts, so that they can be ended as one."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from enum import Enum, auto
from typing import Any

if sys.platform == "win32":
    from irls.support import windows
else:
    from irls.support.cleanup import killed_if_we_die
    from irls.support.janitor import kill_family


class Role(Enum):
    #: It gets a session of its own, by which its descendants are found.
    TOOL = auto()
    #: It ends when its input closes, which spares a quick check the start of a janitor. Its group
    #: stays in our session, where the system ends it with us even if it has been stopped.
    WORKER = auto()
    #: It stays in our group, since it needs the terminal.
    FOREGROUND = auto()


class Family:
    """It ends with this process at the latest, even if that is killed."""

    def __init__(self, command: Sequence[str], role: Role, **options: Any) -> None:
        """`options` are for `subprocess.Popen`. Raises OSError."""
        self._role = role
        self._resources = ExitStack()
        self.is_killed = False
        if sys.platform == "win32":
            options["creationflags"] = windows.CREATE_SUSPENDED
        elif role is not Role.FOREGROUND:
            options |= {"process_group": 0} if role is Role.WORKER else {"start_new_session": True}
        self.leader: subprocess.Popen[bytes] = subprocess.Popen(command, **options)
        if sys.platform == "win32":
            self._job = windows.Job(self.leader.pid)
            self._resources.callback(self._job.close)
        elif role is not Role.WORKER:
            self._resources.enter_context(killed_if_we_die(self.leader.pid))

    def wait(self) -> int:
        """The leader's exit status, or minus the signal that ended it."""
        if sys.platform == "win32":
            return windows.as_on_posix(self.leader.wait())
        else:  # noqa: RET505 (mypy skips the other system's code only in a branch)
            return self.leader.wait()

    def kill(self) -> None:
        """From any thread. It also ends the descendants of a leader that has ended."""
        was_killed, self.is_killed = self.is_killed, True
        if sys.platform == "win32":
            self._job.kill()
        elif not was_killed and self._role is not Role.WORKER:  # A worker has its own janitor.
            kill_family(self.leader.pid)
        self.leader.kill()

    def release(self) -> None:
        """Stop watching over it."""
        self._resources.close()
