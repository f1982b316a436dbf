"""Recognizes the calls of the C library that only print, which LLVM turns into one another."""

from typing import NamedTuple

from irls.analysis.library import library_function
from irls.ir.constants import Bytes, Global
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.ir.types import I32
from irls.ir.values import Value
from irls.prover.simulation.values.origins import has_fixed_contents


class Output(NamedTuple):
    #: A format for `printf`.
    format: bytes
    #: The indices of the arguments that matter: the stream if there is one, and what is formatted.
    arguments: list[int]
    has_stream: bool


def output_of(call: CallBase, module: Module) -> Output | None:
    """The result must be unused, since each function returns something else."""
    name, arguments = library_function(call, module), call.arguments
    if call.uses or call.callee_name != f"@{name}":
        return None
    stream = [0] if name == "fprintf" else []
    match name, len(arguments):
        case "printf" | "fprintf", count if count > len(stream):
            found = _string(arguments[len(stream)], module)
            return _folded(found, [*range(len(stream) + 1, count)], stream, call, module)
        case "puts", 1:
            return _folded(b"%s\n", [0], [], call, module)
        case "fputs", 2:
            return _folded(b"%s", [0], [1], call, module)
        case "putchar", 1:
            return _folded(b"%c", [0], [], call, module)
        case "fputc", 2:
            return _folded(b"%c", [0], [1], call, module)
        case "fwrite", 4:
            text = _string(arguments[0], module)
            if text and {arguments[1].unsigned, arguments[2].unsigned} == {1, len(text)}:
                return _folded(b"%s", [0], [3], call, module)
    return None


def _folded(
    format_: bytes | None, values: list[int], stream: list[int], call: CallBase, module: Module
) -> Output | None:
    """Put a constant string or character in the place of the only conversion."""
    if format_ is None or len(values) != format_.count(b"%") or len(values) > 1:
        return None
    if values:
        value, conversion = call.arguments[values[0]], format_[:2]
        if conversion not in (b"%s", b"%c"):
            return None
        number = value.unsigned if value.type == I32 else None
        code = None if number is None else bytes([number % 256])
        if (text := _string(value, module) if conversion == b"%s" else code) is not None:
            format_, values = text.replace(b"%", b"%%") + format_[2:], []
    return Output(format_, [*stream, *values], bool(stream))


def _string(pointer: Value, module: Module) -> bytes | None:
    variable = module.variable(pointer.name) if isinstance(pointer, Global) else None
    if (
        not variable
        or not has_fixed_contents(variable, module)
        or not isinstance(variable.initializer, Bytes)
    ):
        return None
    text, end, _ = variable.initializer.data.partition(b"\0")
    return text if end else None
