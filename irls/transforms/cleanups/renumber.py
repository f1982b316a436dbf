"""Number unnamed values, blocks and globals in order, without gaps.

It also mends a function after a line was inserted or deleted. Where a number is defined twice, a
use means the nearest definition above it, or the first if none is above. A phi's value is never
taken from below its incoming block. `; preds =` comments and `blockaddress` constants follow; other
comments stay as they are.

It refuses if a number is used and never defined, since another value would take that number over.

Before:

    define i32 @scale(i32 %0) {
      %2 = add i32 %0, 1
      %2 = shl i32 %2, 3 ; inserted
      %3 = mul i32 %2, %0
      br label %7
    7: ; preds = %1
      ret i32 %3
    }

After:

    define i32 @scale(i32 %0) {
      %2 = add i32 %0, 1
      %3 = shl i32 %2, 3 ; inserted
      %4 = mul i32 %3, %0
      br label %5
    5: ; preds = %1
      ret i32 %4
    }
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from irls.analysis.refusal import refuse
from irls.ir.bindings import Binding, bindings
from irls.ir.function import Function, per_function
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.rewrite.renaming import consecutive_numbers, rename_locals
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import NAME, UNNAMED, canonical, is_numbered
from irls.syntax.outline import Kind, Place
from irls.syntax.tokens import find_in_code
from irls.transforms.base import Candidate, Query, Transformation

_NUMBER = re.compile(r"%([0-9]++)")
_NUMBERED_DEFINITION = re.compile(r"\n[ \t]*+%?([0-9]++)(?::|[ \t]*+=)")
_FIRST_LABEL = re.compile(rf"(?:\s++|;[^\n]*+)*+{NAME}:")


@dataclass(frozen=True)
class Renumbering:
    functions: list[Function]
    globals: dict[str, str]

    def apply(self, rewriter: Rewriter) -> None:
        rename_locals(rewriter, {each: consecutive_numbers(each) for each in self.functions})
        for function in self.functions:
            for use in _dangling(function):
                rewriter.replace_text(use.place, "poison")
        for entity in rewriter.module.entities if self.globals else ():
            for match in find_in_code(r"@[0-9]++", entity.text):
                if name := self.globals.get(canonical(match[0])):
                    rewriter.replace_text(Place(entity, *match.span()), name)


def find(query: Query) -> Iterator[Candidate]:
    module = query.module
    faulty = {each.place.entity for each in query.diagnostics if each.is_error}
    functions = [
        function
        for function in module.functions
        if (function.entity in faulty or not _looks_in_order(function)) and _needs_numbers(function)
    ]
    numbers = _global_numbers(module)
    if first := functions[0] if functions else module.symbol(next(iter(numbers), None)):
        yield Candidate(first.name_place, "Renumber the file", partial(plan, functions, numbers))


def plan(functions: list[Function], global_numbers: dict[str, str]) -> Renumbering:
    for function in functions:
        if function.statement.fault or function.body.broken:
            unread = function if function.statement.fault else function.body.broken[0]
            refuse(unread, f"irls cannot read a statement of {function.name}")
        require_defined_numbers(function)
    return Renumbering(functions, global_numbers)


def require_defined_numbers(function: Function) -> None:
    for use in _dangling(function):
        user = use.user
        if isinstance(user, Instruction) and not user.is_debug:  # Debug info may lose a value.
            refuse(use, f"{use.name} is used, but nothing defines it")


def _dangling(function: Function) -> Iterator[Binding]:
    return (use for use in bindings(function) if use.value is None and is_numbered(use.name))


@per_function
def _looks_in_order(function: Function) -> bool:
    """Whether the text of a valid function shows, without being parsed, that it has no gaps."""
    header, _, body = function.entity.text.partition("\n")
    if not function.is_definition:
        return not _NUMBER.search(header)
    if not header.rstrip().endswith("{"):
        return False
    if any(function.types.body(f"%{number}") for number in _NUMBER.findall(header)):
        return False  # It would be taken for a parameter.
    implicit_entry = [] if _FIRST_LABEL.match(body) else [""]
    numbers = [
        *_NUMBER.findall(header),
        *implicit_entry,
        *_NUMBERED_DEFINITION.findall(f"\n{body}"),
    ]
    # A definition that does not start its line is not among them.
    if any(len(each) > 9 or int(each) >= len(numbers) for each in set(_NUMBER.findall(body))):
        return False
    return all(written in ("", str(number)) for number, written in enumerate(numbers))


@per_function
def _needs_numbers(function: Function) -> bool:
    numbers = consecutive_numbers(function)
    return any(value.name != number for value, number in numbers.items()) or any(
        use.value and use.value.name != use.name for use in bindings(function)
    )


def _global_numbers(module: Module) -> dict[str, str]:
    """The new numbers that differ from the old. None does if a use could be taken over."""
    kinds = (Kind.GLOBAL, Kind.DEFINE, Kind.DECLARE)
    old = [e.name for e in module.entities if e.kind in kinds and e.name and is_numbered(e.name)]
    changed = {name: f"@{number}" for number, name in enumerate(old) if name != f"@{number}"}
    if not changed or len(set(old)) < len(old) or module.entity(UNNAMED) or parts_of(module):
        return {}
    for name in set(changed.values()).difference(old):
        if any(any(find_in_code(rf"{name}\b", each.text)) for each in module.mentions(name)):
            return {}
    return changed


TRANSFORMATION = Transformation(
    "renumber", __doc__, find, category="source", mends=True, reads_old_ir=True, is_local=True
)
