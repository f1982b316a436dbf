"""Where a breakpoint stands, and whether it stops the program."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from irls.debugger.engine.expressions import COMPARISONS, read_condition, read_expression
from irls.debugger.engine.terms import Context, NotYetError, Scope, Term
from irls.debugger.engine.variables import LookError
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.syntax.names import canonical, spell

T = TypeVar("T")

_HITS = re.compile(r"\s*([=!<>]=|[<>%=])?\s*([0-9]{1,18})\s*")


class Wish(NamedTuple):
    """A breakpoint as the user has set it."""

    #: A line that counts from 0, or the name of a function.
    where: int | str
    condition: str = ""
    hits: str = ""
    #: If given, it is printed and the program goes on. Expressions in braces are filled in.
    message: str = ""


class BadOptionError(LookError):
    """A condition, hit count or log message cannot be read."""

    def __init__(self, option: str, text: str, cause: LookError) -> None:
        super().__init__(f"bad {option}: {cause}")
        #: What the user wrote.
        self.text = text


class Breakpoint:
    def __init__(self, number: int, wish: Wish, module: Module, verifier: Verifier | None) -> None:
        """Raises LookError."""
        self.number, self.wish = number, wish
        where = wish.where
        self.instruction = _at_line(where, module) if isinstance(where, int) else _at(where, module)
        scope = Scope(self.instruction.function, module, verifier)
        self._condition = None
        if wish.condition.strip():
            self._condition = _read("condition", wish.condition, read_condition, scope)
        self._is_due = _read("hit count", wish.hits, _hit_test)
        self._pieces = _read("log message", wish.message, _log_pieces, scope)
        self._hits = 0
        #: Why the condition could not be decided at the latest pass, which stopped the program.
        self.failure: str | None = None
        #: Which value the condition first had to wait for.
        self._missing: str | None = None
        self._was_decided = False

    @property
    def never_decided(self) -> str | None:
        """A warning, if the condition lacked a value each time that the program came by."""
        if self._was_decided or not self._missing:
            return None
        return f"The condition `{self.wish.condition}` could never be tested: {self._missing}."

    def stops(self, at: Context, say: Callable[[str], None]) -> bool:
        """A condition that cannot be decided stops the program, so that the user sees why."""
        self.failure = None
        try:
            holds = self._condition is None or self._condition(at)
        except NotYetError as error:  # As in the first round of a loop.
            if not self._missing:
                say(f"The condition `{self.wish.condition}` counts as false while {error}.")
                self._missing = str(error)
            return False
        except LookError as error:
            say(f"The condition `{self.wish.condition}` cannot be decided: {error}")
            self.failure = str(error)
            return True
        self._was_decided = True
        if not holds:
            return False
        self._hits += 1
        if not self._is_due(self._hits):
            return False
        if self.wish.message:
            say("".join(_filled(each, at) for each in self._pieces))
        return not self.wish.message


def _read(option: str, text: str, read: Callable[..., T], *more: Scope) -> T:
    try:
        return read(text, *more)
    except LookError as error:
        raise BadOptionError(option, text, error) from None


def _log_pieces(message: str, scope: Scope) -> list[str | Term]:
    pieces = enumerate(re.split(r"\{([^{}]+)\}", message))
    return [read_expression(piece, scope) if index % 2 else piece for index, piece in pieces]


def _filled(piece: str | Term, at: Context) -> str:
    try:
        if isinstance(piece, str):
            return piece
        item = piece.evaluate(at)
        return at.viewer.guess_note(item) + at.viewer.text(item)
    except LookError as error:
        return f"<{error}>"


def _hit_test(text: str) -> Callable[[int], bool]:
    if not text.strip():
        return lambda _: True
    if not (match := _HITS.fullmatch(text)) or (match[1] == "%" and not int(match[2])):
        raise LookError(f"`{text}` should be written like `3`, `>= 3` or `% 3`")
    number = int(match[2])
    if match[1] == "%":
        return lambda hits: hits % number == 0
    compare = COMPARISONS.get(match[1], COMPARISONS["=="])
    if not any(compare(hits, number) for hits in (1, max(number, 1), number + 1)):
        raise LookError(f"`{text}` is never reached, since hits count from 1")
    return lambda hits: compare(hits, number)


def _at_line(line: int, module: Module) -> Instruction:
    """The next instruction, unless another definition or the function's end comes first."""
    source = module.source
    if not 0 <= line < source.line_count:
        raise LookError("the file has no such line")
    while line < source.line_count - 1 and source.line_text(line).lstrip()[:1] in ("", ";"):
        line += 1
    text = source.line_text(line)
    place = source.place_at(source.line_start(line) + len(text) - len(text.lstrip()))
    function = module.function_of(place.entity)
    for each in function.instructions if function else ():
        if each.place.end > place.start and not each.is_debug:
            return each
    raise LookError("no instruction is on this line, or after it in the same function")


def _at(name: str, module: Module) -> Instruction:
    """The first instruction of a function. Nothing can branch to it, so it runs once per call."""
    bare = name.strip().removeprefix("@")
    is_spelt = bare.isdigit() or (len(bare) > 1 and bare[0] == bare[-1] == '"')
    name = canonical(f"@{bare}") if is_spelt else spell("@", bare)
    if (function := module.function(name)) is None:
        raise LookError(f"the module has no function {name}")
    for each in function.instructions:
        if not each.is_debug:
            return each
    raise LookError(f"{name} is only declared, so it has no instruction to stop at")
