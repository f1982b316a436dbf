"""Recognizes two functions that differ only in their names, which need no solver."""

from collections.abc import Iterator, Mapping

from irls.ir.function import Function
from irls.ir.instructions import IndirectBr
from irls.prover.comparing.content import Content, passes_distinct_node
from irls.prover.comparing.globals import Globals
from irls.prover.comparing.platforms import differing_property
from irls.prover.pairs import Subject


def are_identical(source: Subject, target: Subject) -> bool:
    if differing_property(source, target):
        return False
    # The address of a block belongs to one function, so a copy of the code cannot jump to it.
    is_copy = source.function.name != target.function.name
    if is_copy and any(isinstance(each, IndirectBr) for each in target.function.instructions):
        return False
    if any(passes_distinct_node(each, target.module) for each in target.function.calls):
        return False
    globals_ = Globals(source, target)
    old, new = (
        [*_lines(subject, keys)]
        for subject, keys in zip((source, target), globals_.keys, strict=True)
    )
    if old != new or globals_.differences():
        return False
    return source.module is target.module or _callees(source) == _callees(target)


def _lines(subject: Subject, keys: Mapping[str, str]) -> Iterator[list[str]]:
    """Describe the header and each instruction, with locals numbered and debug info left out."""
    function, content = subject.function, Content(subject.module)
    names = {
        **keys,
        **{each.name or "": f"%{n}" for n, each in enumerate(function.body.definitions)},
    }
    yield content.statement(function.statement, {**names, function.name: "@"})
    for block in function.blocks:
        yield []
        yield from (content.statement(e.statement, names) for e in block.items if not e.is_debug)


def _callees(subject: Subject) -> list[list[str]]:
    """The callees' headers, whose attributes apply to each call."""
    callees = dict.fromkeys(
        subject.module.callee(e) for e in subject.function.calls if not e.is_debug
    )
    return [_header(each, Content(subject.module)) for each in callees if each]


def _header(function: Function, content: Content) -> list[str]:
    return content.statement(function.statement, {each.name: "%" for each in function.parameters})
