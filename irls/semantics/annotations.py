"""What annotations claim about a value, and what follows when the claim is false.

An annotation is an attribute such as `nonnull`, the metadata of the same name, or a fast-math flag.
A false one makes the value poison. If poison is forbidden too, as by `noundef`, the behaviour is
undefined.
"""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.constants import Integer
from irls.ir.instructions import FastMath, Instruction
from irls.ir.module import Module
from irls.ir.types import Type, read_integer, scalar
from irls.ir.values import Value
from irls.semantics.domain import Context, Result, Truth, negation
from irls.semantics.float_intrinsics import FLOAT_CLASSES, is_in_classes
from irls.semantics.rules import Meaning

_WITH_A_NUMBER = ("align", "dereferenceable", "dereferenceable_or_null")
_NAMES = ("noundef", "nonnull", "range", "nofpclass", *_WITH_A_NUMBER)


class Annotation(NamedTuple):
    """An annotation and its arguments, such as `Annotation("align", (8,))`.

    The numbers of `range` are pairs of a start and an end, and `nofpclass` has a mask of classes.
    """

    name: str
    numbers: tuple[int, ...] = ()

    def __str__(self) -> str:
        listed = "" if self.name == "nofpclass" else ", ".join(map(str, self.numbers))
        return f"{self.name}({listed})" if listed else self.name

    @property
    def forbids_poison(self) -> bool:
        return self.name == "noundef" or self.name.startswith("dereferenceable")


Annotations = frozenset[Annotation]


def attribute_annotations(attributes: Attributes) -> Annotations:
    return frozenset(_in_attributes(attributes))


def _in_attributes(attributes: Attributes) -> Iterator[Annotation]:
    for name, attribute in attributes.items():
        if name == "range" and attributes.range:
            yield Annotation(name, attributes.range)
        elif name == "nofpclass":
            yield Annotation(name, (reduce(operator.or_, map(_class_mask, attribute.words)),))
        elif name in _NAMES:
            yield Annotation(name, (attribute.integer or 0,) if name in _WITH_A_NUMBER else ())


def _class_mask(word: str) -> int:
    """Convert a word of `nofpclass` to a mask.

    A word without a sign, such as `inf`, covers both.
    """
    if word[-1].isdigit() or "0x" in word:
        return read_integer(word)
    return sum(1 << n for n, name in enumerate(FLOAT_CLASSES) if word in (name, name[1:], "all"))


def metadata_annotations(instruction: Instruction, module: Module) -> Annotations:
    nodes = {
        kind[1:]: module.node(attached)
        for kind, attached in instruction.attachments.items()
        if kind[1:] in _NAMES
    }
    return frozenset(
        Annotation(name, tuple(each.signed for each in node.elements if isinstance(each, Integer)))
        for name, node in nodes.items()
        if node
    )


def meaning_of_annotations(annotations: Annotations, value: Value, what: str) -> Meaning | None:
    """Build a rule that returns `value` unchanged, unless it violates one of the annotations.

    `what` names the value in messages. Rules never see undef or poison, so the caller must check
    `noundef` itself. Returns None if there is nothing else to check.
    """
    if not (checked := sorted(each for each in annotations if each.name != "noundef")):
        return None
    is_strict = any(each.forbids_poison for each in annotations)

    def apply(ctx: Context, lane: Any) -> Result:
        for annotation in checked:
            fail_if = ctx.undefined_if if is_strict else ctx.poison_if
            fail_if(
                _is_violated(annotation, ctx, lane, scalar(value.type)), f"breaks `{annotation}`"
            )
        return lane  # type: ignore[no-any-return]

    return Meaning(apply, [value], value.type, lambda shown: f"{what} is {shown[0]}, which")


def _is_violated(annotation: Annotation, ctx: Context, value: Any, type_: Type) -> Truth | bool:
    is_violated: Truth | bool
    match annotation:
        case "nonnull", _:
            is_violated = value.equals(ctx.pointer(ctx.bits(0, 1).unsigned, type_))
        case "align", (alignment,):
            is_violated = value.unsigned & alignment - 1 != 0
        case "dereferenceable", (size,):
            is_violated = negation(value.is_dereferenceable(size))
        case "dereferenceable_or_null", (size,):
            is_violated = negation(value.is_dereferenceable(size)) & (value.unsigned != 0)
        case "nofpclass", (mask,):
            is_violated = is_in_classes(value, mask)
        case _, ends:
            misses = [
                ctx.bits(value.number - start, value.width).unsigned
                >= (end - start) % 2**value.width
                for start, end in zip(ends[::2], ends[1::2], strict=True)
            ]
            is_violated = reduce(operator.and_, misses)
    return is_violated


def fast_math_annotations(flags: FastMath) -> frozenset[Annotation]:
    """Express `nnan` and `ninf` on a result as the equivalent `nofpclass`."""
    mask = 0
    if FastMath.nnan in flags:
        mask |= 0b11
    if FastMath.ninf in flags:
        mask |= 0b10_0000_0100
    return frozenset([Annotation("nofpclass", (mask,))] if mask else [])
