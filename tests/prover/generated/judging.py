"""Holds the verdicts on the pairs of some seeds against the oracles."""

import re
from collections import Counter
from contextlib import suppress
from random import Random
from typing import NamedTuple

from irls.prover.ladder import decide
from irls.prover.proof import Limits, NotModelled, OutOfTime, Proof, Verdict
from irls.prover.solving import vacuity
from tests.prover.generated import functions, looping, mutations, narrow, value_sets
from tests.prover.generated.compiled import compiled_runs
from tests.prover.generated.encoded import Encoded
from tests.prover.generated.inputs import first_difference, random_input
from tests.prover.generated.interpreted import Interpreted
from tests.prover.generated.pairs import DEFINITION, Pair

PAIRS_A_SEED = 5
#: The inputs that a source is run on, and how many of those the solver is asked about.
_INPUTS, _ENCODED_INPUTS = 32, 3
#: The inputs that are tried before a `wrong` is called a false alarm.
_MORE_INPUTS = 1000


class Disagreement(NamedTuple):
    seed: int
    pair: Pair
    what: str

    def __str__(self):
        modules = "\n; The target's module:\n".join(self.pair.modules)
        return f"; Seed {self.seed}, {self.pair.how}: {self.what}\n{modules}"


def is_narrow(seed):
    return seed % 6 == 0


def has_loops(seed):
    return seed % 6 == 3


def pairs_of(seed):
    chance = Random(seed)
    writer, mutator = (narrow, narrow) if is_narrow(seed) else (functions, mutations)
    if has_loops(seed):
        writer = mutator = looping
    source, pairs = writer.module(chance), {}
    while len(pairs) < PAIRS_A_SEED:
        pair = mutator.mutant(source, chance)
        pairs[pair.target] = pair
    return [*pairs.values()]


class Judge:
    """Call `try_seed` for some seeds, and then `compile_and_run` once for them all."""

    def __init__(self, seconds=1, by=decide):
        """`by` gives the verdicts. The simulation is also asked by itself."""
        self._by = by
        self.limits = Limits(unroll=2, seconds=seconds)
        self.verdicts, self.checks = Counter(), Counter()
        self.disagreements = []
        #: Each proved pair, with its seed and the runs of its source that can be compared.
        self._proved = []

    def try_seed(self, seed):
        self.try_pairs(seed, pairs_of(seed))

    def try_pairs(self, seed, pairs):
        """`pairs` are some of those of the seed."""
        if not is_narrow(seed):
            runs = _defined_runs(pairs[0].source, Random(f"inputs {seed}"), _INPUTS)
            self._note(seed, pairs[0], self._undefined_in_model(pairs[0].source, runs))
        # These inputs have no `undef`, and allowing for it doubles the time. So only some do.
        limits = self.limits._replace(no_undef=not is_narrow(seed) and seed % 5 != 0)
        for pair in pairs:
            proof = pair.proof(limits, self._by)
            self.verdicts["vacuous" if proof.is_vacuous else str(proof.verdict)] += 1
            if pair.is_simulated(limits):
                self.checks["pairs that the simulation proves"] += 1
                self.checks["of which are mostly a loop"] += has_loops(seed)
                if proof.verdict is Verdict.WRONG:
                    self._note(seed, pair, f"simulated, but wrong ({proof.reason})")
                proof = proof if proof.verdict is Verdict.PROVED else Proof(Verdict.PROVED)
            if is_narrow(seed):
                self._note(seed, pair, self._against_value_sets(pair, proof))
            elif proof.verdict is Verdict.PROVED:
                self._note(seed, pair, self._against_proof(seed, pair, proof, runs))
            elif proof.verdict is Verdict.WRONG:
                self._note(seed, pair, self._against_refutation(seed, pair, proof, runs))

    def compile_and_run(self):
        """LLVM's code for either side must do what the interpreter saw the source do."""
        proved, self._proved = self._proved, []
        jobs = [
            (seed, pair, side, given, run)
            for seed, pair, runs in proved
            for side in ("source", "target")
            for given, run in runs.items()
        ]
        distinct = [*dict.fromkeys((getattr(pair, side), e) for _, pair, side, e, _ in jobs)]
        for level in ("-O0", "-O2") if jobs else ():
            seen, found = compiled_runs(distinct, level), {}
            self.checks["compiled runs"] += len(seen)
            self.checks["runs lost to a crash of clang"] += len(distinct) - len(seen)
            for seed, pair, side, given, run in jobs:
                compiled = seen.get((getattr(pair, side), given))
                if compiled and (difference := first_difference(run.seen, compiled)):
                    where = f"in the {side} at {level}"
                    found[seed, pair] = f"proved, but {where} {difference} on {given}"
            for (seed, pair), what in found.items():
                self._note(seed, pair, what)

    def _note(self, seed, pair, what):
        if what:
            self.disagreements.append(Disagreement(seed, pair, what))

    def _undefined_in_model(self, source, runs):
        with suppress(OutOfTime, NotModelled):
            encoded = Encoded(source, self.limits)
            for given in [*runs][:_ENCODED_INPUTS]:
                self.checks["inputs put to the encoding"] += 1
                if encoded.rules_out(given):
                    return f"only the prover finds the source undefined on {given}"
        return None

    def _against_value_sets(self, pair, proof):
        values = value_sets.counterexample(pair)
        self.checks["pairs tried on all sets of values"] += 1
        if proof.verdict is Verdict.PROVED and values:
            return f"proved, but it fails on the sets of values {values}"
        if proof.verdict is Verdict.WRONG and not values:
            return f"wrong ({proof.reason}), but it holds on all sets of values"
        return None

    def _against_proof(self, seed, pair, proof, runs):
        if proof.reason == vacuity.UNDEFINED and runs:
            return f"said to be always undefined, but the source runs on {next(iter(runs))}"
        # A function refines a copy of itself, and needs no warning for that.
        source, target = (DEFINITION.search(each)[0] for each in pair[:2])
        is_edited = source != target and not pair.how.startswith("opt")
        if functions.DOOM in source and is_edited and not proof.is_vacuous:
            return "proved without a warning, but the source is always undefined"
        runs = _comparable(runs)
        self.checks["proved pairs with runs"] += bool(runs)
        self.checks["interpreted runs of proved pairs"] += len(runs)
        if difference := _difference(pair, runs):
            return f"proved, but {difference}"
        self._proved.append((seed, pair, runs))
        return None

    def _against_refutation(self, seed, pair, proof, runs):
        """The inputs may miss a fault, so a `wrong` is doubted only of a pair meant to be right."""
        if _difference(pair, _comparable(runs)):
            self.checks["wrong pairs that a run confirms"] += 1
            return None
        if not pair.is_right or proof.counterexample.is_replayed:
            return None
        # LLVM's passes have faults that only rare inputs show, such as one poison byte of a word.
        more = _defined_runs(pair.source, Random(f"more inputs {seed}"), _MORE_INPUTS)
        if _difference(pair, _comparable(more)):
            self.checks["wrong pairs that a run confirms"] += 1
            return None
        # They also have some that only `undef` shows, which the inputs lack.
        if pair.proof(self.limits._replace(no_undef=True), self._by).verdict is not Verdict.WRONG:
            return None
        return f"wrong ({proof.reason}), but it is meant to be right and no run differs"


def _defined_runs(text, chance, count):
    # `argmem` allows only accesses that are based on an argument. The interpreter allows any to an
    # object that an argument points into, and so would miss a forbidden one to `@g`.
    may_pass_global = not re.search(r"^define .*argmem", text, re.MULTILINE)
    inputs = [random_input(chance, may_pass_global) for _ in range(count)]
    source = Interpreted(text)
    return {each: run for each in inputs if not (run := source.run(each)).fault}


def _comparable(runs):
    """Where the source made a choice, the target may rightly make another."""
    return {given: run for given, run in runs.items() if not run.has_chosen}


def _difference(pair, runs):
    """Say how the target fails to refine one of these runs of the source, if it does."""
    target = Interpreted(pair.target)
    for given, old in runs.items():
        new = target.run(given)
        if new.fault:
            return f"the target is undefined ({new.fault}) on {given}"
        if difference := first_difference(old.seen, new.seen):
            return f"{difference} on {given}"
        # Even a store of the byte that is there would race with another thread.
        if added := new.written - old.written:
            return f"only the target stores to {sorted(added)} on {given}"
    return None
