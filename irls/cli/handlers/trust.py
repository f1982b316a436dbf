"""`irls --trust`."""

import os

from irls.cli.commands import Invocation
from irls.cli.status import Status, UsageError, tell
from irls.settings.trust import trust


def run(invocation: Invocation) -> Status:
    folder = invocation.operand
    if not os.path.isdir(folder) or {"\n", "\r"} & set(os.path.realpath(folder)):
        raise UsageError(f"--trust {folder}: no such folder")
    listing = trust(folder)
    tell(f"{os.path.realpath(folder)} is trusted. To undo that, take its line out of {listing}.")
    return Status.OK
