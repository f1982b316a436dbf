"""Matches the blocks and values of two versions of a function."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from irls.ir.constants import Metadata
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Br,
    Computation,
    Division,
    FloatBinary,
    FPExt,
    FPTrunc,
    Freeze,
    Instruction,
    Load,
    Pad,
    Phi,
    Switch,
)
from irls.ir.values import Value

_IGNORED_METADATA = "!dbg", "!llvm.loop"


class Unaligned(Exception):
    """Raised if the versions differ by more than pure computations and moved loads or divisions."""


class Edge(NamedTuple):
    """An edge of the old control-flow graph, with its counterpart in the new one."""

    old_source: Block
    old_target: Block
    #: The predecessor that the phis of `new_target` name. It may be a new block that splits the
    #: edge.
    via: Block
    new_target: Block


def is_pure(value: Value) -> bool:
    """Whether the value is speculatable, and so can be recomputed at each use."""
    return isinstance(value, Computation) and not isinstance(value, Division | Freeze)


def makes_choice(value: Value) -> bool:
    """Whether computing the value again may give another NaN, or a zero of the other sign."""
    is_loose = isinstance(value, Computation) and bool(value.fast_math)
    return is_loose or isinstance(value, FloatBinary | FPExt | FPTrunc)


def is_movable(value: Value) -> bool:
    """Whether the instruction may have undefined behaviour, but does not write memory."""
    return isinstance(value, Division) or (isinstance(value, Load) and not value.ordering)


def shape(op: Instruction) -> Hashable:
    """A key that is equal for instructions that differ only in operands, successors or location."""
    # A phi may have lost an incoming edge, so its tokens cannot be compared.
    if isinstance(op, Phi):
        return Phi, op.type, op.fast_math
    syntax = op.syntax
    words = dict(enumerate(op.statement.tokens[: syntax.node.last + 1]))
    for each in (*syntax.operands, *syntax.targets):
        for index in range(each.node.first, each.node.last + 1):
            del words[index]
    attached = sorted((k, str(v)) for k, v in op.attachments.items() if k not in _IGNORED_METADATA)
    return *(word for index, word in words.items() if index >= syntax.node.first), *attached


class Alignment:
    """The matching of the reachable code of two versions. The constructor raises Unaligned."""

    def __init__(self, old: Function, new: Function, renumbered: Mapping[str, str]) -> None:
        self._new, self._renumbered, self._reused = new, renumbered, set(renumbered.values())
        #: The matching new value for each old value.
        self.matches: dict[Value, Value] = dict(zip(old.parameters, new.parameters, strict=True))
        self.edges: list[Edge] = []
        self.blocks = {old.blocks[0]: new.blocks[0]}
        #: For each new block, the leading instructions that replace phis of the old block or have
        #: moved into it. They come before any side effect.
        self.heads: dict[Block, list[Instruction]] = {}
        if old.body.broken or new.body.broken:
            raise Unaligned
        pending = [old.blocks[0]]
        for block in pending:
            self._align(block, self.blocks[block])
            for edge in dict.fromkeys(self._edges_from(block)):
                if edge.old_target not in self.blocks:
                    pending.append(edge.old_target)
                if self.blocks.setdefault(edge.old_target, edge.new_target) is not edge.new_target:
                    raise Unaligned
                self.edges.append(edge)
        is_one_to_one = all(len({*e.values()}) == len(e) for e in (self.blocks, self.matches))
        if self.heads[new.blocks[0]] or not is_one_to_one:
            raise Unaligned
        if any(self._with_same_name(one) is not other for one, other in [*self.blocks.items()][1:]):
            raise Unaligned

    def _with_same_name(self, old: Value) -> Value | None:
        """Find the new value with the name and type of `old`, allowing for renumbering."""
        name = old.name or ""
        if name not in self._renumbered and name in self._reused:
            return None
        found = self._new.body.values.get(self._renumbered.get(name, name))
        return found if found and found.type == old.type else None

    def _align(self, old: Block, new: Block) -> None:
        """Match the instructions of two blocks. Side effects must be the same and in the same
        order.
        """
        olds, news = ([e for e in block.instructions if not e.is_debug] for block in (old, new))
        for op in olds:
            matched = self._with_same_name(op)
            if isinstance(matched, Instruction) and _may_match(op, matched, matched.block is new):
                self.matches[op] = matched
        kept = {self.matches[op] for op in olds if op in self.matches and not isinstance(op, Phi)}
        old_fixed = [op for op in olds if _is_fixed(op, op in self.matches)]
        new_fixed = [op for op in news if _is_fixed(op, op in kept)]
        if [*map(shape, old_fixed)] != [*map(shape, new_fixed)]:
            raise Unaligned
        for one, other in zip(old_fixed, new_fixed, strict=True):
            if self.matches.setdefault(one, other) is not other or any(
                map(_hides_local, one.operands)
            ):
                raise Unaligned
        first_effect = next((e for e in new_fixed if not isinstance(e, Pad)), new_fixed[-1]).index
        merging = {self.matches.get(phi) for phi in old.phis}
        needed = (op for op in news if op in merging or (is_movable(op) and op not in kept))
        last = max((op.index for op in needed), default=-1)
        is_lost = any(isinstance(e, Load) and e.is_volatile and e not in self.matches for e in olds)
        if last > first_effect or (is_lost and not _successors(old)):
            raise Unaligned
        self.heads[new] = [e for e in news if e.index <= last and not isinstance(e, Phi | Pad)]

    def _edges_from(self, old: Block) -> Iterator[Edge]:
        new = self.blocks[old]
        for old_target, target in zip(_successors(old), _successors(new), strict=True):
            via, branch = new, target.instructions[0]
            is_added = self._with_same_name(old_target) is not target
            may_pass_on = is_added and isinstance(new.terminator, Br | Switch)
            if may_pass_on and isinstance(branch, Br) and not branch.condition:
                via, target = target, branch.successors[0]
            if not _loop_metadata(new) | _loop_metadata(via) <= _loop_metadata(old):
                raise Unaligned
            yield Edge(old, old_target, via, target)


def _may_match(old: Instruction, new: Instruction, is_in_place: bool) -> bool:
    if isinstance(old, Phi):
        is_like = isinstance(new, Phi) and shape(old) == shape(new)
        return is_in_place and (is_like or is_pure(new) or is_movable(new))
    may_move = is_in_place or not (makes_choice(old) or makes_choice(new))
    return (is_pure(old) and is_pure(new) and may_move) or (
        is_in_place and is_movable(old) and shape(old) == shape(new)
    )


def _is_fixed(op: Instruction, has_match: bool) -> bool:
    """Whether the instruction must appear in both versions, in the same order."""
    return has_match if is_movable(op) else not (is_pure(op) or isinstance(op, Phi))


def _hides_local(operand: Value) -> bool:
    """Whether a metadata operand wraps a local value, which the matching cannot follow."""
    return isinstance(operand, Metadata) and operand.names_local


def _successors(block: Block) -> list[Block]:
    assert block.terminator
    return block.terminator.successors


def _loop_metadata(block: Block) -> set[Metadata | None]:
    return {block.instructions[-1].attachments.get("!llvm.loop")} - {None}
