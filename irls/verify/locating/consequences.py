"""Tells what LLVM says of the file from what it says only because of a stub."""

from irls.ir.module import Module
from irls.support.patterns import regex
from irls.syntax.names import NAME, canonical, is_numbered
from irls.syntax.outline import Place
from irls.verify.locating.copy import Copy

_NAMES = regex(rf"[@%!$]{NAME}")


def follows_from_stub(place: Place, copy: Copy, module: Module) -> bool:
    if not copy.has_stubs:
        return False
    line = module.source.line_text(module.source.position_of(place).line)
    return "uselistorder" in line or _names_any(line, copy.replaced, module)


def _names_any(text: str, replaced: set[str], module: Module) -> bool:
    """Whether the text names one of these, or a type or a tuple that holds one."""
    seen: set[str] = set()
    pending = [text] if replaced else []
    while pending:
        names = set(map(canonical, _NAMES.findall(pending.pop()))) - seen
        if names & replaced:
            return True
        seen |= names
        for name in names:
            is_type = name[0] == "%"
            is_node = name[0] == "!" and is_numbered(name)
            definition = module.definition(name) if is_type or is_node else None
            if definition and (is_type or definition.tree.child("tuple")):
                pending.append(definition.text)
    return False
