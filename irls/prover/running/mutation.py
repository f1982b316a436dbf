"""Makes a new input from one that has been run."""

from collections.abc import Hashable, Sequence
from random import Random
from typing import NamedTuple

from irls.execute.values.shapes import IntegerShape, PointerShape
from irls.ir.instructions import Switch
from irls.ir.types import signed
from irls.prover.running.coverage import Compared, Texts
from irls.prover.running.drawing import any_style, draw, long_style
from irls.prover.running.world import Aim, Decision, Plan, World, key_of

Decisions = dict[Hashable, Decision]


class Parent(NamedTuple):
    world: World
    compared: Sequence[Compared]
    texts: Sequence[Texts]
    steps: int
    #: Whether the source ran to its end. If not, one of the last values is probably why.
    is_whole: bool


def mutated(parent: Parent, random: Random) -> Plan:
    decisions, style = dict(parent.world.decisions), any_style(random)
    share = random.random()
    if decisions and share < 0.1:
        decisions = _first(decisions, random.randrange(len(decisions)))
    elif parent.texts and share > 0.85:
        _match(random.choice(parent.texts), parent.world, decisions, random)
    elif decisions:
        is_steered = share < 0.55 and _steer(parent, decisions, random)
        for _ in range(random.choice((0, 0, 0, 1) if is_steered else (1, 1, 2, 3, 5))):
            _change(parent, decisions, random)
    # The objects of a long run need their room.
    if rounds := parent.world.style.rounds:
        style = long_style(random, rounds)
    return Plan(decisions, style, random.getrandbits(32))


def lengthened(parent: Parent | None, rounds: int, seed: int) -> Plan:
    """Make loops go round more often. With one seed, it does so in one way for any `rounds`."""
    random = Random(seed)
    decisions = dict(parent.world.decisions) if parent else {}
    bounds = {value for e in parent.compared for value in (e.one, e.other)} if parent else set()
    counts = [
        k for k, e in decisions.items() if type(e.shape) is IntegerShape and e.shape.width > 8
    ]
    likely = [key for key in counts if decisions[key].value in bounds]
    for _ in range(random.choice((0, 1, 1, 1, 2, 3)) if counts else 0):
        among = likely if likely and random.random() < 0.7 else counts
        key = among[int(random.random() ** 2 * len(among))]
        number = rounds * random.choice((1, 1, 1, 1, 2, 8)) + random.randrange(-3, 3)
        decisions[key] = _with_number(decisions[key], number)
    return Plan(decisions, long_style(random, rounds), seed, keeps_first_round=True)


def _first(decisions: Decisions, count: int) -> Decisions:
    return dict(list(decisions.items())[:count])


def _with_number(decision: Decision, number: int) -> Decision:
    assert decision.shape
    return Decision(decision.shape, number % (1 << decision.shape.width))


def _change(parent: Parent, decisions: Decisions, random: Random) -> None:
    if not (keys := list(decisions)):
        return
    bias = random.choice((1, 1, 2) if parent.is_whole else (1, 0.3, 0.3))
    key = keys[int(random.random() ** bias * len(keys))]
    shape, value = decision = decisions[key]
    if shape is None:
        decisions[key] = Decision(None, not value)
    elif isinstance(shape, PointerShape):
        decisions[key] = Decision(shape, _pointer(parent.world, key, value, random))
    elif isinstance(value, int) and random.random() < 0.3:
        steps = 1, -1, 2, 4, 8, value, 1 << random.randrange(shape.width), -value
        decisions[key] = _with_number(decision, value + random.choice(steps))
    else:
        vocabulary = parent.world.universe.vocabulary
        decisions[key] = Decision(shape, draw(shape, any_style(random), vocabulary, random))


def _pointer(world: World, key: Hashable, old: int | Aim, random: Random) -> int | Aim:
    share, others = random.random(), [each for each in world.objects if not each.is_exclusive]
    if isinstance(old, Aim) and share < 0.4:
        return 0
    if others and share > 0.75:
        return Aim(random.choice(others).key, random.choice((0, 0, 0, 1, 2, 4, 8, 16, 512, 520)))
    return Aim(world.universe.key(key), 512 if isinstance(old, Aim) and not old.offset else 0)


def _match(texts: Texts, world: World, decisions: Decisions, random: Random) -> None:
    """Make one string equal to the other, or start with it."""
    shape, length = world.universe.byte_shape, len(texts.other) - (random.random() < 0.3)
    for offset, byte in enumerate(texts.other[:length], texts.offset):
        decisions[key_of((texts.region, offset), shape)] = Decision(shape, byte % 256)


def _steer(parent: Parent, decisions: Decisions, random: Random) -> bool:
    """Move an input by as much as would make the operands of a comparison equal, or nearly."""
    if not parent.compared:
        return False
    op, one, other = random.choice(parent.compared)
    if isinstance(op, Switch):
        other = (random.choice(op.cases)[0].signed or 0) if op.cases else 0
    elif op.operands[1].is_local and random.random() < 0.5:
        one, other = other, one
    world = parent.world
    aims = world.aim_at(one), world.aim_at(other)
    if aims[0] and (aims[1] or not other):
        keys = [key for key, each in decisions.items() if each.value == aims[0]]
        for key in random.sample(keys, min(len(keys), 1)):
            moved = aims[1] and aims[1]._replace(
                offset=aims[1].offset + random.choice((0, 0, 4, 9))
            )
            decisions[key] = Decision(decisions[key].shape, moved or 0)
        if keys:
            return True
    numbers = {
        key: signed(each.value, each.shape.width)
        for key, each in decisions.items()
        if type(each.shape) is IntegerShape and isinstance(each.value, int)
    }
    if not numbers:
        return False
    gap = other - one + (0 if isinstance(op, Switch) else random.choice((0, 0, 0, 1, -1)))
    equal = [key for key, number in numbers.items() if one in (number, decisions[key].value)]
    if equal and random.random() < 0.75:
        key = random.choice(equal)
    else:  # The operand may be a sum or a difference of inputs.
        key, gap = random.choice(list(numbers)), gap * random.choice((1, 1, -1))
    decisions[key] = _with_number(decisions[key], numbers[key] + gap)
    return True
