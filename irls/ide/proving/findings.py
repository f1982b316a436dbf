"""A verdict with the text that it rests on, so that it outlives edits to any other text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from irls.ide.proving.cures import Cure
from irls.ir.function import Function, per_function
from irls.ir.module import Module, per_module
from irls.ir.parts import parts_of
from irls.prover.pairs import pairs_in
from irls.prover.proof import Limits, Proof
from irls.syntax.names import canonical
from irls.syntax.outline import Kind
from irls.syntax.statements import parse_statements
from irls.syntax.tree import Statement


class Rewrite(NamedTuple):
    """A pair of which both functions are defined."""

    source: Function
    target: Function


class Finding(NamedTuple):
    """It holds no place, since a place belongs to one version of an entity."""

    basis: Sequence[str]
    limits: Limits
    proof: Proof
    #: None until they have been looked for.
    cures: Sequence[Cure] | None = None

    @property
    def is_crash(self) -> bool:
        """Whether the solver's process died, so that another attempt may well succeed."""
        return self.proof.reason.startswith("the solver crashed")


#: By the names of the source and the target. Some may be out of date.
Findings = Mapping[tuple[str, str], Finding]


@per_module
def rewrites_in(module: Module) -> list[Rewrite]:
    """In a large file without one, it looks only at the names."""
    if not any(name.startswith(("@tgt", '@"tgt')) for name in module.names.indices):
        return []
    if parts_of(module):
        return []
    return [Rewrite(each.source, each.target) for each in pairs_in(module) if each.target]


def names_of(rewrite: Rewrite) -> tuple[str, str]:
    return rewrite.source.name, rewrite.target.name


def finding_for(
    rewrite: Rewrite, findings: Findings, module: Module, limits: Limits
) -> Finding | None:
    """None unless it is true of this version."""
    found = findings.get(names_of(rewrite))
    is_current = found and found.limits == limits and found.basis == basis_of(module, rewrite)
    return found if is_current else None


def refuted(
    findings: Findings, module: Module, limits: Limits
) -> Iterator[tuple[Rewrite, Finding]]:
    """The pairs that are known to be wrong."""
    return (each for each in faulty(findings, module, limits) if each[1].proof.counterexample)


def faulty(findings: Findings, module: Module, limits: Limits) -> Iterator[tuple[Rewrite, Finding]]:
    """The pairs that get a diagnostic. It runs at each keystroke, and looks at no other."""
    for names in (n for n, e in findings.items() if e.proof.counterexample or e.proof.is_vacuous):
        source, target = map(module.function, names)
        if source and target:
            rewrite = Rewrite(source, target)
            if found := finding_for(rewrite, findings, module, limits):
                yield rewrite, found


@per_module
def basis_of(module: Module, rewrite: Rewrite) -> list[str]:
    """All that the prover reads: both functions, the target machine, and what they name."""
    basis = [*map(_code, rewrite), *_properties(module)]
    pending = [name for function in rewrite for name in _names_in_function(function)]
    pending.append("!llvm.module.flags")
    seen = set()
    for name in pending:
        if name not in seen and (statement := module.definition(name)):
            basis.append(statement.text)
            pending += _names_in([statement])
        seen.add(name)
    return basis


@per_function
def _code(function: Function) -> str:
    """Without the comments after it, which are about the next one."""
    close = function.body.close
    return function.entity.text[: None if close is None else close + 1]


@per_module
def _properties(module: Module) -> list[str]:
    texts = (each.text for each in module.entities if each.kind is Kind.PROPERTY)
    return [statement.text for text in texts for _, statement in parse_statements(text)]


@per_function
def _names_in_function(function: Function) -> list[str]:
    items = (item for block in function.blocks for item in block.items if not item.is_debug)
    return _names_in([function.statement, *(item.statement for item in items)])


def _names_in(statements: Iterable[Statement]) -> list[str]:
    """Debug info is not followed: it means nothing to the prover, and leads everywhere."""
    names = (
        canonical(token)
        for statement in statements
        if not statement.tree.child("node")
        for before, token in pairwise(statement.tokens)
        if token[0] in "%@#!$" and token[1:] and before != "!dbg"
    )
    return list(dict.fromkeys(names))
