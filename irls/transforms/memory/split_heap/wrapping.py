"""Proves that offsets into the array do not wrap around the address space.

An index that reaches an element only because its offset wraps would, times the size of one field,
reach another or none. An access that runs lies within the array, and no object takes more than half
of the address space. So an offset that is out by less than the whole space is not out at all.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from irls.analysis.index_ranges import Fact, Range
from irls.analysis.refusal import refuse
from irls.ir.function import Function
from irls.ir.instructions import Gep, Offset, Term
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.types import PTR, signed
from irls.transforms.memory.splitting.addresses import Access


def require_exact_offsets(accesses: Sequence[Access], struct_size: int, module: Module) -> None:
    half = 1 << module.layout.index_bits(PTR) - 1
    by_function: dict[Function, list[Access]] = {}
    for access in accesses:
        by_function.setdefault(access.use.user.function, []).append(access)
    for neighbours in by_function.values():
        doubtful = [each for each in neighbours if not _is_exact_by_flags(each, half, module)]
        facts = tuple(_facts(neighbours, struct_size, half, module)) if doubtful else ()
        for access in doubtful:
            terms = access.address.terms
            if not Range(-half, 2 * half - 1).contains(access.extent(terms, module, facts)):
                index = max(terms, key=lambda term: term.stride).by
                reason = f"nothing proves that the offset of the index {index} does not wrap around"
                refuse(access.use, f"{reason}: its GEP is not inbounds")


def _is_exact_by_flags(access: Access, half: int, module: Module) -> bool:
    geps, layout = access.address.geps, module.layout
    if not access.address.terms or all(gep.nuw for gep in geps):
        return True
    # An inbounds GEP starts and ends within the array, so each stretch between two stands alone.
    total, needs_bounds = 0, not all(gep.nusw for gep in geps)
    for is_inbounds, run in groupby(geps, lambda gep: gep.inbounds or not needs_bounds):
        constant, terms = _sum(list(run), layout)
        if not is_inbounds:
            constant = signed(constant, layout.index_bits(PTR))
            distance = access.spread(terms, module).plus(Range(constant, constant))
            if not Range(-half, half - 1).contains(distance):
                return False
        total += constant
    return total == access.address.constant


def _sum(geps: Sequence[Gep], layout: DataLayout) -> Offset:
    offsets = [offset for gep in geps if (offset := gep.distance(layout))]
    terms = [term for each in offsets for term in each.terms]
    return Offset(sum(each.constant for each in offsets), terms)


def _facts(
    accesses: Sequence[Access], struct_size: int, half: int, module: Module
) -> Iterator[Fact]:
    """An access that has run bounds its index, and with it a counter that moves on from there.

    That is no circle: the first access to wrap would have only exact ones before it.
    """
    for access in accesses:
        across, inside = divide_terms(access, struct_size)
        if access.size and len(across) == 1 and (stride := across[0].stride):
            first, last = access.extent(inside, module)
            bounds = Range(-last // stride, (half - first) // stride)
            yield Fact(access.use.user, across[0].by, bounds)


def divide_terms(access: Access, struct_size: int) -> tuple[list[Term], list[Term]]:
    """Those that step over whole structs, and those that move within one."""
    terms = access.address.terms
    across = [term for term in terms if term.stride % struct_size == 0]
    return across, [term for term in terms if term.stride % struct_size]
