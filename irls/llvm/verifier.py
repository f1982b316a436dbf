"""The two ways to ask LLVM about a text: the embedded one, and an `llvm-as` program."""

import os
import re
import shutil
from collections import Counter
from typing import TYPE_CHECKING, Protocol

from irls.llvm.requests.printing import Reprint
from irls.llvm.requests.reading import (
    Anticipate,
    Disassemble,
    Verify,
    VerifyWithoutDebugInfo,
    Version,
    may_blame_debug_info,
)
from irls.llvm.verdict import Complaint, LLVMError, Verdict, read_complaints, read_parse_error
from irls.llvm.worker import has_embedded_llvm, shared_worker, start_worker, time_limit
from irls.support.process import Finished, LateError, NoAnswerError, describe_death, run
from irls.support.worker import Worker

if TYPE_CHECKING:
    from irls.llvm.library import Library


class Verifier(Protocol):
    def verify(self, text: str) -> Verdict: ...

    def disassemble(self, bitcode: bytes) -> str:
        """Raises LLVMError or NoAnswerError."""
        ...

    def version(self) -> str: ...

    def close(self) -> None: ...


class EmbeddedLLVM:
    def __init__(self, is_shared: bool = False) -> None:
        """A program's main verifier should share its process with `lookup`, to save a start."""
        self._own = None if is_shared else start_worker()
        if is_shared:
            shared_worker()

    @property
    def _worker(self) -> "Worker[Library]":
        """The shared one is looked up each time, since another verifier may have closed it."""
        return self._own or shared_worker()

    def anticipate(self, path: str) -> None:
        """Have LLVM start on a file, in case the next text to verify is what it holds."""
        self._worker.post(Anticipate(path))

    def verify(self, text: str) -> Verdict:
        try:
            return self._verify(text)
        except LateError as late:
            return Verdict(failure=str(late), is_late=True)

    def _verify(self, text: str) -> Verdict:
        whole, *others = self._verdicts(Verify(text))
        if not others and not may_blame_debug_info(whole, text):
            return whole
        (rest,) = others or self._verdicts(VerifyWithoutDebugInfo(text))
        if rest.failure and not whole.failure:
            return whole
        if whole.failure and rest.accepts:
            return Verdict(warnings=[Complaint(f"LLVM {whole.failure} on the debug info", [])])
        # What is gone without the debug info was about that.
        remaining = Counter(complaint.message for complaint in rest.errors)
        warnings = []
        for complaint in whole.errors:
            remaining[complaint.message] -= 1
            if remaining[complaint.message] < 0:
                warnings.append(complaint)
        return Verdict(rest.parse_error, rest.errors, warnings, rest.failure)

    def _verdicts(self, request: Verify | VerifyWithoutDebugInfo) -> list[Verdict]:
        """If LLVM dies, those that it gave before, or else a failure."""
        verdicts: list[Verdict] = []
        try:
            with self._worker.stream(request, seconds=time_limit(len(request.text))) as replies:
                for verdict in replies:
                    verdicts.append(verdict)
        except LateError:
            raise
        except NoAnswerError as death:
            return verdicts or [Verdict(failure=str(death))]
        return verdicts

    def disassemble(self, bitcode: bytes) -> str:
        return self._worker.ask(Disassemble(bitcode), seconds=time_limit(5 * len(bitcode)))

    def reprint(self, text: str) -> str:
        """Raises NoAnswerError or LLVMError."""
        return self._worker.ask(Reprint(text), seconds=time_limit(len(text)))

    def version(self) -> str:
        return f"{self._worker.ask(Version(), seconds=time_limit(0))} (embedded)"

    def close(self) -> None:
        self._own = self._worker  # So that a late request does not start another.
        self._own.close()


class ExternalLLVM:
    def __init__(self, assembler: str) -> None:
        self._assembler = assembler

    def verify(self, text: str) -> Verdict:
        try:
            result = self._run([self._assembler, "-disable-output", "-"], text.encode())
        except NoAnswerError as death:
            return Verdict(failure=str(death), is_late=isinstance(death, LateError))
        output = result.errors
        if result.status == 0:
            before, found, _ = output.partition("warning: ignoring invalid debug info")
            return Verdict(warnings=read_complaints(before) if found else [])
        if match := re.search("does not verify as correct!\n", output):
            return Verdict(errors=read_complaints(output[match.end() :]))
        # With a debug info flag, it verifies while it parses and then aborts.
        before, found, _ = output.partition("LLVM ERROR: Broken module found")
        if found:
            return Verdict(errors=read_complaints(before))
        if result.status == 1 and "error: " in output:
            return Verdict(parse_error=read_parse_error(output))
        return Verdict(failure=describe_death(result.status, output))

    def disassemble(self, bitcode: bytes) -> str:
        folder, name = os.path.split(self._assembler)
        program = os.path.join(folder, name.replace("llvm-as", "llvm-dis"))
        result = self._run([program, "-o", "-", "-"], bitcode)
        if result.status:
            raise LLVMError(result.errors)
        return result.output.decode(errors="surrogateescape")

    def version(self) -> str:
        output = self._run([self._assembler, "--version"], b"").output.decode(errors="replace")
        match = re.search(r"LLVM version (\S+)", output)
        return f"{match[1] if match else 'of unknown version'} ({self._assembler})"

    def close(self) -> None:
        pass

    @staticmethod
    def _run(command: list[str], data: bytes) -> Finished:
        return run(command, data, seconds=time_limit(len(data)))


class MissingLLVM:
    """Stands in where llvmlite has no wheel and there is no `llvm-as` either."""

    _REASON = "is not installed (neither llvmlite nor an llvm-as on the PATH)"

    def verify(self, text: str) -> Verdict:
        return Verdict(failure=self._REASON)

    def disassemble(self, bitcode: bytes) -> str:
        raise NoAnswerError(self._REASON)

    def version(self) -> str:
        return "not installed"

    def close(self) -> None:
        pass


def assembler_on_path() -> ExternalLLVM | None:
    """The newest `llvm-as` by its name; Debian's plain one can be far older than `llvm-as-22`."""
    names = [*(f"llvm-as-{major}" for major in range(30, 14, -1)), "llvm-as"]
    path = next(filter(None, map(shutil.which, names)), None)
    return ExternalLLVM(path) if path else None


def open_verifier(assembler: str | None = None, is_shared: bool = False) -> Verifier:
    """Raises FileNotFoundError if `assembler` is given and is not a program."""
    if assembler:
        if (path := shutil.which(assembler)) is None:
            raise FileNotFoundError(f"{assembler}: no such program")
        return ExternalLLVM(path)
    if has_embedded_llvm():
        return EmbeddedLLVM(is_shared)
    return assembler_on_path() or MissingLLVM()
