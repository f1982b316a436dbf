"""Recognizes bitcode, and turns it into text for the command line and the editors."""

from irls.llvm.verdict import LLVMError
from irls.llvm.verifier import Verifier
from irls.support.process import NoAnswerError

#: How plain bitcode starts, and how the wrapper that Apple's tools put around it does.
_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


class BitcodeError(Exception):
    """The message is for the user."""


def is_bitcode(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def disassemble(data: bytes, verifier: Verifier | None) -> str:
    """Raises BitcodeError."""
    if verifier is None:
        raise BitcodeError("this is bitcode, which only LLVM can read")
    try:
        return verifier.disassemble(data)
    except NoAnswerError as death:
        raise BitcodeError(f"cannot read this bitcode: LLVM {death}") from None
    except LLVMError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise BitcodeError(f"cannot read this bitcode: {cause}") from None
