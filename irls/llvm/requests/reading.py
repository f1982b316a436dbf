"""The requests of a verifier: to verify text, to read bitcode, and to say which LLVM this is."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from irls.llvm.verdict import LLVMError, Verdict, read_complaints, read_parse_error
from irls.support.serving import when_idle

if TYPE_CHECKING:
    from irls.llvm.library import Library

VERSION_FLAG = '"Debug Info Version"'

_ANTICIPATED_SIZE = 1 << 28


class Verify(NamedTuple):
    """Replies with the verdict. If debug info may be to blame, the verdict without it follows."""

    text: str

    def serve(self, llvm: "Library") -> Iterator[Verdict]:
        is_known, llvm.accepted = llvm.accepted == self.text, None
        whole = Verdict() if is_known else _verdict(llvm, self.text, keep_debug_info=True)
        yield whole
        if may_blame_debug_info(whole, self.text):
            yield from VerifyWithoutDebugInfo(self.text).serve(llvm)


class VerifyWithoutDebugInfo(NamedTuple):
    text: str

    def serve(self, llvm: "Library") -> Iterator[Verdict]:
        # Without its version flag LLVM drops the debug info.
        text = self.text.replace(VERSION_FLAG, VERSION_FLAG.upper())
        yield _verdict(llvm, text, keep_debug_info=False)


class Anticipate(NamedTuple):
    """Starts on a file, in case the next request is to verify that very text."""

    path: str

    def serve(self, llvm: "Library") -> Iterator[None]:
        with suppress(OSError, UnicodeDecodeError), open(self.path, "rb") as file:
            is_bitcode = file.peek(2).startswith(b"BC")
            if not is_bitcode and os.fstat(file.fileno()).st_size <= _ANTICIPATED_SIZE:
                text = file.read().decode()
                _verify(llvm, text, keep_debug_info=True)
                llvm.accepted = text
        yield None


class Disassemble(NamedTuple):
    bitcode: bytes

    def serve(self, llvm: "Library") -> Iterator[str]:
        with llvm.context() as context, llvm.parse_bitcode(self.bitcode, context) as module:
            yield str(module)


class Version(NamedTuple):
    def serve(self, llvm: "Library") -> Iterator[str]:
        yield ".".join(map(str, llvm.binding.llvm_version_info))


def may_blame_debug_info(verdict: Verdict, text: str) -> bool:
    return not (verdict.accepts or verdict.parse_error) and bool(re.search("!DI|dbg", text))


def _verify(llvm: "Library", text: str, keep_debug_info: bool) -> None:
    with llvm.errors():
        module = llvm.parse(text, llvm.binding.create_context(), keep_debug_info)
        when_idle(module.close)  # Freeing is slow, and a check often ends with a small question.
        module.verify()


def _verdict(llvm: "Library", text: str, keep_debug_info: bool) -> Verdict:
    try:
        _verify(llvm, text, keep_debug_info)
    except LLVMError as error:
        output = str(error)
        if output.startswith(("LLVM IR parsing error", "<string>:")):
            return Verdict(parse_error=read_parse_error(output))
        return Verdict(errors=read_complaints(output))
    return Verdict()
