"""Why there is nothing to show. Each message is for the user."""


class ExploreError(Exception):
    pass


class RequestError(ExploreError):
    """The request was at fault, whatever the module holds."""


class NeedsOptError(RequestError):
    """The embedded LLVM lacks a pass."""

    def __init__(self, reason: str, offer: str | None) -> None:
        advice = f"The PATH has one: --opt {offer}" if offer else "Name an opt with --opt"
        super().__init__(f"{reason} {advice}")
        self.reason = reason
        #: An `opt` on the PATH.
        self.offer = offer


class UnreadableError(ExploreError):
    """LLVM found fault with the text, which our own diagnostics can say better."""


class CrashError(ExploreError):
    """LLVM crashed or hung."""

    def __init__(self, message: str, test: str | None = None) -> None:
        super().__init__(message)
        #: The input of the pass that was running, with a RUN line for that pass.
        self.test = test
