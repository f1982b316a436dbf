"""Programs that lit starts for us. They report in the folder that `RECORDS` names."""

import os
import sys
from pathlib import Path
from typing import NoReturn

RECORDS = "IRLS_LIT_RECORDS"
#: Names the file in which a stand-in says what it cannot do.
BEYOND = "beyond"


def give_up(reason: str) -> NoReturn:
    """An exit status would not do, since `not` turns a failure into a pass."""
    if folder := os.environ.get(RECORDS):
        Path(folder, BEYOND).write_text(reason, "utf-8", errors="replace")
    sys.exit(reason)
