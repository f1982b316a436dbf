"""The LLVM that is installed on this machine. Finding it runs nothing."""

import os
import re
import shutil
from pathlib import Path

EMBEDDED_VERSION = 22


def opt_on_path() -> str | None:
    """The name of the newest."""
    return next((each.name for each in opts_on_path()), None)


def opts_on_path() -> list[Path]:
    """Each `opt` and `opt-N`, the newest first."""
    found = (
        path
        for folder in os.get_exec_path()
        for path in Path(folder).absolute().glob("opt*")
        if re.fullmatch(r"opt(-\d+)?(\.exe)?", path.name) and shutil.which(path)
    )
    return sorted(found, key=_version_by_name, reverse=True)


def _version_by_name(path: Path) -> int:
    """An `opt` without a number is only as new as what it links to."""
    number = re.search(r"(?:opt|llvm)[-@](\d+)", f"{path.name} {path.resolve()}")
    return int(number[1]) if number else EMBEDDED_VERSION
