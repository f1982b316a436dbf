"""`irls --version`."""

from irls import __version__
from irls.cli.commands import Invocation
from irls.cli.status import Status
from irls.llvm.judge import Judge
from irls.support.process import NoAnswerError


def run(invocation: Invocation, judge: Judge | None) -> Status:
    print(f"irls {__version__}")
    try:
        print(f"LLVM {judge.version() if judge else 'not used'}")
    except NoAnswerError as death:
        print(f"LLVM {death}")
    return Status.OK
