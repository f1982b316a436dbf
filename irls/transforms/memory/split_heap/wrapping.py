"""Proves that offsets into the array do not wrap around the address space.

An index that reaches an element only because its offset wraps would, times the size of one field,
reach another or none. An access that runs lies within the array, and no object takes more than half
of the address space. So an offset that is out by less than the whole space is not out at all.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from irls.analysis.index_ranges import Fact, Range, Ranges
from irls.analysis.refusal import refuse
from irls.ir.instructions import Gep, Offset, Term
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.types import PTR, signed
from irls.transforms.memory.splitting.addresses import Access, index_ranges


def require_exact_offsets(
    accesses: Sequence[Access], struct_size: int, within_structs: Ranges, module: Module
) -> None:
    layout = module.layout
    half = 1 << layout.index_bits(PTR) - 1
    # Most accesses need no bounds on the index of their element.
    doubtful = [each for each in accesses if not _is_exact(each, half, within_structs, layout)]
    facts = _facts(accesses, struct_size, half, within_structs)
    ranges = index_ranges(doubtful, module, facts=facts)
    for access in doubtful:
        if not _is_exact(access, half, ranges, layout):
            index = max(access.address.terms, key=lambda term: term.stride).by
            reason = f"nothing proves that the offset of the index {index} does not wrap around"
            refuse(access.use, f"{reason}, as inbounds on its GEP would")


def _is_exact(access: Access, half: int, ranges: Ranges, layout: DataLayout) -> bool:
    constant, terms, _, geps = access.address
    if not terms or Range(-half, 2 * half - 1).contains(access.extent(terms, ranges)):
        return True
    if all(gep.nuw for gep in geps):
        return True
    if all(gep.nusw for gep in geps):
        return _sum(geps, layout).constant == constant
    # An inbounds GEP starts and ends within the array, so each stretch between two stands alone.
    total = 0
    for is_inbounds, run in groupby(geps, lambda gep: gep.inbounds):
        step, indices = _sum(list(run), layout)
        if not is_inbounds:
            step = signed(step, layout.index_bits(PTR))
            if not Range(-half - step, half - 1 - step).contains(access.spread(indices, ranges)):
                return False
        total += step
    return total == constant


def _sum(geps: Sequence[Gep], layout: DataLayout) -> Offset:
    offsets = [offset for gep in geps if (offset := gep.distance(layout))]
    terms = [term for each in offsets for term in each.terms]
    return Offset(sum(each.constant for each in offsets), terms)


def _facts(
    accesses: Sequence[Access], struct_size: int, half: int, ranges: Ranges
) -> Iterator[Fact]:
    """An access that has run bounds its index, and with it a counter that moves on from there.

    That is no circle: the first access to wrap would have only exact ones before it.
    """
    for access in accesses:
        across, inside = divide_terms(access, struct_size)
        if access.size and len(across) == 1 and (stride := across[0].stride):
            first, last = access.extent(inside, ranges)
            bounds = Range(-last // stride, (half - first) // stride)
            yield Fact(access.use.user, across[0].by, bounds)


def divide_terms(access: Access, struct_size: int) -> tuple[list[Term], list[Term]]:
    """Those that step over whole structs, and those that move within one."""
    terms = access.address.terms
    across = [term for term in terms if term.stride % struct_size == 0]
    return across, [term for term in terms if term.stride % struct_size]
