"""What LLVM is given when the user asks about one function."""

import re
from collections import deque
from typing import NamedTuple

from irls.explore.extraction import Revision, extract, references
from irls.explore.linkage import exported
from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.names import NAME
from irls.syntax.outline import Kind
from irls.verify.locating.copy import Copy

#: Characters. In a file up to this size, a function is seen with all the others.
SMALL_FILE = 256 << 10
#: Characters of callees' bodies that come with a function in a larger file.
CALLEES = 256 << 10
_CAN_CHANGE = re.compile(
    rf"\s*(?:define|@{NAME}\s*=)\s*(?:internal|private)\b(?![\w\s()]*constant)"
)


class Subject(NamedTuple):
    text: str
    #: The function that is followed. None stands for all of them.
    function: str | None = None
    #: What the user should know of how it differs from the file.
    note: str | None = None


def subject_of(
    module: Module, function: Function | None, revise: Revision | None = None
) -> Subject:
    """The function loses its linkage if that would let a pass delete it."""
    is_whole = function is None or len(module.source) <= SMALL_FILE
    name, note = function.name if function else None, None
    if is_whole and revise is None:
        followed = function and function.entity
        texts = (
            exported(e.name, e.text) if e is followed and e.name else e.text
            for e in module.entities
        )
        text = for_llvm("".join(texts)) if function else Copy(module).text
        return Subject(text, name)
    bodies, shared = list(module.definitions if is_whole else ()), set[str]()
    if function and not is_whole:
        bodies, left_out = _with_callees(module, function)
        shared = _used_outside(bodies, module)
        note = f"LLVM sees {name} without its callers"
        note += f", and {left_out} of its callees only as declarations." if left_out else "."

    def prepare(each: str, code: str) -> str:
        code = revise(each, code) if revise else code
        # A constant needs no more than a use, and may be too long to parse.
        is_shared = each in shared and _CAN_CHANGE.match(code)
        return exported(each, code) if each == name or is_shared else code

    return Subject(for_llvm(extract(module, bodies, prepare, is_whole)), name, note)


def for_llvm(text: str) -> str:
    return Copy(Module.of(text)).text


def _with_callees(module: Module, function: Function) -> tuple[list[Function], int]:
    """The nearest first, for as long as they fit. Also how many did not."""
    bodies, seen, pending = [function], {function.name}, deque([function])
    room, left_out = CALLEES, 0
    while pending:
        for name in sorted(set(references(pending.popleft().entity.text)) - seen):
            callee = module.function(name) if name[0] == "@" else None
            if callee and callee.is_definition:
                seen.add(name)
                if len(callee.entity.text) > room:
                    left_out += 1
                    continue
                room -= len(callee.entity.text)
                bodies.append(callee)
                pending.append(callee)
    return bodies, left_out


def _used_outside(bodies: list[Function], module: Module) -> set[str]:
    """An initializer counts as outside, since few of them are kept."""
    inside = {each.entity for each in bodies}
    used: set[str] = set()
    for entity in module.entities:
        if entity.kind in (Kind.DEFINE, Kind.GLOBAL) and entity not in inside:
            used |= entity.mentioned_globals - {entity.name}
    return used
