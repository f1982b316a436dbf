"""Assembly code: the constraints of a call, and the symbols that the code may name."""

import re

from irls.ir.constants import InlineAsm

_WORD = re.compile(r"[A-Za-z_][\w.]*", re.ASCII)


def takes_argument(constraint: str) -> bool:
    """Inputs and indirect outputs do. Other outputs, labels and clobbers do not."""
    return is_indirect(constraint) or not constraint.startswith(("=", "!", "~"))


def is_indirect(constraint: str) -> bool:
    return constraint.startswith(("*", "=*"))


def argument_constraints(assembly: InlineAsm) -> list[str]:
    return list(filter(takes_argument, assembly.constraints))


def words_in(code: str) -> set[str]:
    """What may be a symbol's name, with and without Mach-O's `_`."""
    words = _WORD.findall(code)
    return {*words, *(word.removeprefix("_") for word in words)}
