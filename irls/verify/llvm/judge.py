"""The two ways to ask LLVM about a text: the embedded one, and an `llvm-as` program."""

import importlib.util
import os
import re
import shutil
import subprocess
from collections import Counter
from typing import Protocol

from irls.verify.llvm.process import (
    LLVMDiedError,
    LLVMError,
    LLVMLateError,
    Worker,
    describe_death,
    time_limit,
)
from irls.verify.llvm.verdict import Complaint, Verdict, read_complaints, read_parse_error

VERSION_FLAG = '"Debug Info Version"'


class Judge(Protocol):
    def judge(self, text: str) -> Verdict: ...

    def disassemble(self, bitcode: bytes) -> str:
        """Raises LLVMError or LLVMDiedError."""
        ...

    def version(self) -> str: ...

    def close(self) -> None: ...


class EmbeddedLLVM:
    def __init__(self) -> None:
        self.worker = Worker()

    def judge(self, text: str) -> Verdict:
        try:
            return self._judge(text)
        except LLVMLateError as late:
            return Verdict(failure=str(late))

    def _judge(self, text: str) -> Verdict:
        whole = self._verify(text, keep_debug_info=True)
        if whole.accepts or whole.parse_error or not re.search("!DI|dbg", text):
            return whole
        # Without its version flag LLVM drops the debug info. What is then gone was about that.
        rest = self._verify(text.replace(VERSION_FLAG, VERSION_FLAG.upper()), keep_debug_info=False)
        if rest.failure and not whole.failure:
            return whole
        if whole.failure and rest.accepts:
            return Verdict(warnings=[Complaint(f"LLVM {whole.failure} on the debug info", [])])
        remaining = Counter(complaint.message for complaint in rest.errors)
        warnings = []
        for complaint in whole.errors:
            remaining[complaint.message] -= 1
            if remaining[complaint.message] < 0:
                warnings.append(complaint)
        return Verdict(rest.parse_error, rest.errors, warnings, rest.failure)

    def _verify(self, text: str, keep_debug_info: bool) -> Verdict:
        try:
            self.worker.request("verify", text, keep_debug_info, seconds=time_limit(len(text)))
        except LLVMLateError:
            raise
        except LLVMDiedError as death:
            return Verdict(failure=str(death))
        except LLVMError as error:
            output = str(error)
            if output.startswith(("LLVM IR parsing error", "<string>:")):
                return Verdict(parse_error=read_parse_error(output))
            return Verdict(errors=read_complaints(output))
        return Verdict()

    def disassemble(self, bitcode: bytes) -> str:
        return str(
            self.worker.request("disassemble", bitcode, seconds=time_limit(5 * len(bitcode)))
        )

    def version(self) -> str:
        return f"{self.worker.request('version', seconds=time_limit(0))} (embedded)"

    def close(self) -> None:
        self.worker.close()


class ExternalLLVM:
    def __init__(self, assembler: str) -> None:
        self._assembler = assembler

    def judge(self, text: str) -> Verdict:
        try:
            result = self._run([self._assembler, "-disable-output", "-"], text.encode())
        except LLVMDiedError as death:
            return Verdict(failure=str(death))
        output = result.stderr.decode(errors="replace")
        if result.returncode == 0:
            before, found, _ = output.partition("warning: ignoring invalid debug info")
            return Verdict(warnings=read_complaints(before) if found else [])
        if match := re.search("does not verify as correct!\n", output):
            return Verdict(errors=read_complaints(output[match.end() :]))
        # With a debug info flag, it verifies while it parses and then aborts.
        before, found, _ = output.partition("LLVM ERROR: Broken module found")
        if found:
            return Verdict(errors=read_complaints(before))
        if result.returncode == 1 and "error: " in output:
            return Verdict(parse_error=read_parse_error(output))
        return Verdict(failure=describe_death(result.returncode, output))

    def disassemble(self, bitcode: bytes) -> str:
        folder, name = os.path.split(self._assembler)
        program = os.path.join(folder, name.replace("llvm-as", "llvm-dis"))
        result = self._run([program, "-o", "-", "-"], bitcode)
        if result.returncode:
            raise LLVMError(result.stderr.decode(errors="replace"))
        return result.stdout.decode(errors="surrogateescape")

    def version(self) -> str:
        output = self._run([self._assembler, "--version"], b"").stdout.decode(errors="replace")
        match = re.search(r"LLVM version (\S+)", output)
        return f"{match[1] if match else 'of unknown version'} ({self._assembler})"

    def close(self) -> None:
        pass

    @staticmethod
    def _run(command: list[str], data: bytes) -> "subprocess.CompletedProcess[bytes]":
        seconds = time_limit(len(data))
        try:
            return subprocess.run(command, input=data, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise LLVMLateError(seconds) from None
        except OSError as error:
            raise LLVMDiedError(f"could not be run ({command[0]}: {error.strerror})") from None


class MissingLLVM:
    """Stands in where llvmlite has no wheel and there is no `llvm-as` either."""

    _REASON = "is not installed (neither llvmlite nor an llvm-as on the PATH)"

    def judge(self, text: str) -> Verdict:
        return Verdict(failure=self._REASON)

    def disassemble(self, bitcode: bytes) -> str:
        raise LLVMDiedError(self._REASON)

    def version(self) -> str:
        return "not installed"

    def close(self) -> None:
        pass


def assembler_on_path() -> ExternalLLVM | None:
    """The newest `llvm-as` by its name; Debian's plain one can be far older than `llvm-as-22`."""
    names = [*(f"llvm-as-{major}" for major in range(30, 14, -1)), "llvm-as"]
    path = next(filter(None, map(shutil.which, names)), None)
    return ExternalLLVM(path) if path else None


def open_judge(assembler: str | None = None) -> Judge:
    """Raises FileNotFoundError if `assembler` is given and is not a program."""
    if assembler:
        if (path := shutil.which(assembler)) is None:
            raise FileNotFoundError(f"{assembler}: no such program")
        return ExternalLLVM(path)
    if importlib.util.find_spec("llvmlite"):
        return EmbeddedLLVM()
    return assembler_on_path() or MissingLLVM()
