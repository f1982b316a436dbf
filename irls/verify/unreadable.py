"""Input that is not worth reading line by line. It gets one message that names the cause."""

import re

from irls.ir.module import Module
from irls.syntax.limits import MAX_SIZE, TOO_DEEP, too_deep
from irls.syntax.outline import Kind
from irls.verify.diagnostic import Diagnostic, error

TOO_LARGE = f"the file is larger than {MAX_SIZE >> 20} MB, which is irls's limit"

_BANNER = r"\*\*\* IR Dump [^\r\n]*\*\*\*"
_OTHER_LANGUAGES = {
    r"\A(?:\x7fELF|\udccf\udcfa\udced\udcfe|MZ\udc90|!<arch>)": "this is machine code, not LLVM IR",
    r'^[ \t]*(?:(?:func|llvm)\.func\b|"builtin\.module"|module(?: @\S+)?(?: attributes)? \{)': (
        "this looks like MLIR, not LLVM IR: `mlir-translate --mlir-to-llvmir` converts it"
    ),
    r"^[ \t]*(?:#[ \t]*(?:include|pragma|ifndef)\b"
    r"|(?:static |unsigned )*(?:int|void|char|long|bool)[ *]+\w+[ \t]*\()": (
        "this looks like C or C++, not LLVM IR: `clang -S -emit-llvm` compiles it"
    ),
    r"^[ \t]*\.(?:text|globl|section)\b": (
        "this looks like machine assembly, not LLVM IR: add `-emit-llvm` to `clang -S`"
    ),
}


def past_a_limit(module: Module) -> Diagnostic | None:
    if len(module.source) > MAX_SIZE:
        return error(module.source.place_at(0), "limit", TOO_LARGE)
    place = next(filter(None, map(too_deep, module.entities)), None)
    return error(place, "limit", TOO_DEEP) if place else None


def not_a_module(module: Module) -> Diagnostic | None:
    """For a text that LLVM has rejected: what it is instead, if we can tell."""
    source = module.source
    text = source.text
    if "*** IR Dump" in text:
        banners = list(re.finditer(rf"^[ \t]*(;?)[ \t#]*{_BANNER}", text, re.MULTILINE))
        if bare := next((each for each in banners if not each[1]), None):
            message = "this banner of a pass dump is not IR: delete it, or start it with ';'"
            return error(source.place_at(*bare.span()), "not-ir", message)
        names = [entity.name for entity in module.entities if entity.kind is Kind.DEFINE]
        if len(banners) > 1 and len(set(names)) < len(names):
            message = f"this file holds {len(banners)} pass dumps, and a module is one of them"
            return error(source.place_at(*banners[1].span()), "not-ir", message)
    if any(not function.statement.fault for function in module.functions):
        return None
    for pattern, message in _OTHER_LANGUAGES.items():
        if match := re.search(pattern, text, re.MULTILINE):
            return error(source.place_at(*match.span()), "not-ir", message)
    return None
