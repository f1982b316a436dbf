"""New attribute groups."""

from collections.abc import Iterable, Iterator
from itertools import count

from irls.ir.attributes import Attribute
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.syntax.outline import Kind


def attribute_group(members: Iterable[Attribute], rewriter: Rewriter) -> str:
    """The name of a new group, for a module that has groups already."""
    return _group(rewriter, " ".join(map(str, members)))


@per_rewrite
def _group(rewriter: Rewriter, members: str) -> str:
    name = next(_free_names(rewriter))
    groups = (each for each in reversed(rewriter.module.entities) if each.kind is Kind.ATTRIBUTES)
    rewriter.add_text(f"attributes {name} = {{ {members} }}", next(groups))
    return name


@per_rewrite
def _free_names(rewriter: Rewriter) -> Iterator[str]:
    names = (f"#{number}" for number in count())
    return (name for name in names if not rewriter.module.entity(name))
