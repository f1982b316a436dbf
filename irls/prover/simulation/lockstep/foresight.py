"""Looks ahead in the source, for a demand that the target makes earlier, as after hoisting.

If every way on is certain to make the source undefined too, it does not matter who is first.
"""

from irls.ir.instructions import Resume, Ret, calls_intrinsic
from irls.prover.simulation.deciding.backing import Backing
from irls.prover.simulation.lockstep.matching import after_event, outputs
from irls.prover.simulation.threads.events import ENDING_A_SCOPE, call_of
from irls.prover.simulation.threads.joint import Joint
from irls.prover.simulation.threads.stepping import finish_block
from irls.prover.simulation.threads.stops import Stop, condition_of, edges_of, go, stop_of
from irls.prover.simulation.values.graph import Node

_MOST_SPLITS, _MOST_BLOCKS = 6, 40


def is_foreseen(demand: Node, joint: Joint, backing: Backing, splits: int = 0) -> bool:
    """`joint` is used up."""
    source = joint.source
    for _ in range(_MOST_BLOCKS):
        finish_block(joint, source)
        if (stop := stop_of(source)) is Stop.UNREACHABLE:
            return True
        if stop is Stop.BRANCH:
            joint.assume(condition_of(source))
            ways = {b: e for b, e in edges_of(source).items() if joint.facts.truth(e) is not False}
            if len(ways) == 1:
                go(joint, source, *ways)
                continue
            if backing.meets(demand, joint.facts):
                return True
            for block, guard in ways.items() if splits < _MOST_SPLITS else ():
                way = joint.branched(guard)
                go(way, way.source, block)
                if not (
                    backing.is_ruled_out(guard, way.facts)
                    or is_foreseen(demand, way, backing, splits + 1)
                ):
                    return False
            return splits < _MOST_SPLITS
        outputs(joint, source)
        if isinstance(source.op, Ret | Resume) or call_of(source.side, source.op).may_not_return:
            break
        if calls_intrinsic(source.op, *ENDING_A_SCOPE):
            break
        # A callee may make an object grow. Otherwise, what is valid later is valid now.
        is_inert = calls_intrinsic(source.op, "lifetime.", "mem")
        heap = joint.clock.heap
        (joint,) = after_event(joint, [source], lambda _: None)
        joint.clock = joint.clock._replace(heap=heap if is_inert else joint.clock.world)
    return backing.meets(demand, joint.facts)
