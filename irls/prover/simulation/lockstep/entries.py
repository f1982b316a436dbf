"""One entry of the target into a loop, with all that the parts of its invariant share."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from irls.analysis.loops import Loop
from irls.ir.types import PTR, Type
from irls.prover.simulation.deciding.backing import Backing
from irls.prover.simulation.lockstep.alignment import Anchor
from irls.prover.simulation.lockstep.guesses import (
    Based,
    Effort,
    Held,
)
from irls.prover.simulation.threads.joint import Joint, Thread
from irls.prover.simulation.values.addresses import Location, origin_of
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.memory import Clobber
from irls.semantics.alias_tags import Tags


@dataclass
class Lessons:
    """What earlier rounds have shown about a loop. It is kept for the next entry into it."""

    changing: set[Held] = field(default_factory=set)
    failed: set[object] = field(default_factory=set)
    #: None if the loop has no stores and no events.
    clobber: Clobber | None = None
    #: Which parts of the `Clock` change.
    ticks: set[int] = field(default_factory=set)
    #: Where the target's memory is out of date, because it keeps the value in a register.
    holes: dict[Location, tuple[Type, Tags]] = field(default_factory=dict)


@dataclass
class Entry:
    joint: Joint
    #: The target's loop.
    loop: Loop
    anchor: Anchor
    lessons: Lessons
    backing: Backing
    effort: Effort

    @property
    def loops(self) -> list[tuple[Thread, Loop]]:
        return [(self.joint.source, self.anchor.loop), (self.joint.target, self.loop)]

    def variable(self, name: Hashable, type_: Type | None = None, *base: Node) -> Node:
        """A value about which nothing is known at the head."""
        graph = self.backing.reasoner.graph
        return graph.node(Kind.VARIABLE, type_, *base, data=(name, self.loop.header))

    def free_value(self, held: Held) -> Node:
        """The variable for a slot that has no equation."""
        return self.variable(held, held.value(self.joint).type, *self.base(held))

    def base(self, held: Held) -> set[Node]:
        """The object that a pointer is guessed to stay in, if there is one."""
        if held.type != PTR or Based(held) in self.lessons.failed:
            return set()
        roots = self.roots(held, self.joint)
        return roots if len(roots) == 1 and origin_of(*roots) else set()

    def roots(self, held: Held, joint: Joint) -> set[Node]:
        addresses = self.backing.reasoner.memories.addresses
        return {*addresses.roots(addresses.of(held.value(joint)))}
