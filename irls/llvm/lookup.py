"""Looks things up in the embedded LLVM's tables of targets and intrinsics.

The answers depend only on the question, so they do not come from the user's choice of verifier.
"""

from collections.abc import Sequence

from irls.llvm.requests.intrinsics import DescribeIntrinsics, Intrinsic
from irls.llvm.requests.targets import DataLayoutOf
from irls.llvm.worker import shared_worker, time_limit
from irls.support.worker import CrashError


def data_layout(triple: str) -> str | None:
    """See `DataLayoutOf`. Raises NoAnswerError."""
    try:
        return shared_worker().ask(DataLayoutOf(triple), seconds=time_limit(0))
    except CrashError:  # LLVM aborts on a target with an object format that it cannot have.
        return None


def describe_intrinsics(declarations: Sequence[str]) -> list[Intrinsic | None]:
    """See `DescribeIntrinsics`. One that LLVM crashes on gets None. Raises NoAnswerError."""
    found: list[Intrinsic | None] = []
    while len(found) < len(declarations):
        request = DescribeIntrinsics(tuple(declarations[len(found) :]))
        try:
            with shared_worker().stream(request, seconds=time_limit(0)) as replies:
                for intrinsic in replies:
                    found.append(intrinsic)
        except CrashError:
            found.append(None)
    return found[: len(declarations)]
