"""What `launch` asks for."""

import os
from functools import partial
from typing import NamedTuple, Protocol

from irls.debugger import paths
from irls.debugger.source_file import Conventions, SourceFile
from irls.debugger.wire import Json, RequestError, field
from irls.execute.session import Request
from irls.execute.written_call import CallError
from irls.ide.running import has_main, request_for
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.syntax.text import to_bytes
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_MOST_ERRORS = 20


class Files(Protocol):
    """The command line lends these, so that a file and a report are what they are to `--run`."""

    verifier: Verifier | None

    def read(self, path: str) -> tuple[Module, bool]:
        """With whether the file is bitcode. Raises RequestError."""
        ...

    def report(self, diagnostic: Diagnostic, path: str, module: Module) -> str: ...


class InvalidProgramError(RequestError):
    def __init__(self, message: str, report: str) -> None:
        super().__init__(message)
        self.report = report


class Program(NamedTuple):
    file: SourceFile
    verifier: Verifier | None
    request: Request
    input: bytes
    stops_on_entry: bool
    is_debugged: bool

    @property
    def module(self) -> Module:
        return self.file.module


def load(arguments: Json, files: Files, conventions: Conventions) -> Program:
    given = field(arguments, "program", str, "")
    if not given:
        raise RequestError("`program` must name the .ll file to run")
    words = field(arguments, "args", list, [])
    if not all(isinstance(each, str) for each in words):
        raise RequestError("`args` must be a list of strings")
    call = field(arguments, "call", str, "").strip() or None
    if (steps := field(arguments, "maxSteps", int, 0)) < 0:
        raise RequestError("`maxSteps` must be positive")
    input_ = to_bytes(field(arguments, "input", str, ""))
    stops, is_plain = (field(arguments, each, bool, False) for each in ("stopOnEntry", "noDebug"))

    file = _open(given, arguments, files, conventions)
    path, module = file.path, file.module
    if errors := [each for each in diagnose(module, files.verifier, lints=False) if each.is_error]:
        line = module.source.position_of(errors[0].place).line + 1
        raise InvalidProgramError(
            f"Only a file with no errors can be run. {path}:{line}: {errors[0].message}",
            "".join(files.report(each, path, module) for each in errors[:_MOST_ERRORS]),
        )
    if not call and not has_main(module):
        raise RequestError(
            f"{path} defines no @main. Click Debug above a function,"
            ' or name one in the launch configuration: "call": "@f(1)"'
        )
    try:
        request = request_for(module, [paths.path_of(given), *words], call, steps or None)
    except CallError as error:
        raise RequestError(f"Cannot call `{call}`: {error}") from None
    return Program(file, files.verifier, request, input_, stops, not is_plain)


def _open(given: str, arguments: Json, files: Files, conventions: Conventions) -> SourceFile:
    text = None if arguments.get("text") is None else field(arguments, "text", str)
    if text is not None and paths.has_scheme(paths.path_of(given)):
        path = given  # An editor's buffer that is no file, such as `untitled:Untitled-1`.
    else:
        path = paths.absolute(given, field(arguments, "cwd", str, ""))
    return SourceFile(given, path, conventions, partial(_read, files), text)


def _read(files: Files, path: str) -> tuple[Module, bool]:
    if not os.path.isfile(path):  # A pipe might be the one that carries the protocol.
        problem = "this is not a file" if os.path.exists(path) else "no such file"
        raise RequestError(f"{path}: {problem}")
    return files.read(path)
