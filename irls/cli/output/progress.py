"""A progress bar on standard error, if that is a terminal and the work takes a while."""

import sys
from typing import Self

from irls.cli.status import tell

_PATIENCE = 1.0  # Seconds before it appears.


class Progress:
    def __init__(self, title: str, unit: str, total: int | None = None) -> None:
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=title, total=total, unit=unit, delay=_PATIENCE, leave=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self.clear()
            self._bar.close()

    def reach(self, count: int) -> None:
        if self._bar is not None:
            self._bar.update(min(count, self._bar.total or count) - self._bar.n)

    def clear(self) -> None:
        """Make room for a line of output."""
        if self._bar is not None and self._is_due:
            self._bar.clear()

    def tell(self, line: str) -> None:
        """Print a line above the bar."""
        self.clear()
        tell(line)
        if self._bar is not None and self._is_due:
            self._bar.refresh()

    @property
    def _is_due(self) -> bool:
        return self._bar is not None and self._bar.format_dict["elapsed"] >= _PATIENCE
