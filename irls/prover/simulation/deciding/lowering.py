"""Gives each node SMT variables, and a formula that defines them by those of its operands.

A query is then just a choice of definitions. A node whose definition is left out may be anything.
"""

import time
from collections.abc import Iterable, Sequence

import z3

from irls.ir.constants import Constant, Integer, Poison
from irls.ir.instructions import IntToPtr
from irls.ir.types import I8, PTR, ArrayType, IntegerType, PointerType
from irls.ir.values import Local
from irls.prover.pairs import Subject
from irls.prover.proof import NotModelled
from irls.prover.simulation.values.facts import is_freeze
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.operations import Template
from irls.prover.simulation.values.origins import Origin
from irls.prover.smt import logic
from irls.prover.smt.lanes import PROVENANCE_BITS, Lane, Lanes, refines, scalars_of, selected
from irls.prover.smt.logic import FALSE, TRUE, Term, all_of, any_of, both, implies, negated
from irls.prover.smt.rules import applied
from irls.prover.symbolic.calls import Calls
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import Extent, InitialState, is_aligned
from irls.prover.symbolic.instructions import Instructions
from irls.prover.symbolic.memory import Memory
from irls.prover.symbolic.moves import moved
from irls.prover.symbolic.state import State
from irls.semantics import meaning_of
from irls.semantics.annotations import meaning_of_annotations

#: On these queries, this takes less than half the time of the default solver.
_TACTIC = z3.Then("simplify", "solve-eqs", "simplify", "smt")
_FACTS = Kind.DEFINED, Kind.SINGLE, Kind.UNLESS_POISON, Kind.SAFE, Kind.ACCESS, Kind.MADE, Kind.WHEN


class _Extents(Memory):
    """All that rules ask of memory: where an object lies. It collects what is true of each."""

    axioms: list[Term]

    def extent(self, pointer: Lane) -> Extent:
        block, width = pointer.block, self.initial.width
        extent = Extent(*(State.apply(name, [block], width) for name in ("base", "size")))
        is_null = both(extent.base == 0, extent.size == 0)
        self.axioms += extent.fits, logic.ite(block == 0, is_null, extent.base != 0)
        return extent


class Lowering:
    def __init__(self, source: Subject, initial: InitialState) -> None:
        self._state = State(time.monotonic() + 1e6, is_source=True)
        self._memory = _Extents(initial, source.module, self._state, False)
        self._memory.axioms = []
        self._layout = source.module.layout
        frame = Frame(source, self._memory)
        self._constants = Instructions(frame, Calls(frame, None))
        self._lanes: dict[Node, Lanes] = {}
        self._definitions: dict[Node, Term] = {}
        self._truths: dict[Node, Term] = {}

    def folded(self, node: Node) -> Constant | None:
        """Evaluate an integer operation on constants."""
        if not isinstance(node.type, IntegerType):
            return None
        try:
            (lane,) = self._computed(node.data, node.operands)
        except NotModelled:
            return None
        if (is_poison := logic.simplified(lane.poison)) is TRUE:
            return Poison(node.type)
        number = logic.number_of(lane.bits)
        return Integer(node.type, number) if is_poison is FALSE and number is not None else None

    def lanes(self, node: Node) -> Lanes:
        if node not in self._lanes:
            self._lanes[node] = self._variables(node)
        return self._lanes[node]

    def _variables(self, node: Node) -> Lanes:
        assert node.type
        if node.kind is Kind.CONSTANT:
            return self._constants.constant(node.data)
        if node.kind is Kind.NOT:
            (lane,) = self.lanes(node.operands[0])
            return (lane._replace(bits=~lane.bits),)
        is_defined = node.kind in (Kind.OBJECT, Kind.UNDEF, Kind.AMONG, Kind.ALL) or is_freeze(node)
        is_defined &= node.kind is not Kind.UNDEF or node.data is None
        return tuple(
            Lane(
                logic.variable("bits", slot.width),
                FALSE if is_defined else logic.variable("poison"),
                logic.variable("block", PROVENANCE_BITS)
                if isinstance(slot.type, PointerType)
                else None,
            )
            for slot in scalars_of(node.type, self._layout)
        )

    def definition(self, node: Node) -> Term:
        if node not in self._definitions:
            self._memory.axioms = []
            try:
                formula = self._definition(node)
            except NotModelled:
                formula = TRUE
            self._definitions[node] = both(formula, *self._memory.axioms)
        return self._definitions[node]

    def _definition(self, node: Node) -> Term:
        operands = node.operands
        match node.kind:
            case Kind.OBJECT:
                return self._object(self.lanes(node)[0], node.data)
            case Kind.APPLY | Kind.CHOICE if _is_inttoptr(node):
                pairs = zip(self.lanes(operands[0]), self.lanes(node), strict=True)
                value = tuple(
                    a._replace(bits=logic.resized(a.bits, b.bits.size()), extra=b.extra)
                    for a, b in pairs
                )
            case Kind.APPLY:
                value = self._computed(node.data, operands)
            case Kind.OFFSET:
                (stride, flags), index = node.data, operands[1].type
                text = f"getelementptr {{flags}} {ArrayType(stride, I8)}, ptr %x, {index} %x"
                value = self._computed(Template("", text, PTR, flags), operands)
            case Kind.ANNOTATED:
                value = self._annotated(node)
            case Kind.SELECT:
                value = self._computed(Template("", "select i1 %x, i1 %x, i1 %x", PTR), operands)
            case Kind.AMONG:
                bits = self.lanes(operands[0])[0].bits
                value = (Lane(logic.as_bit(any_of(bits == each for each in node.data))),)
            case Kind.ALL:
                value = (Lane(logic.as_bit(all_of(map(self._is_set, operands)))),)
            case Kind.CHOICE if is_freeze(node):
                pairs = zip(self.lanes(operands[0]), self.lanes(node), strict=True)
                value = tuple(selected(a.poison, b, a._replace(poison=FALSE)) for a, b in pairs)
            case _:
                return TRUE
        return all_of(map(_is_same, self.lanes(node), value))

    def _computed(self, template: Template, operands: Sequence[Node]) -> Lanes:
        op, state = template.instruction(self._layout.types), self._state
        given = iter(map(self.lanes, operands))
        meaning, made = meaning_of(op), len(state.choices)
        listed = meaning.operands if meaning else op.operands
        values = [next(given) if e.is_local else self._constants.constant(e) for e in listed]
        if meaning and meaning.is_simplified:
            raise NotModelled(op.description)
        state.undefined.clear()
        value = (
            applied(meaning, values, self._memory)
            if meaning
            else moved(op, values, state, self._layout)
        )
        if len(state.choices) > made:
            raise NotModelled(f"the choice that {op.description} makes")
        return value

    def _annotated(self, node: Node) -> Lanes:
        assert node.type
        value: Lanes = ()
        for slot, lane in zip(
            scalars_of(node.type, self._layout), self.lanes(node.operands[0]), strict=True
        ):
            meaning = meaning_of_annotations(node.data, Local(slot.type, "%"), "")
            assert meaning
            value += applied(meaning, [(lane,)], self._memory)
        return value

    def _object(self, pointer: Lane, origin: Origin) -> Term:
        base, size = self._memory.extent(pointer)
        if not origin.size:  # A function may have data before it.
            return both(pointer.block != 0, pointer.bits != 0)
        has_size = size == origin.size if origin.is_exact else z3.UGE(size, origin.size)
        return both(pointer.bits == base, has_size, is_aligned(base, origin.alignment))

    def _is_set(self, guard: Node) -> Term:
        return logic.is_set(self.lanes(guard)[0].bits)

    def truth(self, fact: Node) -> Term:
        """That a fact holds, as far as one value for each node can tell."""
        if fact not in self._truths:
            self._memory.axioms = []
            self._truths[fact] = both(self._truth(fact), *self._memory.axioms)
        return self._truths[fact]

    def _truth(self, fact: Node) -> Term:
        if fact.kind not in _FACTS:
            return both(self._is_set(fact), negated(self.lanes(fact)[0].poison))
        first = fact.operands[0]
        match fact.kind:
            case Kind.DEFINED:
                return negated(any_of(each.poison for each in self.lanes(first)))
            case Kind.UNLESS_POISON:
                return logic.either(self._is_set(first), self.lanes(first)[0].poison)
            case Kind.SAFE:
                self._computed(fact.data, fact.operands)
                return negated(any_of(each.condition for each in self._state.undefined))
            case Kind.ACCESS:
                (pointer,), width = self.lanes(first), self._memory.initial.width
                is_within = self._memory.is_within(pointer, logic.constant(fact.data.size, width))
                return both(
                    negated(pointer.poison),
                    is_within,
                    is_aligned(pointer.bits, fact.data.alignment),
                )
            case Kind.WHEN:
                return implies(self._is_set(first), self._truth(fact.operands[1]))
        return TRUE

    def refinement(self, source: Node, target: Node) -> Term:
        pairs = zip(self.lanes(source), self.lanes(target), strict=True)
        return all_of(refines(*each, False) for each in pairs)


def _is_inttoptr(node: Node) -> bool:
    made_by = node.data if node.kind is Kind.APPLY else node.data[0]
    return isinstance(made_by, Template) and made_by.opcode == IntToPtr.opcode


def _is_same(own: Lane, value: Lane) -> Term:
    is_kept = TRUE if own.extra is None else own.extra == value.extra
    return both(
        own.bits == value.bits, TRUE if own.poison is FALSE else own.poison == value.poison, is_kept
    )


def is_satisfiable(formulas: Iterable[Term], seconds: float) -> bool | None:
    """None if the solver runs out of time."""
    solver = _TACTIC.solver()
    solver.set(timeout=int(seconds * 1000) + 1)
    solver.add(all_of(formulas))
    outcome = solver.check()
    return None if outcome == z3.unknown else bool(outcome == z3.sat)
