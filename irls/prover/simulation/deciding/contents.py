"""Decides whether one memory refines another, store by store. The solver never sees a memory."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from irls.ir.instructions import IntPredicate
from irls.ir.types import PTR, IntegerType, Type, scalar
from irls.prover.simulation.values.addresses import Address, Location
from irls.prover.simulation.values.facts import Facts
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.memory import inside
from irls.prover.simulation.values.operations import is_whole_bytes

if TYPE_CHECKING:
    from irls.prover.simulation.deciding.reasoner import Reasoner

#: For one claim. Memories that differ would otherwise be compared on every path.
_MOST_SPLITS = 100


class Contents:
    def __init__(self, reasoner: "Reasoner") -> None:
        self._reasoner, self._ledger, self._memories = reasoner, reasoner.ledger, reasoner.memories
        self._addresses, self._operations = self._memories.addresses, self._memories.operations
        self._splits = 0

    def load_alike(self, source: Node, target: Node, facts: Facts) -> bool:
        (old, one), (new, other) = source.operands, target.operands
        assert source.type
        address = self._addresses.of(one)
        at = Location(address, self._operations.layout.store_size(source.type))
        is_alike = self._is_one_address(address, self._addresses.of(other), facts)
        return is_alike and self.agree(old, new, facts, at)

    def _is_one_address(self, one: Address, other: Address, facts: Facts) -> bool:
        """Both are addresses that are accessed, so they are neither poison nor `undef`."""
        reasoner, addresses, graph = self._reasoner, self._addresses, self._reasoner.graph
        if one == other or not addresses.may_overlap(Location(one, 1), Location(other, 1)):
            return one == other
        if Kind.SELECT in (one.root.kind, other.root.kind):
            pointers = [*map(addresses.pointer, (one, other))]
            facts = facts.assuming(graph.fact(Kind.SINGLE, each) for each in pointers)
            return reasoner.refines(pointers[0], pointers[1], facts)
        if bool(one.terms) != bool(other.terms) or not reasoner.refines(
            one.root, other.root, facts
        ):
            return False
        old, new = one.terms - other.terms, other.terms - one.terms
        if len(old) == len(new) == 1 and one.offset == other.offset:
            ((a, stride),), ((b, its_stride),) = old, new
            if stride == its_stride:
                return reasoner.refines(a, b, facts)
        sums = self._sum(old, one.offset), self._sum(new, other.offset)
        is_equal = self._operations.compare(IntPredicate.EQ, *sums)
        return reasoner.holds(is_equal, facts.assuming(map(graph.defined, sums)))

    def _sum(self, terms: frozenset[tuple[Node, int]], offset: int) -> Node:
        operations = self._operations
        total = operations.graph.integer(operations.index_type, offset)
        for index, stride in sorted(terms, key=lambda term: term[0].number):
            total = operations.binary("add", total, operations.binary("mul", index, stride))
        return total

    def agree(self, source: Node, target: Node, facts: Facts, at: Location | None = None) -> bool:
        """Whether the target's memory refines the source's: everywhere, or only `at` one place."""
        if source is target:
            return True
        if self._ledger.is_idle:
            self._splits = 0
        return self._ledger.decide(
            (source, target, at), facts, lambda: self._agree(source, target, facts, at)
        )

    def _agree(self, source: Node, target: Node, facts: Facts, at: Location | None) -> bool:
        old, new = (self._flattened(each, facts) for each in (source, target))
        if at:
            old, new, at = self._last_writes(old, new, at)
        if old is not source or new is not target:
            return self.agree(old, new, facts, at)
        if Kind.STORE is source.kind is target.kind and self._store_alike(source, target, facts):
            is_covered = at and inside(at, source.data) is not None
            if is_covered or self.agree(source.operands[0], target.operands[0], facts, at):
                return True
        if source.kind is Kind.STORE and self._is_needless(source, facts):
            return self.agree(source.operands[0], target, facts, at)
        (olds, one), (news, other) = _recent_stores(source), _recent_stores(target)
        if one is other:
            pieces = {*_pieces({*olds} ^ {*news})}
            near = (each for each in pieces if not at or self._addresses.may_overlap(at, each))
            return all(self._end_alike(each, source, target, facts) for each in near)
        joins, self._splits = [e for e in (one, other) if e.kind is Kind.SELECT], self._splits + 1
        if not joins or self._splits > _MOST_SPLITS:
            return False
        cases = self._reasoner.cases(max(joins, key=hash).operands[0], facts)
        return all(self.agree(source, target, each, at) for each in cases)

    def _last_writes(self, source: Node, target: Node, at: Location) -> tuple[Node, Node, Location]:
        """Also returns the place, without the scopes that either memory has declared since."""
        (old, (one,)), (new, (other,)) = (
            self._memories.last_write(each, [at]) for each in (source, target)
        )
        return old, new, other if one == at else one

    def _flattened(self, memory: Node, facts: Facts) -> Node:
        """Make the recent stores again, on the way into their join that is known to be taken."""
        stores, base = _recent_stores(memory)
        if (taken := self._ledger.resolved(base, facts)) is base:
            return memory
        for each in reversed(stores):
            at = each.data._replace(
                address=self._addresses.given(self._addresses.pointer(each.data.address), facts)
            )
            taken = self._memories.store(taken, at, each.operands[1])
        return self._flattened(taken, facts)

    def _store_alike(self, source: Node, target: Node, facts: Facts) -> bool:
        old, new = source.data, target.data
        is_alike = old.size == new.size and self._is_one_address(old.address, new.address, facts)
        return is_alike and self._has_bytes(source.operands[1], target.operands[1], facts)

    def _has_bytes(self, source: Node, target: Node, facts: Facts) -> bool:
        assert source.type
        converted = self._operations.reinterpreted(target, 0, source.type)
        return bool(converted and self._reasoner.refines(source, converted, facts))

    def _is_needless(self, store: Node, facts: Facts) -> bool:
        """Whether the source stores what is there. Loading it can only have added poison."""
        earlier, value = store.operands
        assert value.type
        if _has_padding(value.type):
            return False
        there = self._memories.load(earlier, store.data, value.type)
        return there is value or (
            there in _inputs(value) and self._reasoner.refines(value, there, facts)
        )

    def _end_alike(self, at: Location, source: Node, target: Node, facts: Facts) -> bool:
        """Compare what two runs of stores leave at a place, though some are dead or reordered."""
        old, new, before = self._last_writes(source, target, at)
        if not (was := self._stored_at(old, at, None)) or not was.type:
            return self.agree(old, new, facts, before)
        if now := self._stored_at(new, at, was.type):
            return self._reasoner.refines(was, now, facts)
        if (now := self._stored_at(new, at, None)) and (was := self._stored_at(old, at, now.type)):
            return self._reasoner.refines(was, now, facts)
        return self.agree(old, new, facts, before) or self._is_kept(old, at, target, facts)

    def _is_kept(self, store: Node, at: Location, target: Node, facts: Facts) -> bool:
        """Whether the source stores what the target still has there."""
        value = store.operands[1]
        assert value.type
        there = self._memories.load(target, at, value.type)
        is_whole = store.data.size == at.size and not _has_padding(value.type)
        return is_whole and self._reasoner.refines(value, there, facts)

    def _stored_at(self, write: Node, at: Location, type_: Type | None) -> Node | None:
        """The part of a stored value that lies at a place, by default in a type that suits it."""
        if write.kind is not Kind.STORE or (start := inside(at, write.data)) is None or not at.size:
            return None
        value = write.operands[1]
        own = value.type if at.size == write.data.size else IntegerType(8 * at.size)
        assert own
        return self._operations.reinterpreted(value, start, type_ or own)


def _recent_stores(memory: Node) -> tuple[Sequence[Node], Node]:
    """The stores since the last call, loop or join, newest first, and the memory before them."""
    stores = []
    while memory.kind is Kind.STORE:
        stores.append(memory)
        memory = memory.operands[0]
    return stores, memory


def _pieces(stores: Collection[Node]) -> Iterator[Location]:
    """The places that they write, cut wherever one of them starts or ends."""
    for at in (each.data for each in stores):
        starts = ((e.data.address.distance_from(at.address), e.data.size) for e in stores)
        ends = {n for start, size in starts if start is not None for n in (start, start + size)}
        for low, high in pairwise(sorted(each for each in ends if 0 <= each <= at.size)):
            is_aligned = at.is_aligned and high - low == at.size
            yield Location(at.address.moved(low), high - low, at.tags, is_aligned)


def _has_padding(type_: Type) -> bool:
    """Whether a store may write `undef` besides the value."""
    return type_ != PTR and not is_whole_bytes(scalar(type_))


def _inputs(value: Node, depth: int = 4) -> set[Node]:
    below = value.operands if depth and value.kind is Kind.APPLY else ()
    return {value}.union(*(_inputs(each, depth - 1) for each in below))
