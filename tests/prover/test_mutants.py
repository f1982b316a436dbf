"""On small widths every input can be run, and the verdicts agree with that."""

import re
from itertools import product
from random import Random

import pytest

from irls.execute.faults import Fault
from irls.execute.values.datum import UndefOrPoison
from tests.helpers.marks import slow
from tests.helpers.proving import pair, proofs
from tests.helpers.running import idle_machine

BINARY = [
    "add",
    "sub",
    "mul",
    "shl",
    "lshr",
    "ashr",
    "udiv",
    "sdiv",
    "urem",
    "srem",
    "and",
    "or",
    "xor",
]
FLAGS = dict.fromkeys(["add", "sub", "mul", "shl"], ("nsw", "nuw")) | {"or": ("disjoint",)}
FLAGS |= dict.fromkeys(["lshr", "ashr", "udiv", "sdiv"], ("exact",))
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
CALLED = ["smin", "umax", "sadd.sat", "usub.sat", "ushl.sat"]


def random_lines(chance):
    values, lines = ["%x", "%y"], []
    for index in range(chance.randint(1, 3)):
        a, b = values[-1], chance.choice([*values, str(chance.randrange(-4, 4))])
        if (kind := chance.random()) < 0.6:
            name = chance.choice(BINARY)
            flags = " ".join(each for each in FLAGS.get(name, ()) if chance.random() < 0.4)
            lines.append(f"%v{index} = {name} {flags} i3 {a}, {b}")
        elif kind < 0.8:
            lines.append(f"%v{index} = call i3 @llvm.{chance.choice(CALLED)}(i3 {a}, i3 {b})")
        else:
            lines.append(f"%c{index} = icmp {chance.choice(PREDICATES)} i3 {a}, {b}")
            lines.append(f"%v{index} = select i1 %c{index}, i3 {a}, i3 {chance.choice(values)}")
        values.append(f"%v{index}")
    return "; ".join([*lines, f"ret i3 {values[-1]}"])


def mutants(body, chance):
    """A flag, a predicate or a constant is changed."""
    for match in re.finditer(
        r" (nsw|nuw|exact|disjoint)|= (\w+)(?= +i3)|icmp (\w+)|(?<= )-?\d\b", body
    ):
        if match[1]:
            new = ""
        elif match[2]:
            new = f"{match[0]} {chance.choice(FLAGS.get(match[2], ['']))}"
        else:
            new = f"icmp {chance.choice(PREDICATES)}" if match[3] else str(chance.randrange(-4, 4))
        yield body[: match.start()] + new + body[match.end() :]


def refines_on_every_input(text):
    machine = idle_machine(text)

    def run(name, arguments):
        try:
            result = machine.entry(machine.module.function(name))(*arguments)
        except Fault:
            return "undefined"
        return "poison" if isinstance(result, UndefOrPoison) else result

    for arguments in product(range(-4, 4), repeat=2):
        old, new = run("@src", arguments), run("@tgt", arguments)
        if old not in (new, "undefined") and (old != "poison" or new == "undefined"):
            return False
    return True


@pytest.mark.parametrize("seed", [0, *slow(1, 2, 3, 4, 5)])
def test_verdicts_agree_with_exhaustive_runs(seed):
    chance, seen = Random(seed), set()
    for _ in range(25):
        source = random_lines(chance)
        for target in mutants(source, chance):
            text = pair("i3 @f(i3 noundef %x, i3 noundef %y)", source, target)
            ((verdict, reason, *_),) = proofs(text)
            assert verdict == ("proved" if refines_on_every_input(text) else "wrong"), (
                text,
                reason,
            )
            seen.add(verdict)
    assert seen == {"proved", "wrong"}
