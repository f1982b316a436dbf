"""Checks that two functions are entered in the same way, so that their bodies can be compared."""

from irls.prover.comparing.annotations import abi_of
from irls.prover.comparing.content import Content
from irls.prover.comparing.globals import Globals, header_data
from irls.prover.comparing.platforms import differing_property
from irls.prover.pairs import Subject


def why_incomparable(source: Subject, target: Subject) -> str | None:
    if differing := differing_property(source, target):
        return f"the two modules have different {differing}"
    if _type(source) != _type(target):
        return "the two functions have different types"
    if _abi(source) != _abi(target):
        return "the two functions are called in different ways"
    old, new = map(header_data, (source, target), Globals(source, target).keys)
    if old != new:
        return "the two functions differ in their personality, prefix or prologue"
    return None


def _type(subject: Subject) -> str:
    type_ = subject.function.function_type
    assert type_
    return Content(subject.module).type(type_)


def _abi(subject: Subject) -> list[str]:
    """The convention, the address space, and the ABI attributes of result and parameters."""
    function, content = subject.function, Content(subject.module)
    result = function.result_attributes
    values = result, *(each.attributes for each in function.parameters)
    return [result.calling_convention, str(function.type), *(abi_of(e, content) for e in values)]
