"""What source and target both start from: the arguments, and the objects that already exist.

`memory.py` describes blocks and how they are numbered.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import z3

from irls.ir.instructions import Load
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.module import Module
from irls.ir.symbol import Symbol, Variable
from irls.ir.types import PTR, PointerType, Type, scalar
from irls.prover.comparing.globals import Globals, has_final_definition
from irls.prover.pairs import Subject
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    NO_PROVENANCE,
    PROVENANCE_BITS,
    Lane,
    Lanes,
    ProofLayout,
    ScalarSlot,
    address_width,
    has_bits_of,
    refines,
    reread,
    scalars_of,
)
from irls.prover.smt.logic import FALSE, Term, constant, implies, ite, part, variable
from irls.prover.symbolic.state import State, has_undef, reading

LOCAL, SHARED = 1 << BLOCK_BITS - 1, 1 << BLOCK_BITS - 2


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
    #: Tells this input from the others, for `reading`.
    key: Term

    @property
    def is_undef(self) -> Term:
        return has_undef([self.key], self.scalar.width)


class InitialState:
    def __init__(
        self, source: Subject, target: Subject, globals_: Globals, vscale: int | None = None
    ) -> None:
        self.subjects, self._globals = (source, target), globals_
        self.has_address_spaces = any(each.function.spells("addrspace") for each in self.subjects)
        self.vscale = vscale
        self._pointer = _first_pointer(source) if self.has_address_spaces else PTR
        self.layout = self.layout_of(source.module)
        self.width = address_width(self.layout)
        #: Constraints that every real initial state satisfies.
        self.axioms: list[Term] = []
        #: Whether either function observes addresses, as `ptrtoint` does. If neither does, the
        #: costly constraints that blocks do not overlap are left out.
        self.sees_addresses = False
        self.extents: dict[int, tuple[Term, Extent]] = {}
        #: The globals in use, by block number.
        self.symbols: dict[int, Symbol] = {}
        #: For each type of pointer, the source's conversions from integers: the guard, the address
        #: and the provenance of each.
        self.conversions: dict[Type, list[tuple[Term, Term, Term]]] = defaultdict(list)
        self._addresses: dict[str, Lane] = {}
        self._places: dict[int, Term] = {}
        self.expects_exceptions = source.function.spells("landingpad")
        self.null_is_valid = self.has_address_spaces or any(
            "null_pointer_is_valid" in module.expand(function.attributes)
            for function, module in self.subjects
        )
        #: Whether the source makes a choice that lasts. It is known once the source has run.
        self.reads_twice = False
        #: Whether each byte of a load picks its `undef` bits on its own. One choice for the whole
        #: load is much cheaper, and serves unless the target cuts up memory in another way.
        self.reads_bytewise = not self._load_sizes(target) <= self._load_sizes(source)
        self.inputs = [
            [
                self._input(f"{parameter.name}.{n}", each, parameter.index << 16 | n)
                for n, each in enumerate(scalars_of(parameter.type, self.layout))
            ]
            for parameter in source.function.parameters
        ]

    def layout_of(self, module: Module) -> DataLayout:
        if self.vscale or self._pointer != PTR:
            return ProofLayout(module.layout, self.vscale, self._pointer)
        return module.layout

    def _load_sizes(self, subject: Subject) -> set[int]:
        loads = (each for each in subject.function.instructions if isinstance(each, Load))
        return set(map(self.layout_of(subject.module).store_size, (each.type for each in loads)))

    def _input(self, name: str, slot: ScalarSlot, number: int) -> Input:
        provenance = None
        if isinstance(slot.type, PointerType):
            provenance = logic.resized(variable("block", BLOCK_BITS - 1), PROVENANCE_BITS)
        lane = Lane(variable("input", slot.width), variable("poison"), provenance)
        return Input(name, slot, lane, constant(number, 32))

    def argument(self, given: Input, state: State) -> Lane:
        if given.name not in state.may_be_undef:
            return given.lane
        selector = state.selector(given.name)
        bits = reading([given.key], selector, given.lane.bits)
        return given.lane._replace(bits=bits, undefs=(selector,))

    def place(self, address: Term, state: State) -> int:
        """Number an address, alike in source and target whatever their choices are called."""
        names = logic.choices_in(address)
        used = (each.variable for each in state.choices.values() if each.name in names)
        bare = z3.simplify(z3.substitute(address, *((e, constant(0, e.size())) for e in used)))
        self._places[bare.get_id()] = bare  # Z3 reuses the id of a term that nothing holds.
        return int(bare.get_id())

    def observed(self, value: Lanes, state: State) -> Lanes:
        """Return the lanes to compare for a value that leaves the function.

        If the source makes a choice that lasts, as `freeze` does, the value is read twice. It is
        then the same both times, so a target that gives `undef` in its place is caught.
        """
        return (*value, *(reread(value, state) if self.reads_twice else ()))

    def refines(self, source: Lanes, target: Lanes) -> Term:
        return logic.all_of(
            refines(*each, self.null_is_valid) for each in zip(source, target, strict=False)
        )

    def only_provenance_differs(self, source: Lane, target: Lane) -> Term:
        is_refined = refines(source, target, self.null_is_valid)
        return logic.both(has_bits_of(source, target), logic.negated(is_refined))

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

    def separation(self, is_gone: Callable[[Term], Term] | None) -> Term:
        """The constraint that distinct blocks do not overlap.

        With `is_gone`, it is only what is certain: a block that has been freed may make way for
        another, and the linker may give two globals one address.
        """
        holds = []
        for (a, x), (b, y) in combinations(self.extents.values(), 2) if self.sees_addresses else ():
            ways = [a == b, a == 0, b == 0, x.is_apart_from(y)]
            if self.has_address_spaces and not self._are_in_one_space(a, b):
                continue
            if is_gone:
                ways += is_gone(a), is_gone(b), logic.truth(self._may_be_merged(a, b))
            holds.append(logic.either(*ways))
        return logic.all_of(holds)

    def _are_in_one_space(self, *blocks: Term) -> bool:
        one, other = (self.symbols.get(logic.number_of(each) or 0) for each in blocks)
        return bool(one and other and one.type == other.type)

    def _may_be_merged(self, *blocks: Term) -> bool:
        symbols = [self.symbols.get(logic.number_of(each) or 0) for each in blocks]
        loose = (e and ("unnamed_addr" in e.attributes or e.is_replaceable) for e in symbols)
        return all(symbols) and any(loose)

    def address(self, name: str, module: Module) -> Lane:
        key, older = self._globals.key(name, module), self.subjects[0].module
        # The source's module says what a global is. `Globals` checks that the target's agrees.
        module = older if older.symbol(key) else module
        symbol = module.symbol(name)
        if symbol is None or (isinstance(symbol, Variable) and symbol.is_alias):
            raise NotModelled(f"the alias {name}")
        if symbol.linkage == "extern_weak" or "!absolute_symbol" in symbol.attachments:
            raise NotModelled(f"{name}, which may be null")
        if key not in self._addresses:
            self._addresses[key] = self._lay_out(symbol, module, key)
        return self._addresses[key]

    def _lay_out(self, symbol: Symbol, module: Module, key: str) -> Lane:
        """Give a global its block, and add axioms for its size, alignment and constness."""
        if (number := len(self.symbols) + 1) >= SHARED:
            raise NotModelled("so many globals")
        self.symbols[number] = symbol
        block = constant(number, BLOCK_BITS)
        base, size = self.extent(block)
        self.axioms += [logic.negated(self.has(each, block)) for each in ("heap", "freed")]
        if not isinstance(symbol, Variable):
            # Prefix data may lie before a function, even if its declaration here shows none.
            entry = variable("entry", self.width)
            self.axioms += z3.ULT(entry - base, size), self.has("constant", block)
            return Lane(entry, FALSE, constant(number, PROVENANCE_BITS))
        least, natural = self._measure(symbol, module.layout)
        is_exact = has_final_definition(symbol, module)
        self.axioms.append(size == least if is_exact else z3.UGE(size, least))
        if symbol.is_constant or is_exact:
            self.axioms.append(self.has("constant", block) == symbol.is_constant)
        alignment = symbol.attributes.integer("align") or natural
        # A pass may align a definition more, which the source's could have been by chance.
        newer = self.subjects[1].module.symbol(key)
        if is_exact and newer:
            alignment = max(alignment, newer.attributes.integer("align") or 1)
        self.axioms.append(is_aligned(base, alignment))
        return Lane(base, FALSE, constant(number, PROVENANCE_BITS))

    def _measure(self, symbol: Variable, layout: DataLayout) -> tuple[int, int]:
        try:
            assert symbol.stated_type
            size, alignment = layout.size(symbol.stated_type), layout.alignment(symbol.stated_type)
        except UnsizedError:
            return 0, 1
        if size >> self.width - 1:
            raise NotModelled(f"{symbol.name}, which is too large for its addresses")
        return size, alignment


def _first_pointer(subject: Subject) -> PointerType:
    """The model has addresses of one width. A pointer of any other gives `unknown`."""
    function = subject.function
    operands = (each for op in function.instructions for each in (*op.operands, op))
    types = (scalar(each.type) for each in (*function.parameters, *operands))
    return next((each for each in types if isinstance(each, PointerType)), PTR)


def is_aligned(address: Term, alignment: int) -> Term:
    zeros = min(alignment.bit_length() - 1, address.size())
    return logic.simplified(part(address, 0, zeros) == 0) if zeros else logic.TRUE


def seen_from_outside(provenance: Term) -> Term:
    """Make the provenance that other code gives to a pointer. It cannot be a private block's."""
    is_private = part(provenance, BLOCK_BITS - 2, 2) == constant(0b10, 2)
    return ite(is_private, NO_PROVENANCE, logic.resized(provenance, PROVENANCE_BITS))
