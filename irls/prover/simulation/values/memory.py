"""Memory as a chain of writes. A load walks the chain back to the write that may concern it.

The walk leans on `!tbaa`, alias scopes and `noalias`. That is sound for the source, which is
undefined where they are wrong, and for the target because `backing.py` checks that the source makes
each of its accesses too.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.ir.types import Type
from irls.prover.simulation.values.addresses import Address, Addresses, Location
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.operations import Operations
from irls.prover.simulation.values.origins import Storage
from irls.semantics.alias_tags import Tags


class Clobber(NamedTuple):
    """What a call or a loop may write."""

    locations: frozenset[Location] = frozenset()
    #: Whether it may write whatever other code can reach.
    is_global: bool = False
    #: Whether it starts a new instance of some alias scopes.
    renews_scopes: bool = False

    def joined(self, other: "Clobber") -> "Clobber":
        return Clobber(*(a | b for a, b in zip(self, other, strict=True)))  # type: ignore[operator]


def clobber_of(write: Node) -> Clobber:
    if write.kind is Kind.STORE:
        return Clobber(frozenset([write.data]))
    clobber: Clobber = write.data[0]
    return clobber


def writes_between(earlier: Node, later: Node) -> Iterator[Node]:
    """The stores, calls and loops on any path from one memory to another."""
    pending, seen = [later], {earlier}
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            if each.kind is Kind.SELECT:
                pending += each.operands[1:]
            else:
                pending.append(each.operands[0])
                yield each


def is_before(earlier: Node, later: Node) -> bool:
    """Whether `later` is `earlier` with more writes, on every path."""
    pending, seen = [later], {earlier}
    for each in pending:
        if each not in seen:
            seen.add(each)
            if each.kind is Kind.ENTRY:
                return False
            pending += each.operands[1:] if each.kind is Kind.SELECT else each.operands[:1]
    return True


class Memories:
    def __init__(self, operations: Operations) -> None:
        self.graph, self.operations = operations.graph, operations
        self.addresses = Addresses(operations)
        self.entry = self.graph.node(Kind.ENTRY, None)
        self._loaded: dict[tuple[Node, Location, Type], Node] = {}

    def location(self, pointer: Node, type_: Type, tags: Tags) -> Location:
        return Location(self.addresses.of(pointer), self.operations.layout.store_size(type_), tags)

    def store(self, memory: Node, at: Location, value: Node) -> Node:
        return self.graph.node(Kind.STORE, None, memory, value, data=at)

    def load(self, memory: Node, at: Location, type_: Type) -> Node:
        if (key := (memory, at, type_)) not in self._loaded:
            self._loaded[key] = self._load(memory, at, type_)
        return self._loaded[key]

    def _load(self, memory: Node, at: Location, type_: Type) -> Node:
        assert at.address
        assert at.size is not None
        if self.addresses.is_in(at, Storage.CONSTANT):
            memory = self.entry
        memory, (at,) = self.last_write(memory, [at])
        assert at.address
        if memory.kind is Kind.SELECT:
            guard, *arms = memory.operands
            values = [
                self.load(arm, at._replace(address=self._on_arm(at.address, guard, n)), type_)
                for n, arm in enumerate(arms, 1)
            ]
            return self.graph.merged([guard, self.graph.true], values)
        if memory.kind is Kind.STORE and at.is_aligned and memory.data.is_aligned:
            # If it stores what is here already, it does not matter whether it stores it here.
            earlier, value = memory.operands
            if value.type == type_ and value is self.load(earlier, at, type_):
                return value
        start = inside(at, memory.data) if memory.kind is Kind.STORE else None
        if start is not None and (
            part := self.operations.reinterpreted(memory.operands[1], start, type_)
        ):
            return part
        return self.graph.node(Kind.LOAD, type_, memory, self.addresses.pointer(at.address))

    def _on_arm(self, address: Address, guard: Node, arm: int) -> Address:
        """The address as it is on one way into a join, where its phis have their inputs."""

        def chosen(value: Node) -> Node:
            if value.kind is Kind.SELECT and value.operands[0] is guard:
                return value.operands[arm]
            if value.kind is Kind.APPLY and len(value.operands) == 1:
                return self.operations.apply(value.data, chosen(value.operands[0]))
            return value

        pointer, operations = chosen(address.root), self.operations
        for index, stride in address.terms:
            pointer = operations.offset(pointer, chosen(index), stride)
        return self.addresses.of(pointer).moved(address.offset)

    def last_write(
        self, memory: Node, places: Sequence[Location]
    ) -> tuple[Node, Sequence[Location]]:
        """Step back over the writes that leave all of `places` alone, as far as the next join.

        Also returns the places, which lose their alias scopes at the start of an instance.
        """
        while memory.kind in (Kind.STORE, Kind.CALL, Kind.LOOP):
            clobber = clobber_of(memory)
            if clobber.renews_scopes:
                places = [each._replace(tags=each.tags.without_scopes()) for each in places]
            if any(self.may_write(clobber, each) for each in places):
                break
            memory = memory.operands[0]
        return memory, places

    def seen_through(self, memory: Node, places: Sequence[Location]) -> Node:
        """The oldest memory that is the same in `places`. This is what a pure call depends on."""
        seen: dict[Node, Node] = {}

        def oldest(later: Node) -> Node:
            if later not in seen:
                found, _ = self.last_write(later, places)
                if found.kind is Kind.SELECT:
                    guard, *arms = found.operands
                    found = self.graph.merged([guard, guard], [*map(oldest, arms)])
                seen[later] = found
            return seen[later]

        return oldest(memory)

    def may_write(self, clobber: Clobber, at: Location) -> bool:
        if clobber.is_global and not self.addresses.is_in(at, Storage.PRIVATE):
            return True
        return any(self.addresses.may_overlap(at, each) for each in clobber.locations)


def inside(part: Location, whole: Location) -> int | None:
    """How far into `whole` it starts, if it certainly lies within."""
    if not (part.address and whole.address) or part.size is None or whole.size is None:
        return None
    start = part.address.distance_from(whole.address)
    return start if start is not None and 0 <= start <= whole.size - part.size else None
