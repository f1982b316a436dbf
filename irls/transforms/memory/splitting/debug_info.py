"""A debugger can still show a global that was split, if each piece says which fragment it is."""

from irls.ir.module import Module
from irls.ir.symbol import Variable

_MAX_TYPEDEFS = 50


def fragment(variable: Variable, start: int, size: int, module: Module) -> str | None:
    """The node for the `!dbg` of the piece that holds these bytes, if they can be described."""
    attachment = variable.attachments.get("!dbg")
    fields = _fields(attachment.value if attachment else None, module)
    if "".join(fields.get("expr", "").split()) != "!DIExpression()" or "var" not in fields:
        return None
    whole = _bits(_fields(fields["var"], module).get("type"), module)
    if whole is None or not size or 8 * (start + size) > whole:
        return None
    part = f"DW_OP_LLVM_fragment, {8 * start}, {8 * size}" if 8 * size < whole else ""
    return f"!DIGlobalVariableExpression(var: {fields['var']}, expr: !DIExpression({part}))"


def _bits(type_: str | None, module: Module) -> int | None:
    for _ in range(_MAX_TYPEDEFS):
        fields = _fields(type_, module)
        if "size" in fields:
            return int(fields["size"]) if fields["size"].isdecimal() else None
        type_ = fields.get("baseType")
    return None


def _fields(name: str | None, module: Module) -> dict[str, str]:
    node = module.metadata(name) if name else None
    return node.fields if node else {}
