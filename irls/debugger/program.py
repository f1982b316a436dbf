"""What `launch` asks for."""

import os
from typing import NamedTuple, Protocol

from irls.debugger.wire import Json, RequestError, field
from irls.execute.calls import CallError
from irls.execute.session import Request
from irls.ide.running import has_main, request_for
from irls.ir.module import Module
from irls.llvm.judge import Judge
from irls.syntax.outline import Place
from irls.syntax.text import to_bytes
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_MOST_ERRORS = 20


class Files(Protocol):
    """The command line lends these, so that a file and a report are what they are to `--run`."""

    judge: Judge | None

    def read(self, path: str) -> tuple[Module, bool]:
        """With whether the file is bitcode. Raises RequestError."""
        ...

    def report(self, diagnostic: Diagnostic, path: str, module: Module) -> str: ...


class InvalidProgramError(RequestError):
    def __init__(self, message: str, report: str) -> None:
        super().__init__(message)
        self.report = report


class Origin(NamedTuple):
    """What the client calls the first line and the first column."""

    line: int = 1
    column: int = 1


class Program(NamedTuple):
    path: str
    module: Module
    judge: Judge | None
    is_bitcode: bool
    request: Request
    input: bytes
    stops_on_entry: bool
    is_debugged: bool
    origin: Origin

    @property
    def source(self) -> Json:
        """The text of bitcode is in no file, so the client asks us for it."""
        name = os.path.basename(self.path)
        if self.is_bitcode:
            return {"name": f"{name}.ll", "sourceReference": 1}
        return {"name": name, "path": self.path}

    def is_source(self, path: str | None) -> bool:
        """None stands for the text that we serve."""
        if path is None or self.is_bitcode:
            return path is None and self.is_bitcode
        try:
            return path == self.path or os.path.samefile(path, self.path)
        except (OSError, ValueError):
            return False

    def locate(self, place: Place) -> Json:
        line, column = self.module.source.position_of(place)
        line, column = line + self.origin.line, column + self.origin.column
        return {"source": self.source, "line": line, "column": column}


def load(arguments: Json, files: Files, origin: Origin) -> Program:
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

    path, module, is_bitcode = _read(given, arguments, files)
    if errors := [each for each in diagnose(module, files.judge, lints=False) if each.is_error]:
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
        request = request_for(module, [given, *words], call, steps or None)
    except CallError as error:
        raise RequestError(f"Cannot call `{call}`: {error}") from None
    return Program(
        path, module, files.judge, is_bitcode, request, input_, stops, not is_plain, origin
    )


def _read(given: str, arguments: Json, files: Files) -> tuple[str, Module, bool]:
    if arguments.get("text") is not None:
        return given, Module.of(field(arguments, "text", str).removeprefix("\ufeff")), False
    path = os.path.abspath(os.path.join(field(arguments, "cwd", str, ""), given))
    if not os.path.isfile(path):  # A pipe might be the one that carries the protocol.
        problem = "this is not a file" if os.path.exists(path) else "no such file"
        raise RequestError(f"{path}: {problem}")
    return path, *files.read(path)
