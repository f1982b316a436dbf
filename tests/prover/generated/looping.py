"""Functions that are mostly a loop, and targets from LLVM's loop passes, some with a fault."""

import re

from tests.helpers.ir import embedded_llvm
from tests.helpers.tools import need, run
from tests.prover.generated import functions, mutations
from tests.prover.generated.pairs import DEFINITION, Pair

_LOOP_PASSES = [
    "loop(loop-rotate)",
    "loop-mssa(licm)",
    "loop-mssa(loop-rotate,licm)",
    "loop(loop-rotate,indvars)",
    "loop(loop-rotate),gvn",
    "loop-mssa(simple-loop-unswitch<nontrivial>)",
    "loop(loop-rotate),loop-unroll<runtime;peeling>",
]


def module(chance):
    return functions.module(chance, is_looping=True)


def mutant(source, chance):
    while True:
        passes = [chance.choice(_LOOP_PASSES), chance.choice(mutations.PASSES)]
        chance.shuffle(passes)
        listed = f"function({','.join(passes)})"
        printed = run(need("opt-22"), "-S", f"-passes={listed}", stdin=source).stdout
        pair = Pair(source, printed, f"opt {listed}", is_right=True)
        if chance.random() < 0.6:
            pair = _with_edit(pair, chance)
        if embedded_llvm().verify(pair.target).accepts:
            return pair


def _with_edit(pair, chance):
    printed = DEFINITION.search(pair.target)[0]
    function = re.sub(r"^ +| *; preds.*|(?<=\n)\n", "", printed, flags=re.MULTILINE)
    edits = {n: e for n, e in mutations.DOUBTFUL.items() if re.search(e[0], function, re.MULTILINE)}
    how = chance.choice([*edits])
    target = pair.target.replace(printed, mutations.edited(function, *edits[how], chance))
    return Pair(pair.source, target, f"{pair.how}, then {how}")
