"""Regular expressions that are compiled when first used.

Compiling all of a module's as it loads would be a quarter of the time that a small check takes.
"""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """It keeps what it gives, so later uses cost no more than those of the real thing."""
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Only its methods work: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Lazy(pattern, flags))
