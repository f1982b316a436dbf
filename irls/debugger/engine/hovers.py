"""What a hover means: the name under the pointer, and the call that its value belongs to."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.debugger.engine.variables import LookError
from irls.execute.frames import Frame
from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.tokens import split_tokens


class Hovered(NamedTuple):
    expression: str
    #: The word may have been something else, so the answer must name what it is the value of.
    is_ambiguous: bool = False


def with_sigil(word: str, nearby: str, module: Module) -> Hovered:
    """Many editors drop the `%` or `@` of a name. `nearby` is the text that the word is from."""
    tokens = set(split_tokens(nearby))
    names = [each for each in (f"%{word}", f"@{word}") if each in tokens]
    is_literal = word.isdigit() or word in ("true", "false", "null")
    if names:
        return Hovered(names[0], len(names) > 1 or (is_literal and word in tokens))
    if not is_literal and module.symbol(f"@{word}"):
        return Hovered(f"@{word}")
    return Hovered(word)


def names_a_local(expression: str) -> bool:
    return any(each[0] == "%" and each != "%" for each in split_tokens(expression))


def frame_running(function: Function | None, stack: Sequence[Frame], selected: int) -> Frame:
    """The call of `function` that is nearest to the selected frame, looking at callers first."""
    if function is None:
        raise LookError("this line is not part of a function of the running program")
    for frame in (*stack[selected:], *reversed(stack[:selected])):
        if frame.function.name == function.name:
            return frame
    raise LookError(f"{function.name} is not on the call stack, so it has no values now")
