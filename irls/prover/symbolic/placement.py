"""Where the blocks that a function allocates may lie."""

from collections.abc import Container, Iterator
from itertools import combinations

import z3

from irls.prover.smt import logic
from irls.prover.smt.lanes import BLOCK_BITS
from irls.prover.smt.logic import TRUE, Term, all_of, any_of, both, constant, implies
from irls.prover.symbolic.initial_state import LOCAL, SHARED, is_aligned
from irls.prover.symbolic.memory import Allocation, Memory


def placement(memory: Memory, reuses: bool = False, ignored: Container[int] = ()) -> Term:
    """The constraints on the addresses of the function's own blocks, except the `ignored` ones.

    They are not null and do not wrap. If addresses are observed, two blocks that are ever alive at
    the same time do not overlap. With `reuses`, a block that the function frees may overlap those
    of others, since the model does not know which of those a callee has allocated later.
    """
    blocks = {number: each for number, each in memory.locals.items() if number not in ignored}
    holds = [
        implies(each.guard, both(each.extent.fits, each.extent.base != 0, *_alignment(each)))
        for each in blocks.values()
    ]
    # Objects of different address spaces may have one address, and blocks do not know their space.
    if not memory.initial.sees_addresses or memory.initial.has_address_spaces:
        return all_of(holds)
    for number, own in blocks.items():
        is_kept = memory.is_alive(constant(number, BLOCK_BITS)) if reuses and own.is_heap else TRUE
        for block, extent in [*memory.initial.extents.values()]:
            is_outside = logic.simplified(block & LOCAL == 0)
            coexist = both(is_outside, is_kept, _outlives(memory, block, number))
            holds.append(implies(coexist, own.extent.is_apart_from(extent)))
    for (m, one), (n, other) in combinations(blocks.items(), 2):
        coexist = any_of(_outlives(memory, constant(a, BLOCK_BITS), b) for a, b in ((m, n), (n, m)))
        is_apart = one.extent.is_apart_from(other.extent)
        holds.append(implies(both(one.guard, other.guard, coexist), is_apart))
    return all_of(holds)


def may_newly_share(source: Memory, target: Memory, block: Term) -> Term:
    """Whether only the target lets `block` have the address of an allocation that may escape.

    Other code can compare the two, even if neither function looks at an address.
    """
    if not target.lifetime_log:
        return logic.FALSE
    escaping = [n for n in source.locals if n & SHARED and n in target.locals]

    def coexist(memory: Memory, number: int) -> Term:
        others = (
            both(block == n, _outlives(memory, constant(a, BLOCK_BITS), b))
            for n in escaping
            if n != number
            for a, b in ((n, number), (number, n))
        )
        outside = both(block & LOCAL == 0, _outlives(memory, block, number))
        return logic.either(outside if memory.locals[number].is_heap else logic.FALSE, *others)

    exists = both(source.is_allocated(block), target.is_allocated(block))
    return any_of(
        both(exists, target.locals[n].guard, coexist(source, n), logic.negated(coexist(target, n)))
        for n in escaping
    )


def _outlives(memory: Memory, block: Term, number: int) -> Term:
    """Whether `block` is alive at some moment when the own block `number` starts a lifetime."""
    births = [each[1] for each in memory.births]
    own = logic.number_of(block)
    first = births.index(own) if own in memory.locals else -1
    return any_of(
        both(guard, memory.is_alive(block, version))
        for guard, born, version in memory.births[first + 1 :]
        if born == number
    )


def _alignment(allocation: Allocation) -> Iterator[Term]:
    """`malloc` aligns for any type that fits, up to twice the size of a pointer."""
    base, size = allocation.extent
    if allocation.is_heap and base.size() >= 32:
        for alignment in (2, 4, 8, 16):
            if alignment <= base.size() // 4:
                yield implies(
                    logic.simplified(z3.UGE(size, alignment)), is_aligned(base, alignment)
                )
