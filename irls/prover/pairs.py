"""Finds the pairs of functions to compare."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irls.ir.function import Function
from irls.ir.module import Module

_SOURCE = re.compile(r'(@"?)src(.*)', re.DOTALL)


class Subject(NamedTuple):
    """A function to compare, with the module that defines the names it uses."""

    function: Function
    module: Module


class Pair(NamedTuple):
    source: Function
    #: None if no function called `target_name` is defined.
    target: Function | None
    target_name: str


def pairs_in(module: Module) -> Iterator[Pair]:
    """Pair `@src` with `@tgt`, `@src_x` with `@tgt_x`, and `@src1` with `@tgt1`."""
    for source in module.definitions:
        if match := _SOURCE.fullmatch(source.name):
            pair = _pair(source, f"{match[1]}tgt{match[2]}", module)
            if pair.target or not match[2][:1].isalpha():
                yield pair


def pairs_between(before: Module, after: Module) -> Iterator[Pair]:
    """Pair each function defined in `before` with the one of the same name in `after`."""
    return (_pair(source, source.name, after) for source in before.definitions)


def _pair(source: Function, name: str, module: Module) -> Pair:
    target = module.function(name)
    return Pair(source, target if target and target.is_definition else None, name)
