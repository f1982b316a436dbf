"""What source and target both start from: the arguments, and the objects that already exist.

`memory.py` describes blocks and how they are numbered.
"""

from itertools import combinations
from typing import NamedTuple

import z3

from irls.ir.function import Function
from irls.ir.instructions import Freeze
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import PTR, PointerType
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    NO_PROVENANCE,
    PROVENANCE_BITS,
    Lane,
    Lanes,
    ScalarSlot,
    reread,
    scalars_of,
)
from irls.prover.smt.logic import FALSE, Term, constant, implies, ite, part, variable
from irls.prover.symbolic.state import State

LOCAL, SHARED = 1 << BLOCK_BITS - 1, 1 << BLOCK_BITS - 2


class Subject(NamedTuple):
    """A function to compare, with the module that defines the names it uses."""

    function: Function
    module: Module


class Extent(NamedTuple):
    """The range of addresses that a block occupies."""

    base: Term
    size: Term

    def is_apart_from(self, other: "Extent") -> Term:
        return logic.either(
            z3.ULE(self.base + self.size, other.base), z3.ULE(other.base + other.size, self.base)
        )

    @property
    def fits(self) -> Term:
        """Whether the range does not wrap, and covers less than half of the address space."""
        return logic.both(self.size >= 0, z3.ULE(self.base, self.base + self.size))


class Input(NamedTuple):
    """One scalar of an argument."""

    name: str
    scalar: ScalarSlot
    lane: Lane
    is_undef: Term


class InitialState:
    def __init__(self, source: Subject, target: Subject) -> None:
        self.subjects = source, target
        self.layout = source.module.layout
        self.width = self.layout.bits(PTR)
        #: Constraints that every real initial state satisfies.
        self.axioms: list[Term] = []
        #: Whether either function observes addresses, as `ptrtoint` does. If neither does, the
        #: costly constraints that blocks do not overlap are left out.
        self.sees_addresses = False
        self.extents: dict[int, tuple[Term, Extent]] = {}
        self.globals: dict[str, int] = {}
        self.null_is_valid = any(
            "null_pointer_is_valid" in module.expand(function.attributes)
            or function.spells("addrspace")
            for function, module in self.subjects
        )
        #: Whether the source has a `freeze`. See `observed` for why that matters.
        self.source_freezes = any(isinstance(each, Freeze) for each in source.function.instructions)
        self.inputs = [
            [
                self._input(f"{parameter.name}.{n}", each)
                for n, each in enumerate(scalars_of(parameter.type, self.layout))
            ]
            for parameter in source.function.parameters
        ]

    def _input(self, name: str, scalar: ScalarSlot) -> Input:
        is_pointer = isinstance(scalar.type, PointerType)
        provenance = (
            logic.resized(variable("block", BLOCK_BITS - 1), PROVENANCE_BITS)
            if is_pointer
            else None
        )
        lane = Lane(variable("input", scalar.width), variable("poison"), provenance)
        return Input(name, scalar, lane, variable("undef"))

    def argument(self, given: Input, may_be_undef: bool, state: State) -> Lane:
        lane = given.lane
        if not may_be_undef:
            return lane
        reading = state.choose(f"input {given.name}", given.scalar.width)
        provenance = None if lane.extra is None else ite(given.is_undef, NO_PROVENANCE, lane.extra)
        return Lane(ite(given.is_undef, reading, lane.bits), lane.poison, provenance, (reading,))

    def observed(self, value: Lanes, state: State) -> Lanes:
        """Return the lanes to compare for a value that leaves the function.

        If the source has a `freeze`, the value is read twice. A frozen value is the same both
        times, so a target that gives `undef` in its place is caught.
        """
        return (*value, *(reread(each, state) for each in value if self.source_freezes))

    def extent(self, block: Term) -> Extent:
        """The extent of a block that the function did not allocate itself."""
        if block.get_id() not in self.extents:
            extent = Extent(*(State.apply(name, [block], self.width) for name in ("base", "size")))
            self.extents[block.get_id()] = block, extent
            self.axioms += extent.fits, implies(block == 0, extent.base == 0)
            if not self.null_is_valid:
                self.axioms.append(ite(block == 0, extent.size == 0, extent.base != 0))
        return self.extents[block.get_id()][1]

    def has(self, quality: str, block: Term) -> Term:
        """Whether such a block has a `quality`, which is `constant`, `heap` or `freed`."""
        return logic.is_set(State.apply(quality, [block], 1))

    def separation(self) -> list[Term]:
        """The constraints that distinct blocks do not overlap."""
        pairs = combinations(self.extents.values(), 2) if self.sees_addresses else ()
        return [
            logic.either(a == b, a == 0, b == 0, x.is_apart_from(y)) for (a, x), (b, y) in pairs
        ]

    def address(self, name: str, module: Module, state: State) -> Lane:
        symbol = module.symbol(name)
        if symbol is None or (isinstance(symbol, Variable) and symbol.is_alias):
            raise NotModelled(f"the alias {name}")
        if symbol.linkage == "extern_weak":
            raise NotModelled(f"{name}, which may be null")
        if name not in self.globals:
            self._lay_out(name)
        block = constant(self.globals[name], BLOCK_BITS)
        return Lane(self.extent(block).base, FALSE, constant(self.globals[name], PROVENANCE_BITS))

    def _lay_out(self, name: str) -> None:
        """Give a global its block, and add axioms for its size, alignment and constness."""
        if len(self.globals) + 1 >= SHARED:
            raise NotModelled("so many globals")
        self.globals[name] = len(self.globals) + 1
        block = constant(self.globals[name], BLOCK_BITS)
        base, size = self.extent(block)
        self.axioms += [logic.negated(self.has(each, block)) for each in ("heap", "freed")]
        # A pass may raise a global's alignment, so assume the alignments of both modules.
        for symbol in filter(None, (module.symbol(name) for _, module in self.subjects)):
            alignment = symbol.attributes.integer("align") or 1
            if not isinstance(symbol, Variable):
                self.axioms += size == 1, self.has("constant", block)
            else:
                least, natural = self._measure(symbol)
                is_exact = symbol.initializer is not None and not symbol.is_replaceable
                self.axioms.append(size == least if is_exact else z3.UGE(size, least))
                if symbol.is_constant or is_exact:
                    self.axioms.append(self.has("constant", block) == symbol.is_constant)
                alignment = symbol.attributes.integer("align") or natural
            if alignment > 1:
                self.axioms.append(part(base, 0, min(alignment.bit_length() - 1, self.width)) == 0)

    def _measure(self, symbol: Variable) -> tuple[int, int]:
        try:
            assert symbol.stated_type
            size, alignment = (
                self.layout.size(symbol.stated_type),
                self.layout.alignment(symbol.stated_type),
            )
        except UnsizedError:
            return 0, 1
        if size >> self.width - 1:
            raise NotModelled(f"{symbol.name}, which is too large for its addresses")
        return size, alignment


def seen_from_outside(provenance: Term) -> Term:
    """Drop the provenance if it is that of a private block, which no other code can point to."""
    is_private = part(provenance, BLOCK_BITS - 2, 2) == constant(0b10, 2)
    return ite(is_private, NO_PROVENANCE, provenance)
