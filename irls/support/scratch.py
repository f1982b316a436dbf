"""Temporary folders, and what to say when the disk that holds them is full."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from irls.support.cleanup import removed_if_we_die

if TYPE_CHECKING:
    from pathlib import Path

_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class NoRoomError(OSError):
    """The message is for the user."""

    def __init__(self, cause: OSError) -> None:
        where = f" in {tempfile.tempdir}" if tempfile.tempdir else ""
        super().__init__(
            f"cannot write temporary files{where}: {cause.strerror}. "
            "Free some space, or set TMPDIR to another folder"
        )


@contextmanager
def temporary_space() -> Iterator[None]:
    """For code that writes temporary files. Raises NoRoomError if they do not fit."""
    try:
        yield
    except OSError as error:
        # `tempfile` has no folder until it has found one that it can write to.
        if error.errno in _FULL or (error.errno == errno.ENOENT and tempfile.tempdir is None):
            raise NoRoomError(error) from None
        raise


def require_room() -> None:
    """For after a program has failed, which on a full disk it cannot even tell us."""
    with temporary_space(), tempfile.TemporaryFile(buffering=0) as probe:
        for _ in range(2):  # A write that fits only in part raises nothing.
            probe.write(bytes(1 << 14))


@contextmanager
def scratch_folder() -> Iterator["Path"]:
    """It goes when the block ends, or when this process does. Raises NoRoomError."""
    from pathlib import Path  # It is slow to import, and a plain check needs no folder.

    with temporary_space():
        folder = tempfile.TemporaryDirectory(prefix="irls-", ignore_cleanup_errors=True)
        with removed_if_we_die(folder.name), folder:
            yield Path(os.path.realpath(folder.name))
