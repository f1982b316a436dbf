"""Where an access goes, and whether two may overlap."""

from collections import Counter
from collections.abc import Iterator
from math import gcd
from typing import NamedTuple

from irls.ir.types import IntegerType, signed
from irls.prover.simulation.values.facts import Facts
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.operations import Operations
from irls.prover.simulation.values.origins import Origin, Storage
from irls.semantics.alias_tags import Tags

_STATIC = Storage.GLOBAL, Storage.CONSTANT


class Address(NamedTuple):
    """`root + offset`, plus each index times its stride.

    It has no flags, and looks through `nsw`, so it is right only for a pointer that is not poison.
    """

    root: Node
    terms: frozenset[tuple[Node, int]] = frozenset()
    offset: int = 0

    def moved(self, distance: int) -> "Address":
        return self._replace(offset=self.offset + distance)

    def distance_from(self, other: "Address") -> int | None:
        return self.offset - other.offset if self[:2] == other[:2] else None

    def alignment(self, of_root: int) -> int:
        return gcd(of_root, self.offset, *(stride for _, stride in self.terms))


class Location(NamedTuple):
    #: None if it could be anywhere.
    address: Address | None
    #: None if it is any part of the object.
    size: int | None = None
    tags: Tags = Tags()
    #: Whether the address is a multiple of the size, so that two such places never half overlap.
    is_aligned: bool = False


class Addresses:
    def __init__(self, operations: Operations) -> None:
        self._operations, self._width = operations, operations.index_type.bits
        self._known: dict[Node, Address] = {}

    def of(self, pointer: Node) -> Address:
        if pointer not in self._known:
            self._known[pointer] = self._decomposed(pointer)
        return self._known[pointer]

    def _decomposed(self, pointer: Node) -> Address:
        if pointer.kind is Kind.ANNOTATED:
            return self.of(pointer.operands[0])
        if pointer.kind is not Kind.OFFSET:
            return Address(pointer)
        root, terms, offset = self.of(pointer.operands[0])
        strides = Counter(dict(terms))
        for index, stride in self._summands(pointer.operands[1], pointer.data[0]):
            if index.signed is None:
                strides[index] += stride
            else:
                offset += index.signed * stride
        wrapped = ((index, signed(stride, self._width)) for index, stride in strides.items())
        return Address(root, frozenset(e for e in wrapped if e[1]), signed(offset, self._width))

    def _summands(self, index: Node, stride: int, cast: str = "") -> Iterator[tuple[Node, int]]:
        """Split an index into a sum. `cast` is the extension that has been looked through."""
        opcode, flags = (
            (index.data.opcode, index.data.flags) if index.kind is Kind.APPLY else ("", ())
        )
        first, last = (*index.operands, index, index)[0], (index, *index.operands)[-1]
        is_exact = not cast or {"sext": "nsw", "zext": "nuw"}[cast] in flags
        if opcode in ("sext", "zext") and cast in ("", opcode):
            yield from self._summands(first, stride, "sext" if "nneg" in flags else opcode)
        elif (opcode in ("add", "sub") and is_exact) or "disjoint" in flags:
            yield from self._summands(first, stride, cast)
            yield from self._summands(last, -stride if opcode == "sub" else stride, cast)
        elif opcode == "shl" and is_exact and 0 <= (amount := last.signed or -1) < self._width:
            yield from self._summands(first, stride << amount, cast)
        elif opcode == "mul" and is_exact and (factor := last.signed or 0) > 0:
            yield from self._summands(first, stride * factor, cast)
        else:
            yield self._operations.cast(cast, index, IntegerType(self._width)), stride

    def given(self, pointer: Node, facts: Facts) -> Address:
        """The address, without the phis whose input is known."""
        root, terms, offset = address = self.of(pointer)
        if (base := facts.resolved(root)) is root and all(facts.resolved(e) is e for e, _ in terms):
            return address
        for index, stride in terms:
            base = self._operations.offset(base, facts.resolved(index), stride)
        return self.given(base, facts).moved(offset)

    def pointer(self, address: Address) -> Node:
        """The one node that stands for an address."""
        pointer, operations = address.root, self._operations
        for index, stride in sorted(address.terms, key=lambda term: term[0].number):
            pointer = operations.offset(pointer, index, stride % (1 << self._width))
        return operations.offset(
            pointer, operations.graph.integer(operations.index_type, address.offset), 1
        )

    def may_overlap(self, one: Location, other: Location) -> bool:
        """One of the two accesses is a write, which is what `noalias` and the tags are about."""
        a, b = one.address, other.address
        if a and b and a.root is b.root and one.size and other.size:
            # The variable parts can move one against the other only by multiples of `step`.
            step = gcd(1 << self._width, *(stride for _, stride in a.terms ^ b.terms))
            if one.size <= (b.offset - a.offset) % step <= step - other.size:
                return False
            if a.terms == b.terms:  # As in LLVM, what is certain prevails over the tags.
                return True
        if a and b and all(_are_apart(x, y) for x in self.roots(a) for y in self.roots(b)):
            return False
        return not one.tags.exclude(other.tags)

    def roots(self, address: Address, depth: int = 4) -> Iterator[Node]:
        """The pointers that it may be based on."""
        root = address.root
        if root.kind is Kind.SELECT and depth:
            for each in root.operands[1:]:
                yield from self.roots(self.of(each), depth - 1)
        else:
            yield root.operands[0] if root.kind is Kind.VARIABLE and root.operands else root

    def is_in(self, location: Location, storage: Storage) -> bool:
        """Whether it certainly lies in an object of that kind."""
        found = (origin_of(e) for e in self.roots(location.address)) if location.address else [None]
        return all(each and each.storage is storage for each in found)


def origin_of(root: Node) -> Origin | None:
    return root.data if isinstance(root.data, Origin) else None


def _is_from_outside(pointer: Node) -> bool:
    """Whether it was there before the function began, so that it points into nothing newer."""
    if pointer.kind is Kind.OFFSET:
        return _is_from_outside(pointer.operands[0])
    if pointer.kind is Kind.LOAD:
        memory, address = pointer.operands
        return memory.kind is Kind.ENTRY and _is_from_outside(address)
    return pointer.kind is Kind.PARAMETER or (
        pointer.kind is Kind.OBJECT and pointer.data.storage in _STATIC
    )


def _are_apart(one: Node, other: Node) -> bool:
    return one is not other and (_excludes(one, other) or _excludes(other, one))


def _excludes(one: Node, other: Node) -> bool:
    """Whether `other` cannot point into the object of `one`."""
    if one.kind is Kind.CONSTANT:  # Null or poison, which no access may use.
        return True
    own, its = origin_of(one), origin_of(other)
    if not own or own.storage is Storage.UNKNOWN:
        return False
    if own.storage is Storage.PRIVATE and other.kind in (Kind.LOAD, Kind.RESULT):
        return True
    if own.storage not in _STATIC and _is_from_outside(other):
        return True
    return its is not None and its.storage is not Storage.UNKNOWN
