"""Signature help: the callee's parameters, and which of them the cursor is at."""

from typing import NamedTuple

from irls.ide.completion.context import Context
from irls.ide.wording.demangling import demangled
from irls.ide.wording.glossary import explain_intrinsic
from irls.ide.wording.markdown import code
from irls.ir.intrinsics import common_intrinsics
from irls.ir.module import Module
from irls.syntax.names import canonical
from irls.syntax.text import Span


class Signature(NamedTuple):
    label: str
    #: Their spans in the label.
    parameters: list[Span]
    #: Past the last parameter if the call has too many arguments.
    active: int
    #: Markdown.
    documentation: str | None


def signature_help(context: Context) -> Signature | None:
    if context.opcode not in ("call", "invoke", "callbr") or len(context.open_lists) < 2:
        return None
    arguments = context.open_lists[1]
    callee, bracket = ["", *context.tokens[: arguments[0]]][-2:]
    if bracket != "(" or not callee.startswith("@") or callee == "@":
        return None
    name = canonical(callee)
    if (declared := _declared(name, context.module)) is None:
        return None
    result, parameters = declared
    label = f"{result} {name}("
    spans: list[Span] = []
    for parameter in parameters:
        label += ", " if spans else ""
        spans.append(Span(len(label), len(label) + len(parameter)))
        label += parameter
    active = len(arguments) - 1
    if parameters[-1:] == ["..."]:
        active = min(active, len(parameters) - 1)
    entry, readable = explain_intrinsic(name), demangled(name)
    documentation = entry.markdown if entry else code(readable) if readable else None
    return Signature(f"{label})", spans, active, documentation)


def _declared(name: str, module: Module) -> tuple[str, list[str]] | None:
    function, intrinsic = module.function(name), common_intrinsics().get(name)
    type_ = function.function_type if function else None
    # Our table names an intrinsic's parameters, which its declaration does not.
    if intrinsic and (type_ is None or len(type_.parameters) == len(intrinsic.parameters)):
        return intrinsic.result, list(intrinsic.parameters)
    if function is None or type_ is None:
        return None
    written = [" ".join(each.place.text.split()) for each in function.parameters]
    return str(type_.result), [*written, *(["..."] if type_.vararg else [])]
