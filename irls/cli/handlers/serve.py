"""`irls --stdio`."""

from typing import NoReturn

from irls.cli.commands import Invocation
from irls.cli.status import UsageError
from irls.server.main import serve


def run(invocation: Invocation) -> NoReturn:
    try:
        serve(invocation.given)
    except FileNotFoundError as error:
        raise UsageError(f"--llvm {error}") from None
