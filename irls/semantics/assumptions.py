"""What the operand bundles of `llvm.assume` claim. A false claim is undefined behaviour."""

from collections.abc import Callable

from irls.ir.instructions.calls import Bundle
from irls.ir.types import VOID
from irls.semantics.domain import Address, Bits, Context, Truth, negation
from irls.semantics.rules import Meaning

#: These claim nothing.
HINTS = frozenset({"ignore", "cold"})


def _nonnull(ctx: Context, pointer: Address) -> Truth:
    return pointer.unsigned == 0


def _align(ctx: Context, pointer: Address, alignment: Bits, offset: Bits | None = None) -> Truth:
    """An alignment that is not a power of two claims that the pointer is null."""
    address = ctx.bits(pointer.unsigned - (offset.signed if offset else 0), pointer.width).unsigned
    is_power_of_two = alignment.unsigned.bit_count() == 1
    is_misaligned = address & alignment.unsigned - 1 != 0
    return (is_power_of_two & is_misaligned) | (negation(is_power_of_two) & (address != 0))


def _dereferenceable(ctx: Context, pointer: Address, size: Bits) -> Truth:
    is_inside = pointer.stays_in_bounds(0) & pointer.stays_in_bounds(size.unsigned)
    return (size.unsigned != 0) & negation(is_inside & pointer.is_dereferenceable(1))


def _dereferenceable_or_null(ctx: Context, pointer: Address, size: Bits) -> Truth:
    return _dereferenceable(ctx, pointer, size) & (pointer.unsigned != 0)


def _separate_storage(ctx: Context, one: Address, other: Address) -> Truth:
    return one.shares_object(other)


def _noundef(ctx: Context, value: object) -> bool:
    return False


#: For each tag, the condition under which its claim is false.
_IS_FALSE: dict[str, Callable[..., Truth | bool]] = {
    "nonnull": _nonnull,
    "align": _align,
    "dereferenceable": _dereferenceable,
    "dereferenceable_or_null": _dereferenceable_or_null,
    "separate_storage": _separate_storage,
    "noundef": _noundef,
}


def meaning_of_bundle(bundle: Bundle) -> Meaning | None:
    """Build the rule that checks a bundle. Returns None for a hint, or a tag that has no rule.

    Rules never see undef or poison, so the caller must check that the inputs are neither.
    """
    tag = bundle.tag.strip('"')
    if tag not in _IS_FALSE or not bundle.inputs:
        return None

    def apply(ctx: Context, *values: object) -> None:
        ctx.undefined_if(_IS_FALSE[tag](ctx, *values), "is false")

    return Meaning(
        apply, bundle.inputs, VOID, lambda shown: f"the assumption `{tag}({', '.join(shown)})`"
    )
