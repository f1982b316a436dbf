"""What is known to hold at a point of the two functions, on every run that is not undefined."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from irls.ir.effects import Access
from irls.prover.comparing.annotations import Unchecked
from irls.prover.simulation.values.graph import Graph, Kind, Node
from irls.semantics.alias_tags import Tags

#: If the result of one of these has no `undef`, then its operands have none.
_INJECTIVE = "add", "sub", "xor", "sext", "zext", "bitcast"
_FIXED = Kind.CONSTANT, Kind.OBJECT, Kind.AMONG, Kind.ALL
_INPUTS = Kind.PARAMETER, Kind.LOAD, Kind.RESULT, Kind.CHOICE
_COMPUTED = Kind.APPLY, Kind.OFFSET, Kind.ANNOTATED, Kind.SELECT, Kind.NOT, Kind.UNLESS_POISON


class Clock(NamedTuple):
    """Two nodes that stand for the present. An access says nothing about another time."""

    #: It changes when an object may be freed.
    heap: Node
    #: It changes with each event, after which another thread may own any object.
    world: Node


class Accessed(NamedTuple):
    access: Access
    size: int
    alignment: int = 1
    tags: Tags = Tags()
    promises: frozenset[Unchecked] = frozenset()


class Facts:
    """An immutable set of facts, with the consequences that need no solver."""

    def __init__(self, graph: Graph, known: frozenset[Node] = frozenset()) -> None:
        self._graph, self.known = graph, known | {graph.true}
        self._single: dict[Node, bool] = {}

    def __contains__(self, fact: Node) -> bool:
        return fact in self.known

    @property
    def are_contradictory(self) -> bool:
        return self._graph.false in self.known

    def assuming(self, facts: Iterable[Node]) -> "Facts":
        if not (pending := [each for each in facts if each not in self.known]):
            return self
        known = {*self.known}
        while pending:
            if (fact := pending.pop()) not in known:
                known.add(fact)
                pending += self._consequences(fact, known)
        return Facts(self._graph, frozenset(known))

    def _consequences(self, fact: Node, known: set[Node]) -> Iterator[Node]:
        graph, operands = self._graph, fact.operands
        if fact.kind is Kind.DEFINED:
            yield from map(graph.defined, _revealed(operands[0]))
        elif fact.kind is Kind.ACCESS:
            yield graph.defined(operands[0])
        elif fact.kind is Kind.WHEN:
            yield from operands[1:] if operands[0] in known else ()
        elif fact.kind not in (Kind.SINGLE, Kind.UNLESS_POISON, Kind.SAFE, Kind.MADE):
            yield graph.false if graph.negated(fact) in known else graph.defined(fact)
            yield from self._parts(fact)
            for each in known:
                if each.kind is Kind.WHEN and each.operands[0] is fact:
                    yield each.operands[1]
                elif each.kind is Kind.NOT and each.operands[0].kind is Kind.ALL:
                    yield from self._last_way(each.operands[0].operands, known)

    def _last_way(self, guards: Sequence[Node], known: set[Node]) -> Iterator[Node]:
        """Not all of these guards hold. If all but one do, that one does not."""
        if len(left := [each for each in guards if not self._is_plainly_true(each, known)]) < 2:
            yield self._graph.negated(left[0]) if left else self._graph.false

    def _is_plainly_true(self, guard: Node, known: set[Node]) -> bool:
        is_denial = guard.kind is Kind.NOT and guard.operands[0].kind is Kind.ALL
        denied = guard.operands[0].operands if is_denial else ()
        return guard in known or any(self._graph.negated(each) in known for each in denied)

    def _parts(self, fact: Node) -> Iterable[Node]:
        """What follows from a true conjunction, a false disjunction or an equation."""
        graph = self._graph
        is_true = fact.kind is not Kind.NOT
        value = fact if is_true else fact.operands[0]
        opcode = value.data.opcode if value.kind is Kind.APPLY else ""
        if is_true and opcode == "eq":
            return map(graph.defined, value.operands)
        if opcode == ("and" if is_true else "or") or (is_true and value.kind is Kind.ALL):
            return value.operands if is_true else map(graph.negated, value.operands)
        if value.kind is Kind.SELECT:
            condition, if_true, if_false = value.operands
            excluded = graph.false if is_true else graph.true
            for way, arm, other in ((True, if_true, if_false), (False, if_false, if_true)):
                if other is excluded:
                    taken = condition if way else graph.negated(condition)
                    return taken, arm if is_true else graph.negated(arm)
        return ()

    @staticmethod
    def merged(guards: Sequence[Node], arms: Sequence["Facts"]) -> "Facts":
        graph, common = arms[0]._graph, frozenset.intersection(*(each.known for each in arms))
        conditional = (
            graph.fact(Kind.WHEN, guard, fact)
            for guard, arm in zip(guards, arms, strict=True)
            for fact in arm.known - common - {guard}
        )
        return Facts(graph, common.union(conditional, [graph.any_of(guards)]))

    def truth(self, condition: Node) -> bool | None:
        if condition in self.known or self._graph.negated(condition) in self.known:
            return condition in self.known
        if condition.kind is Kind.NOT:
            return None if (inner := self.truth(condition.operands[0])) is None else not inner
        if condition.kind is Kind.ALL:
            parts = {*map(self.truth, condition.operands)}
            return False if False in parts else None if None in parts else True
        return None if (value := self.resolved(condition)) is condition else self.truth(value)

    def resolved(self, value: Node) -> Node:
        """Look through the selects and phis whose conditions are known."""
        while value.kind is Kind.SELECT and (truth := self.truth(value.operands[0])) is not None:
            value = value.operands[1 if truth else 2]
        return value

    def is_single(self, value: Node) -> bool:
        """Whether it certainly has no `undef`."""
        if value not in self._single:
            graph, kind = self._graph, value.kind
            is_operation = kind is Kind.CHOICE and not isinstance(value.data[0], str)
            self._single[value] = (
                kind in _FIXED
                or (graph.has_no_undef and kind in _INPUTS)
                or is_freeze(value)
                or graph.defined(value) in self.known
                or graph.fact(Kind.SINGLE, value) in self.known
                or (
                    (kind in _COMPUTED or is_operation) and all(map(self.is_single, value.operands))
                )
            )
        return self._single[value]

    def cases(self, condition: Node) -> "list[Facts]":
        """The facts if a well-defined condition is true, and if it is false."""
        return [self.assuming([each]) for each in (condition, self._graph.negated(condition))]

    def is_branched_on(self, condition: Node) -> bool:
        """Whether it is true or else false, so that a proof may consider each case alone."""
        return condition.kind in _FIXED or self._graph.defined(condition) in self.known


def innermost(fact: Node) -> Node:
    """The fact without the guards under which it holds."""
    return innermost(fact.operands[1]) if fact.kind is Kind.WHEN else fact


def is_freeze(value: Node) -> bool:
    return value.kind is Kind.CHOICE and getattr(value.data[0], "opcode", "") == "freeze"


def _revealed(value: Node) -> Sequence[Node]:
    """The operands that are well defined if the value is."""
    if value.kind is Kind.OFFSET:
        stride, flags = value.data
        return value.operands if flags or stride % 2 else value.operands[:1]
    is_injective = value.kind is Kind.APPLY and value.data.opcode in _INJECTIVE
    return value.operands if is_injective or value.kind is Kind.ANNOTATED else ()
