"""What attributes, and the metadata of the same names, promise about a value."""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.constants import Integer
from irls.ir.instructions import FastMath, Instruction
from irls.ir.module import Module
from irls.ir.types import Type, scalar
from irls.ir.values import Value
from irls.semantics.domain import Result, Step, Truth, negation
from irls.semantics.float_intrinsics import FLOAT_CLASSES, is_in_classes
from irls.semantics.rules import Meaning

_WITH_A_NUMBER = ("align", "dereferenceable", "dereferenceable_or_null")
_NAMES = ("noundef", "nonnull", "range", "nofpclass", *_WITH_A_NUMBER)


class Promise(NamedTuple):
    name: str
    numbers: tuple[int, ...] = ()

    def __str__(self) -> str:
        listed = "" if self.name == "nofpclass" else ", ".join(map(str, self.numbers))
        return f"{self.name}({listed})" if listed else self.name

    @property
    def forbids_poison(self) -> bool:
        return self.name == "noundef" or self.name.startswith("dereferenceable")


Promises = frozenset[Promise]


def promised_by(attributes: Attributes) -> Promises:
    return frozenset(_in_attributes(attributes))


def _in_attributes(attributes: Attributes) -> Iterator[Promise]:
    for name, attribute in attributes.items():
        if name == "range" and attributes.range:
            yield Promise(name, attributes.range)
        elif name == "nofpclass":
            yield Promise(name, (reduce(operator.or_, map(_class_mask, attribute.words)),))
        elif name in _NAMES:
            yield Promise(name, (attribute.integer or 0,) if name in _WITH_A_NUMBER else ())


def _class_mask(word: str) -> int:
    if word.isdigit():
        return int(word)
    return sum(1 << n for n, name in enumerate(FLOAT_CLASSES) if word in (name, name[1:], "all"))


def promised_by_metadata(instruction: Instruction, module: Module) -> Promises:
    nodes = {
        kind[1:]: module.node(attached)
        for kind, attached in instruction.attachments.items()
        if kind[1:] in _NAMES
    }
    return frozenset(
        Promise(name, tuple(each.signed for each in node.elements if isinstance(each, Integer)))
        for name, node in nodes.items()
        if node
    )


def meaning_of_promises(promises: Promises, value: Value, what: str) -> Meaning | None:
    """It gives the value back, or poison. `noundef` itself is for the reader to check."""
    if not (checked := sorted(each for each in promises if each.name != "noundef")):
        return None
    is_strict = any(each.forbids_poison for each in promises)

    def apply(at: Step, lane: Any) -> Result:
        for promise in checked:
            fail_if = at.undefined_if if is_strict else at.poison_if
            fail_if(_is_broken(promise, at, lane, scalar(value.type)), f"breaks `{promise}`")
        return lane  # type: ignore[no-any-return]

    return Meaning(apply, [value], value.type, lambda shown: f"{what} is {shown[0]}, which")


def _is_broken(promise: Promise, at: Step, value: Any, type_: Type) -> Truth | bool:
    is_broken: Truth | bool
    match promise:
        case "nonnull", _:
            is_broken = value.equals(at.pointer(at.bits(0, 1).unsigned, type_))
        case "align", (alignment,):
            is_broken = value.unsigned & alignment - 1 != 0
        case "dereferenceable", (size,):
            is_broken = negation(value.is_dereferenceable(size))
        case "dereferenceable_or_null", (size,):
            is_broken = negation(value.is_dereferenceable(size)) & (value.unsigned != 0)
        case "nofpclass", (mask,):
            is_broken = is_in_classes(value, mask)
        case _, ends:
            misses = [
                at.bits(value.number - start, value.width).unsigned
                >= (end - start) % 2**value.width
                for start, end in zip(ends[::2], ends[1::2], strict=True)
            ]
            is_broken = reduce(operator.and_, misses)
    return is_broken


def promises_of_flags(flags: FastMath) -> frozenset[Promise]:
    """What `nnan` and `ninf` say of a result, as the `nofpclass` that says the same."""
    mask = 0
    if FastMath.nnan in flags:
        mask |= 0b11
    if FastMath.ninf in flags:
        mask |= 0b10_0000_0100
    return frozenset([Promise("nofpclass", (mask,))] if mask else [])
