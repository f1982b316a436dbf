"""FileCheck, for a machine without LLVM's. It gives the real one's verdict, or none at all."""


class UnsupportedError(Exception):
    """Only LLVM's FileCheck can judge this. The message names what it is."""


class MalformedError(Exception):
    """LLVM's FileCheck would reject the checks, without looking at the input."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
