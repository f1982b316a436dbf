"""A debugger can still show a global that was split, if each piece says which fragment it is."""

from irls.ir.constants import Metadata
from irls.ir.debug_info import DIExpression, DIGlobalVariable, DIGlobalVariableExpression, DIType
from irls.ir.symbol import Variable
from irls.rewrite.rewriter import Rewriter


def add_fragment(variable: Variable, start: int, size: int, rewriter: Rewriter) -> Metadata | None:
    """The `!dbg` of the piece that holds these bytes, if they can be described."""
    match rewriter.module.node(variable.attachments.get("!dbg")):
        case DIGlobalVariableExpression(
            variable=DIGlobalVariable(type=DIType(bits=int(whole))) as described,
            expression=DIExpression(is_empty=True),
        ) if size and 8 * (start + size) <= whole:
            part = f"DW_OP_LLVM_fragment, {8 * start}, {8 * size}" if 8 * size < whole else ""
            fields = f"var: {described.reference}, expr: !DIExpression({part})"
            return rewriter.add_metadata_text(f"!DIGlobalVariableExpression({fields})")
    return None
