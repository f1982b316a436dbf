"""The constraints of a call of inline assembly."""

from irls.ir.operation import Operation


def constraints(call: Operation) -> list[str]:
    """As they are written."""
    text = call.statement.tokens[call.callee.node.last][1:-1]
    return text.split(",") if text else []


def takes_argument(constraint: str) -> bool:
    """Inputs and indirect outputs do. Other outputs, labels and clobbers do not."""
    return is_indirect(constraint) or not constraint.startswith(("=", "!", "~"))


def is_indirect(constraint: str) -> bool:
    return constraint.startswith(("*", "=*"))


def argument_constraints(call: Operation) -> list[str]:
    return list(filter(takes_argument, constraints(call)))
