"""The LLVM that is installed on this machine. Finding it runs nothing."""

import os
import re
import shutil
from pathlib import Path

EMBEDDED_VERSION = 22


def opt_on_path() -> str | None:
    """The newest by its name. An `opt` without a number is only as new as what it links to."""
    found = (
        path
        for folder in os.get_exec_path()
        for path in Path(folder).glob("opt*")
        if re.fullmatch(r"opt(-\d+)?(\.exe)?", path.name) and shutil.which(path)
    )

    def version(path: Path) -> int:
        number = re.search(r"(?:opt|llvm)[-@](\d+)", f"{path.name} {path.resolve()}")
        return int(number[1]) if number else EMBEDDED_VERSION

    newest = max(found, key=version, default=None)
    return newest.name if newest else None
