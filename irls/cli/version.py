"""`irls --version`."""

from irls import __version__
from irls.cli.commands import Invocation
from irls.cli.status import Status
from irls.verify.llvm.judge import Judge
from irls.verify.llvm.process import LLVMDiedError


def run(invocation: Invocation, judge: Judge | None) -> Status:
    print(f"irls {__version__}")
    try:
        print(f"LLVM {judge.version() if judge else 'not used'}")
    except LLVMDiedError as death:
        print(f"LLVM {death}")
    return Status.OK
