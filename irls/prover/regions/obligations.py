"""The proof obligations that remain once two versions of a function are aligned."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from irls.ir.instructions import Alloca, Br, Instruction, Load, Phi, Switch, Terminator
from irls.ir.values import Value
from irls.prover.proof import NotModelled
from irls.prover.regions.alignment import Alignment, Edge, is_movable, is_pure, makes_choice, shape
from irls.prover.regions.region_pairs import NEW, OLD, Matching, RegionWriter

#: The most instructions that are added to a region to explain how its inputs are computed.
_MAX_UNFOLDED = 64
Results = Sequence[tuple[Value, str]]


class Region(NamedTuple):
    """The texts of two small functions, of which the new must refine the old."""

    old: str
    new: str
    #: For each parameter, the value of the original function that it stands for.
    inputs: Mapping[str, str]
    #: Whether the region includes all the pure code that computes its inputs.
    is_whole: bool


class Obligation(NamedTuple):
    #: The old instruction that the obligation is about.
    at: Instruction
    #: Writes the old and the new code, and returns the results to compare.
    write: Callable[[RegionWriter, RegionWriter], tuple[Results, Results]]

    def attempts(self, old_of: Mapping[Value, Value], attributes: str) -> Iterator[Region]:
        """Yield a small region, and then a larger one to try if that has a counterexample.

        The first has just enough code for both versions to start from the same values. The second
        also has the pure instructions that compute those values.
        """
        writers = RegionWriter(Matching(old_of), {}), RegionWriter(Matching(old_of), {})
        self.write(*writers)
        keys = [{old_of.get(leaf, leaf) for leaf in writer.leaves} for writer in writers]
        ancestors = [_pure_ancestors(writer.leaves, old_of) for writer in writers]
        meeting = {
            old_of.get(each, each)
            for writer, ops, others in zip(writers, ancestors, keys[::-1], strict=True)
            for each in _leading_to(others, ops, old_of)
        }
        yield self._region(Matching(old_of, meeting), attributes, is_whole=not any(ancestors))
        everything = {old_of.get(each, each) for ops in ancestors for each in ops}
        is_whole = all(len(ops) < _MAX_UNFOLDED for ops in ancestors)
        yield self._region(Matching(old_of, everything), attributes, is_whole)

    def _region(self, matches: Matching, attributes: str, is_whole: bool) -> Region:
        inputs: dict[Value, str] = {}
        old, new = RegionWriter(matches, inputs), RegionWriter(matches, inputs)
        old_results, new_results = self.write(old, new)
        return Region(
            old.function(OLD, old_results, attributes),
            new.function(NEW, new_results, attributes),
            {name: str(value) for value, name in inputs.items()},
            is_whole,
        )


def _pure_ancestors(leaves: Sequence[Value], old_of: Mapping[Value, Value]) -> list[Instruction]:
    """The pure instructions among `leaves` and their transitive operands, nearest first."""
    found: list[Instruction] = []
    pending = list(leaves)
    for each in pending:
        old = old_of.get(each, each)
        is_wanted = is_pure(old) and not makes_choice(old) and len(found) < _MAX_UNFOLDED
        if isinstance(each, Instruction) and is_wanted and each not in found:
            found.append(each)
            pending += each.operands
    return found


def _leading_to(
    goals: set[Value], ops: Sequence[Instruction], old_of: Mapping[Value, Value]
) -> set[Value]:
    """The instructions in `ops` that depend on one of `goals`, without being one."""
    found: set[Value] = set()
    while more := {
        op
        for op in ops
        if op not in found
        and old_of.get(op, op) not in goals
        and any(each in found or old_of.get(each, each) in goals for each in op.operands)
    }:
        found |= more
    return found


def obligations(alignment: Alignment) -> Iterator[Obligation]:
    """Yield one for each changed computation or operand, and for each edge that code crossed."""
    matches = alignment.matches
    for old, new in matches.items():
        if not isinstance(old, Instruction) or isinstance(old, Phi):
            continue
        assert isinstance(new, Instruction)
        if is_pure(old) and shape(old) != shape(new):
            yield Obligation(old, partial(_results, old, new))
        else:
            for operands in zip(old.operands, new.operands, strict=True):
                yield from _of_operands(old, *operands, matches)
    for edge in alignment.edges:
        merged = []
        for phi in edge.old_target.phis:
            if isinstance(matched := matches.get(phi), Phi):
                yield from _of_operands(phi, _input(phi, edge), _input(matched, edge), matches)
            elif matched:
                merged.append(phi)
        head, tail = alignment.heads[edge.new_target], _tail(edge, merged, matches)
        if head or tail:
            at = merged[0] if merged else edge.old_source.instructions[-1]
            yield Obligation(at, partial(_write_edge, edge, tail, head, merged, matches))


def _input(phi: Phi, edge: Edge) -> Value:
    source = edge.old_source if phi.block is edge.old_target else edge.via
    return phi.inputs[phi.labels.index(source.name)]


def _of_operands(
    user: Instruction, old: Value, new: Value, matches: Mapping[Value, Value]
) -> Iterator[Obligation]:
    if matches.get(old) is not new if old.is_local else old != new:
        yield Obligation(user, lambda a, b: ([(old, a.value(old))], [(new, b.value(new))]))


def _results(
    old: Instruction, new: Instruction, a: RegionWriter, b: RegionWriter
) -> tuple[Results, Results]:
    return [(old, a.compute(old))], [(new, b.compute(new))]


def _tail(edge: Edge, merged: Sequence[Phi], matches: Mapping[Value, Value]) -> list[Instruction]:
    """The loads that moved out of the old block, and the instructions that they moved past."""
    wanted = {_input(phi, edge) for phi in merged}
    found: list[Instruction] = []
    for op in edge.old_source.instructions:
        if isinstance(op, Load) and op.is_volatile:
            is_needed = bool(found) or op not in matches
        elif is_movable(op):
            is_needed = isinstance(op, Load) and op not in matches and op in wanted
        else:
            is_harmless = is_pure(op) or op.is_debug or isinstance(op, Alloca | Br | Switch)
            is_needed = bool(found) and not is_harmless
        if is_needed:
            found.append(op)
    return found


def _write_edge(
    edge: Edge,
    tail: Sequence[Instruction],
    head: Sequence[Instruction],
    merged: Sequence[Phi],
    matches: Mapping[Value, Value],
    old: RegionWriter,
    new: RegionWriter,
) -> tuple[Results, Results]:
    """Write the region for code that moved across an edge: the old `tail` and the new `head`.

    On a loop's back edge, one instruction has different values before and after the edge. Those
    after it are therefore kept apart, in `beyond`.
    """
    for op in tail:
        if isinstance(op, Terminator):
            raise NotModelled(f"a load that moves past `{op.opcode}`")
        old.compute(op)
        if isinstance(matched := matches.get(op), Instruction):
            new.compute(matched)
    beyond: dict[Value, str] = {}

    def spell(value: Value) -> str:
        if not isinstance(value, Instruction) or value.block is not edge.new_target:
            return new.value(value)
        if isinstance(value, Phi) and not value.fast_math:
            return new.value(_input(value, edge))
        if value not in beyond:
            raise NotModelled(f"{value.description} in a changed region")
        return beyond[value]

    for op in head:
        beyond[op] = new.write(op, spell)
    old_results = [(phi, old.value(_input(phi, edge))) for phi in merged]
    return old_results, [(matches[phi], beyond[matches[phi]]) for phi in merged]
