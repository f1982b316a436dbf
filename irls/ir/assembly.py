"""Assembly code: the constraints of a call, and the symbols that the code may name."""

import re

from irls.ir.constants import InlineAsm
from irls.support.patterns import regex

_NAME = r'(?:[^\W\d]|[.$])(?:[\w.$]|\$\{[^}]*\})*|"[^"\n]*"'
_MENTION = regex(_NAME)
_DEFINITION = regex(
    rf"(?:^|[;:]|\*/)\s*(?:({_NAME})\s*(?::|==)|\.(?:equiv|eqv|l?comm|macro|symver)\s+({_NAME}))",
    re.MULTILINE,
)
#: It may be repeated, for the last one counts.
_ASSIGNMENT = regex(rf"\.(?:set|equ|weakref)\s+({_NAME})|({_NAME})\s*=")
#: What targets put before a symbol's name, and AT&T syntax before an immediate.
_DECORATION = regex(r"\$*(?:\.L|[Ll])?_?")
#: The constraints that a register or memory cannot meet.
_IMMEDIATE = regex(r"[insEFI-PeZ|]+|\^Ws")
#: The number of an operand that is printed as a bare constant, whatever its constraint allows.
_AS_CONSTANT = regex(r"\$\{(\d+):[cnP]\}")
#: The stack, frame and link registers of x86 and ARM.
_FRAME_REGISTER = regex(r"(?<![\w.$])(?:[re][bs]p|sp|fp|lr|x29|x30)\b", re.IGNORECASE)


def takes_argument(constraint: str) -> bool:
    """Inputs and indirect outputs do. Other outputs, labels and clobbers do not."""
    return is_indirect(constraint) or not constraint.startswith(("=", "!", "~"))


def is_indirect(constraint: str) -> bool:
    return constraint.startswith(("*", "=*"))


def argument_constraints(assembly: InlineAsm) -> list[str]:
    return list(filter(takes_argument, assembly.constraints))


def immediate_arguments(assembly: InlineAsm) -> list[bool]:
    """For each argument, whether the code assembles only if it is a constant."""
    printed = set(map(int, _AS_CONSTANT.findall(assembly.code)))
    return [
        bool(_IMMEDIATE.fullmatch(each)) or (number in printed and not is_indirect(each))
        for number, each in enumerate(assembly.constraints)
        if takes_argument(each)
    ]


def frame_register(assembly: InlineAsm) -> str | None:
    """One through which the code may reach its function's frame, and that it does not clobber."""
    named = (each.lower() for each in _FRAME_REGISTER.findall(assembly.code))
    return next((each for each in named if f"~{{{each}}}" not in assembly.constraints), None)


def names_in(code: str) -> set[str]:
    """Each name that the code may mean a global by."""
    return {name for word in _MENTION.findall(code) for name in _spellings(word)}


def labels_in(code: str) -> list[str]:
    """The symbols that a second copy of the code would define a second time."""
    pieces = (piece for line in code.split("\n") for piece in (line, line.partition(":")[2]))
    found = (one or other for piece in pieces for one, other in _DEFINITION.findall(piece))
    return [name for name in found if "${:uid}" not in name and not name.startswith("${")]


def names_defined_in(code: str) -> set[str]:
    assigned = (one or other for one, other in _ASSIGNMENT.findall(code))
    return {name for word in (*labels_in(code), *assigned) for name in _spellings(word)}


def _spellings(word: str) -> set[str]:
    word = word.strip('"').replace("${:private}", "")
    words = {word, word.replace("$$", "$"), *word.split("$")}
    bare = {word[n:] for word in words for n in range(_decoration(word) + 1)}
    return {*bare, *(f"\1{each}" for each in bare)} - {"", "\1"}  # LLVM prints `\01x` as `x`.


def _decoration(word: str) -> int:
    match = _DECORATION.match(word)
    return match.end() if match else 0
