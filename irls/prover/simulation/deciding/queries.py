"""Picks the nodes and facts that the solver is shown for one claim, and keeps `undef` in check.

The solver takes each node for one value, while a node with `undef` is a set from which each use
picks anew. A proof for single values carries over if the target uses each such set at most once,
for then the source can pick the same member wherever it uses that set.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from irls.ir.types import PTR
from irls.prover.simulation.values.facts import Facts, innermost, is_freeze
from irls.prover.simulation.values.graph import By, Kind, Node

_OPEN = frozenset(
    [Kind.APPLY, Kind.OFFSET, Kind.ANNOTATED, Kind.SELECT, Kind.NOT, Kind.AMONG, Kind.ALL]
)
_WRAPPERS = Kind.DEFINED, Kind.UNLESS_POISON, Kind.SAFE, Kind.ACCESS, Kind.WHEN
_HARD = "mul", "udiv", "sdiv", "urem", "srem"
_MOST_SPLITS = 20


class Reach(NamedTuple):
    """How far a query looks beyond the nodes in which the two functions differ."""

    #: The levels of shared nodes that are opened.
    depth: int
    #: How often facts are added that concern the nodes so far.
    rounds: int


#: Each is tried in turn, since the smaller query is quicker and has fewer uses of `undef`.
REACHES = Reach(0, 0), Reach(2, 1), Reach(4, 2), Reach(12, 3)


class Query:
    def __init__(
        self,
        roots: Sequence[Node],
        facts: Facts,
        reach: Reach,
        twin_of: Callable[[Node], Node | None],
    ) -> None:
        """`twin_of` gives, for a node of the target, one of the source's that it refines."""
        self._facts, self._twin_of, self._is_deep = facts, twin_of, reach.depth > 4
        #: The nodes whose definitions are given, each with the depth that was left for it.
        self.opened: dict[Node, int] = {}
        self.nodes: set[Node] = set()
        self.facts: list[Node] = []
        self.paired: dict[Node, Node] = {}
        self._splits = 0
        for each in roots:
            self._visit(each, reach.depth)
        self._has_pointers = any(each.type == PTR for each in self.nodes)
        left = [e for e in facts.known if innermost(e).kind not in (Kind.SINGLE, Kind.MADE)]
        for round_ in range(reach.rounds):
            if not (found := [each for each in left if self._concerns(each)]):
                break
            self.facts += found
            left = [*{*left} - {*found}]
            for each in found:
                self._visit(each, max(reach.depth - 1 - round_, 1))
        self.facts += (e for e in left if e.kind is Kind.DEFINED and e.operands[0] in self.nodes)

    def _visit(self, node: Node, depth: int) -> None:
        if not node.type or node.kind is Kind.CONSTANT or self.opened.get(node, -1) >= depth:
            return
        self.nodes.add(node)
        if node.kind in _WRAPPERS or node.kind in (Kind.NOT, Kind.OBJECT):
            cost = 0
        elif not (self._is_deep and _has_definition(node)) and (twin := self._twin_of(node)):
            self.paired[node] = twin
            self._visit(twin, depth)
            return
        elif not _has_definition(node):
            return
        else:
            cost = _cost(node) if node.by is By.BOTH else 0
        if cost <= depth:
            self.opened[node] = depth
            for each in node.operands:
                self._visit(each, depth - cost)

    def _concerns(self, fact: Node) -> bool:
        inner = innermost(fact)
        if inner.kind in (Kind.DEFINED, Kind.ACCESS):
            subject = inner.operands[0]
            # Facts about objects are costly, and hardly ever say something about a number.
            if subject.type == PTR and not self._has_pointers:
                return False
            return any(each in self.nodes for each in _below(subject, 3 if self._is_deep else 2))
        return any(each in self.nodes for each in _below(inner, 3))

    def close_freezes(self, source: Iterable[Node]) -> None:
        """A `freeze` that the source has made is one member of its operand, and not any member."""
        for each in (e for root in source for e in self._opened_below(root) if is_freeze(e)):
            if not self._facts.is_single(each.operands[0]):
                self.opened.pop(each, None)

    def _opened_below(self, root: Node) -> list[Node]:
        found, pending = set[Node](), [root]
        for each in pending:
            if each in self.opened and each not in found:
                found.add(each)
                pending += each.operands
        return [*found]

    def reads_each_once(self, target: Node | None, facts: Facts) -> bool:
        """Whether the target's value has at most one use of each input that may have `undef`.

        A `freeze` has made its pick already, and so has a node that stands for its twin.
        """
        picked = [each.operands[0] for each in self.opened if is_freeze(each)]
        picked += *self.paired.values(), *filter(None, [target])
        known: dict[Node, Counter[Node]] = {}
        uses = sum((self._uses(each, facts, known) for each in picked), Counter[Node]())
        return max(uses.values(), default=0) <= 1

    def _uses(self, node: Node, facts: Facts, known: dict[Node, Counter[Node]]) -> Counter[Node]:
        if node not in known:
            known[node] = Counter() if facts.is_single(node) else self._count(node, facts, known)
        return known[node]

    def _count(self, node: Node, facts: Facts, known: dict[Node, Counter[Node]]) -> Counter[Node]:
        if node not in self.opened:
            return Counter([node])
        parts = [self._uses(each, facts, known) for each in node.operands]
        if node.kind is Kind.SELECT:
            condition, is_repeated = (
                node.operands[0],
                max((parts[1] | parts[2]).values(), default=0) > 1,
            )
            # The way into a join may have shown that an input has no `undef`.
            if is_repeated and facts.is_branched_on(condition) and self._splits < _MOST_SPLITS:
                self._splits += 1
                ways = zip(node.operands[1:], facts.cases(condition), strict=True)
                parts[1:] = (self._uses(arm, each, {}) for arm, each in ways)
            return parts[0] + (parts[1] | parts[2])
        is_spread = node.kind is Kind.APPLY and node.data.opcode == "shufflevector"
        return sum(parts * 2 if is_spread else parts, Counter())


def _has_definition(node: Node) -> bool:
    is_cast = node.kind is Kind.CHOICE and getattr(node.data[0], "opcode", "") == "inttoptr"
    return node.kind in _OPEN or is_cast or is_freeze(node)


def _cost(node: Node) -> int:
    is_table = node.kind is Kind.SELECT and node.operands[1].kind is Kind.CONSTANT
    if node.kind is Kind.ANNOTATED or is_table:
        return 0
    is_hard = node.kind is Kind.APPLY and node.data.opcode in _HARD
    return 4 if is_hard and node.operands[1].kind is not Kind.CONSTANT else 1


def _below(node: Node, depth: int) -> Iterator[Node]:
    yield node
    if depth and (node.kind in _OPEN or node.kind in _WRAPPERS):
        for each in node.operands:
            yield from _below(each, depth - (node.kind is not Kind.NOT))
