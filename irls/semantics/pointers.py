"""Pointer arithmetic, and casts to and from pointers."""

from irls.ir.instructions import AddrSpaceCast, CallBase, Gep, IntToPtr, PtrToAddr, PtrToInt
from irls.ir.instructions.memory import GepIndex
from irls.ir.layout import DataLayout
from irls.ir.types import PointerType, scalar
from irls.semantics.domain import (
    Address,
    Bits,
    Context,
    Number,
    negation,
    outside,
    signed_range,
    unsigned_range,
)
from irls.semantics.rules import rule

_OUT_OF_BOUNDS = "goes out of bounds"


def _idle_indices(op: Gep, ctx: Context, base: Address, *indices: Bits) -> None:
    """`inbounds` applies once an index is not zero, even one that moves by no bytes.

    Rust indexes dangling pointers to types of no size in this way, and LLVM folds that away.
    """
    for step, index in zip(op.steps, indices, strict=True) if op.inbounds else ():
        if not _stride(step, ctx.layout):
            ctx.poison_if((index.number != 0) & negation(base.stays_in_bounds(0)), _OUT_OF_BOUNDS)


def _stride(step: GepIndex, layout: DataLayout) -> int:
    """The size of an element, or the offset of a field."""
    if step.container and step.is_field:
        return layout.field_offsets(step.container)[step.by.signed or 0]
    return layout.size(step.unit(layout))


@rule(Gep, in_proofs=_idle_indices)
def gep(op: Gep, ctx: Context, base: Address, *indices: Bits) -> Address:
    """Add up the offset index by index, because the flags constrain every partial sum too."""
    pointer, layout = scalar(op.type), ctx.layout
    assert isinstance(pointer, PointerType)
    width = layout.index_bits(pointer)
    signed, unsigned = signed_range(width), unsigned_range(width)
    total = unsigned_total = ctx.bits(0, width).number
    for step, index in zip(op.steps, indices, strict=True):
        count, stride = ctx.bits(1 if step.is_field else index.signed, width), _stride(step, layout)
        distance = count.signed * stride
        total += distance
        unsigned_total += count.unsigned * stride
        if op.inbounds:
            is_in_bounds = base.stays_in_bounds(0) & base.stays_in_bounds(total)
            ctx.poison_if((distance != 0) & negation(is_in_bounds), _OUT_OF_BOUNDS)
        if op.nusw:
            overflows = outside(index.signed, signed) | outside(distance, signed)
            ctx.poison_if(overflows | outside(total, signed), "overflows")
            ctx.poison_if(
                outside(ctx.bits(base.number, width).unsigned + total, unsigned), "wraps around"
            )
        if op.nuw:
            end = ctx.bits(base.number, width).unsigned + unsigned_total
            ctx.poison_if(
                outside(index.unsigned, unsigned) | outside(end, unsigned), "wraps around"
            )
    return base.moved(ctx.bits(total, width).signed)


@rule(PtrToInt)
def ptrtoint(op: PtrToInt, ctx: Context, pointer: Address) -> Number:
    return pointer.exposed


@rule(PtrToAddr)
def ptrtoaddr(op: PtrToAddr, ctx: Context, pointer: Address) -> Number:
    return pointer.unsigned


@rule(IntToPtr)
def inttoptr(op: IntToPtr, ctx: Context, address: Bits) -> Address:
    return ctx.pointer(address.unsigned, scalar(op.type))


@rule("ptrmask")
def ptrmask(op: CallBase, ctx: Context, pointer: Address, mask: Bits) -> Address:
    return pointer.moved(-(pointer.unsigned & (mask.unsigned ^ unsigned_range(mask.width)[1])))


@rule(AddrSpaceCast, "threadlocal.address", "ptr.annotation", is_simplified=True)
@rule("launder.invariant.group", "strip.invariant.group", is_simplified=True)
def same_address(op: object, ctx: Context, pointer: Address, *_: object) -> Address:
    """These return their operand, since a run has one thread and one flat address space."""
    return pointer
