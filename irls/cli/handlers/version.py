"""`irls --version`."""

from irls import __version__
from irls.cli.commands import Invocation
from irls.cli.status import Status
from irls.llvm.verifier import Verifier
from irls.support.process import NoAnswerError


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    print(f"irls {__version__}")
    try:
        print(f"LLVM {verifier.version() if verifier else 'not used'}")
    except NoAnswerError as death:
        print(f"LLVM {death}")
    return Status.OK
