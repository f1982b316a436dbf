"""Taking attributes off a header or a call. A group may be shared, so it is never changed."""

from collections.abc import Container, Iterable, Iterator
from itertools import count

from irls.ir.attributes import Attribute, Attributes
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.syntax.outline import Kind
from irls.syntax.text import Edit


def withdraw(
    line: Line, rewriter: Rewriter, of_function: Container[str], of_parameters: Container[str] = ()
) -> None:
    passed = line.parameter_attributes
    untrue = [each[name] for each in passed for name in each if name in of_parameters]
    edits = []
    for attribute in line.function_attributes.values():
        members = rewriter.module.expand(Attributes([attribute]))
        kept = [each for each in members.values() if each.name not in of_function]
        if members and not kept:
            untrue.append(attribute)
        elif len(kept) < len(members):
            edits.append(Edit(*attribute.span, attribute_group(kept, rewriter)))
    line.edit_text(edits)  # One token for another, so the nodes of `untrue` still fit.
    line.remove(untrue)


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
