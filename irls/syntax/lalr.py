"""The LALR(1) parser, fed with kinds of token. lark makes its tables (`table_generator.py`).

lark has such a parser too, but loading it would add more than half to a small check.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

from irls.support.cancellation import checkpoint
from irls.syntax.tree import Node

END = "$END"


class Rule(NamedTuple):
    """A rule of the grammar, as far as reducing by it needs to know."""

    nonterminal: str
    length: int
    #: What its node is called. If that starts with `_`, its children take the node's place.
    name: str
    #: Whether an only child takes the node's place, which the grammar writes as `?rule`.
    yields_to_only_child: bool


class Tables(NamedTuple):
    #: For each state, by terminal or nonterminal: the state to go to, or the rule to reduce by.
    actions: dict[int, dict[str, int | Rule]]
    start: int
    accept: int
    #: The kinds of token that have one spelling, with it.
    spellings: dict[str, str]
    #: The other kinds with their regular expressions, in the order in which they are tried.
    patterns: dict[str, str]

    def tree_of(self, kinds: Iterable[str]) -> Node | None:
        """None unless the tokens are exactly one statement."""
        states = [self.start]
        nodes: list[list[Node]] = []
        for index, kind in enumerate(kinds):
            checkpoint()  # A constant can have a million tokens.
            if not self._take(kind, states, nodes):
                return None
            nodes.append([Node(kind, index, index)])
        return nodes[0][0] if self._take(END, states, nodes) else None

    def read_on(self, kinds: Iterable[str]) -> tuple[int, frozenset[str]]:
        """How many it takes, and the kinds that could come next."""
        states, taken = [self.start], 0
        for kind in kinds:
            if not self._take(kind, states):
                break
            taken += 1
        terminals = filter(str.isupper, self.actions[states[-1]])
        return taken, frozenset(each for each in terminals if self._take(each, states.copy()))

    def _take(self, kind: str, states: list[int], nodes: list[list[Node]] | None = None) -> bool:
        """Reduce as often as the token calls for, and shift it. Returns False on a syntax error."""
        while isinstance(action := self.actions[states[-1]].get(kind), Rule):
            del states[len(states) - action.length :]
            states.append(cast(int, self.actions[states[-1]][action.nonterminal]))
            if nodes is not None:
                _reduce(action, nodes)
            if states[-1] == self.accept and kind == END:
                return True
        if action is not None:
            states.append(action)
        return action is not None


def _reduce(rule: Rule, stack: list[list[Node]]) -> None:
    """Each symbol on the stack has a list of nodes: its own, or those that take its place."""
    first = len(stack) - rule.length
    # Extending the first in place keeps a long left-recursive list from being copied each time.
    children = stack[first] if rule.length else []
    for more in stack[first + 1 :]:
        children += more
    if rule.name[0] == "_" or (rule.yields_to_only_child and len(children) == 1):
        stack[first:] = [children]
    else:
        stack[first:] = [[Node(rule.name, children[0].first, children[-1].last, children)]]
